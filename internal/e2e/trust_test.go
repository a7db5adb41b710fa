package e2e

import (
	"crypto/ed25519"
	"crypto/sha256"
	"os"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// connectAs speaks the protocol with a minion's key, without the manners of a real minion.
func (f *fleet) connectAs(id string, n *localfleet.Node) wire.FleetClient {
	key := testenv.Must(identity.LoadKey(n.Path("pki", identity.MinionKeyFile)))(f.t)
	tls := testenv.Must(identity.ClientTLS(id, key, func(ed25519.PublicKey) error { return nil }))(f.t)
	conn := testenv.Must(grpc.NewClient("passthrough:///"+f.Address(), grpc.WithTransportCredentials(credentials.NewTLS(tls)), grpc.WithNoProxy()))(f.t)
	f.t.Cleanup(func() { conn.Close() })
	return wire.NewFleetClient(conn)
}

func firstMessage[T any](stream interface{ Recv() (T, error) }, err error) error {
	if err == nil {
		_, err = stream.Recv()
	}
	return err
}

func errorOf[T any](_ T, err error) error { return err }

func (f *fleet) wantShutOut(master wire.FleetClient) {
	f.t.Helper()
	grains := testenv.Must(wire.Pack(value.MapOf("id", "web1")))(f.t)
	for name, err := range map[string]error{
		"Session":     firstMessage(master.Session(f.ctx)),
		"GetBlobs":    firstMessage(master.GetBlobs(f.ctx, &wire.BlobsRequest{})),
		"GetManifest": errorOf(master.GetManifest(f.ctx, &wire.ManifestRequest{})),
		"GetPillar":   errorOf(master.GetPillar(f.ctx, &wire.PillarRequest{Grains: grains})),
		"Report":      errorOf(master.Report(f.ctx, &wire.OwnJob{})),
		"SendEvent":   errorOf(master.SendEvent(f.ctx, &wire.MinionEvent{Tag: "mine", Key: "1"})),
	} {
		if status.Code(err) != codes.Unauthenticated {
			f.t.Errorf("%s gave %v, want a refusal", name, err)
		}
	}
}

func (f *fleet) serveSecret() {
	f.write("pillar/top.sls", "base: {web1: [secret]}")
	f.write("pillar/secret.sls", "password: hunter2")
	f.write("salt/top.sls", "base: {'*': [mark]}")
	f.write("salt/mark.sls", "$DIR/mark: {file.managed: [{contents: applied}]}")
}

func TestOnlyAnAcceptedKeyGetsAnything(t *testing.T) {
	f := newFleet(t, "web1")
	web1 := f.Minions[0]
	f.serveSecret()
	f.check(f.Master.Configure("auto_accept: False"))
	f.start(f.Master)
	f.check(web1.Start())
	f.awaitLog(web1, "key is pending")
	f.awaitLog(web1, "brine key -a web1")
	connection := f.connectAs("web1", web1)
	wantNothing := func(reason string) {
		t.Helper()
		f.wantShutOut(connection)
		f.fails(f.Master, "exec", "*", "state.apply").has("No minions matched")
		f.fails(web1, "call", "state.apply").has(reason)
		f.fails(web1, "call", "pillar.items").has(reason).lacks("hunter2")
		f.wantFile("mark", "")
	}
	wantNothing("key is pending")

	f.succeeds(f.Master, "key", "-y", "-r", "web1")
	wantNothing("key is rejected")

	f.succeeds(f.Master, "key", "-y", "-a", "web1", "--include-rejected")
	f.check(web1.Await(f.ctx))
	f.succeeds(f.Master, "exec", "web1", "pillar.items").has("hunter2")
	testenv.Must(connection.GetManifest(f.ctx, &wire.ManifestRequest{}))(t)

	f.succeeds(f.Master, "key", "-y", "-d", "web1")
	wantNothing("key is pending")
}

func TestSecondKeyForAnIDIsDenied(t *testing.T) {
	f := startFleet(t, "web1")
	f.serveSecret()
	twin := testenv.Must(f.AddMinion("twin"))(t)
	f.check(twin.Configure("id: web1"))
	f.check(twin.Start())
	f.awaitLog(twin, "key is denied")
	f.succeeds(f.Master, "key", "-l", "denied").has("web1")
	f.wantShutOut(f.connectAs("web1", twin))
	f.fails(twin, "call", "pillar.items").has("key is denied").lacks("hunter2")
	f.succeeds(f.Master, "exec", "web1", "config.get", "root_dir").has(f.Path("web1"))
}

// session returns a stream that the master has taken as the minion's own.
func (f *fleet) session(n *localfleet.Node) grpc.BidiStreamingClient[wire.Up, wire.Down] {
	stream := testenv.Must(f.connectAs(n.Name, n).Session(f.ctx))(f.t)
	testenv.Must(stream.Recv())(f.t)
	f.check(stream.Send(&wire.Up{Message: &wire.Up_Hello{Hello: &wire.Hello{Capability: wire.Capability}}}))
	f.answer(stream, "20200101000000000000")
	return stream
}

// answer returns once the master has dealt with a result for the job.
func (f *fleet) answer(stream grpc.BidiStreamingClient[wire.Up, wire.Down], jid string) {
	result := wire.NewResult(job.Returned(0), value.String("forged"), "")
	f.check(stream.Send(&wire.Up{Message: &wire.Up_Return{Return: &wire.Return{Jid: jid, Result: result}}}))
	if down := testenv.Must(stream.Recv())(f.t); down.GetAck() != jid {
		f.t.Fatalf("got %v, want an acknowledgement", down)
	}
}

func TestRevokingAKeyClosesItsStream(t *testing.T) {
	for _, flag := range []string{"--delete", "--reject"} {
		t.Run(flag, func(t *testing.T) {
			f := startFleet(t, "web1")
			f.check(f.Minions[0].Stop())
			stream := f.session(f.Minions[0])
			f.succeeds(f.Master, "key", "-y", "--include-all", flag, "web1")
			if _, err := stream.Recv(); status.Code(err) != codes.Unauthenticated {
				t.Errorf("the stream gave %v", err)
			}
		})
	}
}

func TestMinionCannotReadAnothersPillar(t *testing.T) {
	f := newFleet(t, "web1", "web2")
	web2 := f.Minions[1]
	f.write("pillar/top.sls", `base:
  web1: [secret]
  'id:web1': [{match: grain}, secret]
  'L@web1 or E@web1': [secret]
  '*': [own]
`)
	f.write("pillar/secret.sls", "password: hunter2")
	f.write("pillar/own.sls", `own: for-{{ grains.id }} for-{{ opts.id }} for-{{ salt['grains.get']('id') }} for-{{ salt['config.get']('id') }}`)
	f.check(web2.Configure("grains: {id: web1}"))
	f.check(f.Start(f.ctx))
	f.succeeds(f.Master, "exec", "web1", "pillar.items").has("hunter2")
	f.succeeds(f.Master, "exec", "web2", "pillar.items").has("for-web2").lacks("hunter2", "for-web1")
	f.fails(web2, "call", "--id", "web1", "pillar.items").lacks("hunter2")

	claim := testenv.Must(wire.Pack(value.MapOf("id", "web1")))(t)
	reply := testenv.Must(f.connectAs("web2", web2).GetPillar(f.ctx, &wire.PillarRequest{Grains: claim, Override: claim, Refresh: true}))(t)
	printed{t, value.Repr(wire.Readable(reply.GetPillar()))}.has("for-web2").lacks("hunter2", "for-web1")
}

func TestMinionCannotLeaveTheFileRoots(t *testing.T) {
	f := startFleet(t, "web1")
	const secret = "password: hunter2"
	f.write("pillar/secret.sls", secret)
	f.write("salt/public", "for all")
	f.check(os.Symlink("public", f.Path("salt/inside")))
	f.check(os.Symlink("../pillar/secret.sls", f.Path("salt/relative")))
	f.check(os.Symlink(f.Path("pillar/secret.sls"), f.Path("salt/absolute")))
	f.check(os.Symlink("../pillar", f.Path("salt/folder")))
	fetch := func(source string) []string {
		return []string{"exec", "web1", "state.single", "file.managed", f.Path("copy"), "source=salt://" + source}
	}
	for _, source := range []string{
		"../pillar/secret.sls", "public/../../pillar/secret.sls", f.Path("pillar/secret.sls"),
		"relative", "absolute", "folder/secret.sls", "secret.sls?saltenv=../pillar",
	} {
		f.fails(f.Master, fetch(source)...).lacks("hunter2")
		f.wantFile("copy", "")
	}
	f.succeeds(f.Master, fetch("inside")...)
	f.wantFile("copy", "for all")

	master, hash := f.connectAs("web1", f.Minions[0]), sha256.Sum256([]byte(secret))
	manifest := testenv.Must(master.GetManifest(f.ctx, &wire.ManifestRequest{}))(t)
	printed{t, string(manifest.GetManifest())}.has("public").lacks("secret", string(hash[:]))
	for _, hash := range [][]byte{hash[:], []byte("../pillar/secret.sls")} {
		if firstMessage(master.GetBlobs(f.ctx, &wire.BlobsRequest{Digest: manifest.GetDigest(), Hashes: [][]byte{hash}})) == nil {
			t.Errorf("the master served %q", hash)
		}
	}
}

func TestMinionCannotAnswerForAnother(t *testing.T) {
	f := startFleet(t, "web1", "web2")
	web2 := f.Minions[1]
	f.check(web2.Stop())
	jid := f.send("web1", "cmd.run", f.gated("once"))
	f.answer(f.session(web2), jid)
	own := &wire.OwnJob{Job: &wire.Job{Jid: jid}, Result: wire.NewResult(job.Returned(0), value.String("forged"), "")}
	testenv.Must(f.connectAs("web2", web2).Report(f.ctx, own))(t)
	f.wantShutOut(f.connectAs("web1", web2))
	f.awaitState(jid, job.Running)
	f.open()
	f.awaitState(jid, job.Succeeded).has("passed").lacks("forged")
}

func TestMinionCannotFireTheMastersTags(t *testing.T) {
	f := startFleet(t, "web2")
	master := f.connectAs("web2", f.Minions[0])
	for tag, allowed := range map[string]bool{
		"app/deployed":                           true,
		"salt/beacon/web2/load/":                 true,
		"salt/beacon/web1/load/":                 false,
		"salt/auth":                              false,
		"/salt/key":                              false,
		"salt/minion/web1/start":                 false,
		"salt/job/20260101000000000000/new":      false,
		"salt/job/20260101000000000000/ret/web1": false,
		"salt/run/20260101000000000000/ret":      false,
		"app\nsalt/auth":                         false,
	} {
		if _, err := master.SendEvent(f.ctx, &wire.MinionEvent{Tag: tag, Key: tag}); (err == nil) != allowed {
			t.Errorf("the tag %q gave %v", tag, err)
		}
	}
}

func TestChangedMasterKeyIsRefused(t *testing.T) {
	f := startFleet(t, "web1")
	web1 := f.Minions[0]
	f.check(f.Master.Stop())
	f.check(os.Remove(f.Master.Path("pki", identity.ClusterKeyFile)))
	f.start(f.Master)
	f.fails(web1, "call", "-t", "3600", "pillar.items").has("cannot trust the master", "key has changed", web1.Path("pki"))
	f.awaitLog(web1, "key has changed")

	f.check(os.Remove(web1.Path("pki", "brine-master.pub")))
	f.check(web1.Await(f.ctx))
}

func TestMasterFingerIsChecked(t *testing.T) {
	f := newFleet(t, "right", "wrong")
	right, wrong := f.Minions[0], f.Minions[1]
	f.start(f.Master)
	words := strings.Fields(f.succeeds(f.Master, "key", "-F").text)
	f.check(right.Configure("master_finger: '" + words[len(words)-1] + "'"))
	f.check(wrong.Configure("master_finger: " + strings.Repeat("ab:", 31) + "ab"))
	f.check(wrong.Start())
	f.start(right)
	f.awaitLog(wrong, "is not master_finger")
	f.fails(wrong, "call", "-t", "3600", "state.apply").has("cannot trust the master", "is not master_finger")
	f.succeeds(f.Master, "key", "-L").has("right").lacks("wrong")
}
