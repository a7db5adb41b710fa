package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// maxWhole bounds the files that travel in one job.
const maxWhole = 16 << 20

type copyFlags struct {
	settings *settingsFlags
	output   *outputFlags
	target   *targetFlags

	timeout               float64
	chunked, uncompressed bool
}

func copyCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:     "cp [flags] TARGET SOURCE... DESTINATION",
		Short:   "Copy files from this machine to the minions that match a target (salt-cp)",
		Example: "  brine cp 'web*' motd /etc/motd\n  brine cp --chunked -G role:db dump/ /var/tmp/",
	}
	flags := command.Flags()
	f := &copyFlags{settings: addSettingsFlags(flags, p), output: addOutputFlags(flags)}
	flags.BoolVarP(&f.chunked, "chunked", "C", false, "send in pieces: for large files and folders, with their modes, making missing folders")
	flags.BoolVarP(&f.uncompressed, "no-compression", "n", false, "do not compress the pieces")
	flags.Float64VarP(&f.timeout, "timeout", "t", 0, "seconds for each job to reach a minion (default 5)")
	f.target = addTargetFlags(flags)
	command.RunE = f.run
	return command
}

func (f *copyFlags) run(command *cobra.Command, words []string) error {
	if len(words) < 3 {
		return usagef("name a target, the files and their destination, as in: '*' motd /etc/motd")
	}
	ctx, sources, dest := command.Context(), words[1:len(words)-1], words[len(words)-1]
	spec, err := f.target.job(words[0])
	if err != nil {
		return err
	}
	spec.TimeoutMs = int64(f.timeout * 1000)
	var login loginFlags // as in Salt there are no flags, but a saved token and publisher_acl apply
	c, err := login.loadMaster(f.settings.source("salt-cp"))
	if err != nil {
		return err
	}
	printer, err := f.output.printer(&c.Minion)
	if err != nil {
		return err
	}
	ctx, master, leave, err := login.connect(ctx, c)
	if err != nil {
		return err
	}
	defer leave()
	// A guest may resolve a target only for a function that the rules allow there.
	call, err := wire.NewCall(map[bool]string{false: "cp.recv", true: "cp.recv_chunked"}[f.chunked], value.Args{})
	if err != nil {
		return err
	}
	spec.Calls = []*wire.Call{call}
	receipt, err := master.Submit(ctx, &wire.Submission{Job: spec, Preview: true})
	if err != nil {
		return client.Explain(err)
	} else if len(receipt.GetMinions()) == 0 {
		return noMinionsMatched(ctx, c, &login, master, printer)
	}
	t := &transfer{master: master, spec: spec, minions: receipt.GetMinions(), results: value.NewMap()}
	for _, minion := range receipt.GetMissing() {
		t.results.Set(minion, value.String(noKeyMessage))
		t.count(false)
	}
	if f.chunked {
		err = t.sendTrees(ctx, sources, dest, !f.uncompressed)
	} else {
		err = t.sendWhole(ctx, sources, dest)
	}
	if err == nil {
		err = printer.print(t.results, "")
	}
	if err != nil {
		return err
	}
	return exit(job.ExitCode(job.Plain, t.outcomes...))
}

// transfer is one copy to minions that were resolved once, so that none can join in the middle of a file.
type transfer struct {
	master  *client.Client
	spec    *wire.Job
	minions []string

	results  *value.Map
	outcomes []job.Outcome
}

// call runs a function on the minions, and reports each one's return and whether it succeeded.
func (t *transfer) call(ctx context.Context, minions []string, function string, args value.Args, report func(minion string, returned value.Value, ok bool)) error {
	call, err := wire.NewCall(function, args)
	if err != nil {
		return err
	}
	spec := &wire.Job{Calls: []*wire.Call{call}, TargetType: "list", User: t.spec.GetUser(), TimeoutMs: t.spec.GetTimeoutMs()}
	if spec.Target, err = wire.Pack(value.Strings(minions)); err != nil {
		return err
	}
	receipt, err := t.master.Submit(ctx, &wire.Submission{Job: spec})
	if err != nil {
		return client.Explain(err)
	}
	for _, minion := range receipt.GetMissing() {
		report(minion, value.String(noKeyMessage), false)
	}
	if receipt.GetJid() == "" {
		return nil
	}
	return t.master.Await(ctx, receipt, func(target *wire.TargetStatus) error {
		state, returned := target.GetResult().Outcome().State, wire.Readable(target.GetResult().GetValue())
		if !target.GetReturned() {
			returned = value.String(whyAbsent(state, receipt.GetJid()))
		}
		report(target.GetMinion(), returned, state == job.Succeeded)
		return nil
	})
}

func (t *transfer) count(ok bool) {
	outcome := job.Returned(job.RetcodeError)
	if ok {
		outcome = job.Returned(0)
	}
	t.outcomes = append(t.outcomes, outcome)
}

func (t *transfer) sendWhole(ctx context.Context, sources []string, dest string) error {
	files, size := value.NewMap(), int64(0)
	for _, source := range sources {
		info, err := os.Stat(source)
		if err != nil {
			return err
		} else if info.IsDir() {
			return fmt.Errorf("%s is a folder, which needs --chunked", source)
		} else if size += info.Size(); size > maxWhole {
			return fmt.Errorf("more than %d MiB needs --chunked", maxWhole>>20)
		}
		content, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		files.Set(source, value.Bytes(content))
	}
	if len(sources) > 1 && !strings.HasSuffix(dest, "/") {
		dest += "/" // or else each would replace the last
	}
	return t.call(ctx, t.minions, "cp.recv", value.Positional(files, value.String(dest)), func(minion string, returned value.Value, ok bool) {
		_, written := returned.(*value.Map)
		t.results.Set(minion, returned)
		t.count(ok && written)
	})
}
