package file

import (
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

// flagLetters holds chattr's letter for each bit of the inode flags.
const flagLetters = "sucSiadA------jtDT-e---C-----P"

const (
	// extentsFlag says how a file is stored, and cannot be set or cleared at will.
	extentsFlag inodeFlags = 1 << 19
	// lockFlags, immutable and append-only, stop a file from being replaced.
	lockFlags inodeFlags = 1<<4 | 1<<5
)

// inodeFlags is an argument that holds chattr's letters.
type inodeFlags uint32

// Parse reads the argument.
func (f *inodeFlags) Parse(v value.Value) error {
	for _, letter := range value.Str(v) {
		bit := strings.IndexRune(flagLetters, letter)
		if bit < 0 || letter == '-' {
			return fmt.Errorf("'%c' is not one of the attributes aAcCdDeijPsStTu", letter)
		}
		*f |= 1 << bit
	}
	return nil
}

func (f inodeFlags) String() string {
	var letters []rune
	for bit, letter := range flagLetters {
		if f&(1<<bit) != 0 && letter != '-' {
			letters = append(letters, letter)
		}
	}
	return string(letters)
}

// appliedTo returns the flags of a file once its attributes are exactly f.
func (f inodeFlags) appliedTo(old inodeFlags) inodeFlags {
	var settable inodeFlags
	for bit, letter := range flagLetters {
		if letter != '-' {
			settable |= 1 << bit
		}
	}
	settable &^= extentsFlag
	return old&^settable | f&settable
}

func readFlags(h host.Reader, path string) (inodeFlags, error) {
	flags, err := h.InodeFlags(path)
	return inodeFlags(flags), err
}

func changeFlags(w host.Writer, path string, change func(inodeFlags) inodeFlags) error {
	old, err := readFlags(w.Reader, path)
	if err != nil || change(old) == old {
		return err
	}
	return w.SetInodeFlags(path, uint32(change(old)))
}
