package job

// State is where one target of a job stands. The ledger and the wire hold these names.
type State string

const (
	// Pending has not reached the minion yet.
	Pending State = "pending"
	// Queued waits on the minion for its turn.
	Queued State = "queued"
	// Running has started.
	Running State = "running"
	// Succeeded ended with return code 0.
	Succeeded State = "succeeded"
	// Failed ended with another return code.
	Failed State = "failed"
	// Interrupted started, but its process died. It is never run again.
	Interrupted State = "interrupted"
	// Cancelled was stopped on purpose, or was withdrawn before it started.
	Cancelled State = "cancelled"
	// Undelivered did not reach the minion in time.
	Undelivered State = "undelivered"
	// Lost reached a minion that then stayed silent past the limit.
	Lost State = "lost"
)

// States lists every state, in the order in which they are shown.
func States() []State {
	return []State{Pending, Queued, Running, Succeeded, Failed, Interrupted, Cancelled, Undelivered, Lost}
}

// Open reports whether a result is still expected.
func (s State) Open() bool { return s == Pending || s == Queued || s == Running }

// Reportable reports whether a minion may end a job in this state.
func (s State) Reportable() bool {
	return s == Succeeded || s == Failed || s == Interrupted || s == Cancelled || s == Undelivered
}

// Outcome is how one target ended.
type Outcome struct {
	State   State
	Retcode int
}

// Returned is the outcome of a function that ran to its end.
func Returned(retcode int) Outcome {
	if retcode == 0 {
		return Outcome{Succeeded, 0}
	}
	return Outcome{Failed, retcode}
}

// RetcodeError is the return code of a job that gave no result.
const RetcodeError = 1

// Exit codes of the commands, besides 0 and the return codes that pass through.
const (
	ExitFailure         = 1
	ExitNoTargets       = 2
	ExitUsage           = 64
	ExitDetached        = 130
	ExitUnknownFunction = 255 // from salt-call only
)

// Mode selects how failures become an exit code.
type Mode int

const (
	// Plain gives 1 for any failure: salt, salt-call and salt-cp.
	Plain Mode = iota
	// Passthrough gives the highest return code: batches, salt-run and --retcode-passthrough.
	Passthrough
)

// ExitCode is the one place where outcomes become an exit code. It is 0 only if every target succeeded.
func ExitCode(mode Mode, outcomes ...Outcome) int {
	if len(outcomes) == 0 {
		return ExitNoTargets
	}
	code := 0
	for _, outcome := range outcomes {
		if outcome.State == Succeeded {
			continue
		}
		code = max(code, ExitFailure)
		// The shell keeps only 8 bits, so that 256 would read as success.
		if mode == Passthrough && outcome.Retcode <= 255 {
			code = max(code, outcome.Retcode)
		}
	}
	return code
}
