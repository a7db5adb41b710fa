package pkg

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/pkg/apt"
	"github.com/brine-cm/brine/internal/mod/pkg/dnf"
	"github.com/brine-cm/brine/internal/mod/pkg/pkgdb"
	"github.com/brine-cm/brine/internal/value"
)

// manager is a package manager.
type manager interface {
	Load(context.Context, host.Reader) (*pkgdb.Database, error)
	CompareVersions(a, b string) int
	CheckName(name string) error
	Describe(context.Context, host.Reader, pkgdb.Package) (*value.Map, error)
	Files(ctx context.Context, h host.Reader, name string) ([]string, error)
	Owner(ctx context.Context, h host.Reader, path string) (string, error)
	FileVersion(ctx context.Context, h host.Reader, path string) (string, error)

	Refresh(context.Context, host.Writer, pkgdb.Options) (pkgdb.Refreshed, error)
	RefreshedWithin(host.Reader, time.Duration) bool
	Offers(ctx context.Context, h host.Reader, o pkgdb.Options, names []string) (map[string]pkgdb.Offer, error)
	Upgrades(ctx context.Context, h host.Reader, o pkgdb.Options, only []string) ([]pkgdb.Change, error)
	Unneeded(context.Context, host.Reader, pkgdb.Options) ([]pkgdb.Change, error)

	Install(context.Context, host.Writer, pkgdb.Options, []pkgdb.Target) error
	InstallFiles(ctx context.Context, w host.Writer, o pkgdb.Options, paths []string) error
	Upgrade(ctx context.Context, w host.Writer, o pkgdb.Options, only []string) error
	Remove(context.Context, host.Writer, pkgdb.Options, []pkgdb.Target) error
	Autoremove(context.Context, host.Writer, pkgdb.Options) error
	SetHold(ctx context.Context, w host.Writer, hold bool, names []string) error
}

// job is what one job remembers.
type job struct {
	apt       apt.Manager
	dnf       dnf.Manager
	refreshed atomic.Bool
}

// UsesRPM reports whether the machine's packages are managed with dnf or yum, and not with apt.
func UsesRPM(ctx context.Context, h decl.Reader) (bool, error) {
	switch provider := h.Config.Opts.Map("providers").Text("pkg"); provider {
	case "aptpkg", "yumpkg":
		return provider == "yumpkg", nil
	case "":
		grains, err := h.Grains(ctx)
		return grains.Text("os_family") == "RedHat", err
	default:
		return false, fmt.Errorf("providers: the pkg provider '%s' is not supported; use aptpkg or yumpkg", provider)
	}
}

func managerOf(ctx context.Context, h decl.Reader) (manager, error) {
	rpm, err := UsesRPM(ctx, h)
	if rpm {
		return &decl.Shared[job](h.Env).dnf, err
	}
	return &decl.Shared[job](h.Env).apt, err
}

// inventory is the installed packages at one moment, and their manager.
type inventory struct {
	*pkgdb.Database
	manager
}

func (db *inventory) isRPM() bool {
	_, rpm := db.manager.(*dnf.Manager)
	return rpm
}

func database(ctx context.Context, h decl.Reader) (*inventory, error) {
	m, err := managerOf(ctx, h)
	if err != nil {
		return nil, err
	}
	db, err := m.Load(ctx, h.Reader)
	if err != nil {
		return nil, err
	}
	return &inventory{db, m}, nil
}
