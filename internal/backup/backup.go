// Package backup saves a ledger and its cluster key in a file that does not depend on the database, and restores them.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/version"
)

// Site is where a master keeps what is backed up.
type Site struct {
	Ledger  ledger.Place
	KeyFile string
	// Syndic says that the master reports to another.
	Syndic bool
}

// Save writes a snapshot to path, which appears whole or not at all. It replaces only an earlier backup.
func Save(ctx context.Context, site Site, path string, withKey bool) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}
	from, err := ledger.OpenSurvey(ctx, site.Ledger)
	if err != nil {
		return err
	}
	defer from.Close()
	key, err := identity.ReadKey(site.KeyFile)
	if err != nil {
		return fmt.Errorf("the cluster key: %w", err)
	}
	header := Header{
		Release: version.Brine, Taken: time.Now().UTC(), Migration: from.Format, Tables: from.Tables(),
		Fingerprint: identity.Fingerprint(identity.Public(key)),
	}
	if withKey {
		if header.ClusterKey, err = os.ReadFile(site.KeyFile); err != nil {
			return err
		}
	}
	temp, err := writeBeside(path, func(w io.Writer) error { return encode(w, header, from) })
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	defer os.Remove(temp)
	return rename(temp, path)
}

// checkReplaceable keeps a slip of the hand from destroying the ledger, a key or a device.
func checkReplaceable(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if start, _ := io.ReadAll(io.LimitReader(file, int64(len(magic)))); strings.HasPrefix(string(start), magic) {
			return nil
		}
	}
	return fmt.Errorf("%s exists and is not a backup; give another name", path)
}

// writeBeside makes a synced file with the mode 0600 in path's folder, and returns its name.
func writeBeside(path string, write func(io.Writer) error) (string, error) {
	file, err := os.CreateTemp(filepath.Dir(path), ".brine-new")
	if err != nil {
		return "", err
	}
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

func rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return host.SyncDir(filepath.Dir(to))
}

// File is a backup whose checksum is right.
type File struct {
	*decoder
	file *os.File
}

// Open reads the whole file, and refuses one that is damaged or from a newer release.
func Open(path string) (*File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file", path)
	}
	f := &File{}
	if f.file, err = os.Open(path); err != nil {
		return nil, err
	}
	if f.decoder, err = decode(f.file, info.Size()); err != nil {
		f.file.Close()
	} else if err = ledger.CheckFormat(f.Migration); err != nil {
		f.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Close closes the file.
func (f *File) Close() {
	f.stream.Close()
	f.file.Close()
}

// Restore puts the backup in place, and returns how many unfinished jobs it cancelled. It can be called once.
func (f *File) Restore(ctx context.Context, site Site, replace bool) (cancelled int, _ error) {
	loader, err := ledger.NewLoader(ctx, site.Ledger, replace)
	if err != nil {
		return 0, err
	}
	defer loader.Close()
	if site.Syndic {
		loader.SkipEvents(f.Taken)
	}
	newKey, err := f.stageKey(site.KeyFile, replace)
	if err != nil {
		return 0, err
	} else if newKey != "" {
		defer os.Remove(newKey)
	}
	if cancelled, err = loader.Restore(ctx, f.Migration, f); err != nil || newKey == "" {
		return cancelled, err
	}
	// Each earlier key is kept, because other backups may be sealed under it.
	err = os.Link(site.KeyFile, site.KeyFile+time.Now().UTC().Format(ledger.ReplacedSuffix+"-20060102T150405.000"))
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = rename(newKey, site.KeyFile)
	}
	if err != nil {
		return 0, fmt.Errorf("the ledger is restored, but not the cluster key: %w; restore again with --replace", err)
	}
	return cancelled, nil
}

// stageKey writes the backup's key beside the site's, and returns its name, or "" if the site has that key already.
func (f *File) stageKey(path string, replace bool) (string, error) {
	present, err := identity.ReadKey(path)
	absent := errors.Is(err, fs.ErrNotExist)
	switch {
	case err == nil && identity.Fingerprint(identity.Public(present)) == f.Fingerprint:
		return "", nil
	case f.ClusterKey == nil:
		return "", fmt.Errorf("the backup does not include its cluster key; first put the key with the fingerprint %s at %s", f.Fingerprint, path)
	case !absent && !replace:
		return "", fmt.Errorf("%s is not the backup's cluster key; to replace it, give --replace", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return writeBeside(path, func(w io.Writer) error {
		_, err := w.Write(f.ClusterKey)
		return err
	})
}
