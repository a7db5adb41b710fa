package ssh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

type authArgs struct {
	Name string `arg:"name,required" doc:"The key in base64, or a whole line of authorized_keys."`
	userArgs
	lineArgs
	Source string `arg:"source" doc:"A file of keys, in the format of authorized_keys, to use in place of name."`
	authFileArgs
	hashArgs
}

// parse reads a whole line, or a key with or without a comment. The arguments supply what it lacks.
func (a lineArgs) parse(text string) authKey {
	given := newAuthKey(a.Options, cmp.Or(a.Enc, "ssh-rsa"), "", a.Comment)
	k, ok := parseAuthKey(text)
	if !ok {
		k = authKey{enc: given.enc}
		k.key, k.comment = cutWord(strings.TrimSpace(text))
	}
	k.options, k.comment = cmp.Or(k.options, given.options), cmp.Or(k.comment, given.comment)
	return k
}

// keys returns those of the source if there is one, and the name under which they are reported.
func (a authArgs) keys(ctx context.Context, h decl.Reader) (keys []authKey, label string, err error) {
	if a.Source == "" {
		k := a.parse(a.Name)
		return []authKey{k}, k.key, nil
	}
	keys, err = readKeys(ctx, h, a.Source, "")
	for i := range keys {
		keys[i].options = cmp.Or(strings.Join(a.Options, ","), keys[i].options)
	}
	return keys, a.Name, err
}

func checkAll(keys []authKey) error {
	for _, k := range keys {
		if err := k.check(); err != nil {
			return err
		}
	}
	return nil
}

// plan edits the file and saves it. If opening it failed for want of the user, an earlier state might yet add them.
func (f *file) plan(opening error, would, did string, changes *value.Map, edit func()) (decl.Plan, error) {
	if errors.Is(opening, errNoUser) {
		return decl.Plan{}, &decl.MissingError{Reason: opening.Error(), Would: would}
	}
	return decl.Steps(decl.Step{
		Would: would, Did: did, Forecast: value.NewMap(), Changes: changes,
		Do: func(_ context.Context, w decl.Writer, _ *decl.Report) error {
			return f.update(w, func() error {
				edit()
				return f.save(w)
			})
		},
	}), opening
}

// words returns how a status reads in a comment and in changes.
func (s status) words() (participle, change string) {
	if s == toAdd {
		return "added", "New"
	}
	return "updated", "Updated"
}

func (a userArgs) forecast(key string, s status) string {
	if s == exists {
		return fmt.Sprintf("The authorized host key %s is already present for user %s", key, a.User)
	}
	participle, _ := s.words()
	return fmt.Sprintf("Key %s for user %s is set to be %s", key, a.User, participle)
}

var authPresent = decl.State[authArgs]{
	Name: "ssh_auth.present",
	Doc:  "Ensure that a key is in a user's authorized_keys.",
	Plan: func(ctx context.Context, h decl.Reader, a authArgs) (decl.Plan, error) {
		keys, label, err := a.keys(ctx, h)
		if err = cmp.Or(err, checkAll(keys)); err != nil {
			return decl.Plan{}, err
		}
		if len(keys) == 0 {
			return decl.Plan{}, errors.New("the source holds no key")
		}
		f, opening := a.open(h, a.User)
		overall, listing := exists, ""
		for _, k := range keys {
			if s := f.setKey(k); s != exists {
				overall = overall.and(s)
				listing += fmt.Sprintf("Set to %s: %s\n", s, k.key)
			}
		}
		would := a.forecast(label, overall)
		if a.Source != "" {
			would = cmp.Or(listing, "All host keys in file "+a.Source+" are already present")
		}
		if overall == exists {
			return decl.Plan{Comment: a.forecast(label, exists), DryComment: would}, opening
		}
		participle, change := overall.words()
		did := fmt.Sprintf("The authorized host key %s for user %s was %s", label, a.User, participle)
		return f.plan(opening, would, did, value.MapOf(label, change), func() { f.setKeys(keys) })
	},
}

var authAbsent = decl.State[authArgs]{
	Name: "ssh_auth.absent",
	Doc:  "Ensure that a key is not in a user's authorized_keys.",
	Plan: func(ctx context.Context, h decl.Reader, a authArgs) (decl.Plan, error) {
		keys, label, err := a.keys(ctx, h)
		if err != nil {
			return decl.Plan{}, err
		}
		f, err := a.openIfUser(h, a.User)
		removed := f.removeKeys(keys...)
		would, wouldNot := fmt.Sprintf("Key %s for user %s is set for removal", label, a.User), "Key is already absent"
		if a.Source != "" {
			would = "Set to remove: " + strings.Join(removed, "\nSet to remove: ") + "\n"
			wouldNot = "All host keys in file " + a.Source + " are already absent"
		}
		if len(removed) == 0 {
			return decl.Plan{Comment: keyNotPresent, DryComment: wouldNot}, err
		}
		return f.plan(err, would, keyRemoved, value.MapOf(label, "Removed"), func() { f.removeKeys(keys...) })
	},
}

type manageArgs struct {
	Keys decl.Opt[[]string] `arg:"ssh_keys,required" doc:"All the keys, each as ssh_auth.present's name."`
	authArgs
}

func (a manageArgs) wanted(ctx context.Context, h decl.Reader) (keys []authKey, err error) {
	if !a.Keys.Set && a.Source == "" { // as when a pillar key is missing
		return nil, errors.New("ssh_keys is None; to remove every key, give an empty list")
	}
	for _, text := range a.Keys.Value {
		keys = withKey(keys, a.parse(text))
	}
	if a.Source != "" {
		listed, _, err := a.keys(ctx, h)
		if err != nil {
			return nil, err
		}
		for _, k := range listed {
			keys = withKey(keys, k)
		}
	}
	return keys, checkAll(keys)
}

var authManage = decl.State[manageArgs]{
	Name: "ssh_auth.manage",
	Doc:  "Ensure that a user's authorized_keys has these keys and no others.",
	Plan: func(ctx context.Context, h decl.Reader, a manageArgs) (decl.Plan, error) {
		keys, err := a.wanted(ctx, h)
		if err != nil {
			return decl.Plan{}, err
		}
		f, opening := a.open(h, a.User)
		unwanted := slices.DeleteFunc(f.authKeys(), func(old authKey) bool {
			return slices.ContainsFunc(keys, func(k authKey) bool { return k.key == old.key })
		})
		var would, kept []string
		changes := value.NewMap()
		for _, key := range f.removeKeys(unwanted...) {
			would = append(would, key+" Key set for removal")
			changes.Set(key, value.String(keyRemoved))
		}
		for _, k := range keys {
			s := f.setKey(k)
			would = append(would, a.forecast(k.key, s))
			if _, change := s.words(); s == exists {
				kept = append(kept, a.forecast(k.key, s))
			} else {
				changes.Set(k.key, value.String(change))
			}
		}
		if changes.Len() == 0 && opening == nil {
			return decl.Plan{Comment: strings.Join(kept, "\n")}, nil
		}
		return f.plan(opening, strings.Join(would, "\n"), strings.Join(kept, "\n"), changes, func() {
			f.removeKeys(unwanted...)
			f.setKeys(keys)
		})
	},
}
