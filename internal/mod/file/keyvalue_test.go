package file

import (
	"testing"
)

func TestKeyvalue(t *testing.T) {
	edits(t, "keyvalue",
		[3]string{"key: k, value: 2", "k=1\n#k=1\nk=3\n", "k=2\n#k=1\n"},
		[3]string{"key: K, value: 2, uncomment: '# ', key_ignore_case: True", "# k=2\n#k=3\n", "k=2\n#k=3\n"},
		[3]string{"key: k, value: '', count: 0", "k=1\nj=1\n", "j=1\n"},
		[3]string{"key_values: {a: 1, b: 2}, append_if_not_found: True, show_changes: False", "c=3\na=1", "c=3\na=1\nb=2\n"})
}
