package config

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
)

func TestFunctions(t *testing.T) {
	decltest.Expect(t, decltest.NewEnv(t, decltest.Setup{
		Modules: []decl.Module{Module},
		Config:  "{app: {a: 1}, list: [1], db.host: h}", Grains: "{app: {a: 2, b: 2}}",
		Pillar: "{app: {b: 3, c: 3}, list: [2], db.port: 1, master: {only: m}}",
	}), `
		config.get | app:a => 1
		config.get | app:b => 2
		config.get | app:b | omit_grains=True => 3
		config.get | only => 'm'
		config.get | only | omit_master=True => ''
		config.get | app | merge=recurse => {'b': 2, 'c': 3, 'a': 1}
		config.get | app:c | 0 | merge=overwrite => 0
		config.option | app:a => ''
		config.option | db.* | wildcard=True => {'db.host': 'h', 'db.port': 1}
		config.merge | list => [1, 2]
		config.dot_vals | db => {'db.host': 'h'}
		config.manage_mode | 644 => '0644'
		config.manage_mode | None => None
		config.valid_fileproto | /srv/x => False
	`)
}
