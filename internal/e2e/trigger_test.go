package e2e

import (
	"fmt"
	"testing"

	"github.com/brine-cm/brine/internal/job"
)

// killBeforeTheReaction kills a minion in a highstate, after a file has changed and before its watcher's turn.
func killBeforeTheReaction(t *testing.T, masterSettings string) *fleet {
	f := newFleet(t, "web")
	f.check(f.Master.Configure(masterSettings))
	f.write("salt/top.sls", "base: {'*': [app]}")
	f.write("salt/app.sls", fmt.Sprintf(`
conf: {file.managed: [name: $DIR/conf, contents: new]}
slow: {cmd.run: [name: %q]}
restart: {cmd.wait: [name: echo restart >> $DIR/restarts, watch: [conf]]}
`, f.gated("slow")))
	f.check(f.Start(f.ctx))
	jid := f.send("web", "state.apply")
	f.awaitRuns("slow\n")
	f.Minions[0].Crash()
	f.open()
	f.start(f.Minions[0])
	f.awaitState(jid, job.Interrupted)
	f.wantFile("conf", "new\n")
	return f
}

func TestAReactionOutlivesAKilledRun(t *testing.T) {
	f := killBeforeTheReaction(t, "auto_apply: {enabled: False}")
	f.succeeds(f.Master, "exec", "web", "state.single", "test.nop", "lone")
	for range 2 {
		f.succeeds(f.Master, "exec", "web", "state.apply")
		f.wantFile("restarts", "restart\n")
	}
}

func TestWithoutAutoApplyAKilledRunLosesItsReactionAsInSalt(t *testing.T) {
	f := killBeforeTheReaction(t, "")
	f.succeeds(f.Master, "exec", "web", "state.apply")
	f.wantFile("restarts", "")
}
