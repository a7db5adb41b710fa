package rest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
	"github.com/brine-cm/brine/internal/yaml"
)

// Clients are the ways to run a function, as netapi_enable_clients names them.
func Clients() []string {
	return []string{"local", "local_async", "local_batch", "local_subset", "runner", "runner_async", "wheel", "wheel_async"}
}

// command is a chunk that is checked and ready to run. Most give one result.
type command func(*exchange, guest) ([]value.Value, error)

// parseCommand takes the fields of a command but for its credentials.
func (s *server) parseCommand(fields *value.Map) (c command, err error) {
	name := fields.Text("client")
	switch {
	case name == "":
		return nil, malformed("a command needs a client: one of %s", strings.Join(Clients(), ", "))
	case !slices.Contains(Clients(), name):
		return nil, malformed("Invalid client specified: '%.40s'%s", name, diag.DidYouMean(fmt.Sprintf("%.40s", name), Clients()))
	case !slices.Contains(s.enabled, name):
		return nil, malformed("Client disabled: '%s'. Add to 'netapi_enable_clients' master config option to enable.", name)
	}
	fields = fields.Clone()
	fields.Delete("client")
	parseFlags(fields, "full_return", "failhard")
	if kind, manner, _ := strings.Cut(name, "_"); kind == "local" {
		c, err = parseLocal(manner, fields)
	} else {
		c, err = parseOnMaster(kind, manner == "async", fields)
	}
	if err != nil {
		return nil, malformed("%s: %v", name, err)
	}
	return c, nil
}

type localFields struct {
	Target     value.Value `arg:"tgt,required"`
	TargetType string      `arg:"tgt_type"`
	ExprForm   string      `arg:"expr_form"`
	Delimiter  string      `arg:"delimiter"`
	Function   value.Value `arg:"fun,required"`
	Arg        value.Value `arg:"arg"` // a list, or a lone argument, as Jenkins sends one
	Kwarg      value.Value `arg:"kwarg"`
	Timeout    float64     `arg:"timeout"`
	FullReturn bool        `arg:"full_return"`
	Metadata   value.Value `arg:"metadata"`

	Batch     string  `arg:"batch"`
	BatchWait float64 `arg:"batch_wait"`
	Failhard  bool    `arg:"failhard"`
	Subset    int     `arg:"subset,alias=sub"`

	Returners      value.Value `arg:"ret"`
	ReturnerConfig string      `arg:"ret_config"`

	JID            value.Value `arg:"jid,unsupported"`
	Raw            value.Value `arg:"raw,unsupported"`
	ReturnerKwargs value.Value `arg:"ret_kwargs,unsupported"`
	Executors      value.Value `arg:"module_executors,unsupported"`
	ExecutorOpts   value.Value `arg:"executor_opts,unsupported"`
	// Clients send fields of their own, which Salt passes over.
	Others *value.Map `arg:"**"`
}

func parseLocal(manner string, fields *value.Map) (command, error) {
	f, err := decl.Bind[localFields](value.Args{Named: fields})
	if err != nil {
		return nil, err
	} else if min(f.Timeout, f.BatchWait, float64(f.Subset)) < 0 {
		return nil, errors.New("a time or a count cannot be negative")
	}
	switch manner {
	case "batch":
		f.Batch = cmp.Or(f.Batch, "10%")
	case "subset":
		f.Subset = cmp.Or(f.Subset, 3)
	}
	spec, err := f.job()
	if err != nil {
		return nil, err
	}
	j := &localJob{full: f.FullReturn, submission: &wire.Submission{
		Job: spec, Batch: f.Batch, BatchWaitMs: int64(f.BatchWait * 1000), Failhard: f.Failhard, Subset: int64(f.Subset),
	}}
	switch manner {
	case "async":
		return j.start, nil
	case "batch":
		return j.runApart, nil
	}
	return j.run, nil
}

func (f *localFields) job() (*wire.Job, error) {
	spec := &wire.Job{TargetType: cmp.Or(f.TargetType, f.ExprForm, "glob"), Delimiter: f.Delimiter, TimeoutMs: int64(f.Timeout * 1000)}
	var targetErr, callsErr, metadataErr error
	spec.Target, targetErr = wire.Pack(f.Target)
	_, spec.Compound = f.Function.(*value.List)
	spec.Calls, callsErr = f.calls()
	if f.Metadata != nil {
		spec.Metadata, metadataErr = wire.Pack(f.Metadata)
	}
	if value.Truthy(f.Returners) {
		spec.Returners = &wire.Returners{Names: value.CommaList(f.Returners), Config: f.ReturnerConfig}
	}
	return spec, errors.Join(targetErr, callsErr, metadataErr)
}

func (f *localFields) calls() (calls []*wire.Call, _ error) {
	functions, lists := []value.Value{f.Function}, []value.Value{f.Arg}
	if compound, ok := f.Function.(*value.List); ok {
		if functions, lists = compound.Items, value.Listed(f.Arg); len(lists) == 0 {
			lists = make([]value.Value, len(functions))
		}
	}
	if len(functions) == 0 || len(lists) != len(functions) {
		return nil, errors.New("a list of functions needs as many lists of arguments")
	}
	named, err := kwargMap(f.Kwarg)
	if err != nil {
		return nil, err
	}
	for i, function := range functions {
		name, _ := function.(value.String)
		if name == "" {
			return nil, errors.New("fun must name a function")
		}
		call, err := wire.NewCall(string(name), runner.InlineNames(value.Args{Positional: value.Listed(lists[i]), Named: named}))
		if err != nil {
			return nil, err
		}
		calls = append(calls, call)
	}
	return calls, nil
}

// parseFlags keeps a form's "false" from counting as true, as any other text does.
func parseFlags(fields *value.Map, names ...string) {
	for _, name := range names {
		if text, ok := fields.Get(name).(value.String); ok {
			fields.Set(name, yaml.ParseArg(string(text)))
		}
	}
}

func parseWords(args []value.Value) (parsed []value.Value) {
	for _, arg := range args {
		if text, ok := arg.(value.String); ok {
			arg = yaml.ParseArg(string(text))
		}
		parsed = append(parsed, arg)
	}
	return parsed
}

func kwargMap(kwarg value.Value) (*value.Map, error) {
	if !value.Truthy(kwarg) {
		return value.NewMap(), nil
	} else if named, ok := kwarg.(*value.Map); ok {
		return named, nil
	}
	return nil, fmt.Errorf("kwarg must be a mapping, not a %s", value.TypeOf(kwarg))
}

type masterFields struct {
	Function   string      `arg:"fun,required"`
	Arg        value.Value `arg:"arg"`
	Kwarg      value.Value `arg:"kwarg"`
	Timeout    float64     `arg:"timeout"`
	FullReturn bool        `arg:"full_return"`
	// Others are named arguments too.
	Others *value.Map `arg:"**"`
}

func parseOnMaster(kind string, async bool, fields *value.Map) (command, error) {
	f, err := decl.Bind[masterFields](value.Args{Named: fields})
	if err != nil {
		return nil, err
	} else if f.Timeout < 0 {
		return nil, errors.New("a time cannot be negative")
	}
	named, err := kwargMap(f.Kwarg)
	if err != nil {
		return nil, err
	}
	args := runner.InlineNames(value.Args{Positional: value.Listed(f.Arg), Named: named})
	args.Named.Update(f.Others)
	// Unlike a minion, Salt's master reads positional text as a command line does.
	args.Positional = parseWords(args.Positional)
	call, err := wire.NewCall(kind+"."+f.Function, args)
	j := &masterJob{spec: &wire.Job{Calls: []*wire.Call{call}, TimeoutMs: int64(f.Timeout * 1000)}, wheel: kind == "wheel", full: f.FullReturn}
	if async {
		return j.start, err
	}
	return j.run, err
}
