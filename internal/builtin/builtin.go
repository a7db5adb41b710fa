// Package builtin lists every module that is compiled into Brine.
package builtin

import (
	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/aliases"
	"github.com/brine-cm/brine/internal/mod/alternatives"
	"github.com/brine-cm/brine/internal/mod/archive"
	"github.com/brine-cm/brine/internal/mod/beacons"
	"github.com/brine-cm/brine/internal/mod/cmd"
	"github.com/brine-cm/brine/internal/mod/config"
	"github.com/brine-cm/brine/internal/mod/cp"
	"github.com/brine-cm/brine/internal/mod/cron"
	"github.com/brine-cm/brine/internal/mod/debconf"
	"github.com/brine-cm/brine/internal/mod/defaults"
	"github.com/brine-cm/brine/internal/mod/disk"
	"github.com/brine-cm/brine/internal/mod/dns"
	"github.com/brine-cm/brine/internal/mod/environ"
	"github.com/brine-cm/brine/internal/mod/event"
	"github.com/brine-cm/brine/internal/mod/file"
	"github.com/brine-cm/brine/internal/mod/git"
	"github.com/brine-cm/brine/internal/mod/grains"
	"github.com/brine-cm/brine/internal/mod/group"
	"github.com/brine-cm/brine/internal/mod/hashutil"
	"github.com/brine-cm/brine/internal/mod/hosts"
	"github.com/brine-cm/brine/internal/mod/http"
	"github.com/brine-cm/brine/internal/mod/ini"
	"github.com/brine-cm/brine/internal/mod/iptables"
	"github.com/brine-cm/brine/internal/mod/key"
	"github.com/brine-cm/brine/internal/mod/kmod"
	"github.com/brine-cm/brine/internal/mod/locale"
	"github.com/brine-cm/brine/internal/mod/log"
	"github.com/brine-cm/brine/internal/mod/match"
	"github.com/brine-cm/brine/internal/mod/mine"
	"github.com/brine-cm/brine/internal/mod/module"
	"github.com/brine-cm/brine/internal/mod/mount"
	"github.com/brine-cm/brine/internal/mod/netaddress"
	"github.com/brine-cm/brine/internal/mod/network"
	"github.com/brine-cm/brine/internal/mod/pillar"
	"github.com/brine-cm/brine/internal/mod/pip"
	"github.com/brine-cm/brine/internal/mod/pkg"
	"github.com/brine-cm/brine/internal/mod/pkgrepo"
	"github.com/brine-cm/brine/internal/mod/postgres"
	"github.com/brine-cm/brine/internal/mod/publish"
	"github.com/brine-cm/brine/internal/mod/random"
	"github.com/brine-cm/brine/internal/mod/saltutil"
	"github.com/brine-cm/brine/internal/mod/schedule"
	"github.com/brine-cm/brine/internal/mod/service"
	"github.com/brine-cm/brine/internal/mod/shadow"
	"github.com/brine-cm/brine/internal/mod/slsutil"
	"github.com/brine-cm/brine/internal/mod/ssh"
	"github.com/brine-cm/brine/internal/mod/state"
	"github.com/brine-cm/brine/internal/mod/status"
	"github.com/brine-cm/brine/internal/mod/sys"
	"github.com/brine-cm/brine/internal/mod/sysctl"
	"github.com/brine-cm/brine/internal/mod/system"
	"github.com/brine-cm/brine/internal/mod/test"
	"github.com/brine-cm/brine/internal/mod/timezone"
	"github.com/brine-cm/brine/internal/mod/user"
	"github.com/brine-cm/brine/internal/mod/virtualenv"
	"github.com/brine-cm/brine/internal/mod/x509"
)

// Registry returns all built-in functions and states.
func Registry() *decl.Registry {
	return decl.NewRegistry(Modules()...)
}

// Modules lists the built-in modules.
func Modules() []decl.Module {
	return []decl.Module{
		// In alphabetical order.
		aliases.Module,
		alternatives.Module,
		archive.Module(),
		beacons.Module(),
		cmd.Module,
		config.Module,
		cp.Module,
		cron.Module(),
		debconf.Module,
		defaults.Module,
		disk.Module,
		dns.Module(),
		environ.Module,
		event.Module,
		file.Module(),
		git.Module(),
		grains.Module,
		group.Module,
		hashutil.Module,
		hosts.Module,
		http.Module,
		ini.Module,
		iptables.Module(),
		key.Module,
		kmod.Module,
		locale.Module,
		log.Module,
		match.Module(),
		mine.Module,
		module.Module,
		mount.Module(),
		netaddress.Module,
		network.Module,
		pillar.Module,
		pip.Module(),
		pkg.Module,
		pkgrepo.Module,
		postgres.Module(),
		publish.Module,
		random.Module,
		saltutil.Module(),
		schedule.Module(),
		service.Module,
		shadow.Module(),
		slsutil.Module,
		ssh.Module,
		state.Module,
		status.Module(),
		sys.Module,
		sysctl.Module,
		system.Module(),
		test.Module,
		timezone.Module,
		user.Module(),
		virtualenv.Module,
		x509.Module(),
	}
}
