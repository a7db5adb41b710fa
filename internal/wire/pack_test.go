package wire

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
)

func samples() []value.Value {
	return []value.Value{
		nil, value.Int(-1), value.String("\xff"), value.NewMap(),
		value.MapOf("z", value.ListOf(value.Float(1), nil, value.Bytes("b")), "a", true),
		value.String(strings.Repeat("compressible ", 1000)),
	}
}

func TestPackRoundTrips(t *testing.T) {
	for _, v := range samples() {
		packed := testenv.Must(Pack(v))(t)
		if got := testenv.Must(Unpack(packed))(t); value.Repr(got) != value.Repr(v) || len(packed) > compressFrom {
			t.Errorf("%.40s came back as %.40s from %d bytes", value.Repr(v), value.Repr(got), len(packed))
		}
	}
}

func TestUnpackRefuses(t *testing.T) {
	text := func(size int) []byte { return testenv.Must(Pack(value.String(strings.Repeat("a", size))))(t) }
	for name, packed := range map[string][]byte{
		"plain": text(200), "compressed": text(5000), "only a claim": binary.AppendUvarint([]byte{compressed}, 1<<30),
	} {
		if _, err := UnpackWithin(packed, 100); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	_, err := Unpack([]byte{9})
	testenv.WantError(t, err, "unknown packing")
	_, err = UnpackMap(text(1), 100)
	testenv.WantError(t, err, "expected a mapping")
}

func FuzzUnpack(f *testing.F) {
	for _, v := range samples() {
		f.Add(testenv.Must(Pack(v))(f))
	}
	f.Fuzz(func(t *testing.T, packed []byte) {
		v, err := UnpackWithin(packed, 1<<16)
		if err != nil {
			return
		}
		if again := testenv.Must(Unpack(testenv.Must(Pack(v))(t)))(t); value.Repr(again) != value.Repr(v) {
			t.Errorf("%s came back as %s", value.Repr(v), value.Repr(again))
		}
	})
}

func TestResultCheck(t *testing.T) {
	for _, c := range []struct {
		state   string
		retcode int64
		fit     bool
	}{{"succeeded", 0, true}, {"failed", 2, true}, {"succeeded", 1, false}, {"failed", 0, false}, {"running", 1, false}, {"lost", 1, false}} {
		if err := (&Result{State: c.state, Retcode: c.retcode}).Check(); (err == nil) != c.fit {
			t.Errorf("%v gave %v", c, err)
		}
	}
}

func TestSocketIsPrivateAndMayHaveALongPath(t *testing.T) {
	path := filepath.Join(t.TempDir(), strings.Repeat("long", 40), "brine.sock")
	defer testenv.Must(ListenUnix(path))(t).Close()
	testenv.Must(DialUnix(t.Context(), path))(t).Close()
	if mode := testenv.Must(os.Stat(path))(t).Mode(); mode.Perm() != 0o600 {
		t.Errorf("the mode is %v", mode)
	}
}
