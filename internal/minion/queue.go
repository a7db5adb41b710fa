package minion

import (
	"slices"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/journal"
	"github.com/brine-cm/brine/internal/value"
)

// maxQueued bounds the state runs on one minion, each of which is a process.
const maxQueued = 100

// place is the queue's answer to a state run. With neither ticket nor refusal, the run needs no turn.
type place struct {
	ticket   *journal.Ticket
	mustWait bool
	refusal  value.Value
}

func (a *agent) joinQueue(key journal.Key, f *decl.Function, args value.Args) (place, error) {
	if value.Truthy(argument(f, args, "concurrent")) {
		return place{}, nil
	}
	queue := argument(f, args, "queue")
	if queue == nil {
		queue = a.config.StateQueue
	}
	limit := 1
	if count, ok := queue.(value.Int); ok {
		limit = max(1, min(int(count), maxQueued))
	} else if value.Truthy(queue) {
		limit = maxQueued
	}
	book, err := a.journal()
	if err != nil {
		return place{}, err
	}
	var answer place
	answer.ticket, err = book.Join(key, func(ahead []journal.Key) bool {
		if len(ahead) > 0 && a.startedByOneOf(book, ahead) {
			return false
		}
		if answer.mustWait = len(ahead) > 0; len(ahead) >= limit {
			answer.refusal = describeConflict(book, ahead)
		}
		return answer.refusal == nil
	})
	return answer, err
}

// startedByOneOf finds a salt-call inside a state run, which would wait for itself for ever.
func (a *agent) startedByOneOf(book *journal.Journal, keys []journal.Key) bool {
	if a.nodes[0].resident {
		return false
	}
	ancestors := host.Ancestors()
	return slices.ContainsFunc(keys, func(key journal.Key) bool {
		record, _, _ := book.Read(key)
		return !record.GetInDaemon() && slices.Contains(ancestors, int(record.GetPid()))
	})
}

func describeConflict(book *journal.Journal, ahead []journal.Key) value.Value {
	lines := value.ListOf()
	for _, key := range ahead {
		record, _, _ := book.Read(key)
		lines.Append(value.String(key.JID.DescribeRun(value.Str(record.GetJob().Fun()), int(record.GetPid()))))
	}
	return lines
}

// argument finds an argument that was given by name or by position.
func argument(f *decl.Function, args value.Args, name string) value.Value {
	for i, param := range f.Params() {
		if param.Name == "*" || param.Name == "**" || i >= len(args.Positional) {
			break
		}
		if param.Name == name {
			return args.Positional[i]
		}
	}
	return args.Named.Get(name)
}
