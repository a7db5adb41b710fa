package autoapply

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/brine-cm/brine/internal/diag"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/rollout"
	"github.com/brine-cm/brine/internal/value"
)

const (
	tagPrefix = "brine/auto_apply/"
	// maxText leaves room in a line of 500 characters for the ids beside it.
	maxText = 300
)

func oneLine(text string) string { return diag.OneLine(text, maxText) }

// note adds an event, which is also a line of the log. The revision and the job id join them up.
func note(s *rollout.Step, revision int64, what string, pairs ...any) {
	data := value.MapOf(append([]any{"revision", revision}, pairs...)...)
	s.Update.Notices = append(s.Update.Notices, ledger.Notice{Tag: fmt.Sprint(tagPrefix, revision, "/", what), Data: data})
}

func noteRevision(s *rollout.Step, damped []string) {
	for _, cause := range s.Update.Causes {
		note(s, s.Revision.Seq, "change", "kind", cause.Kind, "subject", cause.Subject, "node", cause.Node)
	}
	for _, name := range damped {
		note(s, s.Revision.Seq, "damped", "cause", name, "detail", "it keeps changing during the runs that it starts, so the next one is put off")
	}
	note(s, s.Revision.Seq, "new", "nominated", len(s.Nominations))
}

func noteDispatch(s *rollout.Step, group []rollout.Launch, jid job.ID) {
	if n := group[0].For; n != nil {
		note(s, n.Revision, "dispatch", "jid", jid, "wave", n.Wave, "canary", n.Canary, "minions", minionsOf(group))
	} else {
		note(s, s.Revision.Seq, "highstate", "jid", jid, "minions", minionsOf(group))
	}
}

func noteVerdicts(s *rollout.Step) {
	failed := false
	for _, n := range s.Decided {
		note(s, n.Revision, "verdict/"+n.Minion, "id", n.Minion, "verdict", n.Verdict, "jid", n.JID, "detail", oneLine(n.Detail))
		failed = failed || n.Verdict == ledger.Failed
	}
	if failed && s.Phase() == rollout.Halted {
		note(s, s.Revision.Seq, "halted", "failures", s.Failures(), "detail", "mend or revert the change, or run: brine rollout retry")
	}
}

func (c *Controller) logNotices(notices []ledger.Notice) {
	for _, notice := range notices {
		what := strings.Split(strings.TrimPrefix(notice.Tag, tagPrefix), "/")[1]
		level := slog.LevelInfo
		if what == "halted" || what == "damped" || notice.Data.Text("verdict") == string(ledger.Failed) {
			level = slog.LevelError
		}
		message := "auto-apply: " + what
		var attrs []slog.Attr
		for key := range notice.Data.Fields() {
			if text := notice.Data.Text(key); key == "detail" && text != "" {
				message += ": " + text
			} else if text != "" {
				attrs = append(attrs, slog.String(key, oneLine(text)))
			}
		}
		c.Log.LogAttrs(context.Background(), level, message, attrs...)
	}
}
