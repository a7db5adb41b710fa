package hosts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/value"
)

func step(would, did string, changes *value.Map, change func(table) table) decl.Step {
	return decl.Step{
		Would: would, Did: did, Changes: changes,
		Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error { return update(ctx, w, change) },
	}
}

// note is a step that only adds to the comment.
func note(format string, args ...any) decl.Step {
	text := fmt.Sprintf(format, args...)
	return decl.Step{Would: text, Did: text, Expect: decl.Succeeded}
}

type absentArgs struct {
	Name conffile.Word   `arg:"name,required" doc:"The host name."`
	IP   []conffile.Word `arg:"ip,required" doc:"One or more addresses."`
}

func (a absentArgs) read(ctx context.Context, h decl.Reader) (table, error) {
	if a.Name == "" || len(a.IP) == 0 || slices.Contains(a.IP, "") {
		return nil, errors.New("name and ip must not be empty")
	}
	return read(ctx, h)
}

func (a absentArgs) pair(address conffile.Word) string {
	return fmt.Sprintf("%s (%s)", a.Name, address)
}

type presentArgs struct {
	absentArgs
	Comment conffile.Line `arg:"comment" doc:"A comment for the line."`
	Clean   bool          `arg:"clean" doc:"Take the name off every other address."`
}

var present = decl.State[presentArgs]{
	Name: "host.present", Doc: "Ensure that the hosts file gives a name to addresses.",
	Plan: func(ctx context.Context, h decl.Reader, a presentArgs) (decl.Plan, error) {
		t, err := a.read(ctx, h)
		if err != nil {
			return decl.Plan{}, err
		}
		removals, warnings := a.others(t)
		plan := decl.Steps(slices.Concat(a.additions(t), a.comments(t), removals)...)
		if warnings != nil {
			plan.Extra = value.MapOf("warnings", warnings)
		}
		return plan, nil
	},
}

func changed(how string, address conffile.Word, text string) *value.Map {
	return value.MapOf(how, value.MapOf(string(address), []string{text}))
}

func (a presentArgs) additions(t table) []decl.Step {
	var notes, steps []decl.Step
	for _, address := range a.IP {
		if t.has(address, a.Name) {
			notes = append(notes, note("Host %s already present", a.pair(address)))
			continue
		}
		steps = append(steps, step("Host "+a.pair(address)+" would be added", "Added host "+a.pair(address),
			changed("added", address, string(a.Name)), func(t table) table { return t.add(address, a.Name) }))
	}
	return append(notes, steps...)
}

func (a presentArgs) comments(t table) (steps []decl.Step) {
	comment := strings.TrimSpace(string(a.Comment))
	for _, address := range a.IP {
		if at := t.find(address); comment != "" && (at < 0 || t[at].comment != comment) {
			subject := fmt.Sprintf("%s (%s)", address, comment)
			steps = append(steps, step("Comment for "+subject+" would be added", "Set comment for host "+subject,
				changed("comment_added", address, comment), func(t table) table { return t.annotate(address, a.Comment) }))
		}
	}
	return steps
}

// others deals with the addresses that have the name and are not listed.
func (a presentArgs) others(t table) (steps []decl.Step, warnings []string) {
	for _, address := range t.addressesOf(a.Name) {
		switch {
		case slices.Contains(a.IP, address):
		case a.Clean:
			steps = append(steps, step("Host "+a.pair(address)+" would be removed", "Removed host "+a.pair(address),
				changed("removed", address, string(a.Name)), func(t table) table { return t.remove(address, a.Name) }))
		default:
			warnings = append(warnings, fmt.Sprintf("Host %[1]s present for IP address %[2]s. To get rid of this warning, either run "+
				"this state with 'clean' set to True to remove %[1]s from %[2]s, or add %[2]s to the 'ip' argument.", a.Name, address))
		}
	}
	return steps, warnings
}

var absent = decl.State[absentArgs]{
	Name: "host.absent", Doc: "Ensure that the hosts file does not give a name to addresses.",
	Plan: func(ctx context.Context, h decl.Reader, a absentArgs) (plan decl.Plan, _ error) {
		t, err := a.read(ctx, h)
		for _, address := range a.IP {
			s := note("Host %s already absent", a.pair(address))
			if t.has(address, a.Name) {
				s = step("Host "+a.pair(address)+" needs to be removed", "Removed host "+a.pair(address),
					value.MapOf("host", a.Name), func(t table) table { return t.remove(address, a.Name) })
				s.Forecast = value.NewMap()
			}
			plan.Steps = append(plan.Steps, s)
		}
		return plan, err
	},
}

type onlyArgs struct {
	Name      conffile.Word `arg:"name,required" doc:"The address."`
	Hostnames nameList      `arg:"hostnames,required" doc:"All of its names, in order."`
}

var only = decl.State[onlyArgs]{
	Name: "host.only", Doc: "Ensure that an address has exactly these names in the hosts file.",
	Plan: func(ctx context.Context, h decl.Reader, a onlyArgs) (decl.Plan, error) {
		t, err := read(ctx, h)
		before, after := strings.Join(t.namesOf(a.Name), " "), strings.Join(a.Hostnames, " ")
		if before == after {
			return decl.Satisfied(`IP address %s already set to "%s"`, a.Name, after), err
		}
		subject := fmt.Sprintf(`%s from "%s" to "%s"`, a.Name, before, after)
		s := step("Would change "+subject, "successfully changed "+subject,
			value.MapOf(string(a.Name), value.MapOf("old", before, "new", after)), func(t table) table { return t.set(a.Name, a.Hostnames) })
		s.Forecast = value.NewMap()
		return decl.Steps(s), err
	},
}
