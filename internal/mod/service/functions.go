package service

import (
	"context"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

type nameArgs struct {
	Name serviceName `arg:"name,required" doc:"The service."`
}

type orderArgs struct {
	nameArgs
	NoBlock       bool `arg:"no_block" default:"false" doc:"With systemd, do not wait for the order to be carried out."`
	Unmask        bool `arg:"unmask" default:"false" doc:"With systemd, first remove a lasting mask."`
	UnmaskRuntime bool `arg:"unmask_runtime" default:"false" doc:"With systemd, first remove a mask that lasts until the next boot."`
}

// masksToRemove lists the masks that are set and were asked to go.
func (a orderArgs) masksToRemove(h host.Reader) (masks []unitMask) {
	for _, m := range []unitMask{{a.Name, false}, {a.Name, true}} {
		if (a.Unmask && !m.Runtime || a.UnmaskRuntime && m.Runtime) && m.isSet(h) {
			masks = append(masks, m)
		}
	}
	return masks
}

func (a orderArgs) removeMasks(ctx context.Context, w host.Writer) error {
	for _, m := range a.masksToRemove(w.Reader) {
		if err := m.set(ctx, w, false); err != nil {
			return err
		}
	}
	return nil
}

func (a orderArgs) order(ctx context.Context, w decl.Writer, v verb) (bool, error) {
	if err := a.removeMasks(ctx, w.Writer); err != nil {
		return false, err
	}
	return true, managerOf(w.Writer.Reader).order(ctx, w.Writer, a.Name, v, a.NoBlock)
}

func (a orderArgs) setBoot(ctx context.Context, w decl.Writer, enable bool) (bool, error) {
	if err := a.removeMasks(ctx, w.Writer); err != nil {
		return false, err
	}
	return true, managerOf(w.Writer.Reader).setBoot(ctx, w.Writer, a.Name, enable)
}

var start = decl.Action[orderArgs, bool]{
	Name: "service.start", Doc: "Start a service.",
	Run: func(ctx context.Context, w decl.Writer, a orderArgs) (bool, error) { return a.order(ctx, w, verbStart) },
}

var stop = decl.Action[orderArgs, bool]{
	Name: "service.stop", Doc: "Stop a service.",
	Run: func(ctx context.Context, w decl.Writer, a orderArgs) (bool, error) { return a.order(ctx, w, verbStop) },
}

var restart = decl.Action[orderArgs, bool]{
	Name: "service.restart", Doc: "Stop a service and start it again.",
	Run: func(ctx context.Context, w decl.Writer, a orderArgs) (bool, error) {
		return a.order(ctx, w, verbRestart)
	},
}

var reload = decl.Action[orderArgs, bool]{
	Name: "service.reload", Doc: "Have a service read its configuration again.",
	Run: func(ctx context.Context, w decl.Writer, a orderArgs) (bool, error) {
		return a.order(ctx, w, verbReload)
	},
}

var forceReload = decl.Action[orderArgs, bool]{
	Name: "service.force_reload", Doc: "Reload a service, or restart it if it cannot reload.",
	Run: func(ctx context.Context, w decl.Writer, a orderArgs) (bool, error) {
		return a.order(ctx, w, verbForceReload)
	},
}

var enable = decl.Action[orderArgs, bool]{
	Name: "service.enable", Doc: "Have a service start at boot.",
	Run: func(ctx context.Context, w decl.Writer, a orderArgs) (bool, error) { return a.setBoot(ctx, w, true) },
}

var disable = decl.Action[orderArgs, bool]{
	Name: "service.disable", Doc: "Keep a service from starting at boot.",
	Run: func(ctx context.Context, w decl.Writer, a orderArgs) (bool, error) { return a.setBoot(ctx, w, false) },
}

var mask = decl.Action[unitMask, bool]{
	Name: "service.mask", Doc: "Keep a systemd unit from being started at all.",
	Run: func(ctx context.Context, w decl.Writer, m unitMask) (bool, error) {
		return true, m.set(ctx, w.Writer, true)
	},
}

var unmask = decl.Action[unitMask, bool]{
	Name: "service.unmask", Doc: "Remove a systemd unit's mask.",
	Run: func(ctx context.Context, w decl.Writer, m unitMask) (bool, error) {
		return true, m.set(ctx, w.Writer, false)
	},
}

var masked = decl.Query[unitMask, bool]{
	Name: "service.masked", Doc: "Report whether a systemd unit is masked.",
	Run: func(_ context.Context, h decl.Reader, m unitMask) (bool, error) { return m.isSet(h.Reader), nil },
}

var systemctlReload = decl.Action[decl.NoArgs, bool]{
	Name: "service.systemctl_reload", Doc: "Have systemd read its units again.",
	Run: func(ctx context.Context, w decl.Writer, _ decl.NoArgs) (bool, error) {
		_, err := succeed(ctx, w.Run, systemctl("daemon-reload"))
		return true, err
	},
}

var show = decl.Query[nameArgs, *value.Map]{
	Name: "service.show", Doc: "Return the properties of a systemd unit, as text.",
	Run: func(ctx context.Context, h decl.Reader, a nameArgs) (*value.Map, error) {
		return properties(ctx, h.Reader, a.Name)
	},
}

type signatureArg struct {
	Signature string `arg:"sig" doc:"Without systemd, a regular expression that finds the service's process."`
}

type statusArgs struct {
	Name string `arg:"name,required" doc:"The service, or a glob."`
	signatureArg
}

var status = decl.Query[statusArgs, value.Value]{
	Name: "service.status", Doc: "Report whether a service is running. A glob gives a mapping.",
	Run: func(ctx context.Context, h decl.Reader, a statusArgs) (value.Value, error) {
		m := managerOf(h.Reader)
		if !glob.HasMagic(a.Name) {
			var name serviceName
			if err := name.Parse(value.String(a.Name)); err != nil {
				return nil, err
			}
			now, err := m.activity(ctx, h.Reader, name, a.Signature)
			return value.Bool(now == active), err
		}
		statuses := value.NewMap()
		_, err := listWhere(ctx, h, func(name serviceName) (bool, error) {
			if !glob.Match(a.Name, string(name)) {
				return false, nil
			}
			now, err := m.activity(ctx, h.Reader, name, a.Signature)
			statuses.Set(string(name), value.Bool(now == active))
			return true, err
		})
		return statuses, err
	},
}

var available = decl.Query[nameArgs, bool]{
	Name: "service.available", Doc: "Report whether a service exists.",
	Run: func(ctx context.Context, h decl.Reader, a nameArgs) (bool, error) {
		return managerOf(h.Reader).exists(ctx, h.Reader, a.Name)
	},
}

var missing = decl.Query[nameArgs, bool]{
	Name: "service.missing", Doc: "Report whether a service does not exist.",
	Run: func(ctx context.Context, h decl.Reader, a nameArgs) (bool, error) {
		found, err := managerOf(h.Reader).exists(ctx, h.Reader, a.Name)
		return !found, err
	},
}

var enabled = decl.Query[nameArgs, bool]{
	Name: "service.enabled", Doc: "Report whether a service starts at boot.",
	Run: func(ctx context.Context, h decl.Reader, a nameArgs) (bool, error) {
		now, err := managerOf(h.Reader).boot(ctx, h.Reader, a.Name)
		return now != bootDisabled, err
	},
}

var disabled = decl.Query[nameArgs, bool]{
	Name: "service.disabled", Doc: "Report whether a service does not start at boot.",
	Run: func(ctx context.Context, h decl.Reader, a nameArgs) (bool, error) {
		now, err := managerOf(h.Reader).boot(ctx, h.Reader, a.Name)
		return now == bootDisabled, err
	},
}

func listWhere(ctx context.Context, h decl.Reader, wanted func(serviceName) (bool, error)) (names []string, err error) {
	all, err := managerOf(h.Reader).list(ctx, h.Reader)
	for _, name := range all {
		ok, err := wanted(serviceName(name))
		if err != nil {
			return nil, err
		} else if ok {
			names = append(names, name)
		}
	}
	return names, err
}

func listByBoot(ctx context.Context, h decl.Reader, wanted boot) ([]string, error) {
	m := managerOf(h.Reader)
	return listWhere(ctx, h, func(name serviceName) (bool, error) {
		now, err := m.boot(ctx, h.Reader, name)
		return now == wanted, err
	})
}

var getAll = decl.Query[decl.NoArgs, []string]{
	Name: "service.get_all", Doc: "List the services.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) ([]string, error) {
		return managerOf(h.Reader).list(ctx, h.Reader)
	},
}

var getEnabled = decl.Query[decl.NoArgs, []string]{
	Name: "service.get_enabled", Doc: "List the services that start at boot.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) ([]string, error) {
		return listByBoot(ctx, h, bootEnabled)
	},
}

var getDisabled = decl.Query[decl.NoArgs, []string]{
	Name: "service.get_disabled", Doc: "List the services that do not start at boot.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) ([]string, error) {
		return listByBoot(ctx, h, bootDisabled)
	},
}

var getRunning = decl.Query[decl.NoArgs, []string]{
	Name: "service.get_running", Doc: "List the services that are running.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) ([]string, error) {
		m := managerOf(h.Reader)
		return listWhere(ctx, h, func(name serviceName) (bool, error) {
			now, err := m.activity(ctx, h.Reader, name, "")
			return now == active, err
		})
	},
}
