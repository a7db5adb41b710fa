package orch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/runner"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

// Steps are the states that only an orchestration can run.
var Steps = decl.Module{Name: "salt", Defs: []decl.Def{&stateStep, &functionStep, &runnerStep, &wheelStep, &waitStep}}

// fleetArgs are the arguments of every step that sends a job to minions.
type fleetArgs struct {
	Name          string      `arg:"name,required" doc:"The step's name, or for salt.function the function."`
	Target        value.Value `arg:"tgt,required" doc:"The minions to run on."`
	TargetType    string      `arg:"tgt_type,alias=expr_form" default:"glob" doc:"How to read tgt."`
	Kwarg         *value.Map  `arg:"kwarg" doc:"Named arguments for the function on the minions."`
	Timeout       float64     `arg:"timeout" doc:"Seconds for the job to reach a minion."`
	TTL           float64     `arg:"ttl" doc:"Seconds for which the job also waits for minions that are down."`
	Batch         string      `arg:"batch" doc:"How many minions work at once: a count or a percentage."`
	BatchWait     float64     `arg:"batch_wait" doc:"Seconds before a place in the batch is used again."`
	Subset        int64       `arg:"subset" doc:"Run on only this many of the minions."`
	Failhard      bool        `arg:"failhard" doc:"Stop the batch, and the orchestration, at the first failure."`
	ExpectMinions bool        `arg:"expect_minions" default:"true" doc:"Count a minion that does not return as a failure."`
	FailMinions   []string    `arg:"fail_minions" doc:"Minions that may fail."`
	SSH           bool        `arg:"ssh,unsupported" doc:"Use salt-ssh."`
	runner.Returners
}

func (a fleetArgs) send(ctx context.Context, w decl.Writer, report *decl.Report, function string, args value.Args) ([]*wire.TargetStatus, error) {
	r, patience := decl.Shared[run](w.Env), runner.UntilLost
	if !a.ExpectMinions {
		patience = runner.UntilSilent
	}
	return r.await(ctx, w, report, patience, func() (ledger.Order, error) {
		submission, err := runner.Command{
			Requester: r.requester.Within(a.Timeout), Target: a.Target, TargetType: a.TargetType, Function: function, Args: args,
			Returners: a.Returners,
		}.Submission()
		if err != nil {
			return ledger.Order{}, err
		}
		submission.Batch, submission.BatchWaitMs, submission.TtlMs = a.Batch, int64(a.BatchWait*1000), int64(a.TTL*1000)
		submission.Subset, submission.Failhard = a.Subset, a.Failhard || w.Config.Failhard
		return r.Dispatcher.Prepare(submission)
	})
}

// tally sorts a step's minions by how they fared.
type tally struct {
	args             fleetArgs
	targeted         int
	returns          *value.Map // what the step's changes show
	failures, absent []string
}

func (a fleetArgs) newTally(targets []*wire.TargetStatus) *tally {
	return &tally{args: a, targeted: len(targets), returns: value.NewMap()}
}

// listed names the minions that the changes show.
func (t *tally) listed() string {
	var minions []string
	for minion := range t.returns.Fields() {
		minions = append(minions, minion)
	}
	return strings.Join(minions, ", ")
}

func (t *tally) fail(minion string, returned value.Value) {
	t.returns.Set(minion, returned)
	if !slices.Contains(commaList(t.args.FailMinions), minion) {
		t.failures = append(t.failures, minion)
	}
}

// miss counts a minion that gave no result. It is always named, and never counted as a success.
func (t *tally) miss(target *wire.TargetStatus) {
	t.absent = append(t.absent, fmt.Sprintf("%s (%s)", target.GetMinion(), target.GetResult().GetState()))
	if t.args.ExpectMinions {
		t.fail(target.GetMinion(), value.Bool(false))
	}
}

// conclude puts the returns in the report, and ends the comment with the minions that did not return.
func (t *tally) conclude(report *decl.Report, failed bool, sentences ...string) error {
	report.Changes = value.NewMap()
	if t.returns.Len() > 0 {
		report.Changes.Set("ret", t.returns)
	}
	if len(t.absent) == t.targeted && !failed {
		failed, sentences = true, []string{errNoMinions.Error() + "."}
	}
	if len(t.absent) > 0 {
		sentences = append(sentences, "Did not return: "+strings.Join(t.absent, ", ")+".")
	}
	if report.Comment = strings.Join(sentences, " "); failed {
		return errors.New(report.Comment)
	}
	return nil
}
