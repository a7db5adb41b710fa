package migrate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// Program is a salt-call, Salt's or Brine's.
type Program struct {
	Name string
	// Command is the program with its flags.
	Command []string
}

// IsBrine reports whether the program is Brine under another name.
func (p Program) IsBrine(ctx context.Context) (bool, error) {
	version, err := exec.CommandContext(ctx, p.Command[0], "--version").Output()
	return bytes.Contains(version, []byte("Brine")), err
}

// call goes by what is printed, because a run in which one state fails still has results.
func (p Program) call(ctx context.Context, words ...string) (value.Value, error) {
	command := exec.CommandContext(ctx, p.Command[0], slices.Concat(p.Command[1:], []string{"--out=json"}, words)...)
	var complaints bytes.Buffer
	command.Stderr = &complaints
	printed, runErr := command.Output()
	parsed, err := value.ParseJSON(string(printed))
	if reply, ok := parsed.(*value.Map); ok && reply.Has("local") {
		return reply.Get("local"), nil
	}
	return nil, fmt.Errorf("%s gave no result for %s: %s", p.Name, words[0],
		cmp.Or(strings.TrimSpace(complaints.String()+string(printed)), fmt.Sprint(cmp.Or(runErr, err))))
}

type outcome struct {
	states []*value.Map
	files  map[string]rendered
}

func (p Program) evaluate(ctx context.Context, sls, args []string) (o outcome, _ error) {
	show := []string{"state.show_lowstate"}
	if len(sls) > 0 {
		show = []string{"state.show_low_sls", strings.Join(sls, ",")}
	}
	compiled, err := p.call(ctx, slices.Concat(show, args, []string{"concurrent=True"})...)
	if err != nil {
		return o, err
	}
	items, isList := value.Items(compiled)
	for _, item := range items {
		if state, ok := item.(*value.Map); ok {
			o.states = append(o.states, state)
		}
	}
	if !isList || len(o.states) < len(items) {
		return o, fmt.Errorf("%s cannot compile the states: %s", p.Name, faults(compiled))
	}
	if len(items) == 0 {
		return o, fmt.Errorf("%s finds no states for this machine; check its top file, or name an SLS", p.Name)
	}
	o.files, err = p.render(ctx, o.states, args)
	return o, err
}

func faults(v value.Value) string {
	items, ok := value.Items(v)
	if !ok {
		return value.Str(v)
	}
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = value.Str(item)
	}
	return strings.Join(lines, "\n")
}
