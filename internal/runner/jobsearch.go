package runner

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// words is a list, or text with commas between its items.
type words []string

// Parse implements decl.Parser.
func (w *words) Parse(v value.Value) error {
	*w = append(*w, value.CommaList(v)...)
	return nil
}

// admit reports whether there are no words, or one of them is a glob for v or an item of it.
func (w words) admit(v value.Value) bool {
	return len(w) == 0 || slices.ContainsFunc(value.Listed(v), func(item value.Value) bool {
		return slices.ContainsFunc(w, func(pattern string) bool { return glob.Match(pattern, value.Str(item)) })
	})
}

// moment is a date, perhaps with a time of day. Like a job's id, it is in UTC unless it names a zone.
type moment struct{ time.Time }

// Parse implements decl.Parser.
func (m *moment) Parse(v value.Value) error {
	text := strings.Join(strings.Fields(strings.ReplaceAll(value.Str(v), ",", " ")), " ")
	dates := []string{"2006-1-2", "2006/1/2", "20060102", "1/2/2006", "2006 Jan 2", "2006 January 2", "Jan 2 2006", "January 2 2006", "2 Jan 2006", "2 January 2006"}
	clocks := []string{"", " 15:04", " 15:04:05", "T15:04", "T15:04:05", "150405", " 15:04:05Z07:00", "T15:04:05Z07:00", " 15:04:05 Z0700"}
	for _, date := range dates {
		for _, clock := range clocks {
			if at, err := time.Parse(date+clock, text); err == nil {
				m.Time = at
				return nil
			}
		}
	}
	return fmt.Errorf("%q is not a time, such as '2015-03-16 19:00' or '2015, Mar 16 19:00'", value.Str(v))
}

type outputterArgs struct {
	Outputter string `arg:"outputter" doc:"The outputter to print the result with."`
}

type jobFilter struct {
	Metadata *value.Map `arg:"search_metadata" doc:"Only jobs whose metadata has one of these entries."`
	Function words      `arg:"search_function" doc:"Only jobs whose function matches one of these globs."`
	Target   words      `arg:"search_target" doc:"Only jobs whose target, as it was written, matches one of these globs."`
	Start    moment     `arg:"start_time" doc:"Only jobs that started at or after this time."`
	End      moment     `arg:"end_time" doc:"Only jobs that started at or before this time."`
}

func (f jobFilter) admits(spec *wire.Job) bool {
	tooLate := !f.End.IsZero() && job.ID(spec.GetJid()).Time().After(f.End.Time)
	if tooLate || !f.Function.admit(spec.Fun()) || !f.Target.admit(spec.Tgt()) {
		return false
	}
	metadata, _ := wire.Readable(spec.GetMetadata()).(*value.Map)
	for key, wanted := range f.Metadata.All() {
		if got, ok := metadata.LookupKey(key); ok && value.Equal(got, wanted) {
			return true
		}
	}
	return f.Metadata.Len() == 0
}

// newest returns the latest jobs that are admitted and in the requester's sight, oldest first. A negative limit is none.
func (s *Services) newest(h decl.Reader, limit int, since time.Time, admits func(*wire.Job) bool) ([]*wire.Job, error) {
	return s.pickNewest(h, limit, since, func(spec *wire.Job) (bool, error) {
		if !admits(spec) {
			return false, nil
		}
		return RequesterOf(h.Env).Sight.SeesJob(s.Ledger, spec)
	})
}

// pickNewest leaves the requester's sight to pick.
func (s *Services) pickNewest(h decl.Reader, limit int, since time.Time, pick func(*wire.Job) (bool, error)) (specs []*wire.Job, _ error) {
	for listed, err := range s.Ledger.NewestJobs() {
		if err != nil {
			return nil, err
		}
		if len(specs) == limit || listed.JID.Time().Before(since) {
			break
		}
		if listed.Fault != nil {
			h.Log.Warn(fmt.Sprintf("job %s cannot be read: %v", listed.JID, listed.Fault))
		} else if picked, err := pick(listed.Spec); err != nil {
			return nil, err
		} else if picked {
			specs = append(specs, listed.Spec)
		}
	}
	slices.Reverse(specs)
	return specs, nil
}

type listJobsArgs struct {
	sourceArgs
	outputterArgs
	jobFilter
	progressArgs
}

func (s *Services) listJobs(_ context.Context, h decl.Reader, a listJobsArgs) (decl.Result, error) {
	specs, err := s.newest(h, -1, a.Start.Time, a.admits)
	listing := value.NewMap()
	for _, spec := range specs {
		listing.Set(spec.GetJid(), describeJob(spec))
	}
	return decl.Result{Value: listing, Outputter: a.Outputter}, err
}

type listNewestArgs struct {
	Count    int  `arg:"count,required" doc:"How many jobs to list."`
	SkipFind bool `arg:"filter_find_job" default:"true" doc:"Leave out the calls of saltutil.find_job."`
	sourceArgs
	outputterArgs
	progressArgs
}

func (s *Services) listNewest(_ context.Context, h decl.Reader, a listNewestArgs) (decl.Result, error) {
	specs, err := s.newest(h, max(0, a.Count), time.Time{}, func(spec *wire.Job) bool {
		return !a.SkipFind || value.Str(spec.Fun()) != "saltutil.find_job"
	})
	listing := value.ListOf()
	for _, spec := range specs {
		entry := describeJob(spec)
		entry.Set("JID", value.String(spec.GetJid()))
		listing.Append(entry)
	}
	return decl.Result{Value: listing, Outputter: a.Outputter}, err
}

type lastRunArgs struct {
	sourceArgs
	outputterArgs
	Metadata *value.Map `arg:"metadata" doc:"Only jobs whose metadata has one of these entries."`
	Function words      `arg:"function" doc:"Only jobs whose function matches one of these globs."`
	Target   words      `arg:"target" doc:"Only jobs whose target, as it was written, matches one of these globs."`
	progressArgs
}

func (s *Services) lastRun(ctx context.Context, h decl.Reader, a lastRunArgs) (decl.Result, error) {
	specs, err := s.newest(h, 1, time.Time{}, jobFilter{Metadata: a.Metadata, Function: a.Function, Target: a.Target}.admits)
	if len(specs) == 0 {
		return decl.Result{Value: value.Bool(false)}, err
	}
	printed, err := s.printJob(ctx, h, jidArgs{JID: specs[0].GetJid()})
	return decl.Result{Value: printed, Outputter: a.Outputter}, err
}
