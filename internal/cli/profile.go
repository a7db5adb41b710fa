package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/brine-cm/brine/internal/output"
	"github.com/brine-cm/brine/internal/profile"
	"github.com/brine-cm/brine/internal/wire"
)

// profileFlag is --profile, and gathers what the minions then report.
type profileFlag struct {
	wanted   bool
	gathered profile.Profile
}

func addProfileFlag(flags *pflag.FlagSet) *profileFlag {
	f := &profileFlag{}
	flags.BoolVar(&f.wanted, "profile", false, "end with the slowest templates and states, on standard error")
	return f
}

// add takes one minion's timings. Their names start with the prefix.
func (f *profileFlag) add(prefix string, timings []*wire.Timing) {
	for _, t := range timings {
		f.gathered.Add(profile.Timing{
			Subject: profile.Subject{Kind: profile.Kind(t.GetKind()), Name: prefix + t.GetName()},
			Total:   time.Duration(t.GetMicroseconds()) * time.Microsecond, Count: int(t.GetCount()),
		})
	}
}

func (f *profileFlag) print(w io.Writer) {
	if !f.wanted {
		return
	}
	for _, kind := range []profile.Kind{profile.Template, profile.State} {
		slowest := f.gathered.Slowest(kind)
		if len(slowest) == 0 {
			fmt.Fprintf(w, "\nNo %s was timed.\n", kind)
			continue
		}
		fmt.Fprintf(w, "\n%10s %5s  Slowest %ss\n", "ms", "Runs", kind)
		for _, t := range slowest {
			fmt.Fprintf(w, "%10.2f %5d  %s\n", t.Total.Seconds()*1000, t.Count, strings.Join(strings.Fields(output.Printable(t.Name)), " "))
		}
	}
}
