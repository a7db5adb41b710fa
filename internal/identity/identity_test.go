package identity

import (
	"bytes"
	"crypto/ed25519"
	"crypto/tls"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

func fixedKey(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
}

func TestCheckMinionID(t *testing.T) {
	for id, fit := range map[string]bool{
		"web1.example.com": true, "büro 7": true, strings.Repeat("a", 255): true, strings.Repeat("a", 256): false,
		"": false, "..": false, "a/b": false, `a\b`: false, "a,b": false, "a\n": false, "\x1b[2J": false, "\xff": false,
	} {
		if err := CheckMinionID(id); (err == nil) != fit {
			t.Errorf("%q gave %v", id, err)
		}
	}
}

func TestAFirstKeyClosesOnlyItsOwnFolders(t *testing.T) {
	etc := t.TempDir()
	testenv.Check(t, os.Mkdir(etc+"/model", 0o755))
	testenv.Must(LoadKey(etc + "/brine/pki/master/key"))(t)
	perm := func(name string) os.FileMode { return testenv.Must(os.Stat(filepath.Join(etc, name)))(t).Mode().Perm() }
	if perm("brine") != perm("model") || perm("brine/pki") != 0o700 || perm("brine/pki/master") != 0o700 {
		t.Errorf("the modes are %v, %v and %v", perm("brine"), perm("brine/pki"), perm("brine/pki/master"))
	}
}

func TestLoadKeyMakesOnePrivateKeyForAllWhoRace(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pki", "key")
	keys := make([]ed25519.PrivateKey, 8)
	var racers sync.WaitGroup
	for i := range keys {
		racers.Go(func() { keys[i], _ = LoadKey(path) })
	}
	racers.Wait()
	saved := testenv.Must(LoadKey(path))(t)
	for _, key := range keys {
		if !saved.Equal(key) {
			t.Error("a racer holds a key that was not saved")
		}
	}
	if mode := testenv.Must(os.Stat(path))(t).Mode(); mode != 0o600 {
		t.Errorf("the mode is %v", mode)
	}
}

func TestLoadKeyNeverReplacesADamagedKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	testenv.Check(t, os.WriteFile(path, []byte("damaged"), 0o600))
	_, err := LoadKey(path)
	if testenv.WantError(t, err, path); string(testenv.Must(os.ReadFile(path))(t)) != "damaged" {
		t.Error("the file was replaced")
	}
}

func TestPin(t *testing.T) {
	first, second := Public(fixedKey(1)), Public(fixedKey(2))
	pin := Pin{File: filepath.Join(t.TempDir(), "pin")}
	testenv.Check(t, pin.Check(first))
	testenv.WantError(t, pin.Check(second), "has changed", pin.File)
	testenv.Check(t, pin.Check(first))

	pin.Finger = strings.ToUpper(Fingerprint(second))
	testenv.Check(t, pin.Check(second))
	testenv.WantError(t, pin.Check(first), "master_finger")
}

func TestHandshakeProvesTheKey(t *testing.T) {
	for name, signer := range map[string]ed25519.PrivateKey{"own": fixedKey(2), "borrowed": fixedKey(3)} {
		config := testenv.Must(ClientTLS("web1", fixedKey(2), Pin{Finger: Fingerprint(Public(fixedKey(1)))}.Check))(t)
		config.Certificates[0].PrivateKey = signer
		near, far := net.Pipe()
		go func() {
			defer far.Close()
			_, _ = tls.Client(far, config).Read(make([]byte, 1)) // shakes hands, and takes any alert
		}()
		server := tls.Server(near, testenv.Must(ServerTLS(fixedKey(1)))(t))
		err := server.Handshake()
		near.Close()
		if name == "borrowed" {
			testenv.WantError(t, err, "signature")
		} else if peer, _ := PeerOf(server.ConnectionState()); err != nil || peer.ID != "web1" || !peer.Key.Equal(Public(signer)) {
			t.Errorf("got %v and %v", peer, err)
		}
	}
}

func TestSealedSecretOpensOnlyWithItsKeyAndLabel(t *testing.T) {
	sealer, other := testenv.Must(NewSealer(fixedKey(1)))(t), testenv.Must(NewSealer(fixedKey(2)))(t)
	sealed := sealer.Seal("web1", []byte("hunter2"))
	if got := testenv.Must(sealer.Open("web1", sealed))(t); string(got) != "hunter2" || bytes.Contains(sealed, got) {
		t.Errorf("got %q from %q", got, sealed)
	}
	_, wrongLabel := sealer.Open("web2", sealed)
	_, wrongKey := other.Open("web1", sealed)
	_, short := sealer.Open("web1", sealed[:3])
	if wrongLabel == nil || wrongKey == nil || short == nil {
		t.Errorf("got %v, %v and %v", wrongLabel, wrongKey, short)
	}
}

func TestEachOfSeveralMastersHasItsOwnPin(t *testing.T) {
	first, second, third := Public(fixedKey(1)), Public(fixedKey(2)), Public(fixedKey(3))
	file := filepath.Join(t.TempDir(), "pin")
	testenv.Check(t, Pin{File: file, Master: "a:1"}.Check(first))
	a, b := Pin{File: file, Master: "a:1", Several: true}, Pin{File: file, Master: "b:1", Several: true}
	testenv.WantError(t, a.Check(second), "has changed", file)
	testenv.Check(t, a.Check(first))
	testenv.Check(t, b.Check(second))
	testenv.WantError(t, a.Check(second), "has changed", file+".a")
	testenv.WantError(t, b.Check(first), "has changed", file+".b")
	testenv.Check(t, Pin{File: file, Master: "b:1"}.Check(second))

	b.Finger = Fingerprint(first) + " " + Fingerprint(third)
	testenv.Check(t, b.Check(third))
	testenv.WantError(t, b.Check(second), "master_finger")
}
