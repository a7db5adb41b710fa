package conformance

import (
	"flag"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/brine-cm/brine/internal/testenv"
)

var saltDir = flag.String("salt", "", "the folder that holds Salt's own commands, for BenchmarkAgainstSalt; not under /tmp, /run or /srv")

// BenchmarkAgainstSalt runs each script in workloads with Brine, and with Salt if -salt is given.
func BenchmarkAgainstSalt(b *testing.B) {
	testenv.NeedRoot(b)
	binary := build(b)
	for _, path := range testenv.Must(filepath.Glob("workloads/*.sh"))(b) {
		b.Run(strings.TrimSuffix(filepath.Base(path), ".sh"), func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			names, ours := measure(b, path, binary, "/case/bin")
			var theirs map[string]float64
			if *saltDir != "" {
				_, theirs = measure(b, path, binary, *saltDir)
			}
			for _, name := range names {
				if salt, ok := theirs[name]; ok {
					b.Logf("%-50s Brine %8.1f   Salt %9.1f   %5.1f times better", name, ours[name], salt, salt/ours[name])
				} else {
					b.Logf("%-50s Brine %8.1f", name, ours[name])
				}
			}
		})
	}
}

// BenchmarkAgainstAnsible runs one tree with Brine, and an equivalent play with ansible-core.
func BenchmarkAgainstAnsible(b *testing.B) {
	testenv.NeedRoot(b)
	testenv.NeedPrograms(b, "ansible-playbook")
	b.ReportMetric(0, "ns/op")
	names, figures := measure(b, "workloads/ansible/compare.sh", build(b), "/case/bin")
	for _, name := range names {
		b.Logf("%-40s %9.1f", name, figures[name])
	}
}

// measure returns the figures that a workload prints, each as a name, a tab and a number.
func measure(b *testing.B, workload, binary, commands string) (names []string, figures map[string]float64) {
	c := testCase{
		files: []txtar.File{
			{Name: "/opt/measure.sh", Data: testenv.Must(os.ReadFile("measure.sh"))(b)},
			{Name: "/opt/workload.sh", Data: testenv.Must(os.ReadFile(workload))(b)},
		},
		steps: []string{"PATH='" + commands + "':$PATH; . /opt/measure.sh; . /opt/workload.sh && echo done"},
	}
	for _, path := range testenv.Must(filepath.Glob("workloads/*/*"))(b) {
		c.files = append(c.files, txtar.File{Name: "/opt" + strings.TrimPrefix(path, "workloads"), Data: testenv.Must(os.ReadFile(path))(b)})
	}
	*caseLimit = max(*caseLimit, time.Hour) // Salt needs many minutes
	transcript, notes, _ := play(b, c, binary)
	if !strings.HasSuffix(transcript, "\ndone\n") {
		b.Fatalf("%s stopped early with the commands in %s:\n%s%s", workload, commands, transcript, notes)
	}
	figures = map[string]float64{}
	for line := range strings.Lines(transcript) {
		if name, figure, ok := strings.Cut(strings.TrimSpace(line), "\t"); ok {
			names, figures[name] = append(names, name), testenv.Must(strconv.ParseFloat(figure, 64))(b)
		}
	}
	return names, figures
}
