package pillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/gpg"
	"github.com/brine-cm/brine/internal/render"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// decrypt decrypts the parts of the pillar that decrypt_pillar names.
func (c *compiler) decrypt(ctx context.Context, pillar *value.Map) {
	config := c.env.Config
	for _, entry := range value.Listed(config.DecryptPillar) {
		paths, ok := entry.(*value.Map)
		if !ok && value.Truthy(entry) {
			paths = value.MapOf(value.Str(entry), nil)
		}
		for path := range paths.Fields() {
			if err := c.decryptPath(ctx, pillar, path, cmp.Or(paths.Text(path), config.DecryptPillarDefault)); err != nil {
				c.fail(fmt.Sprintf("Failed to decrypt pillar key '%s'", path), err)
			}
		}
	}
}

func (c *compiler) decryptPath(ctx context.Context, pillar *value.Map, path, renderer string) error {
	config := c.env.Config
	if !slices.Contains(config.DecryptPillarRenderers, renderer) {
		return config.Errorf("decrypt_pillar_renderers", "does not list '%s'", renderer)
	}
	steps := strings.Split(path, config.DecryptPillarDelimiter)
	parent, key := value.Value(pillar), steps[len(steps)-1]
	if len(steps) > 1 {
		parent, _ = value.Traverse(pillar, strings.Join(steps[:len(steps)-1], config.DecryptPillarDelimiter), config.DecryptPillarDelimiter)
	}
	found, ok := value.Traverse(parent, key, config.DecryptPillarDelimiter)
	if !ok {
		return nil
	}
	holder, _ := parent.(*value.Map)
	if !holder.Has(key) {
		return config.Errorf("decrypt_pillar", "a path must end in the text key of a mapping")
	}
	plain, err := render.Decrypt(ctx, c.env, renderer, found)
	if err != nil {
		holder.Delete(key) // so that nothing can take the ciphertext for the value
		return err
	}
	holder.Set(key, plain)
	return nil
}

// Argument is a function's pillar argument: a mapping, or with pillar_enc the ciphertext of one.
type Argument struct {
	given value.Value
}

// Parse serves decl.Parser.
func (a *Argument) Parse(v value.Value) error {
	if _, isMap := v.(*value.Map); !isMap && !gpg.Holds(value.Str(v)) {
		return fmt.Errorf("must be a mapping, not a %s", value.TypeOf(v))
	}
	a.given = v
	return nil
}

// IsEmpty reports whether the argument changes nothing.
func (a Argument) IsEmpty() bool { return !value.Truthy(a.given) }

// Open returns the data, decrypted on this machine by the renderer if one is named. It may be nil.
func (a Argument) Open(ctx context.Context, env *decl.Env, renderer string) (_ *value.Map, err error) {
	data := a.given
	if renderer != "" && data != nil {
		if data, err = render.Decrypt(ctx, env, renderer, data); err != nil {
			return nil, fmt.Errorf("Failed to decrypt pillar override: %w", err)
		}
		if text, isText := data.(value.String); isText {
			if data, err = yaml.Load(string(text)); err != nil {
				return nil, errors.New("the decrypted pillar argument is not valid YAML") // the parser's message would quote it
			}
			render.KeepSecret(env, data)
		}
	}
	m, ok := data.(*value.Map)
	if !ok && data != nil {
		return nil, errors.New("the pillar argument must be a mapping, or with pillar_enc the ciphertext of one")
	}
	return m, nil
}
