package file

import (
	"testing"
)

func TestReplace(t *testing.T) {
	edits(t, "replace",
		[3]string{`pattern: '^(\w)=.*$', repl: '\1: 0'`, "a=1\nb=2\n", "a: 0\nb: 0\n"},
		[3]string{`pattern: A, repl: '\n', backslash_literal: True, flags: [IGNORECASE]`, "a\n", "\\n\n"},
		[3]string{"pattern: ^z, repl: c, append_if_not_found: True", "a\nb", "a\nb\nc\n"},
		[3]string{"pattern: ^z, repl: c, not_found_content: d, prepend_if_not_found: True", "a\n", "d\na\n"})
}

func TestReplaceCanRemoveCarriageReturnsAndKeepsAPrivateBackup(t *testing.T) {
	s := newScene(t, tree{"f": "a\r\n"}, nil)
	s.converge("managed", "name: $/f, mode: 600")
	s.converge("replace", `name: $/f, pattern: '\r', repl: ''`)
	s.holds(tree{"f": "a\n", "f.bak": "a\r\n"})
	s.hasMode("f", 0o600)
	s.hasMode("f.bak", 0o600)
}
