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

// Tree holds the snapshots of one set of roots. The two are kept apart, so that no request for a file can reach the pillar.
type Tree struct {
	db   *sqldb.DB
	name string
}

// FileTree holds the snapshots of the file roots.
func (l *Ledger) FileTree() Tree { return Tree{l.db, "files"} }

// PillarTree holds the snapshots of the pillar roots.
func (l *Ledger) PillarTree() Tree { return Tree{l.db, "pillar"} }

// PutBlobs stores files' contents.
func (t Tree) PutBlobs(ctx context.Context, blobs map[files.Hash][]byte) error {
	if len(blobs) == 0 {
		return nil
	}
	return t.db.Write(ctx, func(tx sqldb.Tx) error {
		for hash, content := range blobs {
			err := tx.Do(`INSERT INTO blobs (tree, hash, content, stored_at) VALUES ($1, $2, $3, $4)
				ON CONFLICT (tree, hash) DO UPDATE SET stored_at = $4`, t.name, hash[:], content, now())
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Blob returns a file's content. The error may be fs.ErrNotExist.
func (t Tree) Blob(hash files.Hash) (content []byte, err error) {
	found, err := t.db.Read().Get(`SELECT content FROM blobs WHERE tree = $1 AND hash = $2`, sqldb.Args(t.name, hash[:]), &content)
	if err == nil && !found {
		err = fs.ErrNotExist
	}
	return content, err
}

// PutSnapshot stores a manifest whose blobs are stored, or notes that it is still in use.
func (t Tree) PutSnapshot(ctx context.Context, manifest *files.Manifest) error {
	return t.db.Write(ctx, func(tx sqldb.Tx) error {
		return tx.Do(`INSERT INTO snapshots (tree, digest, used_at, manifest) VALUES ($1, $2, $3, $4) ON CONFLICT (tree, digest) DO UPDATE SET used_at = $3`,
			t.name, manifest.Digest, now(), manifest.Encoded)
	})
}

// Snapshot returns a stored manifest. The error may be fs.ErrNotExist.
func (t Tree) Snapshot(digest string) (*files.Manifest, error) {
	var encoded []byte
	found, err := t.db.Read().Get(`SELECT manifest FROM snapshots WHERE tree = $1 AND digest = $2`, sqldb.Args(t.name, digest), &encoded)
	if err == nil && !found {
		err = fs.ErrNotExist
	}
	if err != nil {
		return nil, err
	}
	return files.ParseManifest(encoded)
}

// ExpireSnapshots deletes the snapshots that were last used before the given
// time, and the blobs that no other needs. A newer blob stays, because another master may be in mid-scan.
func (t Tree) ExpireSnapshots(ctx context.Context, before time.Time) error {
	var expired int64
	err := t.db.Write(ctx, func(tx sqldb.Tx) (err error) {
		expired, err = tx.Exec(`DELETE FROM snapshots WHERE tree = $1 AND used_at < $2`, t.name, before.UnixMilli())
		return err
	})
	if err != nil || expired == 0 {
		return err
	}
	digests, err1 := sqldb.Column[string](t.db.Read(), `SELECT digest FROM snapshots WHERE tree = $1`, t.name)
	stored, err2 := sqldb.Column[[]byte](t.db.Read(), `SELECT hash FROM blobs WHERE tree = $1`, t.name)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	needed := map[files.Hash]files.Source{}
	for _, digest := range digests {
		manifest, err := t.Snapshot(digest)
		if err != nil {
			return err
		}
		maps.Copy(needed, manifest.Blobs())
	}
	return t.db.Write(ctx, func(tx sqldb.Tx) (err error) {
		for _, hash := range stored {
			if _, ok := needed[files.Hash(hash)]; !ok && err == nil {
				err = tx.Do(`DELETE FROM blobs WHERE tree = $1 AND hash = $2 AND stored_at < $3`, t.name, hash, before.UnixMilli())
			}
		}
		return err
	})
}
