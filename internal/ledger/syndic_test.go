package ledger

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/brine-cm/brine/internal/identity"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/testenv"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

const maxBelow = 3

func (f *fixture) link(syndic string) Link {
	f.t.Helper()
	mark := testenv.Must(f.Bookmark(syndic))(f.t)
	return testenv.Must(f.OpenLink(f.t.Context(), peer(syndic), "", mark, &wire.Upward{Ledger: "lower", Position: mark.GetPosition()}))(f.t)
}

func (f *fixture) hear(link Link, up *wire.Upward) (refused string) {
	f.t.Helper()
	ids, _, err := f.Hear(f.t.Context(), link, up, maxBelow)
	testenv.Check(f.t, err)
	return strings.Join(ids, "")
}

// claim takes ids of one letter each.
func (f *fixture) claim(link Link, ids, wantRefused string) {
	f.t.Helper()
	up := &wire.Upward{}
	for id := range strings.SplitSeq(ids, "") {
		up.Members = append(up.Members, &wire.Member{Id: id, Connected: true, Grains: testenv.Must(wire.Pack(value.MapOf("id", id)))(f.t)})
	}
	if got := f.hear(link, up); got != wantRefused {
		f.t.Errorf("%s was refused %q, want %q", link.ID, got, wantRefused)
	}
}

func (f *fixture) wantTargets(want string) {
	f.t.Helper()
	var got string
	for _, facts := range testenv.Must(f.AllFacts(false, false))(f.t) {
		got += facts.Minion
	}
	if got != want {
		f.t.Errorf("the targets are %q, want %q", got, want)
	}
}

func jobNews(news *wire.JobNews, minions string, state job.State) *wire.Upward {
	for id := range strings.SplitSeq(minions, "") {
		news.Targets = append(news.Targets, &wire.TargetNews{Minion: id, Result: &wire.Result{State: string(state)}, Returned: state == job.Succeeded})
	}
	return &wire.Upward{News: []*wire.News{{News: &wire.News_Job{Job: news}}}}
}

func relayed(jid job.ID) *wire.JobNews {
	return &wire.JobNews{Ref: &wire.JobRef{Jid: string(jid), Relayed: true}}
}

func TestSyndicSpeaksOnlyForItsOwn(t *testing.T) {
	withLedger(t, func(f *fixture) {
		a, b := f.link("a"), f.link("b")
		f.claim(a, "cbx", "cb")
		f.claim(b, "xyzvw", "xw")
		f.wantTargets("cvxyz")
		jid := f.submit(Order{Minions: []string{"c", "x", "y"}}, "cxy")
		offers, err := f.DueBelow(a)
		f.wantOffers("x", offers, err)
		f.hear(a, jobNews(relayed(jid), "cxy", job.Succeeded))
		f.hear(a, &wire.Upward{Gone: []string{"c", "y"}})
		f.wantStates(jid, "pending succeeded pending")

		testenv.Must(f.Enrol(f.t.Context(), peer("x"), identity.Accepted, 0))(f.t)
		f.claim(a, "x", "x")
		testenv.Must(f.ChangeKeys(f.t.Context(), []*wire.Key{{Minion: "b", PublicKey: peer("b").Key}}))(f.t)
		f.wantTargets("cx")
		f.wantStates(jid, "pending succeeded undelivered")
		if _, _, err := f.Hear(f.t.Context(), b, &wire.Upward{}, maxBelow); !errors.Is(err, ErrNotAccepted) {
			f.t.Errorf("a deleted key was heard: %v", err)
		}
	})
}

func TestSyndicSharesItsIDWithOneMinion(t *testing.T) {
	withLedger(t, func(f *fixture) {
		a := f.link("a")
		f.claim(a, "a", "")
		f.wantTargets("abc")
		f.hear(a, &wire.Upward{Gone: []string{"a"}})
		f.wantTargets("bc")
		f.claim(a, "a", "")
		f.connect("a", "")
		f.claim(a, "a", "a")
		f.wantTargets("abc")
	})
}

func TestSyndicEventsKeepTheirTagOnlyForItsMinions(t *testing.T) {
	withLedger(t, func(f *fixture) {
		a := f.link("a")
		f.claim(a, "x", "")
		last, up := testenv.Must(f.LastEvent())(f.t), &wire.Upward{}
		for i, minion := range []string{"x", "c"} {
			data := testenv.Must(wire.Pack(value.MapOf("id", "c")))(f.t)
			up.News = append(up.News, &wire.News{News: &wire.News_Event{Event: &wire.EventNews{Seq: int64(i), Minion: minion, Tag: "hi", Data: data}}})
		}
		f.hear(a, up)
		var got []string
		for _, entry := range testenv.Must(f.Entries(last, 10))(f.t) {
			got = append(got, entry.Tag+":"+entry.Minion+":"+testenv.Must(wire.UnpackMap(entry.Data, 1000))(f.t).Text("id"))
		}
		if want := "hi:x:x syndic/a/hi::x syndic/a/hi::c"; strings.Join(got, " ") != want {
			f.t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestOnlyASyndicsNewestLinkCounts(t *testing.T) {
	withLedger(t, func(f *fixture) {
		old := f.link("a")
		f.claim(old, "x", "")
		stale := testenv.Must(f.Bookmark("a"))(f.t)
		f.hear(old, &wire.Upward{Position: 7})
		if _, err := f.OpenLink(f.t.Context(), peer("a"), "", stale, &wire.Upward{Ledger: "lower"}); !errors.Is(err, ErrStaleBookmark) {
			f.t.Errorf("a link would have repeated events: %v", err)
		}
		newer := f.link("a")
		if _, _, err := f.Hear(f.t.Context(), old, &wire.Upward{}, maxBelow); !errors.Is(err, ErrLinkClosed) {
			f.t.Errorf("a replaced link was heard: %v", err)
		}
		for want, link := range []Link{old, newer} {
			testenv.Check(f.t, f.CloseLink(f.t.Context(), link))
			if present := testenv.Must(f.Present())(f.t); len(present) != 1-want {
				f.t.Errorf("after closing link %d, %v are present", want, present)
			}
		}
	})
}

func TestJobFromBelowIsCopiedOnceAndNeverSentBack(t *testing.T) {
	withLedger(t, func(f *fixture) {
		a := f.link("a")
		f.claim(a, "xy", "")
		jid := job.NextID(time.Now().Add(time.Second), "")
		below := func() *wire.JobNews { return &wire.JobNews{Ref: &wire.JobRef{Jid: string(jid)}, Job: &wire.Job{}} }
		f.hear(a, jobNews(below(), "xy", job.Pending))
		offers, err := f.DueBelow(a)
		f.wantOffers("", offers, err)
		f.hear(a, jobNews(below(), "cx", job.Succeeded))
		f.hear(a, jobNews(below(), "x", job.Running))
		f.wantStates(jid, "succeeded pending")
		time.Sleep(time.Second)
		if f.submit(Order{Minions: []string{"c"}}, "c") == jid {
			f.t.Error("two jobs have one id")
		}
		open := testenv.Must(f.Bookmark("a"))(f.t).GetOpen()
		f.hear(a, jobNews(&wire.JobNews{Ref: open[0], Unknown: true}, "", ""))
		f.wantStates(jid, "succeeded lost")
	})
}

func TestRelayedTargetIsOfferedOnce(t *testing.T) {
	withLedger(t, func(f *fixture) {
		taken := f.submit(Order{Minions: []string{"c"}}, "c")
		relay := func(minions, want string, left time.Duration) job.ID {
			jid, offers, err := f.Relay(f.t.Context(), Relayed{
				Upper: "top", Job: &wire.Job{Jid: string(taken)}, Minions: strings.Split(minions, ""), Released: time.Now(), DeliverBy: time.Now().Add(left),
			})
			f.wantOffers(want, offers, err)
			return jid
		}
		jid := relay("a", "a", timeout)
		relay("ab", "b", timeout)
		relay("c", "", -time.Second)
		f.record(jid, "a", 0, "")
		f.wantStates(jid, "succeeded pending undelivered")
		f.wantStates(taken, "pending")
		if ref := testenv.Must(f.JobRef("top", jid))(f.t); ref.GetJid() != string(taken) || !ref.GetRelayed() {
			f.t.Errorf("the upper ledger would be told of %v", ref)
		}
		if targets, open, err := f.Unreturned(jid, 0); len(targets) != 2 || !open || err != nil {
			f.t.Errorf("unreturned: %v, %v, %v", targets, open, err)
		}
	})
}
