package group

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/testenv"
)

func TestGroupsChange(t *testing.T) {
	testenv.NeedPrograms(t, "groupadd", "gpasswd")
	testenv.InSandbox(t, func() {
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module}})
		for _, args := range []string{"gid: 4400, members: [bin]", "gid: 4, non_unique: true", "members: []", "addusers: [bin, daemon]"} {
			decltest.Converge(t, env, "group.present", "{name: crew, "+args+"}")
		}
		for args, reason := range map[string]string{
			"{name: crew, addusers: [nope], delusers: [bin]}": "user 'nope' does not exist",
			"{name: crew, addusers: [bin], delusers: [bin]}":  "both",
			"{name: crew, addusers: [bin], members: []}":      "together",
			"{name: other, gid: 4}":                           "taken by group adm",
			"{name: --help}":                                  "'--help' is not a valid group name",
		} {
			if outcome := decltest.Run(t, env, "group.present", args, false); outcome.Verdict != decl.Failed || !strings.Contains(outcome.Comment, reason) {
				t.Errorf("%s: %s", args, outcome.Comment)
			}
		}
		decltest.Expect(t, env, `group.info | crew => {'name': 'crew', 'passwd': 'x', 'gid': 4, 'members': ['daemon']}`)
		decltest.Expect(t, env, `
			group.chgid | crew | 4401 => True
			group.members | crew | bin,daemon => True
			group.adduser | crew | root => True
			group.deluser | crew | bin => True
			group.deluser | crew | bin => True
			group.info | crew => {'name': 'crew', 'passwd': 'x', 'gid': 4401, 'members': ['daemon', 'root']}
			group.add | other | 4402 => True
			group.delete | other => True
			group.delete | other => False
		`)
		decltest.Converge(t, env, "group.absent", "{name: crew}")
	})
}
