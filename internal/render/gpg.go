package render

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/gpg"
	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/value"
)

// Secrets returns what the job has decrypted. Those of the whole process are in its Config.
func Secrets(env *decl.Env) *secret.Set { return decl.Shared[secret.Set](env) }

// Decrypt returns v with its messages decrypted, as decrypt_pillar and pillar_enc ask.
// In a text that holds one, a backslash and an n stand for a newline.
func Decrypt(ctx context.Context, env *decl.Env, renderer string, v value.Value) (value.Value, error) {
	if renderer != "gpg" {
		return nil, fmt.Errorf("'%s' is not a renderer that decrypts; Brine has only gpg", renderer)
	}
	d := &Document{Value: value.Copy(v)}
	err := decrypt(ctx, env, d, true)
	return d.Value, err
}

// KeepSecret marks all of v as secret. It is for data that was parsed from decrypted text.
func KeepSecret(env *decl.Env, v value.Value) {
	Secrets(env).AddValue(v)
	env.Config.Secrets.AddValue(v)
}

func renderGPG(ctx context.Context, r *rendering, d *Document) error {
	text, isText := d.Value.(value.String)
	d.wasEncrypted = d.wasEncrypted || isText && gpg.Holds(string(text))
	return decrypt(ctx, r.env, d, false)
}

// encrypted is a text that holds messages, and its place in a document.
type encrypted struct {
	text    string
	path    string
	at      func() diag.Position
	replace func(value.Value)
}

// decrypt changes the document's maps and lists in place, so that they keep their lines.
func decrypt(ctx context.Context, env *decl.Env, d *Document, translateNewlines bool) error {
	whole := encrypted{at: func() diag.Position { return diag.Position{File: d.file} }, replace: func(v value.Value) { d.Value = v }}
	found := d.findEncrypted(d.Value, whole, map[value.Value]bool{}, nil)
	if len(found) == 0 {
		return nil
	}
	open, err := opener(env)
	if err != nil {
		return found[0].fault(err)
	}
	plain := make([]string, len(found))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0) + 1)
	for i, e := range found {
		if translateNewlines {
			e.text = strings.ReplaceAll(e.text, `\n`, "\n")
		}
		group.Go(func() (err error) {
			if plain[i], err = gpg.Replace(e.text, func(message string) (string, error) { return open(ctx, message) }); err != nil {
				return e.fault(err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, e := range found {
		if utf8.ValidString(plain[i]) {
			e.replace(value.String(strings.TrimRight(plain[i], "\n"))) // as in Salt
		} else if _, after, _ := strings.Cut(e.text, "-----END PGP MESSAGE-----"); after == "\n" {
			e.replace(value.Bytes(strings.TrimSuffix(plain[i], "\n"))) // only the newline that YAML added is no part of binary data
		} else {
			e.replace(value.Bytes(plain[i]))
		}
	}
	return nil
}

// opener returns the function that decrypts one message, and marks it as secret.
func opener(env *decl.Env) (func(context.Context, string) (string, error), error) {
	if env.Guard != nil { // a check has no keys
		if result, replaced, err := env.Guard(&decl.Function{Name: "gpg.decrypt", Writes: true}, value.Args{}); replaced || err != nil {
			return func(context.Context, string) (string, error) { return value.Str(result.Value), nil }, err
		}
	}
	keys, err := gpg.Open(env.Host(), env.Config)
	return func(ctx context.Context, message string) (string, error) {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		plain, err := keys.Decrypt(ctx, message)
		KeepSecret(env, value.String(plain))
		return plain, err
	}, err
}

func (e encrypted) fault(err error) error {
	what := "a PGP message"
	if e.path != "" {
		what = "the value of '" + e.path[1:] + "'"
	}
	return diag.Errorf(e.at(), "cannot decrypt %s: %w", what, err)
}

// findEncrypted visits each map and list once, however many YAML aliases lead to it.
func (d *Document) findEncrypted(v value.Value, place encrypted, seen map[value.Value]bool, found []encrypted) []encrypted {
	switch v := v.(type) {
	case value.String:
		if place.text = string(v); gpg.Holds(place.text) {
			found = append(found, place)
		}
	case value.Bytes:
		return d.findEncrypted(value.String(v), place, seen, found)
	case *value.Map:
		if seen[v] {
			break
		}
		seen[v] = true
		for key, inner := range v.All() {
			found = d.findEncrypted(inner, encrypted{
				path: place.path + ":" + value.Str(key),
				at:   func() diag.Position { return d.KeyAt(v, value.Str(key)) }, replace: func(plain value.Value) { v.SetKey(key, plain) },
			}, seen, found)
		}
	case *value.List:
		if seen[v] {
			break
		}
		seen[v] = true
		for i, item := range v.Items {
			found = d.findEncrypted(item, encrypted{
				path: fmt.Sprint(place.path, ":", i),
				at:   func() diag.Position { return d.ItemAt(v, i) }, replace: func(plain value.Value) { v.Items[i] = plain },
			}, seen, found)
		}
	}
	return found
}
