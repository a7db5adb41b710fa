package file

import (
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

func TestABackupCanBeRestored(t *testing.T) {
	s := newScene(t, tree{"f": "first"}, nil)
	s.converge("managed", "name: $/f, contents: second, backup: minion")
	_, err := s.env.Call(t.Context(), decl.FromCommandLine, "file.restore_backup", value.Positional(value.String(s.expand("$/f")), value.Int(0)))
	s.must(err)
	s.holds(tree{"f": "first"})
	s.expect(`file.delete_backup | $/f | 2 => {'result': False, 'comment': "backup_id '2' does not exist for $/f"}`)
}
