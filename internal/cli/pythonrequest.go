package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/minion"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
	"github.com/brine-cm/brine/internal/yaml"
)

// A pythonRequest is what the Python library wants of Brine when it cannot ask a job.
type pythonRequest struct {
	Verb       string        `arg:"verb,required"`
	Product    string        `arg:"product"`
	Dir        string        `arg:"config_dir"`
	Overrides  *value.Map    `arg:"overrides"`
	Function   string        `arg:"fun"`
	Args       []value.Value `arg:"args"`
	Named      *value.Map    `arg:"kwargs"`
	Target     value.Value   `arg:"tgt"`
	TargetType string        `arg:"tgt_type"`
	Batch      string        `arg:"batch"`
	Subset     int64         `arg:"subset"`
	Timeout    float64       `arg:"timeout"`
	Returners  value.Value   `arg:"ret"`
	RetConfig  string        `arg:"ret_config"`
	RetKwargs  *value.Map    `arg:"ret_kwargs"`
	Async      bool          `arg:"async"`
}

func pythonRequestCommand() *cobra.Command {
	return &cobra.Command{
		Use: "python-request", Hidden: true, Args: cobra.NoArgs,
		Short: "Answer one request of the Python library, from standard input to standard output",
		RunE: func(command *cobra.Command, _ []string) error {
			answer, err := answerPython(command.Context(), os.Stdin)
			reply := value.MapOf("return", answer)
			if err != nil {
				reply = value.MapOf("error", client.Explain(err).Error())
			}
			encoded, err := value.Encode(reply)
			if err == nil {
				_, err = os.Stdout.Write(encoded)
			}
			return err
		},
	}
}

func answerPython(ctx context.Context, in io.Reader) (value.Value, error) {
	encoded, err := io.ReadAll(in)
	if err != nil {
		return nil, err
	}
	decoded, err := value.Decode(encoded)
	if err != nil {
		return nil, err
	}
	fields, _ := decoded.(*value.Map)
	r, err := decl.Bind[pythonRequest](value.Args{Named: fields})
	if err != nil {
		return nil, err
	}
	source := config.Source{Product: r.Product, Dir: r.Dir, Overrides: r.Overrides}
	if r.Verb == "minion_config" || r.Verb == "call" {
		return r.onMinion(ctx, source)
	}
	return r.onMaster(ctx, source)
}

// arguments reads a text such as "test=True" as a named argument, as a Salt minion does.
func (r pythonRequest) arguments() value.Args {
	named := r.Named.Clone()
	positional := slices.DeleteFunc(slices.Clone(r.Args), func(v value.Value) bool {
		word, _ := v.(value.String)
		name, text, isNamed := yaml.SplitNamed(string(word))
		if isNamed {
			named.Set(name, yaml.ParseArg(text))
		}
		return isNamed
	})
	return value.Args{Positional: positional, Named: named}
}

func (r pythonRequest) onMinion(ctx context.Context, source config.Source) (value.Value, error) {
	c, err := config.LoadMinion(source)
	if err != nil {
		return nil, err
	} else if r.Verb == "minion_config" {
		return c.Opts, nil
	}
	log, err := newLog(c, false)
	if err != nil {
		return nil, err
	}
	caller := minion.Caller{Config: c, Log: log, User: userName(), Patience: time.Minute}
	returned, err := caller.Call(ctx, r.Function, value.Args{Positional: r.Args, Named: r.Named})
	return returned.Value, errors.Join(err, returned.Err)
}

func (r pythonRequest) onMaster(ctx context.Context, source config.Source) (value.Value, error) {
	c, err := config.LoadMaster(source)
	if err != nil {
		return nil, err
	} else if r.Verb == "master_config" {
		return c.Opts, nil
	}
	call, err := wire.NewCall(r.Function, r.arguments())
	if err != nil {
		return nil, err
	}
	master, err := client.Dial(ctx, c)
	if err != nil {
		return nil, err
	}
	defer master.Close()
	spec := &wire.Job{Calls: []*wire.Call{call}, User: userName(), TimeoutMs: int64(r.Timeout * 1000)}
	if r.Verb == "publish" {
		if spec.Returners, err = wire.NewReturners(r.Returners, r.RetConfig, r.RetKwargs); err != nil {
			return nil, err
		}
		return r.publish(ctx, master, spec)
	}
	reply, err := master.Run(ctx, &wire.RunRequest{Job: spec, Async: r.Async})
	if err != nil || r.Async {
		return value.MapOf("jid", reply.GetJid()), err
	}
	result, err := awaitRun(ctx, master, reply)
	if err != nil {
		return nil, err
	}
	return value.MapOf("jid", reply.GetJid(), "ret", wire.Readable(result.GetValue()), "retcode", result.GetRetcode()), nil
}

func (r pythonRequest) publish(ctx context.Context, master *client.Client, spec *wire.Job) (_ value.Value, err error) {
	if spec.Target, err = wire.Pack(r.Target); err != nil {
		return nil, err
	}
	spec.TargetType = r.TargetType
	receipt, err := master.Submit(ctx, &wire.Submission{Job: spec, Batch: r.Batch, Subset: r.Subset})
	returns := value.NewMap()
	if err == nil && !r.Async && receipt.GetJid() != "" {
		err = master.Await(ctx, receipt, func(target *wire.TargetStatus) error {
			if result := target.GetResult(); target.GetReturned() {
				returns.Set(target.GetMinion(), value.MapOf("ret", wire.Readable(result.GetValue()), "retcode", result.GetRetcode(), "jid", receipt.GetJid()))
			}
			return nil
		})
	}
	return value.MapOf("jid", receipt.GetJid(), "minions", receipt.GetMinions(), "returns", returns), err
}
