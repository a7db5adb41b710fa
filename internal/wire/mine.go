package wire

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

// What one minion may keep in the mine, and ask of it at once.
const (
	MaxMineEntries = 1000
	// MaxMineEntry bounds one value, before compression.
	MaxMineEntry = 2 << 20
	// MaxMine bounds all of a minion's values together, after compression.
	MaxMine = 8 << 20
	// MaxMineTarget bounds a target, before compression.
	MaxMineTarget = 256 << 10
	maxMineName   = 255
	maxAllowed    = 16 << 10
)

// NewMineContent packs a value, and the target of those who may read it. With a nil target, all may.
func NewMineContent(v, allow value.Value, allowType string) (*MineContent, error) {
	packed, err1 := Pack(v)
	packedAllow, err2 := Pack(allow)
	content := &MineContent{Value: packed, Allow: packedAllow, AllowType: allowType}
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	return content, content.Check()
}

// Check refuses content that a reader could not unpack within the limits.
func (c *MineContent) Check() error {
	if _, err := UnpackWithin(c.GetValue(), MaxMineEntry); err != nil {
		return fmt.Errorf("the value cannot be used: %w", err)
	}
	if _, err := UnpackWithin(c.GetAllow(), maxAllowed); err != nil {
		return fmt.Errorf("allow_tgt cannot be used: %w", err)
	}
	if len(c.GetAllowType()) > maxMineName {
		return fmt.Errorf("allow_tgt_type is %w", ErrTooLarge)
	}
	return nil
}

// Size is what the content counts towards MaxMine.
func (c *MineContent) Size() int { return len(c.GetValue()) + len(c.GetAllow()) }

// Digest is the same for the same content.
func (c *MineContent) Digest() []byte {
	sum := sha256.New()
	for _, part := range [][]byte{c.GetValue(), c.GetAllow(), []byte(c.GetAllowType())} {
		fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return sum.Sum(nil)
}

// CheckMineName refuses a name that mine.get could not ask for, or that is unfit to print.
func CheckMineName(name string) error {
	unfit := func(r rune) bool { return r == ',' || unicode.IsControl(r) }
	if name == "" || len(name) > maxMineName || !utf8.ValidString(name) || strings.ContainsFunc(name, unfit) {
		return fmt.Errorf("%.300q cannot name a mine entry: use 1 to %d bytes of text without commas", name, maxMineName)
	}
	return nil
}

// CheckMineSize refuses a mine with too many entries, or too many bytes in them.
func CheckMineSize(entries, size int) error {
	if entries > MaxMineEntries || size > MaxMine {
		return fmt.Errorf("the mine is %w: one minion may keep %d entries, and %d MiB in all", ErrTooLarge, MaxMineEntries, MaxMine>>20)
	}
	return nil
}

// ByName maps each entry's name to a map from its minions to their values.
func (f *MineFindings) ByName() *value.Map {
	found := value.NewMap()
	for _, finding := range f.GetFindings() {
		if !found.Has(finding.GetName()) {
			found.Set(finding.GetName(), value.NewMap())
		}
		found.Map(finding.GetName()).Set(finding.GetMinion(), Readable(finding.GetValue()))
	}
	return found
}
