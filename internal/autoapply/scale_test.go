package autoapply

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/brine-cm/brine/internal/builtin"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/dispatch"
	"github.com/brine-cm/brine/internal/fileserver"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/readset"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/roster"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const (
	scaleMinions = 10_000
	scaleReads   = 2000
	scaleKeys    = 50 // of the reads, these are of the pillar
)

// BenchmarkNominate times the making of a revision, from the scan to the commit.
func BenchmarkNominate(b *testing.B) {
	f := newLargeFleet(b)
	for _, edit := range []struct {
		name, path, format string
		nominated          int
	}{
		{"a file that 100 read", "salt/few", "%d", scaleMinions / 100},
		{"a file that all read", "salt/all", "%d", scaleMinions},
		{"a pillar file that all get", "pillar/few.sls", "few: %d", scaleMinions / 100},
	} {
		b.Run(edit.name, func(b *testing.B) {
			var used time.Duration
			for b.Loop() {
				b.StopTimer()
				f.edits++
				f.write(edit.path, fmt.Sprintf(edit.format, f.edits))
				before := processorTime(b)
				b.StartTimer()
				testenv.Check(b, f.cut(b.Context(), f.current()))
				used += processorTime(b) - before
				b.StopTimer()
				if got := f.settle(); got != edit.nominated {
					b.Fatalf("%d minions were nominated, want %d", got, edit.nominated)
				}
				b.StartTimer()
			}
			b.ReportMetric(float64(used.Milliseconds())/float64(b.N), "cpu-ms/op")
		})
	}
}

// BenchmarkFigures times what a scrape of the metrics reads, while every minion has a nomination and an open job.
func BenchmarkFigures(b *testing.B) {
	f := newLargeFleet(b)
	f.write("salt/all", "1")
	testenv.Check(b, f.cut(b.Context(), f.current()))
	everyone := slices.Collect(maps.Keys(f.state.Standings))
	order := testenv.Must(newOrder(user, "test.ping", value.NewMap(), ledger.View{}, everyone))(b)
	testenv.Must(f.Ledger.Commit(b.Context(), &ledger.Update{Orders: []ledger.Order{order}}))(b)
	before := processorTime(b)
	for b.Loop() {
		census := testenv.Must(f.Ledger.Census())(b)
		figures := testenv.Must(f.Figures(b.Context(), census.Minions))(b)
		if census.OpenTargets[job.Pending] != scaleMinions || figures.Verdicts[ledger.Pending] != scaleMinions {
			b.Fatalf("not every minion is pending: %v, %v", census, figures)
		}
	}
	b.ReportMetric(float64((processorTime(b)-before).Milliseconds())/float64(b.N), "cpu-ms/op")
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	testenv.Check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// largeFleet is a master whose minions exist only in its ledger.
type largeFleet struct {
	*Controller
	b     *testing.B
	dir   string
	edits int
}

func newLargeFleet(b *testing.B) *largeFleet {
	f := &largeFleet{b: b, dir: b.TempDir()}
	f.write("master", fmt.Sprintf("root_dir: %[1]s\nfile_roots: {base: [%[1]s/salt]}\npillar_roots: {base: [%[1]s/pillar]}\nauto_apply: {enabled: True}\n", f.dir))
	f.write("salt/few", "")
	f.write("salt/all", "")
	f.write("pillar/top.sls", "base: {'*': [few, common]}\n")
	f.write("pillar/few.sls", "few: 0\n")
	f.write("pillar/common.sls", fmt.Sprintf("{%% for i in range(%d) %%}\nkey{{ i }}: {{ grains.os }}\n{%% endfor %%}\n", scaleKeys))
	c := testenv.Must(config.LoadMaster(config.Source{Product: "brine", Dir: f.dir}))(b)
	sealer := testenv.Must(identity.NewSealer(testenv.Must(identity.LoadKey(filepath.Join(f.dir, "key")))(b)))(b)
	book := testenv.Must(ledger.Open(b.Context(), ledger.Place{Dir: f.dir}))(b)
	b.Cleanup(func() { testenv.Check(b, book.Close()) })
	log, states := slog.New(slog.DiscardHandler), fileserver.New(c, book)
	minions := roster.New(c, book, sealer, builtin.Registry(), log)
	f.Controller = testenv.Must(New(&runner.Services{
		Config: c, Ledger: book, Roster: minions, Files: states, Dispatcher: dispatch.New(c, book, minions, states, log), Log: log,
	}, fileserver.NewPillar(c, book, sealer)))(b)
	testenv.Check(b, f.ensureFirst(b.Context()))
	f.populate()
	return f
}

func (f *largeFleet) write(name, text string) {
	path := filepath.Join(f.dir, name)
	testenv.Check(f.b, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
}

// populate gives each minion reads that no other has.
func (f *largeFleet) populate() {
	ctx, data := f.b.Context(), readset.Data{Grains: value.MapOf("os", "Debian"), Pillar: value.MapOf("few", 0)}
	shared := []decl.Read{decl.NewRead(decl.ReadFile, "base", "all")}
	for i := range scaleKeys {
		data.Pillar.Set(fmt.Sprint("key", i), value.String("Debian"))
		shared = append(shared, decl.NewRead(decl.ReadPillar, fmt.Sprint("key", i)))
	}
	for len(shared) < scaleReads-1 {
		shared = append(shared, decl.NewRead(decl.ReadFile, "base", fmt.Sprint("shared/", len(shared))))
	}
	common := readset.Summarise(shared) // once, because it would take most of the benchmark's time
	commonKeys := slices.Collect(slices.Chunk(common.GetFiles(), 4))
	grains, pillar := testenv.Must(wire.Pack(data.Grains))(f.b), roster.Served{Packed: testenv.Must(wire.Pack(value.NewMap()))(f.b)}
	var enrolments errgroup.Group
	enrolments.SetLimit(500)
	for i := range scaleMinions {
		peer := identity.Peer{ID: fmt.Sprint("m", i), Key: fmt.Appendf(nil, "%*d", ed25519.PublicKeySize, i)}
		enrolments.Go(func() error {
			_, err := f.Ledger.Enrol(ctx, peer, identity.Accepted, scaleMinions)
			return errors.Join(err, f.Roster.Remember(ctx, peer, grains, pillar))
		})
	}
	testenv.Check(f.b, enrolments.Wait())
	testenv.Check(f.b, f.step(ctx, func(s *rollout.Step) error {
		s.Update.Digests = map[string][]byte{}
		for i := range scaleMinions {
			minion := fmt.Sprint("m", i)
			own := []decl.Read{decl.NewRead(decl.ReadFile, "base", "hosts/"+minion)}
			if strings.HasSuffix(minion, "42") {
				own = append(own, decl.NewRead(decl.ReadFile, "base", "few"), decl.NewRead(decl.ReadPillar, "few"))
			}
			reads := readset.Summarise(own)
			reads.Values = append(reads.Values, common.GetValues()...)
			keys := slices.Clone(commonKeys)
			for key := range slices.Chunk(reads.GetFiles(), 4) {
				at, _ := slices.BinarySearchFunc(keys, key, bytes.Compare)
				keys = slices.Insert(keys, at, key)
			}
			reads.Files = slices.Concat(keys...)
			set := ledger.NewReadSet(reads)
			s.Update.ReadSets, s.Update.Digests[minion] = append(s.Update.ReadSets, set), data.Digests(reads.GetValues())
			s.SetStanding(minion, ledger.Standing{Reads: set.Digest})
		}
		return nil
	}))
}

// settle ends the rollout as if every run had succeeded, and counts the nominations.
func (f *largeFleet) settle() (nominated int) {
	testenv.Check(f.b, f.step(f.b.Context(), func(s *rollout.Step) error {
		nominated = len(s.Nominations)
		for minion := range s.Nominations {
			standing := s.Standings[minion]
			standing.View = new(s.Revision.View)
			s.SetStanding(minion, standing)
		}
		clear(s.Nominations)
		return nil
	}))
	return nominated
}
