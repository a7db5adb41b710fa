package file

import (
	"testing"
)

func TestFunctionsThatWriteAndRead(t *testing.T) {
	s := newScene(t, tree{"f": "b"}, nil)
	s.expect(`
		file.append | $/f | args=[c=1] => 'Wrote 1 lines to "$/f"'
		file.prepend | $/f | a => 'Prepended 1 lines to "$/f"'
		file.replace | $/f | b | x | dry_run=True | show_changes=False => True
		file.search | $/f | ^c=1 => True
		file.seek_read | $/f | 1 | 2 => b'b'
		file.set_mode | $/f | 600 => '0600'
		file.copy | $/f | $/g => True
		file.get_mode | $/g => '0600'
		file.truncate | $/g | 1 => None
		file.check_hash | $/g | md5:0cc175b9c0f1b6a831c399e269772661 => True
		file.symlink | f | $/g => error: not a symlink
		file.chown | $/f | no-such-user => 'User does not exist\n'
		file.file_exists | $/none => False
		file.get_user | $/none => error: Path not found
		file.remove | relative => error: not an absolute path`)
	s.holds(tree{"f": "a\nb\nc=1\n", "g": "a"})
}
