package ssh

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/source"
)

// authKey is a line of authorized_keys. Its options are one text, with commas.
type authKey struct{ options, enc, key, comment string }

func parseAuthKey(line string) (k authKey, ok bool) {
	word, rest := cutWord(content(line))
	if !isKeyType(word) {
		k.options = word
		word, rest = cutWord(rest)
	}
	k.enc = word
	k.key, k.comment = cutWord(rest)
	return k, isKeyType(k.enc) && k.key != ""
}

func newAuthKey(options []string, enc, key, comment string) authKey {
	return authKey{strings.Join(options, ","), keyType(enc), key, strings.TrimSpace(comment)}
}

// String ends with a space if there is no comment, as Salt's lines do.
func (k authKey) String() string {
	return strings.TrimPrefix(k.options+" ", " ") + k.enc + " " + k.key + " " + k.comment
}

// check refuses a key that would not be read back as itself, so no part can add a line or an option.
func (k authKey) check() error {
	if err := checkPublicKey(k.enc, k.key); err != nil {
		return err
	}
	if read, _ := parseAuthKey(k.String()); read != k || strings.ContainsAny(k.String(), "\r\n\x00") {
		return fmt.Errorf("%w: it has a line break, or its options have an open quote or a space outside quotes", errInvalidKey)
	}
	return nil
}

func (k authKey) optionList() (options []string) {
	for rest := k.options; rest != ""; {
		var option string
		option, rest = cutUnquoted(rest, ",")
		options = append(options, option)
	}
	return options
}

func (f *file) authKeys() (keys []authKey) {
	for _, line := range f.lines {
		if k, ok := parseAuthKey(line); ok {
			keys = append(keys, k)
		}
	}
	return keys
}

func holds(key string) func(line string) bool {
	return func(line string) bool {
		if !strings.Contains(line, key) {
			return false
		}
		k, ok := parseAuthKey(line)
		return ok && k.key == key
	}
}

// setKey makes k the only line with its key, since sshd would accept another with looser options.
func (f *file) setKey(k authKey) status {
	first := slices.IndexFunc(f.lines, holds(k.key))
	if first < 0 {
		f.add(k.String())
		return toAdd
	}
	result := exists
	if rest := f.lines[first+1:]; slices.ContainsFunc(rest, holds(k.key)) {
		f.lines, result = append(f.lines[:first+1], slices.DeleteFunc(rest, holds(k.key))...), toUpdate
	}
	if old, _ := parseAuthKey(f.lines[first]); old != k {
		f.trimKeys()
		f.lines[first], result = k.String()+"\n", toUpdate
	}
	return result
}

func (f *file) setKeys(keys []authKey) status {
	result := exists
	for _, k := range keys {
		result = result.and(f.setKey(k))
	}
	return result
}

// removeKeys returns those of the keys that were there.
func (f *file) removeKeys(keys ...authKey) (removed []string) {
	for _, k := range keys {
		if slices.ContainsFunc(f.lines, holds(k.key)) {
			f.lines, removed = slices.DeleteFunc(f.lines, holds(k.key)), append(removed, k.key)
		}
	}
	if len(removed) > 0 {
		f.trimKeys()
	}
	return removed
}

// trimKeys drops the space that String leaves after a key, as Salt does whenever it replaces or removes one.
func (f *file) trimKeys() {
	for i, line := range f.lines {
		if k, ok := parseAuthKey(line); ok && strings.HasSuffix(line, k.key+" \n") {
			f.lines[i] = strings.TrimSuffix(line, " \n") + "\n"
		}
	}
}

// readKeys reads a source in the format of authorized_keys. Of two lines with one key, the last counts.
func readKeys(ctx context.Context, h decl.Reader, address, saltenv string) (keys []authKey, err error) {
	text, err := source.Read(ctx, h, address, source.Options{SaltEnv: saltenv})
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(string(text), "\n") {
		if content(line) == "" {
			continue
		}
		k, _ := parseAuthKey(line)
		if err := checkPublicKey(k.enc, k.key); err != nil {
			shown, _ := source.Parse(h, address, saltenv)
			return nil, fmt.Errorf("%s, line %d: %w", shown, i+1, err)
		}
		keys = withKey(keys, k)
	}
	return keys, nil
}

func withKey(keys []authKey, k authKey) []authKey {
	return append(slices.DeleteFunc(keys, func(other authKey) bool { return other.key == k.key }), k)
}
