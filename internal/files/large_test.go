package files

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/testenv"
)

// stalled is a scanner whose hashing gets no further until release is called.
type stalled struct {
	Scanner
	t   *testing.T
	dir string
}

func newStalled(t *testing.T) *stalled {
	return &stalled{Scanner{slots: make(chan struct{}, 1), large: map[stamp]*hashing{}}, t, t.TempDir()}
}

func (s *stalled) stall()   { s.slots <- struct{}{} }
func (s *stalled) release() { <-s.slots }

func (s *stalled) write(name, text string) {
	testenv.Check(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o644))
}

func (s *stalled) scan(skip func(string, string) bool) *Draft {
	local := testenv.Must(NewLocal([]config.Root{{Env: "base", Dirs: []string{s.dir}}}, &config.Minion{}))(s.t)
	defer local.Close()
	return testenv.Must(s.Scan(s.t.Context(), local, []string{"base"}, Reading{Skip: skip, Keep: func(Hash, []byte) error { return nil }}))(s.t)
}

func wantChanged(t *testing.T, before, after *Manifest, want ...string) {
	t.Helper()
	var got []string
	for _, d := range Diff(before, after) {
		got = append(got, d.Path)
	}
	if !slices.Equal(got, want) {
		t.Errorf("%q changed, want %q", got, want)
	}
}

func TestAScanDoesNotWaitForLargeFiles(t *testing.T) {
	s, large := newStalled(t), strings.Repeat("x", 2*MaxKept)
	s.write("large", large)
	before := testenv.Must(s.scan(nil).Wait(t.Context()))(t)

	hashed := make(chan bool, 2)
	s.Hashed = func() { hashed <- true }
	s.stall()
	s.write("large", large+"y")
	s.write("new", large)
	s.write("small", "")
	draft := s.scan(nil)
	wantChanged(t, before, testenv.Must(draft.Meanwhile(before))(t), "small")

	s.release()
	after := testenv.Must(draft.Wait(t.Context()))(t)
	wantChanged(t, before, after, "large", "new", "small")
	if got := after.Blobs()[sha256.Sum256([]byte(large+"y"))]; got.Path != "large" || got.Size != 2*MaxKept+1 {
		t.Errorf("the new content is at %+v", got)
	}
	<-hashed
	<-hashed
	s.stall()
	if !s.scan(nil).Complete() {
		t.Error("a large file is hashed twice")
	}
}

func TestALargeFileThatIsBeingWrittenMatchesNoContent(t *testing.T) {
	s, half := newStalled(t), strings.Repeat("x", 2*MaxKept)
	s.stall()
	s.write("large", half)
	draft := s.scan(nil)
	s.write("large", half+half)
	s.release()
	entry := testenv.Must(testenv.Must(draft.Wait(t.Context()))(t).findFile("base", "large"))(t)
	if got := Hash(entry.GetHash()); got == sha256.Sum256([]byte(half)) || got == sha256.Sum256([]byte(half+half)) {
		t.Error("it was hashed although it had changed")
	}
	if _, ok := testenv.Must(s.scan(nil).Wait(t.Context()))(t).Blobs()[sha256.Sum256([]byte(half+half))]; !ok {
		t.Error("it is not hashed once it has come to rest")
	}
}

func TestSkippedFilesAreAsTheyWere(t *testing.T) {
	s := newStalled(t)
	s.write("busy", "1")
	s.write("gone", "1")
	before := testenv.Must(s.scan(nil).Wait(t.Context()))(t)
	testenv.Check(t, os.Remove(filepath.Join(s.dir, "gone")))
	for _, name := range []string{"busy", "busy2", "saved"} {
		s.write(name, "22")
	}
	draft := s.scan(func(_, name string) bool { return strings.HasPrefix(name, "busy") })
	wantChanged(t, before, testenv.Must(draft.Meanwhile(before))(t), "gone", "saved")
	wantChanged(t, before, testenv.Must(s.scan(nil).Wait(t.Context()))(t), "busy", "busy2", "gone", "saved")
}
