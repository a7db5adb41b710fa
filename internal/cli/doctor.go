package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/doctor"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/output"
	"github.com/brine-cm/brine/internal/value"
)

func doctorCommand(p product) *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor [flags] [master] [minion]",
		Short: "Check this machine's keys, ports, clock, disk, database and versions, and say how to fix each fault",
		Long: "Without a name, this examines each daemon that is configured here. It changes nothing.\n" +
			"The exit code is 1 if a check fails, and 0 if there are only warnings.",
		Example:   "  brine doctor\n  brine doctor minion --out json",
		Args:      cobra.OnlyValidArgs,
		ValidArgs: []string{"master", "minion"},
	}
	settings, flags := addOperatorFlags(command, p), addOutputFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		printer, err := flags.printer(&config.Minion{Opts: value.NewMap()})
		if err != nil {
			return err
		}
		asked, err := roles(settings, args)
		if err != nil {
			return err
		}
		report, code := value.NewMap(), 0
		for _, role := range asked {
			findings := examine(command.Context(), settings, role)
			if slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.Level == doctor.Failure }) {
				code = job.ExitFailure
			}
			if report.Set(role, findingsValue(findings)); printer.format == "" && err == nil {
				err = writeFindings(printer.out, role, findings)
			}
		}
		if printer.format != "" {
			err = printer.print(report, "")
		}
		if err != nil {
			return err
		}
		return exit(code)
	}
	return command
}

func examine(ctx context.Context, settings *settingsFlags, role string) []doctor.Finding {
	if role == "master" {
		c, err := config.LoadMaster(settings.source("salt-master"))
		if err != nil {
			return doctor.Unloadable(err)
		}
		return doctor.Master(ctx, c)
	}
	c, err := config.LoadMinion(settings.source("salt-minion"))
	if err != nil {
		return doctor.Unloadable(err)
	}
	return doctor.Minion(ctx, c)
}

func findingsValue(findings []doctor.Finding) value.Value {
	items := make([]value.Value, len(findings))
	for i, f := range findings {
		items[i] = value.MapOf("check", f.Check, "level", string(f.Level), "summary", f.Summary, "fix", f.Fix)
	}
	return value.ListOf(items...)
}

func writeFindings(w io.Writer, role string, findings []doctor.Finding) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s:\n", role)
	for _, f := range findings {
		fmt.Fprintf(&text, "  %-8s %-9s %s\n", f.Level, f.Check, strings.Join(strings.Fields(f.Summary), " "))
		if f.Fix != "" {
			fmt.Fprintf(&text, "  %18s Fix: %s\n", "", f.Fix)
		}
	}
	_, err := io.WriteString(w, output.Printable(text.String()))
	return err
}
