package runner

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/keyring"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// keyChoice picks some of the keys.
type keyChoice interface{ pick([]*wire.Key) []*wire.Key }

type keyGlobs struct {
	Match words `arg:"match,required" doc:"Globs for the minions' ids, as a list or with commas."`
}

func (g keyGlobs) pick(keys []*wire.Key) []*wire.Key {
	return keyring.Match(keys, strings.Join(g.Match, ","), keyring.Statuses()...)
}

// keysToDecide can pin a decision to the key that someone has looked at.
type keysToDecide struct {
	Fingerprint string `arg:"fingerprint" doc:"Only the key with this fingerprint. Match then holds ids, and not globs."`
}

func (d keysToDecide) among(keys []*wire.Key, g keyGlobs) []*wire.Key {
	if d.Fingerprint == "" {
		return g.pick(keys)
	}
	return slices.DeleteFunc(slices.Clone(keys), func(key *wire.Key) bool {
		return !slices.Contains(g.Match, key.GetMinion()) || identity.Fingerprint(key.GetPublicKey()) != d.Fingerprint
	})
}

func (a acceptArgs) pick(keys []*wire.Key) []*wire.Key { return a.among(keys, a.keyGlobs) }
func (a rejectArgs) pick(keys []*wire.Key) []*wire.Key { return a.among(keys, a.keyGlobs) }

type keyListing struct {
	Match *value.Map `arg:"match,required" doc:"Lists of ids under their present status, as key.list_all gives them."`
}

func (l keyListing) pick(keys []*wire.Key) []*wire.Key { return keyring.Listed(keys, l.Match) }

type acceptOptions struct {
	Rejected bool `arg:"include_rejected" doc:"Also accept rejected keys."`
	Denied   bool `arg:"include_denied" doc:"Also accept denied keys."`
}

func (o acceptOptions) from() []identity.Status {
	return keyring.Undecided(identity.Rejected, o.Rejected, o.Denied)
}

type rejectOptions struct {
	Accepted bool `arg:"include_accepted" doc:"Also reject accepted keys."`
	Denied   bool `arg:"include_denied" doc:"Also reject denied keys."`
}

func (o rejectOptions) from() []identity.Status {
	return keyring.Undecided(identity.Accepted, o.Accepted, o.Denied)
}

type anyStatus struct{}

func (anyStatus) from() []identity.Status { return keyring.Statuses() }

// keyChange picks keys, and says which statuses they may be changed from.
type keyChange interface {
	keyChoice
	from() []identity.Status
}

type (
	acceptArgs struct {
		keyGlobs
		acceptOptions
		keysToDecide
	}
	acceptDictArgs struct {
		keyListing
		acceptOptions
	}
	rejectArgs struct {
		keyGlobs
		rejectOptions
		keysToDecide
	}
	rejectDictArgs struct {
		keyListing
		rejectOptions
	}
	deleteArgs struct {
		keyGlobs
		anyStatus
	}
	deleteDictArgs struct {
		keyListing
		anyStatus
	}
	hashArgs struct {
		HashType string `arg:"hash_type,unsupported" default:"sha256" doc:"The hash of the fingerprint."`
	}
	fingerArgs struct {
		keyGlobs
		hashArgs
	}
	keyListArgs struct {
		Status string `arg:"match,required" doc:"One of accepted, unaccepted, rejected, denied and all."`
	}
)

func (s *Services) keyModule() decl.Module {
	names := func(keys []*wire.Key) *value.Map { return keyring.Names(keys) }
	details := func(show keyring.Show) func([]*wire.Key) *value.Map {
		return func(keys []*wire.Key) *value.Map { return keyring.Details(keys, show) }
	}
	return decl.Module{Name: "key", Defs: []decl.Def{
		&decl.Query[keyListArgs, *value.Map]{Name: "key.list", Doc: "List the ids whose keys have a status.", Run: s.listKeys},
		&decl.Query[decl.NoArgs, *value.Map]{
			Name: "key.list_all", Doc: "List all ids, by the status of their keys.",
			Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) {
				return s.listKeys(ctx, h, keyListArgs{"all"})
			},
		},
		showingKeys[keyGlobs](s, "key.name_match", "List the ids that match, by the status of their keys.", names),
		showingKeys[keyGlobs](s, "key.print", "Return the public keys of the ids that match.", details(identity.PublicPEM), "key.key_str"),
		showingKeys[fingerArgs](s, "key.finger", "Return the fingerprints of the ids that match.", details(identity.Fingerprint)),
		showingOwnKey[hashArgs](s, "key.finger_master", "Return the master's fingerprint.", identity.Fingerprint),
		showingOwnKey[decl.NoArgs](s, "key.master_key_str", "Return the master's public key.", identity.PublicPEM),
		changingKeys[acceptArgs](s, "key.accept", "Accept the pending keys whose ids match.", identity.Accepted),
		changingKeys[acceptDictArgs](s, "key.accept_dict", "Accept the listed keys.", identity.Accepted),
		changingKeys[rejectArgs](s, "key.reject", "Reject the pending keys whose ids match.", identity.Rejected),
		changingKeys[rejectDictArgs](s, "key.reject_dict", "Reject the listed keys.", identity.Rejected),
		changingKeys[deleteArgs](s, "key.delete", "Delete the keys whose ids match.", ""),
		changingKeys[deleteDictArgs](s, "key.delete_dict", "Delete the listed keys.", ""),
		&decl.Query[genArgs, *value.Map]{Name: "key.gen", Doc: "Return a new key pair, and keep nothing of it.", Run: s.generate},
		&decl.Action[genAcceptArgs, *value.Map]{Name: "key.gen_accept", Doc: "Return a new key pair, and accept its public key.", Run: s.generateAndAccept},
		&decl.Action[genKeysArgs, string]{Name: "key.gen_keys", Doc: "Save a new key pair on the master, and return its fingerprint.", Run: generateFiles},
	}}
}

func (s *Services) listKeys(_ context.Context, _ decl.Reader, a keyListArgs) (*value.Map, error) {
	statuses, err := keyring.ParseStatuses(a.Status)
	if err != nil {
		return nil, err
	}
	keys, err := s.Ledger.Keys()
	listed := keyring.Names(keys, statuses...)
	if len(statuses) > 1 {
		listed.Set("local", value.Strings([]string{"master.pem", "master.pub"}))
	}
	return listed, err
}

func showingKeys[A keyChoice](s *Services, name, doc string, show func([]*wire.Key) *value.Map, aliases ...string) decl.Def {
	return &decl.Query[A, *value.Map]{
		Name: name, Doc: doc, Traits: decl.Traits{Aliases: aliases},
		Run: func(_ context.Context, _ decl.Reader, a A) (*value.Map, error) {
			keys, err := s.Ledger.Keys()
			return show(a.pick(keys)), err
		},
	}
}

func showingOwnKey[A any](s *Services, name, doc string, show keyring.Show) decl.Def {
	return &decl.Query[A, *value.Map]{
		Name: name, Doc: doc,
		Run: func(context.Context, decl.Reader, A) (*value.Map, error) {
			cluster, err := identity.LoadKey(filepath.Join(s.Config.PKIDir, identity.ClusterKeyFile))
			if err != nil {
				return nil, err
			}
			return value.MapOf("local", value.MapOf("master.pub", show(identity.Public(cluster)))), nil
		},
	}
}

// changingKeys declares a function that returns where the keys that it picked stand afterwards.
func changingKeys[A keyChange](s *Services, name, doc string, to identity.Status) decl.Def {
	return &decl.Action[A, *value.Map]{
		Name: name, Doc: doc,
		Run: func(ctx context.Context, _ decl.Writer, a A) (*value.Map, error) {
			before, err := s.Ledger.Keys()
			if err != nil {
				return nil, err
			}
			picked, ids := a.pick(before), map[string]bool{}
			for _, key := range picked {
				ids[key.GetMinion()] = true
			}
			if _, err := s.Dispatcher.ChangeKeys(ctx, keyring.Become(keyring.Match(picked, "*", a.from()...), to)); err != nil {
				return nil, err
			}
			after, err := s.Ledger.Keys()
			return keyring.Names(slices.DeleteFunc(after, func(key *wire.Key) bool { return !ids[key.GetMinion()] })), err
		},
	}
}
