package demo

import (
	"os"
	"strings"

	"github.com/brine-cm/brine/internal/localfleet"
)

// A scene is one command, with the sentence that introduces it.
type scene struct {
	caption string
	edit    *edit // is made first
	command []string
}

// edit replaces a text in one of the fleet's files.
type edit struct{ file, old, new string }

func salt(args ...string) []string { return append([]string{"salt"}, args...) }

func scenes() []scene {
	return []scene{
		{caption: "Each minion has a key, and answers over mutual TLS.", command: salt("*", "test.ping", "--out=txt")},
		{caption: "Apply the tree. The top file gives each minion the states for its role.", command: salt("*", "state.apply", "--state-output=terse_id")},
		{
			caption: "The web servers' file was rendered from a template, grains and pillar.",
			command: salt("-G", "role:web", "cmd.run", `cat "{{ opts.root_dir }}/etc/site.conf"`, "template=jinja"),
		},
		{caption: "Apply it again. Nothing is left to change.", command: salt("*", "state.apply", "--state-output=terse_id")},
		{
			caption: "Save one pillar value. Auto-apply pushes it to the only minion that read it.",
			edit:    &edit{"pillar/db.sls", "100", "250"}, command: []string{"brine", "rollout", "watch"},
		},
		{caption: "Each run can be traced to its cause.", command: []string{"brine", "why", "db1"}},
	}
}

func (e edit) save(fleet *localfleet.Fleet) error {
	text, err := os.ReadFile(fleet.Path(e.file))
	if err != nil {
		return err
	}
	return os.WriteFile(fleet.Path(e.file), []byte(strings.Replace(string(text), e.old, e.new, 1)), 0o644)
}
