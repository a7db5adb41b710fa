// Package returner gives copies of jobs, results and events to other systems. Nothing is read back from them.
package returner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/python"
	"github.com/brine-cm/brine/internal/value"
)

// Ledger is Salt's name for the master's own job cache. It needs no copy.
const Ledger = "local_cache"

// patience bounds one exchange with a database or a socket.
const patience = 30 * time.Second

// ErrRefused marks a record that a returner will never take.
var ErrRefused = errors.New("the record is refused")

// A Returner takes records in the form that Salt gives them. It serves one goroutine.
type Returner interface {
	SaveLoad(ctx context.Context, load *value.Map, minions []string) error
	Return(ctx context.Context, ret *value.Map) error
	// Events takes mappings that hold a tag and data.
	Events(ctx context.Context, events []*value.Map) error
	Close()
}

// CheckName refuses what cannot be the name of a returner.
func CheckName(name string) error {
	foreign := func(r rune) bool {
		return r != '_' && r != '-' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	}
	if name == "" || len(name) > 100 || strings.ContainsFunc(name, foreign) {
		return fmt.Errorf("%q is not the name of a returner", name)
	}
	return nil
}

// Open returns the named returner, which connects on first use. One of the tree's own hides a built-in one.
func Open(env *decl.Env, name string) (Returner, error) {
	layout, isPostgres := postgresLayout(name)
	switch {
	case python.MaySupply(env.Config, python.Returners, name+".returner", isPostgres || name == "syslog"):
		return pythonReturner{env, name}, nil
	case name == "syslog":
		return syslog{env}, nil
	case isPostgres:
		return &postgres{env: env, layout: layout}, nil
	}
	return nil, fmt.Errorf("there is no returner '%s': it is not postgres, pgjsonb, postgres_local_cache or syslog, nor in returner_dirs or a synced _returners", name)
}

// Backoff is how long to wait after a number of failures in a row.
func Backoff(failures int) time.Duration {
	return min(250*time.Millisecond<<min(failures, 10), 30*time.Second)
}
