package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

type runFlags struct {
	settings           *settingsFlags
	output             *outputFlags
	login              *loginFlags
	async, docs, quiet bool
	timeout            float64
	noParse            []string
}

func runCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "run [flags] FUNCTION [ARGUMENT...]",
		Short:   "Run a function on the master (salt-run)",
		Example: "  brine run manage.status\n  brine run state.orchestrate orch.deploy --async",
	}
	flags := command.Flags()
	f := &runFlags{settings: addSettingsFlags(flags, p), output: addOutputFlags(flags), login: addLoginFlags(flags)}
	flags.BoolVar(&f.async, "async", false, "print the job's id on standard error, and do not wait")
	flags.BoolVarP(&f.docs, "doc", "d", false, "print the documentation of the runners")
	flags.Float64VarP(&f.timeout, "timeout", "t", 0, "seconds for the runner's own jobs to reach a minion (default 5)")
	flags.StringSliceVar(&f.noParse, "no-parse", nil, "named arguments whose values stay text")
	flags.BoolVar(&f.quiet, "quiet", false, "do not print the result")
	addStdinFlag(flags)
	command.RunE = f.run
	return command
}

func (f *runFlags) run(command *cobra.Command, words []string) error {
	words, err := withStdinWords(command.Flags(), words)
	if err != nil {
		return err
	}
	if f.docs = f.docs || len(words) == 0; f.docs {
		words = append([]string{"doc.runner"}, words...)
	}
	c, err := f.login.loadMaster(f.settings.source("salt-run"))
	if err != nil {
		return err
	}
	printer, err := f.output.printer(&c.Minion)
	if err != nil {
		return err
	}
	ctx, master, leave, err := f.login.connect(command.Context(), c)
	if err != nil {
		return err
	}
	defer leave()
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	args := parseArguments(words[1:], f.noParse)
	if words[0] == "state.event" {
		return printEvents(ctx, master, args)
	}
	call, err := wire.NewCall("runner."+words[0], args)
	if err != nil {
		return err
	}
	spec := &wire.Job{Calls: []*wire.Call{call}, User: userName(), TimeoutMs: int64(f.timeout * 1000)}
	reply, err := master.Run(ctx, &wire.RunRequest{Job: spec, Async: f.async})
	if err != nil {
		return client.Explain(err)
	}
	printWarnings(reply)
	if f.async {
		fmt.Fprintf(os.Stderr, "Running in asynchronous mode. Find the result with jobs.lookup_jid, or under the tag salt/run/%s\n", reply.GetJid())
		return nil
	}
	result, err := awaitRun(ctx, master, reply)
	if err != nil {
		return err
	}
	if err := f.print(printer, result); err != nil {
		return err
	}
	return exit(job.ExitCode(job.Passthrough, result.Outcome()))
}

func awaitRun(ctx context.Context, master *client.Client, reply *wire.RunReply) (result *wire.Result, _ error) {
	if reply.GetJid() == "" {
		return reply.GetResult(), nil
	}
	receipt := &wire.Receipt{Jid: reply.GetJid(), Minions: []string{ledger.Master}}
	err := master.Await(ctx, receipt, func(target *wire.TargetStatus) error {
		result = target.GetResult()
		return nil
	})
	if err != nil {
		return nil, detach(ctx, reply.GetJid(), err)
	}
	return result, nil
}

// print unwraps a result that names its own outputter, as an orchestration's does.
func (f *runFlags) print(p *printer, result *wire.Result) error {
	data, outputter := wire.Readable(result.GetValue()), result.GetOutputter()
	if f.quiet {
		return nil
	} else if docs, ok := data.(*value.Map); ok && f.docs {
		return p.printDocs(docs)
	}
	if wrapped, _ := data.(*value.Map); wrapped.Has("data") && wrapped.Has("outputter") && (p.format == "" || p.format == "highstate") {
		data, outputter = wrapped.Get("data"), wrapped.Text("outputter")
	}
	return p.print(data, outputter)
}
