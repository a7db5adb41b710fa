// Package minion runs jobs on a managed machine: in the daemon, in the
// processes that the daemon starts, and in salt-call.
package minion

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/brine-cm/brine/internal/builtin"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/extpillar"
	"github.com/brine-cm/brine/internal/files"
	"github.com/brine-cm/brine/internal/gitfs"
	"github.com/brine-cm/brine/internal/grains"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/returner"
	"github.com/brine-cm/brine/internal/value"
)

// agent is what every process of a minion has.
type agent struct {
	external extpillar.Sources // for a masterless minion's pillar

	escapes  files.Escapes
	python   python.Pool
	config   *config.Minion
	registry *decl.Registry
	log      *slog.Logger
	journal  func() (*journal.Journal, error)
	// nodes has one node for each master, or a single one without a link.
	nodes []*node
	// tell passes a request to the daemon, which may be this process.
	tell func(context.Context, request) error
	// asked is the daemon, as jobs see it.
	asked decl.Daemon
	// spool holds results for returners. With isCommand, as in salt-call, it holds only those that failed.
	spool     *returner.Spool
	isCommand bool
	// pillarChanged is set in the daemon.
	pillarChanged func()

	// These are nil unless the minion is masterless.
	gitFiles, gitPillar *gitfs.Set

	mu     sync.Mutex
	grains *value.Map
}

func newAgent(c *config.Minion, log *slog.Logger) (*agent, error) {
	links, err := newLinks(c, log)
	if err != nil {
		return nil, err
	}
	a := &agent{
		escapes: files.Escapes{Log: log}, external: extpillar.Sources{Other: extpillar.Python},
		config: c, registry: allowedFunctions(c), log: log,
		journal: sync.OnceValues(func() (*journal.Journal, error) { return journal.Open(c.DataDir) }),
		tell:    func(ctx context.Context, r request) error { return tellDaemon(ctx, c, r) },
		asked:   remoteTables{c}, pillarChanged: func() {},
		spool: returner.NewSpool(c.DataDir, log),
	}
	if c.Masterless() {
		if a.gitFiles, a.gitPillar, err = gitfs.New(c, log); err != nil {
			return nil, err
		}
	}
	for _, l := range links {
		a.nodes = append(a.nodes, &node{agent: a, link: l})
	}
	if len(links) == 0 {
		a.nodes = []*node{{agent: a}}
	}
	return a, nil
}

func allowedFunctions(c *config.Minion) *decl.Registry {
	registry := builtin.Registry()
	if len(c.DisableModules) == 0 && len(c.WhitelistModules) == 0 {
		return registry
	}
	return registry.Only(func(name string) bool {
		module, _, _ := strings.Cut(name, ".")
		listed := func(names []string) bool {
			return slices.Contains(names, name) || slices.Contains(names, module) || slices.Contains(names, module+"mod")
		}
		return !listed(c.DisableModules) && (len(c.WhitelistModules) == 0 || listed(c.WhitelistModules))
	})
}

func (a *agent) close() {
	for _, n := range a.nodes {
		if n.link != nil {
			n.link.close()
		}
	}
}

// nodeFor returns the node of the named master, or the first if that one is no longer configured.
func (a *agent) nodeFor(master string) *node {
	return a.nodes[max(0, slices.IndexFunc(a.nodes, func(n *node) bool { return n.master() == master }))]
}

// Grains serves decl.Node.
func (a *agent) Grains(ctx context.Context) (_ *value.Map, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.grains == nil {
		a.grains, err = a.collectGrains(ctx, a.config)
	}
	return a.grains, err
}

func (a *agent) collectGrains(ctx context.Context, c *config.Minion) (*value.Map, error) {
	return grains.CollectWith(ctx, host.Open().Reader, c, func(detected *value.Map) []*value.Map {
		return a.python.Grains(ctx, decl.Services{Config: c, Registry: a.registry, Log: a.log}, detected)
	})
}

// reloadGrains reads the configuration again for its static grains.
func (a *agent) reloadGrains(ctx context.Context) (changed bool, _ error) {
	saved, err := config.LoadMinion(a.config.Source())
	if err != nil {
		return false, err
	}
	current := *a.config
	current.Grains = saved.Grains
	fresh, err := a.collectGrains(ctx, &current)
	if err != nil {
		return false, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	changed, a.grains = !value.Equal(a.grains, fresh), fresh
	return changed, nil
}

// notify is tell for a request that needs no answer where no daemon runs.
func (a *agent) notify(ctx context.Context, r request) error {
	if err := a.tell(ctx, r); !errors.Is(err, decl.ErrNoDaemon) {
		return err
	}
	return nil
}
