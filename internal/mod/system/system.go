// Package system is Salt's system module: power, the clock and the machine's names.
package system

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// Module returns the module's functions.
func Module() decl.Module {
	return decl.Module{Name: "system", Defs: []decl.Def{
		command("halt", "Halt the machine."), command("poweroff", "Power the machine off."), &runlevel,
		shutdown("system.reboot", "Reboot the machine.", "-r"), shutdown("system.shutdown", "Shut the machine down.", "-h"),
		clock("system.get_system_time", "Return the time.", "03:04:05 PM"),
		clock("system.get_system_date", "Return the date.", "Mon 01/02/2006"),
		clock("system.get_system_date_time", "Return the date and time.", time.DateTime),
		&getDescription, &setDescription, &getName, &setName,
	}}
}

func command(name, doc string) decl.Def {
	return &decl.Action[decl.NoArgs, string]{
		Name: "system." + name, Doc: doc,
		Run: func(ctx context.Context, w decl.Writer, _ decl.NoArgs) (string, error) {
			return program.Run(ctx, w, name)
		},
	}
}

type shutdownArgs struct {
	When conffile.Word `arg:"at_time" doc:"Minutes to wait, or a time such as 23:30. By default, now."`
}

func shutdown(name, doc, flag string) decl.Def {
	return &decl.Action[shutdownArgs, string]{
		Name: name, Doc: doc,
		Run: func(ctx context.Context, w decl.Writer, a shutdownArgs) (string, error) {
			return program.Run(ctx, w, "shutdown", flag, cmp.Or(string(a.When), "now"))
		},
	}
}

type runlevelArgs struct {
	Level conffile.Word `arg:"runlevel,required" doc:"The runlevel."`
}

var runlevel = decl.Action[runlevelArgs, string]{
	Name: "system.init", Doc: "Change the runlevel.",
	Run: func(ctx context.Context, w decl.Writer, a runlevelArgs) (string, error) {
		return program.Run(ctx, w, "init", string(a.Level))
	},
}

type clockArgs struct {
	Offset decl.Opt[int] `arg:"utc_offset" doc:"An offset such as '+0530'. By default, local time."`
}

func clock(name, doc, layout string) decl.Def {
	return &decl.Query[clockArgs, string]{
		Name: name, Doc: doc,
		Run: func(_ context.Context, _ decl.Reader, a clockArgs) (string, error) {
			now := time.Now()
			if hhmm := a.Offset.Value; a.Offset.Set {
				now = now.In(time.FixedZone("", hhmm/100*3600+hhmm%100*60))
			}
			return now.Format(layout), nil
		},
	}
}

const machineInfo, prettyName = "/etc/machine-info", "PRETTY_HOSTNAME"

var getDescription = decl.Query[decl.NoArgs, value.Value]{
	Name: "system.get_computer_desc", Doc: "Return the machine's pretty host name, or False.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (value.Value, error) {
		lines, err := conffile.Read(h.Reader, machineInfo)
		if text, found := conffile.Variable(lines, prettyName); found {
			return value.String(regexp.MustCompile("\\\\([\\\\\"$`])").ReplaceAllString(text, "$1")), err
		}
		return value.Bool(false), err
	},
}

type descriptionArgs struct {
	Description conffile.Line `arg:"desc,required" doc:"Free text."`
}

var setDescription = decl.Action[descriptionArgs, bool]{
	Name: "system.set_computer_desc", Doc: "Set the machine's pretty host name.",
	Run: func(_ context.Context, w decl.Writer, a descriptionArgs) (bool, error) {
		escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(string(a.Description))
		return true, conffile.SetVariable(w, machineInfo, prettyName, `"`+escaped+`"`)
	},
}

var getName = decl.Query[decl.NoArgs, string]{
	Name: "system.get_computer_name", Doc: "Return the host name.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (string, error) { return h.Uname().Node, nil },
}

type nameArgs struct {
	Name string `arg:"hostname,required" doc:"The new host name."`
}

var setName = decl.Action[nameArgs, decl.Result]{
	Name: "system.set_computer_name", Doc: "Set the host name, as network.mod_hostname does.",
	Run: func(ctx context.Context, w decl.Writer, a nameArgs) (decl.Result, error) {
		return w.Call(ctx, w.From, "network.mod_hostname", value.Positional(value.String(a.Name)))
	},
}
