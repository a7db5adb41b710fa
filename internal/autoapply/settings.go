package autoapply

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/value"
)

// settings is the master's auto_apply block.
type settings struct {
	Enabled     flag          `arg:"enabled" default:"false"`
	Debounce    seconds       `arg:"debounce_seconds" default:"5"`
	MaxWait     seconds       `arg:"max_wait_seconds" default:"60"`
	Canary      int           `arg:"canary" default:"1"`
	Batch       batchSize     `arg:"batch" default:"25%"`
	BatchWait   seconds       `arg:"batch_wait" default:"15"`
	MaxFailures string        `arg:"max_failures" default:"0"`
	RunTimeout  seconds       `arg:"run_timeout_seconds" default:"7200"`
	Scope       string        `arg:"scope" default:"affected"`
	Hours       seconds       `arg:"highstate_interval_hours" default:"2"`
	Watch       *value.Map    `arg:"watch"`
	Ignore      []string      `arg:"ignore"`
	Hold        []string      `arg:"hold"`
	Map         value.Value   `arg:"map"`
	Sources     []value.Value `arg:"sources"`

	// present says that there is a block. Without one, nothing runs unasked.
	present bool
	routes  map[string][]route
	tables  []auditSettings
	// faults are about entries of the map that are left out.
	faults error
}

// flag is strict, because the quoted text "False" must never switch auto-apply on.
type flag bool

func (f *flag) Parse(v value.Value) error {
	b, ok := v.(value.Bool)
	if *f = flag(b); !ok {
		return fmt.Errorf("must be True or False, not %s", value.Repr(v))
	}
	return nil
}

type seconds struct{ time.Duration }

func (s *seconds) Parse(v value.Value) (err error) {
	if s.Duration, err = config.Seconds(v); err != nil {
		return fmt.Errorf("must be a number that is not negative, not %s", value.Repr(v))
	}
	return nil
}

type batchSize string

func (b *batchSize) Parse(v value.Value) error {
	*b = batchSize(value.Str(v))
	_, err := job.BatchSize(string(*b), 1)
	return err
}

func parseSettings(c *config.Master) (settings, error) {
	block, isMap := c.AutoApply.(*value.Map)
	if !isMap && c.AutoApply != nil {
		return settings{}, c.Errorf("auto_apply", "must be a mapping, such as {enabled: True}")
	}
	given := value.NewMap()
	for key, v := range block.All() {
		if v != nil { // an empty setting has its default, and not the zero that would switch off a safeguard
			given.SetKey(key, v)
		}
	}
	s, err := decl.Bind[settings](value.Args{Named: given})
	if err = cmp.Or(err, s.check(c)); err == nil {
		s.tables, err = parseSources(s.Sources)
	}
	if err != nil {
		return settings{}, c.Errorf("auto_apply", "%s", strings.NewReplacer("unexpected keyword argument", "there is no setting", "argument ", "").Replace(err.Error()))
	}
	s.present = isMap
	s.routes, s.faults = parseMap(s.Map, c.Dir)
	return s, nil
}

func (s settings) check(c *config.Master) error {
	tolerated, err := strconv.ParseFloat(strings.TrimSuffix(s.MaxFailures, "%"), 64)
	switch isCount := tolerated >= 0; {
	case err != nil || !isCount:
		return errors.New("'max_failures': must be a count or a percentage")
	case s.Canary < 0:
		return errors.New("'canary': cannot be negative")
	case s.RunTimeout.Duration == 0:
		return errors.New("'run_timeout_seconds': must be more than 0")
	case s.Hours.Duration > 100_000*time.Second:
		return errors.New("'highstate_interval_hours': is more than 100,000; 0 turns the scheduled highstate off")
	case s.Scope != "affected" && s.Scope != "highstate":
		return fmt.Errorf("'scope': must be affected or highstate, not '%s'", s.Scope)
	case c.AutoApply != nil && slices.ContainsFunc(c.PillarRoots, func(root config.Root) bool { return root.Env == "__env__" }):
		return errors.New("cannot take snapshots of __env__ in pillar_roots; list each environment")
	}
	for folder := range s.Watch.Fields() {
		if !filepath.IsAbs(folder) {
			return fmt.Errorf("'watch': '%s' is not an absolute path", folder)
		}
	}
	return nil
}

func (s settings) policy() rollout.Policy {
	return rollout.Policy{
		Enabled: bool(s.Enabled), Canary: s.Canary, Batch: string(s.Batch), BatchWait: s.BatchWait.Duration,
		MaxFailures: s.MaxFailures, RunTimeout: s.RunTimeout.Duration, HighstateInterval: 3600 * s.Hours.Duration,
	}
}
