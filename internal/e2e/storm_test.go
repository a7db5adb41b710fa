package e2e

import (
	"context"
	"fmt"
	"net"
	"sync"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

func TestOneFloodingMinionHoldsUpNoOther(t *testing.T) {
	f := startFleet(t, "flooder", "web1")
	f.check(f.Minions[0].Stop())
	f.write("pillar/top.sls", "base: {flooder: [slow], web1: [quick]}")
	f.write("pillar/slow.sls", fmt.Sprintf("v: {{ salt['cmd.shell'](%q) }}", f.gated("compile")))
	f.write("pillar/quick.sls", "word: served")
	f.write("salt/large.sls", "head -c 100000 /dev/urandom | base64: cmd.run")
	ctx, cancel := context.WithCancel(f.ctx)
	var flood sync.WaitGroup
	defer flood.Wait()
	defer cancel()
	defer f.open()
	grains := testenv.Must(wire.Pack(value.MapOf("id", "flooder")))(t)
	for range 8 {
		master := f.connectAs("flooder", f.Minions[0])
		for range 20 {
			flood.Go(func() { _, _ = master.GetPillar(ctx, &wire.PillarRequest{Grains: grains}) })
		}
		for range 5 {
			f.check(testenv.Must(master.Upload(ctx))(t).Send(&wire.Parcel{Size: 1 << 20}))
		}
	}
	for range 200 {
		defer testenv.Must(net.Dial("tcp", f.Address()))(t).Close()
	}
	f.awaitRuns("compile\ncompile\n")

	f.succeeds(f.Minions[1], "call", "pillar.items").has("served")
	f.succeeds(f.Master, "exec", "web1", "state.apply", "large").has("Succeeded: 1")
	f.wantFile("runs", "compile\ncompile\n")
}
