package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/minion"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
	"github.com/brine-cm/brine/internal/yaml"
)

func pythonCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "python [flags] SCRIPT [ARGUMENT...]",
		Short:   "Run a Python script that imports salt.client, or write that package to a folder",
		Example: "  brine python report.py\n  brine python --salt --write /opt/brine-python",
	}
	flags := command.Flags()
	flags.SetInterspersed(false)
	folder := flags.String("write", "", "write the package salt into this folder, for PYTHONPATH, and run nothing")
	asSalt := flags.Bool("salt", false, "use the folders that Brine has under Salt's names, such as /etc/salt")
	dir := flags.String("config-dir", "", "the configuration folder of a client that names none")
	command.RunE = func(_ *cobra.Command, words []string) error {
		if (*folder == "") == (len(words) == 0) {
			return usagef("name either a script, or a folder with --write")
		}
		settings := &settingsFlags{product: p, dir: *dir, overrides: value.NewMap()}
		if *asSalt {
			settings.product = "salt"
		}
		source := settings.source("")
		binary, err := os.Executable()
		if err != nil {
			return err
		}
		home := python.Home{Binary: binary, Product: source.Product, ConfigDir: "/etc/" + source.Product}
		if source.Dir != "" {
			home.ConfigDir = absolute(source.Dir)
		}
		if *folder == "" {
			return runScript(home, words)
		}
		_, taken := os.Stat(filepath.Join(*folder, "salt"))
		if _, ours := os.Stat(filepath.Join(*folder, python.HomeFile)); taken == nil && ours != nil {
			return fmt.Errorf("%s already holds a package salt that is not Brine's; name another folder", *folder)
		}
		return python.WriteLibrary(*folder, home)
	}
	return command
}

func runScript(home python.Home, words []string) error {
	dir, err := os.MkdirTemp("", "brine-python-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := python.WriteLibrary(dir, home); err != nil {
		return err
	}
	path := dir
	if more := os.Getenv("PYTHONPATH"); more != "" {
		path += ":" + more
	}
	// The terminal interrupts the script too, which decides what follows.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	script := exec.CommandContext(ctx, "python3", words...)
	script.Cancel = func() error { return script.Process.Signal(syscall.SIGTERM) }
	script.Env, script.Stdin, script.Stdout, script.Stderr = append(os.Environ(), "PYTHONPATH="+path), os.Stdin, os.Stdout, os.Stderr
	err = script.Run()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit(max(ended.ExitCode(), job.ExitFailure))
	}
	return err
}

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
