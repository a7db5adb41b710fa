// Package profile adds up where a job's time went.
package profile

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

// Kind is what took the time.
type Kind string

// The kinds, as they are sent and shown.
const (
	Template Kind = "template"
	State    Kind = "state"
)

// Subject is one template or state.
type Subject struct {
	Kind Kind
	Name string
}

// Timing is all the time that a subject took, and how often it ran.
type Timing struct {
	Subject
	Total time.Duration
	Count int
}

// Profile may be shared between goroutines. Since and Slowest also take a nil one, which records nothing.
type Profile struct {
	mu      sync.Mutex
	timings map[Subject]Timing
}

// Add counts a timing towards its subject's.
func (p *Profile) Add(t Timing) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timings == nil {
		p.timings = map[Subject]Timing{}
	}
	before := p.timings[t.Subject]
	p.timings[t.Subject] = Timing{t.Subject, before.Total + t.Total, before.Count + t.Count}
}

// Since records one run that began at the given time.
func (p *Profile) Since(began time.Time, kind Kind, name string) {
	if p != nil {
		p.Add(Timing{Subject{kind, name}, time.Since(began), 1})
	}
}

// Shown is how many subjects of each kind are reported.
const Shown = 10

// Slowest returns the subjects of one kind that took longest, slowest first.
func (p *Profile) Slowest(kind Kind) []Timing {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	all := slices.DeleteFunc(slices.Collect(maps.Values(p.timings)), func(t Timing) bool { return t.Kind != kind })
	slices.SortFunc(all, func(a, b Timing) int { return cmp.Or(cmp.Compare(b.Total, a.Total), cmp.Compare(a.Name, b.Name)) })
	return all[:min(len(all), Shown)]
}
