package cli

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brine-cm/brine/internal/version"
)

// writeVersions has the layout of Salt's report, whose second line scripts read.
func writeVersions(w io.Writer) {
	const line = "%14s: %s\n"
	fmt.Fprintf(w, "Salt Version:\n"+line+"\n", "Salt", version.Salt)
	fmt.Fprintf(w, "Brine Version:\n"+line+line+"\n", "Brine", version.Brine, "Go", runtime.Version())
	if build, ok := debug.ReadBuildInfo(); ok && len(build.Deps) > 0 {
		fmt.Fprintln(w, "Dependency Versions:")
		for _, module := range build.Deps {
			fmt.Fprintf(w, "  %s: %s\n", module.Path, module.Version)
		}
		fmt.Fprintln(w)
	}
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease") // empty without /proc
	fmt.Fprintf(w, "System Versions:\n"+line+line+line, "machine", runtime.GOARCH, "release", strings.TrimSpace(string(kernel)), "system", runtime.GOOS)
}

// Scripts read the release of Salt from the second word of "salt --version".
func versionText() string { return fmt.Sprintf("%s (Brine %s)", version.Salt, version.Brine) }

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print this release, and the release of Salt that it matches",
		Example: "  brine version",
		Args:    cobra.NoArgs,
		Run:     func(*cobra.Command, []string) { fmt.Printf("brine %s (Salt %s)\n", version.Brine, version.Salt) },
	}
}
