package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
	"github.com/brine-cm/brine/internal/yaml"
)

type execFlags struct {
	settings  *settingsFlags
	output    *outputFlags
	target    *targetFlags
	returners *returnFlags
	login     *loginFlags
	profile   *profileFlag

	timeout, ttl, batchWait           float64
	batch, metadata, separator        string
	subset                            int64
	noParse                           []string
	async, failhard, preview          bool
	static, verbose, showJID, summary bool
	docs, dumpConfig, onlyChanges     bool
	progress, hideTimeout             bool
}

func execCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "exec [flags] TARGET FUNCTION [ARGUMENT...]",
		Short:   "Run a function on the minions that match a target (salt)",
		Example: "  brine exec '*' state.apply test=True\n  brine exec -G role:web -b 10% service.restart nginx",
	}
	flags := command.Flags()
	f := &execFlags{settings: addSettingsFlags(flags, p), output: addOutputFlags(flags), target: addTargetFlags(flags)}
	f.returners, f.login, f.profile = addReturnFlags(flags), addLoginFlags(flags), addProfileFlag(flags)
	flags.Float64VarP(&f.timeout, "timeout", "t", 0, "seconds for the job to reach a minion; one that is working is waited for (default 5)")
	flags.Float64Var(&f.ttl, "ttl", 0, "seconds for which the job also waits for minions that are down")
	flags.BoolVar(&f.async, "async", false, "print the job's id, and do not wait")
	flags.BoolVarP(&f.static, "static", "s", false, "print all results together, at the end")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "print the job's id in a heading")
	flags.BoolVar(&f.showJID, "show-jid", false, "print the job's id")
	flags.BoolVar(&f.summary, "summary", false, "end with counts of the minions by outcome")
	flags.BoolVarP(&f.progress, "progress", "p", false, "count the results on standard error, and print them together")
	flags.BoolVar(&f.hideTimeout, "hide-timeout", false, "print nothing for minions that did not return")
	flags.Bool("show-timeout", true, "print the minions that did not return")
	flags.StringVarP(&f.batch, "batch-size", "b", "", "how many minions work at once: a count, or a share such as 10%")
	flags.StringVar(&f.batch, "batch", "", "the same as --batch-size")
	flags.Float64Var(&f.batchWait, "batch-wait", 0, "seconds before a place in the batch is used again")
	flags.BoolVar(&f.failhard, "failhard", false, "stop a batch at the first failure")
	flags.Int64Var(&f.subset, "subset", 0, "run on only this many of the minions, picked at random")
	flags.StringVar(&f.metadata, "metadata", "", "YAML to keep with the job")
	flags.BoolVar(&f.preview, "preview-target", false, "print the minions that match, and run nothing")
	flags.StringVar(&f.separator, "args-separator", ",", "what separates the arguments of a compound command's functions")
	flags.StringSliceVar(&f.noParse, "no-parse", nil, "named arguments whose values stay text")
	flags.Int("batch-safe-limit", 0, "use a batch if at least this many minions match")
	flags.String("batch-safe-size", "8", "the size of that batch")
	flags.BoolVarP(&f.docs, "doc", "d", false, "print the documentation of the minions' functions")
	flags.BoolVar(&f.onlyChanges, "output-diff", false, "print only the states that changed something or failed")
	flags.BoolVar(&f.dumpConfig, "config-dump", false, "print the master's settings, and run nothing")
	addStdinFlag(flags)
	command.RunE = f.run
	return command
}

func (f *execFlags) run(command *cobra.Command, words []string) error {
	words, err := withStdinWords(command.Flags(), words)
	if err != nil {
		return err
	}
	if f.async && f.profile.wanted {
		return usagef("--profile needs the results, which --async does not wait for")
	}
	relaxCollector()
	c, err := f.load(command.Flags())
	if err != nil {
		return err
	}
	printer, err := f.output.printer(&c.Minion)
	if err != nil {
		return err
	} else if f.dumpConfig {
		return printer.print(c.Opts, "yaml")
	}
	submission, err := f.submission(words)
	if err != nil {
		return err
	}
	ctx, master, leave, err := f.login.connect(command.Context(), c)
	if err != nil {
		return err
	}
	defer leave()
	if err := f.batchIfMany(ctx, master, c, submission); err != nil {
		return err
	}
	receipt, err := master.Submit(ctx, submission)
	switch {
	case err != nil:
		return client.Explain(err)
	case f.preview:
		return printer.print(value.Strings(receipt.GetMinions()), "")
	case receipt.GetJid() == "":
		return noMinionsMatched(ctx, c, f.login, master, printer)
	case f.async:
		fmt.Println("Executed command with job ID:", receipt.GetJid())
		return nil
	case f.verbose:
		heading := "Executing job with jid " + receipt.GetJid()
		fmt.Printf("%s\n%s\n\n", heading, strings.Repeat("-", len(heading)))
	case f.showJID:
		fmt.Println("jid:", receipt.GetJid())
	}
	return f.follow(ctx, master, receipt, printer)
}

// load reads the settings, and takes from them what the flags leave open.
func (f *execFlags) load(flags *pflag.FlagSet) (*config.Master, error) {
	for _, name := range []string{"batch_safe_limit", "batch_safe_size"} {
		if flags.Changed(name) {
			f.settings.overrides.Set(name, yaml.ParseArg(flags.Lookup(name).Value.String()))
		}
	}
	c, err := f.login.loadMaster(f.settings.source("salt"))
	if err != nil {
		return nil, err
	}
	f.showJID = f.showJID || value.Truthy(c.Opts.Get("show_jid"))
	f.summary = f.summary || value.Truthy(c.Opts.Get("cli_summary"))
	f.hideTimeout = f.hideTimeout || c.Opts.Get("show_timeout") == value.Bool(false) && !flags.Changed("show-timeout")
	return c, nil
}

// batchIfMany acts on batch_safe_limit.
func (f *execFlags) batchIfMany(ctx context.Context, master *client.Client, c *config.Master, s *wire.Submission) error {
	if c.BatchSafeLimit < 2 || f.batch != "" || f.preview {
		return nil
	}
	preview, err := master.Submit(ctx, &wire.Submission{Job: s.GetJob(), Subset: s.GetSubset(), Preview: true})
	if len(preview.GetMinions()) >= c.BatchSafeLimit {
		fmt.Fprintln(os.Stderr, "NOTICE: Too many minions targeted, switching to batch execution.")
		f.batch, s.Batch = c.BatchSafeSize, c.BatchSafeSize
	}
	return client.Explain(err)
}

func noMinionsMatched(ctx context.Context, c *config.Master, login *loginFlags, master *client.Client, printer *printer) error {
	fmt.Println("No minions matched the target. No command was sent, no jid was assigned.")
	if printer.format != "" {
		if err := printer.print(value.NewMap(), ""); err != nil {
			return err
		}
	}
	fmt.Fprintln(os.Stderr, "ERROR: No return received")
	if !login.isGuest(ctx, c) {
		adviseOnKeys(ctx, c, master)
	}
	return exit(job.ExitCode(job.Plain))
}

func (f *execFlags) submission(words []string) (*wire.Submission, error) {
	if f.docs {
		if len(words) == 0 {
			words = []string{"*"}
		}
		words = slices.Insert(words, 1, "sys.doc")
	}
	if len(words) < 2 && (!f.preview || len(words) == 0) {
		return nil, usagef("name a target and a function, as in: '*' test.ping")
	}
	tgt, words := words[0], words[1:]
	f.docs = len(words) > 0 && words[0] == "sys.doc"
	if min(f.timeout, f.ttl, f.batchWait, float64(f.subset)) < 0 {
		return nil, usagef("a time or a count cannot be negative")
	}
	spec, err := f.target.job(tgt)
	if err == nil && len(words) > 0 {
		spec.Compound = strings.Contains(words[0], ",")
		spec.Calls, err = f.calls(strings.Split(words[0], ","), words[1:])
	}
	if err != nil {
		return nil, err
	}
	if f.metadata != "" {
		if spec.Metadata, err = wire.Pack(yaml.ParseArg(f.metadata)); err != nil {
			return nil, err
		}
	}
	if spec.Returners, err = f.returners.parse(); err != nil {
		return nil, err
	}
	spec.TimeoutMs, spec.Profile = int64(f.timeout*1000), f.profile.wanted
	return &wire.Submission{
		Job: spec, TtlMs: int64(f.ttl * 1000), Subset: f.subset, Preview: f.preview,
		Batch: f.batch, BatchWaitMs: int64(f.batchWait * 1000), Failhard: f.failhard,
	}, nil
}

// calls gives each function of a compound command its own part of the words.
func (f *execFlags) calls(functions, words []string) (calls []*wire.Call, _ error) {
	groups := [][]string{words}
	if len(functions) > 1 {
		groups = splitArguments(words, f.separator)
		if len(words) == 0 {
			groups = make([][]string, len(functions))
		}
	}
	if len(groups) != len(functions) {
		return nil, usagef("%d functions need %[1]d lists of arguments, with '%s' between them", len(functions), f.separator)
	}
	for i, function := range functions {
		call, err := wire.NewCall(function, parseArguments(groups[i], f.noParse))
		if err != nil {
			return nil, err
		}
		calls = append(calls, call)
	}
	return calls, nil
}

func splitArguments(words []string, separator string) [][]string {
	groups := [][]string{nil}
	standsAlone := slices.Contains(words, separator)
	for _, word := range words {
		parts := []string{word}
		if word == separator || !standsAlone {
			parts = strings.Split(word, separator)
		}
		for i, part := range parts {
			if i > 0 {
				groups = append(groups, nil)
			}
			if part != "" {
				groups[len(groups)-1] = append(groups[len(groups)-1], part)
			}
		}
	}
	return groups
}

func (f *execFlags) follow(ctx context.Context, master *client.Client, receipt *wire.Receipt, printer *printer) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	results := &results{flags: f, printer: printer, receipt: receipt, together: value.NewMap(), docs: value.NewMap()}
	if err := master.Await(ctx, receipt, results.add); err != nil {
		return detach(ctx, receipt.GetJid(), err)
	}
	return results.finish()
}

// detach ends a command that was interrupted, or lost its master, while its job goes on.
func detach(ctx context.Context, jid string, cause error) error {
	code := job.ExitDetached
	if ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, cause)
		code = job.ExitFailure
	}
	fmt.Fprintf(os.Stderr, "\nThe job %[1]s goes on without this command. To see its results, run:\n\n  salt-run jobs.lookup_jid %[1]s\n", jid)
	return exit(code)
}
