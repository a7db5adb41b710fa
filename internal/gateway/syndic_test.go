package gateway

import (
	"errors"
	"log/slog"
	"testing"

	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/secret"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/wire"
)

func screener() *syndicStream {
	c := &config.Master{Minion: config.Minion{Secrets: &secret.Set{}}}
	return &syndicStream{Services: &Services{Config: c, Log: slog.New(slog.DiscardHandler)}}
}

func TestForwardedEventKeepsOnlyATagOfItsMinions(t *testing.T) {
	for tag, want := range map[string]string{
		"my/tag": "web1", "salt/minion/web1/start": "web1", "salt/beacon/web1/load": "web1",
		"salt/auth": "", "salt/minion/hq1/start": "", "salt/beacon/hq1/load": "", "salt/job/1/ret/web1": "", "syndic/other/my/tag": "",
	} {
		event := &wire.EventNews{Minion: "web1", Tag: tag}
		if testenv.Check(t, screener().screenEvent(event)); event.GetMinion() != want {
			t.Errorf("%s counts as from %q, want %q", tag, event.GetMinion(), want)
		}
	}
}

func TestUnfitPartsOfASyndicsMessageAreLeftOut(t *testing.T) {
	good := &wire.JobNews{Ref: &wire.JobRef{Jid: "20260101000000000000"}, Targets: []*wire.TargetNews{
		{Minion: "a", Result: &wire.Result{State: "succeeded"}},
		{Minion: "b", Result: &wire.Result{State: "succeeded", Retcode: 1}, Returned: true},
		{Minion: "c", Result: &wire.Result{State: "succeeded", Findings: &wire.Findings{}}, Returned: true},
		{Minion: "d"},
	}}
	up := &wire.Upward{
		Members: []*wire.Member{{Id: ledger.Master}, {Id: "web1", Grains: []byte("junk")}},
		News: []*wire.News{
			{},
			{News: &wire.News_Event{Event: &wire.EventNews{Tag: "two\nlines"}}},
			{News: &wire.News_Job{Job: &wire.JobNews{Ref: &wire.JobRef{Jid: "1"}}}},
			{News: &wire.News_Job{Job: good}},
		},
	}
	testenv.Check(t, screener().screen(up))
	if len(up.Members) != 1 || len(up.Members[0].Grains) != 0 || len(up.News) != 1 ||
		len(good.Targets) != 1 || good.Targets[0].Minion != "c" || good.Targets[0].Result.Findings != nil {
		t.Errorf("left: %v", up)
	}
	if err := screener().screen(&wire.Upward{Gone: make([]string, ledger.MaxUpwardParts+1)}); !errors.Is(err, wire.ErrTooLarge) {
		t.Errorf("a message past the limit: %v", err)
	}
}
