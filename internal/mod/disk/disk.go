// Package disk is the part of Salt's disk module that changes nothing.
package disk

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the module's functions.
var Module = decl.Module{Name: "disk", Defs: []decl.Def{&usage, &inodeUsage, &percent, &blkid, &fstype}}

type flagsArg struct {
	Flags string `arg:"args" doc:"Letters of df's options, among a, h, H, k and l."`
}

// df returns what df says of each mount point, with the given names for its four figures.
func (a flagsArg) df(ctx context.Context, h decl.Reader, flag string, names ...string) (*value.Map, error) {
	if strings.Trim(a.Flags, "ahHklPv") != "" {
		return nil, fmt.Errorf("args may hold the letters a, h, H, k and l, but it is '%s'", a.Flags)
	}
	exit, err := h.Probe(ctx, program.Command("df", "-P"+flag+a.Flags))
	if exit.Stdout == "" { // df also fails when only one file system cannot be asked
		_, err = program.Output("df", exit, err)
	}
	row := regexp.MustCompile(`(?m)^(.+?) +(\S+) +(\S+) +(\S+) +(\d+%|-) +(/.*)$`)
	rows := value.NewMap()
	for _, cells := range row.FindAllStringSubmatch(exit.Stdout, -1) {
		described := value.MapOf("filesystem", cells[1])
		for i, name := range names {
			described.Set(name, value.String(cells[2+i]))
		}
		rows.Set(cells[6], described)
	}
	return rows, err
}

var usage = decl.Query[flagsArg, *value.Map]{
	Name: "disk.usage", Doc: "Return the space on each file system.",
	Run: func(ctx context.Context, h decl.Reader, a flagsArg) (*value.Map, error) {
		return a.df(ctx, h, "k", "1K-blocks", "used", "available", "capacity")
	},
}

var inodeUsage = decl.Query[flagsArg, *value.Map]{
	Name: "disk.inodeusage", Doc: "Return the inodes on each file system.",
	Run: func(ctx context.Context, h decl.Reader, a flagsArg) (*value.Map, error) {
		return a.df(ctx, h, "i", "inodes", "used", "free", "use")
	},
}

type percentArgs struct {
	MountPoint string `arg:"args" doc:"One mount point. By default, all."`
}

var percent = decl.Query[percentArgs, value.Value]{
	Name: "disk.percent", Doc: "Return how full file systems are.",
	Run: func(ctx context.Context, h decl.Reader, a percentArgs) (value.Value, error) {
		rows, err := usage.Run(ctx, h, flagsArg{})
		all := value.NewMap()
		for path := range rows.Fields() {
			all.Set(path, rows.Map(path).Get("capacity"))
		}
		if a.MountPoint == "" || err != nil {
			return all, err
		}
		if !all.Has(a.MountPoint) {
			return nil, fmt.Errorf("'%s' is not a mount point", a.MountPoint)
		}
		return all.Get(a.MountPoint), nil
	},
}

type deviceArg struct {
	Device string `arg:"device,required" doc:"A block device."`
}

type blkidArgs struct {
	Device string `arg:"device" doc:"A block device. By default, all."`
	Token  string `arg:"token" doc:"Only devices with this NAME=value."`
}

var blkid = decl.Query[blkidArgs, *value.Map]{
	Name: "disk.blkid", Doc: "Return the UUID, label and type of block devices.",
	Run: func(ctx context.Context, h decl.Reader, a blkidArgs) (*value.Map, error) {
		const nothingFound = 2
		args := slices.Concat([]string{"blkid"}, program.If(a.Token != "", "-t", a.Token), program.If(a.Device != "", "--", a.Device))
		exit, err := h.Probe(ctx, program.Command(args...))
		if exit.Code == nothingFound {
			return nil, err
		}
		output, err := program.Output("blkid", exit, err)
		devices, tag := value.NewMap(), regexp.MustCompile(`(\w+)="((?:\\.|[^"\\])*)"`)
		for line := range strings.Lines(output) {
			device, rest, _ := strings.Cut(line, ": ")
			tags := value.NewMap()
			for _, match := range tag.FindAllStringSubmatch(rest, -1) {
				tags.Set(match[1], value.String(strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(match[2])))
			}
			devices.Set(device, tags)
		}
		return devices, err
	},
}

var fstype = decl.Query[deviceArg, string]{
	Name: "disk.fstype", Doc: "Return the type of a device's file system, or empty text.",
	Run: func(ctx context.Context, h decl.Reader, a deviceArg) (string, error) {
		devices, err := blkid.Run(ctx, h, blkidArgs{Device: a.Device})
		return devices.Map(a.Device).Text("TYPE"), err
	},
}
