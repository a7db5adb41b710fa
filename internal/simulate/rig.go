package simulate

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/brine-cm/brine/internal/client"
	"github.com/brine-cm/brine/internal/config"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/localfleet"
	"github.com/brine-cm/brine/internal/pause"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

//go:embed tree
var tree embed.FS

// A job has this long to reach a minion, so that a slow machine gives a poor figure and not a failure.
const jobTimeout = time.Minute

// Setup describes a swarm with a master of its own.
type Setup struct {
	Minions
	// Binary is the brine that runs the master.
	Binary string
	// Dir gets the master's temporary folder. With "", that is the system's place for such folders.
	Dir string
	// Postgres, if set, connects to a server on which the ledger gets a temporary database.
	Postgres string
	// Settings is YAML to add to the master's configuration.
	Settings string
}

// Rig is a real master, as a process on loopback, and a swarm for it.
type Rig struct {
	Fleet *localfleet.Fleet
	Swarm *Swarm
	// Progress, if set, gets a line for each step that Measure has done.
	Progress io.Writer

	commands     *client.Client
	dropDatabase func() error
}

// NewRig starts the master, and not yet the swarm. The caller closes it.
func NewRig(ctx context.Context, s Setup) (*Rig, error) {
	r := &Rig{}
	if err := r.build(ctx, s); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *Rig) build(ctx context.Context, s Setup) (err error) {
	if r.Fleet, err = localfleet.NewIn(s.Dir, s.Binary); err != nil {
		return err
	}
	if r.Swarm, err = NewSwarm(r.Fleet.Address(), s.Minions); err != nil {
		return err
	}
	settings := fmt.Sprintf("max_pending_keys: %d\n", MaxMinions)
	if s.Postgres != "" {
		var connection string
		if connection, r.dropDatabase, err = sqldb.Scratch(ctx, s.Postgres); err != nil {
			return err
		}
		settings += fmt.Sprintf("ledger: %q\n", connection)
	}
	roots, _ := fs.Sub(tree, "tree") // the name is valid
	if err := errors.Join(r.Fleet.Copy(roots), r.Fleet.Master.Configure(settings+s.Settings)); err != nil {
		return err
	}
	if err := r.Fleet.Start(ctx); err != nil {
		return err
	}
	c, err := config.LoadMaster(config.Source{Product: "brine", Dir: r.Fleet.Master.Path()})
	if err == nil {
		r.commands, err = client.Dial(ctx, c)
	}
	return err
}

// Close ends the master and the swarm, and removes the folder and the database.
func (r *Rig) Close() (err error) {
	if r.commands != nil {
		r.commands.Close()
	}
	if r.Fleet != nil {
		err = r.Fleet.Close()
	}
	if r.Swarm != nil {
		r.Swarm.Close()
	}
	if r.dropDatabase != nil {
		err = errors.Join(err, r.dropDatabase())
	}
	return err
}

// Connect starts the swarm, and waits until the ledger has all of it as connected.
func (r *Rig) Connect(ctx context.Context) error {
	r.Swarm.Start(context.WithoutCancel(ctx))
	if err := r.Swarm.Await(ctx); err != nil {
		return err
	}
	present, err := wire.NewCall("runner.manage.present", value.Args{})
	for err == nil {
		reply, err := r.commands.Run(ctx, &wire.RunRequest{Job: &wire.Job{Calls: []*wire.Call{present}}})
		if ids, _ := value.Items(wire.Readable(reply.GetResult().GetValue())); err != nil || len(ids) == len(r.Swarm.minions) {
			return client.Explain(err)
		}
		pause.For(ctx, 50*time.Millisecond)
	}
	return err
}

// Job sends a function to every minion, as salt does, and reads every result back from the ledger. All must succeed.
func (r *Rig) Job(ctx context.Context, function string) error {
	return r.job(ctx, function, func() error { return nil })
}

func (r *Rig) job(ctx context.Context, function string, afterEachResult func() error) error {
	call, err1 := wire.NewCall(function, value.Args{})
	everyone, err2 := wire.Pack(value.String("*"))
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	receipt, err := r.commands.Submit(ctx, &wire.Submission{Job: &wire.Job{
		Calls: []*wire.Call{call}, Target: everyone, TargetType: "glob", User: "simulate", TimeoutMs: jobTimeout.Milliseconds(),
	}})
	if err != nil {
		return client.Explain(err)
	}
	missing := len(r.Swarm.minions)
	err = r.commands.Await(ctx, receipt, func(target *wire.TargetStatus) error {
		if result := target.GetResult(); !target.GetReturned() || result.Outcome().State != job.Succeeded {
			return fmt.Errorf("%s is %s on %s: %.200s", function, result.GetState(), target.GetMinion(), value.Str(wire.Readable(result.GetValue())))
		}
		missing--
		return afterEachResult()
	})
	if err == nil && missing > 0 {
		err = fmt.Errorf("%d minions have no result for %s", missing, function)
	}
	return err
}
