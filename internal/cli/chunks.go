package cli

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

const chunkSize = 4 << 20

// parcel is a file, or an empty folder, and where it goes.
type parcel struct {
	source, dest string
	mode         fs.FileMode
}

// listParcels reads every folder before anything is sent, so that a wrong name changes nothing.
func listParcels(sources []string, dest string) (parcels []parcel, _ error) {
	for _, source := range sources {
		info, err := os.Stat(source)
		if err != nil {
			return nil, err
		}
		root := dest
		if info.IsDir() || len(sources) > 1 || strings.HasSuffix(dest, "/") {
			root = filepath.Join(dest, filepath.Base(absolute(source)))
		}
		if parcels, err = addParcels(parcels, source, root); err != nil {
			return nil, err
		}
	}
	return parcels, nil
}

// addParcels follows symbolic links. The system ends a loop of them with an error.
func addParcels(parcels []parcel, source, dest string) ([]parcel, error) {
	info, err := os.Stat(source)
	if err != nil {
		return nil, err
	}
	var entries []fs.DirEntry
	if info.IsDir() {
		entries, err = os.ReadDir(source)
	} else if !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is neither a file nor a folder", source)
	}
	if len(entries) == 0 {
		return append(parcels, parcel{source, dest, info.Mode()}), err
	}
	for _, entry := range entries {
		if err == nil {
			parcels, err = addParcels(parcels, filepath.Join(source, entry.Name()), filepath.Join(dest, entry.Name()))
		}
	}
	return parcels, err
}

func (t *transfer) sendTrees(ctx context.Context, sources []string, dest string, compress bool) error {
	parcels, err := listParcels(sources, dest)
	for _, minion := range t.minions {
		t.results.Set(minion, value.NewMap())
	}
	for _, p := range parcels {
		if err != nil {
			break
		}
		if p.mode.IsDir() {
			_, err = t.sendChunk(ctx, t.minions, p.dest, value.Value(nil))
		} else {
			err = t.sendFile(ctx, p, compress)
		}
	}
	return err
}

// sendFile sends no more of a file to a minion that has missed a piece of it.
func (t *transfer) sendFile(ctx context.Context, p parcel, compress bool) error {
	file, err := os.Open(p.source)
	if err != nil {
		return err
	}
	defer file.Close()
	for minions, first := t.minions, true; len(minions) > 0; first = false {
		chunk, err := io.ReadAll(io.LimitReader(file, chunkSize))
		if err != nil || len(chunk) == 0 && !first {
			return err
		}
		encoded, err := encodeChunk(chunk, compress)
		if err != nil {
			return err
		}
		if minions, err = t.sendChunk(ctx, minions, p.dest, encoded, value.Bool(!first), value.Bool(compress), value.Int(p.mode.Perm())); err != nil {
			return err
		}
	}
	return nil
}

// sendChunk returns the minions that have stored it.
func (t *transfer) sendChunk(ctx context.Context, minions []string, dest string, args ...value.Value) (stored []string, _ error) {
	call := value.Positional(slices.Insert(args, 0, value.Value(value.String(dest)))...)
	err := t.call(ctx, minions, "cp.recv_chunked", call, func(minion string, returned value.Value, ok bool) {
		t.results.Map(minion).Set(dest, returned)
		if t.count(ok); ok {
			stored = append(stored, minion)
		}
	})
	return stored, err
}

func encodeChunk(chunk []byte, compress bool) (_ value.Value, err error) {
	if compress {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err = w.Write(chunk)
		err = errors.Join(err, w.Close())
		chunk = packed.Bytes()
	}
	return value.String(base64.StdEncoding.EncodeToString(chunk)), err
}
