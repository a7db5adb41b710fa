package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/builtin"
	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/cmd"
	"github.com/brine-cm/brine/internal/target"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
	"github.com/brine-cm/brine/internal/yaml"
)

// command is what was typed into the command box.
type command struct {
	Target     string `json:"tgt"`
	TargetType string `json:"tgt_type"`
	Line       string `json:"command"`
	DryRun     bool   `json:"dry_run"`
}

func (v visit) run() (value.Value, error) {
	c, err := decode[command](v.request)
	if err != nil {
		return nil, err
	}
	spec, err := c.job()
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "%v", err)
	}
	receipt, err := v.master.Submit(v.ctx, &wire.Submission{Job: spec})
	if code := status.Code(err); code == codes.Unknown || code == codes.InvalidArgument {
		err = refuse(http.StatusBadRequest, "%v", client.Explain(err))
	} else if err == nil && receipt.GetJid() == "" {
		err = refuse(http.StatusBadRequest, "no minions matched the target, so nothing was sent")
	}
	return value.MapOf("jid", receipt.GetJid()), err
}

func (c command) job() (*wire.Job, error) {
	words, err := cmd.SplitWords(c.Line)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the command cannot be read: %w", err)
	case len(words) == 0 || c.Target == "":
		return nil, errors.New("name a target and a function, such as * and test.ping")
	case strings.Contains(words[0], ","):
		return nil, errors.New("the console runs one function at a time")
	}
	args := yaml.ParseArgs(words[1:])
	if c.DryRun {
		if args, err = dryRun(words[0], args); err != nil {
			return nil, err
		}
	}
	expr, kind := targetOf(c.Target, c.TargetType)
	call, err1 := wire.NewCall(words[0], args)
	packed, err2 := wire.Pack(expr)
	return &wire.Job{Calls: []*wire.Call{call}, Target: packed, TargetType: string(kind)}, cmp.Or(err1, err2)
}

// hasDryRun reports whether a function declares test. One that takes any argument, as cmd.run does, would run for real.
func hasDryRun(function string) bool {
	f, err := builtin.Registry().Function(function)
	return err == nil && slices.ContainsFunc(f.Params(), func(p decl.Param) bool { return p.Name == "test" && !p.Unsupported })
}

func dryRun(function string, args value.Args) (value.Args, error) {
	if !hasDryRun(function) {
		return args, fmt.Errorf("%.200s has no dry run, so nothing was sent", function)
	}
	for name, given := range args.Named.Fields() {
		if strings.EqualFold(name, "test") && given != value.Bool(true) {
			return args, fmt.Errorf("%s=%.200s contradicts a dry run, so nothing was sent", name, value.Str(given))
		}
	}
	named := args.Named.Clone()
	named.Set("test", value.Bool(true))
	return value.Args{Positional: args.Positional, Named: named}, nil
}

func targetOf(text, kind string) (value.Value, target.Kind) {
	if target.Kind(kind) == target.List {
		return value.Strings(strings.Fields(strings.ReplaceAll(text, ",", " "))), target.List
	}
	return value.String(text), cmp.Or(target.Kind(kind), target.Glob)
}
