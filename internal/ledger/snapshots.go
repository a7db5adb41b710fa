package ledger

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"time"

	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/sqldb"
)

// PutBlobs stores files' contents.
func (l *Ledger) PutBlobs(ctx context.Context, blobs map[files.Hash][]byte) error {
	if len(blobs) == 0 {
		return nil
	}
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		for hash, content := range blobs {
			if err := tx.Do(`INSERT INTO blobs (hash, content) VALUES ($1, $2) ON CONFLICT DO NOTHING`, hash[:], content); err != nil {
				return err
			}
		}
		return nil
	})
}

// Blob returns a file's content. The error may be fs.ErrNotExist.
func (l *Ledger) Blob(hash files.Hash) (content []byte, err error) {
	found, err := l.db.Read().Get(`SELECT content FROM blobs WHERE hash = $1`, sqldb.Args(hash[:]), &content)
	if err == nil && !found {
		err = fs.ErrNotExist
	}
	return content, err
}

// PutSnapshot stores a manifest whose blobs are stored, or notes that it is still in use.
func (l *Ledger) PutSnapshot(ctx context.Context, manifest *files.Manifest) error {
	return l.db.Write(ctx, func(tx sqldb.Tx) error {
		return tx.Do(`INSERT INTO snapshots (digest, used_at, manifest) VALUES ($1, $2, $3) ON CONFLICT (digest) DO UPDATE SET used_at = $2`,
			manifest.Digest, now(), manifest.Encoded)
	})
}

// Snapshot returns a stored manifest. The error may be fs.ErrNotExist.
func (l *Ledger) Snapshot(digest string) (*files.Manifest, error) {
	var encoded []byte
	found, err := l.db.Read().Get(`SELECT manifest FROM snapshots WHERE digest = $1`, sqldb.Args(digest), &encoded)
	if err == nil && !found {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, err
	}
	return files.ParseManifest(encoded)
}

// ExpireSnapshots deletes the snapshots that were last used before the given
// time, and the blobs that no other needs. No scan may be under way.
func (l *Ledger) ExpireSnapshots(ctx context.Context, before time.Time) error {
	var expired int64
	err := l.db.Write(ctx, func(tx sqldb.Tx) (err error) {
		expired, err = tx.Exec(`DELETE FROM snapshots WHERE used_at < $1`, before.UnixMilli())
		return err
	})
	if err != nil || expired == 0 {
		return err
	}
	digests, err1 := sqldb.Column[string](l.db.Read(), `SELECT digest FROM snapshots`)
	stored, err2 := sqldb.Column[[]byte](l.db.Read(), `SELECT hash FROM blobs`)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	needed := map[files.Hash]files.Source{}
	for _, digest := range digests {
		manifest, err := l.Snapshot(digest)
		if err != nil {
			return err
		}
		maps.Copy(needed, manifest.Blobs())
	}
	return l.db.Write(ctx, func(tx sqldb.Tx) (err error) {
		for _, hash := range stored {
			if _, ok := needed[files.Hash(hash)]; !ok && err == nil {
				err = tx.Do(`DELETE FROM blobs WHERE hash = $1`, hash)
			}
		}
		return err
	})
}
