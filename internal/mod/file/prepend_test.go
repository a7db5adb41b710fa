package file

import (
	"testing"
)

func TestPrepend(t *testing.T) {
	edits(t, "prepend",
		[3]string{"text: [b, top]", "a\nb\n", "top\na\nb\n"},
		[3]string{"text: b, header: True", "a\nb\n", "b\na\nb\n"})
}
