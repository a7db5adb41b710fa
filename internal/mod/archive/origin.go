package archive

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/source"
)

// origin is an archive that may not have been fetched yet.
type origin struct {
	source.Address
	file
	text    string
	options source.Options
	// digest is the expected one, or else the real one once the archive is fetched.
	digest source.Digest
	// decompressor writes the plain tar file to its standard output.
	decompressor []string
}

func locate(ctx context.Context, h decl.Reader, address string, given format, o source.Options) (*origin, error) {
	parsed, err := source.Parse(h, address, o.SaltEnv)
	if err != nil {
		return nil, err
	}
	from := &origin{Address: parsed, text: address, options: o}
	if from.format, err = given.orGuess(parsed.Path); err != nil {
		return nil, err
	}
	if from.digest, err = source.Expected(ctx, h, address, o); from.digest.Hex != "" {
		from.options.Hash = from.digest.Hex // a checksum file is read once
	}
	return from, err
}

func (o *origin) fetch(ctx context.Context, h decl.Reader) (err error) {
	if o.path != "" {
		return nil
	}
	o.path, err = source.Fetch(ctx, h, o.text, o.options)
	if o.Kind == source.Local && errors.Is(err, fs.ErrNotExist) {
		return decl.Missing("%v", err)
	}
	if err == nil && o.digest.Hex == "" {
		o.digest, err = source.HashFile(h.Reader, o.path, "sha256")
	}
	return err
}

// entries remembers listings by content, so that a run with nothing to do neither downloads nor decompresses.
func (o *origin) entries(ctx context.Context, h decl.Reader) (entries listing, err error) {
	if o.digest.Hex == "" || o.Kind != source.HTTP {
		if err := o.fetch(ctx, h); err != nil {
			return nil, err
		}
	}
	cache, name := h.Cache(h.Config.CacheDir), "archive/listings/"+o.digest.Hex+"."+string(o.format)
	if kept, err := h.ReadFile(cache.Path(name)); err == nil && gob.NewDecoder(bytes.NewReader(kept)).Decode(&entries) == nil {
		return entries, nil
	}
	if err := o.fetch(ctx, h); err != nil {
		return nil, err
	}
	plain := o.file
	if len(o.decompressor) > 0 {
		plain.path = cache.Path(name + ".plain")
		defer func() { err = errors.Join(err, cache.Remove(name+".plain")) }()
		if err := cache.Put(name+".plain", strings.NewReader("")); err != nil {
			return nil, err
		}
		args := append([]string{"sh", "-c", `exec "$@" >"$0"`, plain.path}, o.decompressor...)
		exit, err := h.Probe(ctx, host.Command{Args: append(args, o.path)})
		if err = cmp.Or(err, exit.Failure(o.decompressor[0])); err != nil {
			return nil, err
		}
	}
	if entries, err = plain.list(ctx, h.Reader); err != nil {
		return nil, fmt.Errorf("%s cannot be read as a %s archive: %w", o.Address, o.format, err)
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(entries); err != nil {
		return nil, err
	}
	return entries, cache.Put(name, &encoded)
}

func (o *origin) receiptName(dest string) string {
	return "archive/extracted/" + source.Sum(o.String()+"\x00"+dest).Hex
}

// receipt returns the digest that the archive had when it was last extracted to dest, or "".
func (o *origin) receipt(h decl.Reader, dest string) string {
	digest, _ := h.ReadFile(h.Cache(h.Config.CacheDir).Path(o.receiptName(dest)))
	return string(digest)
}

func (o *origin) keepReceipt(h decl.Reader, dest string) error {
	return h.Cache(h.Config.CacheDir).Put(o.receiptName(dest), strings.NewReader(o.digest.Hex))
}
