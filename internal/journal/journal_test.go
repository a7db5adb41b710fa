package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/wire"
)

func keyOf(n int) Key { return Key{"L1", job.ID(fmt.Sprintf("20260101000000%06d", n))} }

func recordOf(key Key) *Record {
	return &Record{Job: &wire.Job{Jid: string(key.JID)}, Ledger: key.Ledger}
}

// finished returns a journal with one ended job, that job's file, and its size before the result.
func finished(t testing.TB) (j *Journal, data []byte, started int) {
	j = testenv.Must(Open(t.TempDir()))(t)
	run := testenv.Must(j.Begin(recordOf(keyOf(1))))(t)
	defer run.Close()
	testenv.Check(t, run.Start())
	started = int(testenv.Must(run.File().Stat())(t).Size())
	testenv.Check(t, run.Finish(wire.Ended(job.Failed, "first")))
	return j, testenv.Must(os.ReadFile(j.path("open", keyOf(1).name())))(t), started
}

func TestJobBeginsOnlyOnce(t *testing.T) {
	j, _, _ := finished(t)
	wantSeen := func(want bool) {
		t.Helper()
		if _, err := j.Begin(recordOf(keyOf(1))); errors.Is(err, ErrSeen) != want {
			t.Errorf("got %v", err)
		}
	}
	wantSeen(true)
	testenv.Check(t, j.Acknowledge(keyOf(1)))
	if _, _, err := j.Read(keyOf(1)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an acknowledged job gave %v", err)
	}
	testenv.Check(t, j.Prune(time.Now().Add(-time.Hour)))
	wantSeen(true)
	testenv.Must(j.Begin(recordOf(Key{"L2", keyOf(1).JID})))(t).Close()
	testenv.Check(t, j.Prune(time.Now().Add(time.Hour)))
	wantSeen(false)
}

func TestOutsideNamesNeverBecomePaths(t *testing.T) {
	jid := string(keyOf(1).JID)
	for _, c := range [][2]string{{"../L", jid}, {"L-1", jid}, {"L", "../" + jid}, {"L", ""}} {
		if key, err := NewKey(c[0], c[1]); err == nil {
			t.Errorf("accepted %v", key)
		}
	}
}

func TestJobIsHeldUntilItIsClosed(t *testing.T) {
	j := testenv.Must(Open(t.TempDir()))(t)
	run := testenv.Must(j.Begin(recordOf(keyOf(1))))(t)
	_, before, err1 := j.Read(run.Key)
	run.Close()
	j.Await(run.Key)
	if _, after, err2 := j.Read(run.Key); !before || after || errors.Join(err1, err2) != nil {
		t.Errorf("held: %v (%v), then %v (%v)", before, err1, after, err2)
	}
}

func TestTornEntryIsIgnoredAndThenRemoved(t *testing.T) {
	j, data, started := finished(t)
	flipped := slices.Clone(data)
	flipped[len(data)-1] ^= 1
	torn := [][]byte{flipped, slices.Concat(data[:started], make([]byte, 100))}
	for size := started; size < len(data); size++ {
		torn = append(torn, data[:size])
	}
	for _, content := range torn {
		testenv.Check(t, os.WriteFile(j.path("open", keyOf(1).name()), content, 0o600))
		run, record, err := j.TakeOver(keyOf(1))
		if err != nil || !record.GetStarted() || record.GetResult() != nil {
			t.Fatalf("%q gave %v and %v", content, record, err)
		}
		second := wire.Ended(job.Interrupted, "second")
		testenv.Check(t, run.Finish(second))
		run.Close()
		if record, _, err := j.Read(keyOf(1)); !proto.Equal(record.GetResult(), second) {
			t.Fatalf("%q then gave %v and %v", content, record, err)
		}
	}
}

func TestDamagedJobIsSetAsideAndStaysSeen(t *testing.T) {
	j, _, _ := finished(t)
	testenv.Check(t, os.WriteFile(j.path("open", keyOf(1).name()), []byte("brine journal 2\n"), 0o600))
	if _, _, err := j.Read(keyOf(1)); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
	testenv.Must(os.Stat(testenv.Must(j.SetAside(keyOf(1)))(t)))(t)
	if keys := testenv.Must(j.Keys())(t); len(keys) > 0 || !j.Has(keyOf(1)) {
		t.Errorf("the open jobs are %v", keys)
	}
}

func TestQueueKeepsItsOrderAndSkipsTheDead(t *testing.T) {
	j := testenv.Must(Open(t.TempDir()))(t)
	join := func(n int, admit bool, want ...Key) *Ticket {
		t.Helper()
		return testenv.Must(j.Join(keyOf(n), func(ahead []Key) bool {
			if !slices.Equal(ahead, want) {
				t.Errorf("ahead of %d are %v, want %v", n, ahead, want)
			}
			return admit
		}))(t)
	}
	first, second := join(9, true), join(5, true, keyOf(9))
	if join(6, false, keyOf(9), keyOf(5)) != nil {
		t.Error("a refused job has a ticket")
	}
	third := join(7, true, keyOf(9), keyOf(5))
	defer third.Close()
	testenv.Check(t, first.Wait(t.Context()))

	second.Close()
	soon, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := third.Wait(soon); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("the third passed the first: %v", err)
	}
	first.Close()
	testenv.Check(t, third.Wait(t.Context()))
	join(8, false, keyOf(7))
}

func FuzzParseRecord(f *testing.F) {
	_, data, started := finished(f)
	f.Add(data)
	f.Add(data[:started+3])
	f.Add([]byte(magic + "\xff\xff\xff\xff\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		record, whole := parseRecord(data)
		if again, size := parseRecord(data[:whole]); size != whole || !proto.Equal(again, record) {
			t.Errorf("cutting it to its %d whole bytes changes %v to %v", whole, record, again)
		}
	})
}
