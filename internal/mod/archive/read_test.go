package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/testenv"
)

// tarOf leaves out the content of a header that states its own size.
func tarOf(t testing.TB, headers ...tar.Header) []byte {
	var packed bytes.Buffer
	packer := tar.NewWriter(&packed)
	for _, header := range headers {
		if header.Size > 0 {
			testenv.Check(t, packer.WriteHeader(&header))
			return packed.Bytes()
		}
		header.Size, header.Mode = int64(len(header.Name)), 0o644
		testenv.Check(t, packer.WriteHeader(&header))
		testenv.Must(io.WriteString(packer, header.Name))(t)
	}
	testenv.Check(t, packer.Close())
	return packed.Bytes()
}

func compressed(t *testing.T, program string, plain []byte) []byte {
	testenv.NeedPrograms(t, program)
	command := exec.Command(program, "-c")
	command.Stdin = bytes.NewReader(plain)
	return testenv.Must(command.Output())(t)
}

func extracting(t *testing.T, name string, content []byte) (_ *decl.Env, args, dest string) {
	dir := t.TempDir()
	testenv.Check(t, os.WriteFile(filepath.Join(dir, name), content, 0o644))
	return decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module()}}), fmt.Sprintf("{name: %s/dest, source: %[1]s/%s}", dir, name), dir + "/dest"
}

func wantRefused(t *testing.T, name string, content []byte, reason string) {
	t.Helper()
	env, args, dest := extracting(t, name, content)
	if got := decltest.Run(t, env, "archive.extracted", args, false); got.Verdict != decl.Failed || !strings.Contains(got.Comment, reason) || env.Host().Exists(dest) {
		t.Errorf("%s should fail with %q and leave nothing: %.300s", name, reason, got.Comment)
	}
}

func TestCompressions(t *testing.T) {
	plain := tarOf(t, tar.Header{Name: "app/a"}, tar.Header{Name: "app/b"})
	for name, program := range map[string]string{"a.tar.bz2": "bzip2", "a.tbz2": "bzip2", "a.tar.zst": "zstd", "a.tgz": "gzip"} {
		whole := compressed(t, program, plain)
		// Parallel compressors write several streams.
		for _, content := range [][]byte{whole, append(compressed(t, program, plain[:700]), compressed(t, program, plain[700:])...)} {
			env, args, dest := extracting(t, name, content)
			decltest.Converge(t, env, "archive.extracted", args)
			decltest.FileHolds(t, dest+"/app/b", "app/b")
		}
		wantRefused(t, name, whole[:len(whole)-3], name)
		whole[len(whole)-3] ^= 0xff // in the checksum
		wantRefused(t, name, whole, name)
	}
}

func TestLimits(t *testing.T) {
	wantRefused(t, "name.tar", tarOf(t, tar.Header{Name: strings.Repeat("a/", maxNameBytes/2) + "a"}), "more than 4096 bytes")
	wantRefused(t, "size.tar", tarOf(t, tar.Header{Name: "a/a"}, tar.Header{Name: "a/b", Size: maxBytes}), "more than 128 GiB")
	for _, size := range []uint64{maxBytes + 1, 1 << 63} {
		var packed bytes.Buffer
		packer := zip.NewWriter(&packed)
		testenv.Must(packer.CreateRaw(&zip.FileHeader{Name: "a/a", UncompressedSize64: size}))(t)
		testenv.Check(t, packer.Close())
		wantRefused(t, "size.zip", packed.Bytes(), "more than 128 GiB")
	}
	thousand := compressed(t, "gzip", bytes.Repeat(tarOf(t, tar.Header{Name: "a/a"})[:1024], 1000))
	path, seen := filepath.Join(t.TempDir(), "many.tgz"), 0
	testenv.Check(t, os.WriteFile(path, bytes.Repeat(thousand, maxEntries/1000+1), 0o644))
	err := file{path: path}.walk(t.Context(), host.Open().Reader, func(member) error { seen++; return nil })
	if testenv.WantError(t, err, "more than 1000000 entries"); seen != maxEntries {
		t.Errorf("%d entries were visited", seen)
	}
}

func FuzzMembersHoldNoMoreThanTheyState(f *testing.F) {
	var zipped bytes.Buffer
	packer := zip.NewWriter(&zipped)
	testenv.Must(io.WriteString(testenv.Must(packer.Create("a/b"))(f), "content"))(f)
	testenv.Check(f, packer.Close())
	f.Add(zipped.Bytes())
	f.Add(tarOf(f, tar.Header{Name: "a/b"}))
	for _, magic := range []string{"\x1f\x8b", "BZh9", "\xfd7zXZ\x00", "\x5d\x00\x00", "\x28\xb5\x2f\xfd"} {
		f.Add([]byte(magic))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		visit := func(m member) error {
			r, err := m.open()
			if err != nil || m.isLink() || m.size < 0 {
				return err
			}
			n, err := io.Copy(io.Discard, io.LimitReader(r, 1<<20))
			if n > m.size {
				t.Errorf("%q states %d bytes and holds %d", m.Name, m.size, n)
			}
			return err
		}
		_ = errors.Join(walkTar(bytes.NewReader(content), visit), walkZip(bytes.NewReader(content), "password", visit)) // most are damaged
	})
}

func FuzzTarOptions(f *testing.F) {
	for _, seed := range []string{"xzvf", "-f -P", "--strip-components 1 -k", "z --dir=/", "-xTf"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		o := readTarOptions(strings.Fields(text))
		// What tar is given must mean what the user's words did.
		if again := readTarOptions(append([]string{"-x"}, o.words...)); (again.escape == "") != (o.escape == "") || again.replacing != o.replacing || again.verbose != o.verbose {
			t.Errorf("%q became %q", text, o.words)
		}
	})
}
