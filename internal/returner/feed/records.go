package feed

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/returner"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// kind says which of a returner's functions an event is for.
type kind int

const (
	unwanted kind = iota
	plainEvent
	newJob
	result
)

func (f *feed) kindOf(event ledger.Event) kind {
	jid, minion := event.Returned()
	switch {
	case f.subject == events && f.passes(event.Tag):
		return plainEvent
	case f.subject == jobs && jid != "", f.subject == scheduled && minion == ledger.Master && f.isNamedBy(jid):
		return result
	case f.subject == jobs && announced(event) != "":
		return newJob
	}
	return unwanted
}

func (f *feed) passes(tag string) bool {
	matches := func(pattern string) bool { return glob.Match(pattern, tag) }
	allowed := f.Config.EventReturnWhitelist
	return (len(allowed) == 0 || slices.ContainsFunc(allowed, matches)) && !slices.ContainsFunc(f.Config.EventReturnBlacklist, matches)
}

// isNamedBy counts a job that cannot be read just now, so that it is not passed over.
func (f *feed) isNamedBy(jid job.ID) bool {
	spec, err := f.Ledger.Job(jid)
	return f.wants(spec) || err != nil && !errors.Is(err, ledger.ErrNoJob)
}

func (f *feed) wants(spec *wire.Job) bool {
	return f.subject == jobs || spec.GetSchedule() != "" &&
		slices.Contains(slices.Concat(spec.GetReturners().GetNames(), f.Config.ScheduleReturner), f.name)
}

// announced returns the job for minions that an event announces, or "".
func announced(event ledger.Event) job.ID {
	rest, isJob := strings.CutPrefix(event.Tag, "salt/job/")
	text, isNew := strings.CutSuffix(rest, "/new")
	if jid, err := job.ParseID(text); isJob && isNew && err == nil {
		return jid
	}
	return ""
}

// send takes several events only if they are plain. The error is ledger.ErrNoJob if the job has expired.
func (f *feed) send(ctx context.Context, batch ...ledger.Event) error {
	if err := cmp.Or(ctx.Err(), f.open()); err != nil {
		return err
	}
	if f.subject == events {
		return f.sendEvents(ctx, batch)
	}
	event := batch[0]
	jid, minion := event.Returned()
	spec, err1 := f.Ledger.Job(cmp.Or(jid, announced(event)))
	data, err2 := f.Ledger.EventData(event)
	switch err := cmp.Or(err1, err2); {
	case err != nil || !f.wants(spec):
		return err
	case jid == "":
		return f.returner.SaveLoad(ctx, published(spec), append([]string{}, value.CommaList(data.Get("minions"))...))
	case minion == ledger.Master:
		return f.sendRun(ctx, spec, data)
	}
	own, err := f.Ledger.StartedBy(jid, minion)
	if data.Set("user", value.String(spec.GetUser())); own {
		data.Update(value.MapOf("arg", spec.Arg(), "tgt_type", "glob", "tgt", minion))
		err = f.returner.SaveLoad(ctx, data, nil)
	}
	if err != nil {
		return err
	}
	return f.returner.Return(ctx, data)
}

func (f *feed) sendRun(ctx context.Context, spec *wire.Job, record *value.Map) error {
	ret := value.MapOf("id", f.Config.ID, "tgt", f.Config.ID, "jid", spec.GetJid(), "return", record, "fun", spec.Fun(), "user", spec.GetUser())
	if f.subject == scheduled {
		ret.Update(value.MapOf("return", record.Get("return"), "success", record.Get("success"), "schedule", spec.GetSchedule()))
		returner.Configure(ret, spec.GetReturners())
	} else if err := f.returner.SaveLoad(ctx, ret, nil); err != nil {
		return err
	}
	return f.returner.Return(ctx, ret)
}

func (f *feed) sendEvents(ctx context.Context, batch []ledger.Event) error {
	var copies []*value.Map
	for _, event := range batch {
		data, err := f.Ledger.EventData(event)
		if errors.Is(err, ledger.ErrNoJob) && len(batch) > 1 {
			return returner.ErrRefused // so that each is sent by itself
		} else if err != nil {
			return err
		}
		copies = append(copies, value.MapOf("data", data, "tag", event.Tag))
	}
	return f.returner.Events(ctx, copies)
}

// published is a job as Salt's master saves it.
func published(spec *wire.Job) *value.Map {
	kwargs := value.MapOf("delimiter", cmp.Or(spec.GetDelimiter(), ":"))
	if config := spec.GetReturners().GetConfig(); config != "" {
		kwargs.Set("ret_config", value.String(config))
	}
	if metadata := wire.Readable(spec.GetMetadata()); metadata != nil {
		kwargs.Set("metadata", metadata)
	}
	return value.MapOf("cmd", "publish", "tgt", spec.Tgt(), "fun", spec.Fun(), "arg", spec.Arg(), "tgt_type", spec.GetTargetType(),
		"ret", strings.Join(spec.GetReturners().GetNames(), ","), "jid", spec.GetJid(), "kwargs", kwargs, "user", spec.GetUser())
}
