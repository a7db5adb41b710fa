package cron

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
)

// job is a job as it is asked for.
type job struct {
	when                []conffile.Word
	command, identifier conffile.Line
	comment             decl.Opt[string] // unless it is set, an existing comment stays
	disabled            bool
}

// matches goes by the identifier, or by the command in an entry that has none.
func (j job) matches(e entry) bool {
	identifier, sameCommand := strings.TrimSpace(string(j.identifier)), e.command == strings.TrimSpace(string(j.command))
	switch {
	case !e.isJob():
		return false
	case e.identifier == "" || e.identifier == "NO ID SET" || identifier == "":
		return sameCommand
	}
	return e.identifier == identifier
}

func (j job) check() error {
	switch {
	case strings.TrimSpace(string(j.command)) == "":
		return errors.New("the command is empty")
	case slices.Contains(j.when, ""):
		return errors.New("a field of the time is None; use '*' for every value")
	case len(j.when) == 1 && j.when[0][0] != '@':
		return fmt.Errorf("special must start with '@', as @reboot does, but it is '%s'", j.when[0])
	case len(j.when) > 1 && parseLine(choose(0, j.when[0], "")+" * * * * command").kind != timed:
		return fmt.Errorf("'%s' is not a minute", j.when[0])
	case strings.Contains(j.comment.Value, identifierTag):
		return errors.New("a comment cannot hold " + identifierTag)
	}
	return nil
}

func (j job) set() (change, error) {
	return func(t *tab) outcome {
		var old entry
		at := slices.IndexFunc(t.entries, j.matches)
		if at >= 0 {
			old = t.entries[at]
		}
		e := entry{
			command: strings.TrimSpace(string(j.command)), disabled: j.disabled, comment: tidy(j.comment.Or(old.comment)),
			identifier: cmp.Or(strings.TrimSpace(string(j.identifier)), old.identifier),
		}
		for i, wanted := range j.when {
			var current string
			if old.kind == timed {
				current = old.when[i]
			}
			e.when = append(e.when, choose(i, wanted, current))
		}
		e.kind, old.lines = kindOf(e.when), nil
		if at >= 0 && slices.Equal(e.render(), old.render()) {
			return alreadyPresent
		}
		return t.put(at, e)
	}, j.check()
}

// choose turns "random" and "LOW:HIGH" into a number, and keeps an earlier choice.
func choose(field int, wanted conffile.Word, current string) string {
	low, high := [...]int{0, 0, 1, 1, 0}[field], [...]int{59, 23, 28, 12, 6}[field]
	if wanted == "random" {
		if current != "" && current != "*" {
			return current
		}
	} else if _, err := fmt.Sscanf(string(wanted), "%d:%d", &low, &high); err != nil || low < 0 || low > high || high > 59 {
		return string(wanted)
	}
	if n, err := strconv.Atoi(current); err == nil && low <= n && n <= high {
		return current
	}
	return strconv.Itoa(low + rand.IntN(high-low+1))
}

// remove takes out the job, if it runs at the times that are given.
func (j job) remove(t *tab) outcome {
	return t.remove(func(e entry) bool {
		for i, wanted := range j.when {
			if wanted != "" && (len(e.when) != len(j.when) || e.when[i] != string(wanted)) {
				return false
			}
		}
		return j.matches(e)
	})
}
