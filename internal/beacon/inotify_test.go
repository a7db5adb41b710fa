package beacon

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// tree is a folder under a notifier. The kernel queues an event before the call that causes it returns.
type tree struct {
	t   *testing.T
	dir string
	in  inotify
	*notifier
}

func watchTree(t *testing.T, settings string, folders ...string) *tree {
	dir := t.TempDir()
	for _, folder := range folders {
		testenv.Check(t, os.MkdirAll(filepath.Join(dir, folder), 0o755))
	}
	entry := testenv.Must(yaml.Load(strings.ReplaceAll(settings, "$DIR", dir)))(t)
	in := testenv.Must(Parse(nil, "inotify", entry))(t).watcher.(inotify)
	n := testenv.Must(newNotifier(in.roots, func(err error) { t.Error(err) }))(t)
	t.Cleanup(func() { n.file.Close() })
	n.watchRoots()
	return &tree{t, dir, in, n}
}

func (tr *tree) write(names ...string) {
	for _, name := range names {
		path := filepath.Join(tr.dir, name)
		testenv.Check(tr.t, os.MkdirAll(filepath.Dir(path), 0o755))
		testenv.Check(tr.t, os.WriteFile(path, []byte("x"), 0o644))
	}
}

func (tr *tree) rename(from, to string) {
	testenv.Check(tr.t, os.Rename(filepath.Join(tr.dir, from), filepath.Join(tr.dir, to)))
}

func (tr *tree) want(events ...string) {
	tr.t.Helper()
	var got []string
	for _, e := range tr.in.events(testenv.Must(tr.read(time.Now().Add(time.Minute)))(tr.t)) {
		got = append(got, strings.ReplaceAll(e.Tag+" "+e.Data.Text("path")+" "+e.Data.Text("change"), tr.dir, "."))
	}
	if tr.watchRoots(); !slices.Equal(got, events) {
		tr.t.Errorf("saw %q, want %q", got, events)
	}
}

func TestInotifyRecursesExcludesAndCoalesces(t *testing.T) {
	tr := watchTree(t, `[coalesce: True, files: {$DIR: {mask: close_write, recurse: True,
		exclude: [$DIR/skip, '*.swp', 'x\d$': {regex: True}]}}]`, "sub/deep", "skip")
	tr.write("a", "skip/b", "c.swp", "x1", "sub/deep/d", "a", "new/unwatched")
	tr.want(". ./a IN_CLOSE_WRITE", "./sub/deep ./sub/deep/d IN_CLOSE_WRITE")
}

func TestInotifyFollowsNewAndRenamedFolders(t *testing.T) {
	tr := watchTree(t, "[files: {$DIR: {mask: [create], auto_add: True}}]")
	tr.write("new/deep/early")
	tr.want(". ./new IN_CREATE|IN_ISDIR", "./new ./new/deep IN_CREATE|IN_ISDIR", "./new/deep ./new/deep/early IN_CREATE")
	tr.rename("new", "moved")
	tr.want()
	tr.write("moved/deep/late")
	tr.want("./moved/deep ./moved/deep/late IN_CREATE")
}

func TestInotifyKeepsToAFileThatAppearsIsReplacedAndIsRotated(t *testing.T) {
	tr := watchTree(t, "[files: {$DIR/f: {mask: [close_write]}}]")
	tr.write("f", "draft")
	tr.watchRoots()
	tr.rename("draft", "f")
	tr.want("./f ./f IN_IGNORED")
	tr.rename("f", "f.1")
	tr.write("f")
	tr.want()
	tr.write("f.1", "f")
	tr.want("./f ./f IN_CLOSE_WRITE")
}

func TestInotifyBeaconSendsItsBatches(t *testing.T) {
	b, path := newBench(t), filepath.Join(t.TempDir(), "f")
	b.configure("inotify: [interval: 0.1, files: {" + value.Repr(value.String(path)) + ": {}}]")
	testenv.Eventually(t, "a change is sent", func() bool {
		testenv.Check(t, os.WriteFile(path, []byte("x"), 0o644))
		return strings.HasPrefix(b.take(), "inotify/"+path+" {'path': '"+path+"', 'change': 'IN_MODIFY'}")
	})
}
