package files_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/testenv"
)

// upstream serves one scan, and notes how many blobs each request asked for.
type upstream struct {
	manifest *files.Manifest
	blobs    map[files.Hash][]byte
	batches  []int
}

func newUpstream(t *testing.T, local *files.Local) *upstream {
	u := &upstream{blobs: map[files.Hash][]byte{}}
	draft := testenv.Must(new(files.Scanner).Scan(t.Context(), local, []string{"base"}, files.Reading{Keep: func(hash files.Hash, content []byte) error {
		u.blobs[hash] = content
		return nil
	}}))(t)
	u.manifest = testenv.Must(draft.Wait(t.Context()))(t)
	return u
}

func upstreamOf(t *testing.T, tree map[string]string) *upstream {
	local, _ := newLocal(t, tree)
	return newUpstream(t, local)
}

func (u *upstream) Manifest(_ context.Context, known string) ([]byte, bool, error) {
	if known == u.manifest.Digest {
		return nil, true, nil
	}
	return u.manifest.Encoded, false, nil
}

func (u *upstream) Blobs(_ context.Context, _ string, hashes []files.Hash, receive func(files.Hash, io.Reader) error) error {
	u.batches = append(u.batches, len(hashes))
	for _, hash := range hashes {
		if err := receive(hash, bytes.NewReader(u.blobs[hash])); err != nil {
			return err
		}
	}
	return nil
}

func TestRemoteFetchesSmallFilesTogetherAndOnce(t *testing.T) {
	tree := map[string]string{"one/big": strings.Repeat("x", 1<<20)}
	for i := range 50 {
		tree[fmt.Sprint("one/dir", i%5, "/", i)] = fmt.Sprint(i)
	}
	u, cache := upstreamOf(t, tree), t.TempDir()
	for range 2 {
		remote := files.NewRemote(u, cache)
		read(t, remote, "dir3/3")
		for name, want := range tree {
			if read(t, remote, strings.TrimPrefix(name, "one/")) != want {
				t.Errorf("%s differs", name)
			}
		}
	}
	if !slices.Equal(u.batches, []int{50, 1}) {
		t.Errorf("the batches are %v", u.batches)
	}
}

func TestRemoteRepairsADamagedCache(t *testing.T) {
	u, cache := upstreamOf(t, map[string]string{"one/a": "right"}), t.TempDir()
	read(t, files.NewRemote(u, cache), "a")
	for _, path := range append(testenv.Must(filepath.Glob(cache+"/blobs/*"))(t), cache+"/manifest") {
		testenv.Check(t, os.WriteFile(path, []byte("wrong"), 0o600))
	}
	if got := read(t, files.NewRemote(u, cache), "a"); got != "right" || len(u.batches) != 2 {
		t.Errorf("got %q after the batches %v", got, u.batches)
	}
}

func TestRemoteRefusesContentThatDoesNotMatchItsHash(t *testing.T) {
	u, cache := upstreamOf(t, map[string]string{"one/a": "right"}), t.TempDir()
	clear(u.blobs)
	_, err := files.NewRemote(u, cache).Open(t.Context(), "base", "a")
	testenv.WantError(t, err, "changed on the master")
	if left := testenv.Must(os.ReadDir(cache + "/blobs"))(t); len(left) > 0 {
		t.Errorf("the cache holds %v", left)
	}
}

func TestRemoteLocatesAFileThatWasAFolderAndTheReverse(t *testing.T) {
	cache := t.TempDir()
	for _, name := range []string{"a", "a/b/c", "a"} {
		remote := files.NewRemote(upstreamOf(t, map[string]string{"one/" + name: name}), cache)
		path := testenv.Must(remote.Locate(t.Context(), "base", name))(t)
		if got := testenv.Must(os.ReadFile(path))(t); string(got) != name || path != filepath.Join(cache, "files/base", name) {
			t.Errorf("%s holds %q", path, got)
		}
	}
}
