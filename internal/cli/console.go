package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// exitUnfinished says that nothing failed, but some minion has yet to be reached.
const exitUnfinished = 3

// console is what the commands of auto-apply work with.
type console struct {
	config  *config.Master
	master  *client.Client
	printer *printer
	asData  bool // an outputter was asked for
}

// withConsole gives a command the flags for its master and its output, and runs it with both open.
func withConsole(p product, command *cobra.Command, run func(ctx context.Context, c *console, words []string) error) *cobra.Command {
	settings, output := addSettingsFlags(command.Flags(), p), addOutputFlags(command.Flags())
	command.RunE = func(command *cobra.Command, words []string) (err error) {
		c := &console{asData: output.format != ""}
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt)
		defer stop()
		if c.config, c.master, err = dialEither(ctx, *settings); err != nil {
			return err
		}
		defer c.master.Close()
		if c.printer, err = output.printer(&c.config.Minion); err != nil {
			return err
		}
		return unlessInterrupted(ctx, client.Explain(run(ctx, c, words)))
	}
	return command
}

// call runs a function of the auto_apply runner. One that fails with data, and not with a message, is no error.
func (c *console) call(ctx context.Context, function string, named ...any) (value.Value, error) {
	reply, err := c.master.RunFunction(ctx, userName(), "runner.auto_apply."+function, value.Args{Named: value.MapOf(named...)})
	if err != nil {
		return nil, err
	}
	result, err := awaitRun(ctx, c.master, reply)
	if err != nil {
		return nil, err
	}
	answer := wire.Readable(result.GetValue())
	if _, isData := answer.(*value.Map); !isData && result.Outcome().State != job.Succeeded {
		return nil, errors.New(harmless(strings.TrimPrefix(value.Str(answer), "Exception occurred in runner auto_apply."+function+": ")))
	}
	return answer, nil
}

// ask is call for a function that returns a map.
func (c *console) ask(ctx context.Context, function string, named ...any) (*value.Map, error) {
	answer, err := c.call(ctx, function, named...)
	m, _ := answer.(*value.Map)
	return m, err
}

// show prints data as the outputter says, or else the text that write makes of it.
func (c *console) show(data value.Value, write func(*page)) error {
	if c.asData {
		return c.printer.print(data, "")
	}
	p := &page{color: c.printer.options.Color}
	write(p)
	_, err := fmt.Fprint(c.printer.out, p.String())
	return err
}

// dialEither also finds a master that was started as salt-master, because this command has no name of Salt's.
func dialEither(ctx context.Context, settings settingsFlags) (*config.Master, *client.Client, error) {
	c, master, err := dialMaster(ctx, settings)
	if errors.Is(err, client.ErrNoMaster) {
		settings.product = "salt"
		if c, master, err := dialMaster(ctx, settings); err == nil {
			return c, master, nil
		}
	}
	return c, master, err
}

func dialMaster(ctx context.Context, settings settingsFlags) (*config.Master, *client.Client, error) {
	c, err := config.LoadMaster(settings.source("salt-run"))
	if err != nil {
		return nil, nil, err
	}
	master, err := client.Dial(ctx, c)
	return c, master, err
}
