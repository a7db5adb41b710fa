package file

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

const charDevice = fs.ModeDevice | fs.ModeCharDevice

// nodeKind is an ntype argument.
type nodeKind struct {
	noun   string
	create host.NodeType
	listed fs.FileMode
}

// Parse reads the argument.
func (k *nodeKind) Parse(v value.Value) error {
	switch value.Str(v) {
	case "c":
		*k = nodeKind{"Character device", host.CharDevice, charDevice}
	case "b":
		*k = nodeKind{"Block device", host.BlockDevice, fs.ModeDevice}
	case "p":
		*k = nodeKind{"Fifo pipe", host.FIFO, fs.ModeNamedPipe}
	default:
		return fmt.Errorf("must be c, b or p, but is '%s'", value.Str(v))
	}
	return nil
}

type mknodArgs struct {
	pathArg
	Kind  nodeKind `arg:"ntype,required" doc:"c for a character device, b for a block device, or p for a pipe."`
	Major int      `arg:"major" doc:"The device's major number."`
	Minor int      `arg:"minor" doc:"The device's minor number."`
	ownerArgs
	Mode mode `arg:"mode" default:"0600" doc:"The permissions."`
}

var mknodState = decl.State[mknodArgs]{
	Name: "file.mknod",
	Doc:  "Ensure that a device or a pipe exists. Nothing else is ever replaced by it.",
	Plan: atPath(func(_ context.Context, h decl.Reader, path string, a mknodArgs) (decl.Plan, error) {
		now, err := look(h.Reader, path)
		p, node := a.perms(h.Reader, a.Mode), a.Kind.noun+" "+path
		major, minor := now.DeviceNumbers()
		switch {
		case err != nil:
			return decl.Plan{}, err
		case !now.exists:
			plan := oneStep(node+" is set to be created", "", a.changes(path), func(w host.Writer) error { return a.create(w, path) })
			plan.Steps[0].Forecast = value.NewMap()
			return plan, nil
		case now.Type != a.Kind.listed || now.IsRegular():
			return decl.Plan{}, fmt.Errorf("%s exists and is of another type", path)
		case a.Kind.create != host.FIFO && (int(major) != a.Major || int(minor) != a.Minor):
			return decl.Plan{}, fmt.Errorf("%s exists and has a different major/minor %d/%d", node, major, minor)
		case p.drift(now.Info).Len() == 0:
			return decl.Satisfied("%s is in the correct state", node), nil
		}
		return oneStep(node+" is set to be updated", "", p.drift(now.Info), func(w host.Writer) error { return p.repair(w, path, now.Info) }), nil
	}),
}

func (a mknodArgs) changes(path string) *value.Map {
	return value.MapOf("new", a.Kind.noun+" "+path+" created.")
}

func (a mknodArgs) create(w host.Writer, path string) error {
	p := a.perms(w.Reader, a.Mode)
	if a.Kind.create == 0 || min(a.Major, a.Minor) < 0 {
		return fmt.Errorf("%s needs an ntype, and numbers that are not negative", path)
	}
	if err := cmp.Or(p.check(), needParent(w, path, true, perms{})); err != nil {
		return err
	}
	if err := w.Mknod(path, a.Kind.create, uint32(a.Major), uint32(a.Minor)); err != nil {
		return err
	}
	return p.enforce(w, path)
}

var mknodFunction = decl.Action[mknodArgs, *value.Map]{
	Name: "file.mknod",
	Doc:  "Create a device or a pipe.",
	Run: func(_ context.Context, w decl.Writer, a mknodArgs) (*value.Map, error) {
		path := expandHome(w.Writer.Reader, a.Name)
		return value.MapOf("name", path, "changes", a.changes(path), "comment", "", "result", true), a.create(w.Writer, path)
	},
}
