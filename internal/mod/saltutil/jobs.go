package saltutil

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/value"
)

const maxSignal = 64

// others lists the minion's other jobs. Where there is no minion, there are none.
func others(env *decl.Env) ([]decl.RunningJob, error) {
	if env.Jobs == nil {
		return nil, nil
	}
	return env.Jobs.Running()
}

func describe(env *decl.Env, wanted func(decl.RunningJob) bool) (*value.List, error) {
	jobs, err := others(env)
	found := value.ListOf()
	for _, job := range jobs {
		if wanted(job) {
			found.Append(job.Data)
		}
	}
	return found, err
}

var running = decl.Query[decl.NoArgs, *value.List]{
	Name: "saltutil.running",
	Doc:  "List the other jobs that are running or queued on this minion, oldest first.",
	Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (*value.List, error) {
		return describe(h.Env, func(decl.RunningJob) bool { return true })
	},
}

type functionArgs struct {
	Function string `arg:"fun,required" doc:"A glob of function names."`
}

var isRunning = decl.Query[functionArgs, *value.List]{
	Name: "saltutil.is_running",
	Doc:  "List the running and queued jobs of the given functions.",
	Run: func(_ context.Context, h decl.Reader, a functionArgs) (*value.List, error) {
		return describe(h.Env, func(job decl.RunningJob) bool { return glob.Match(a.Function, job.Function) })
	},
}

type jobArgs struct {
	JID string `arg:"jid,required" doc:"The job's id."`
}

var findJob = decl.Query[jobArgs, value.Value]{
	Name: "saltutil.find_job",
	Doc:  "Describe a job that is running or queued. For any other, return an empty mapping.",
	Run: func(_ context.Context, h decl.Reader, a jobArgs) (value.Value, error) {
		found, err := describe(h.Env, func(job decl.RunningJob) bool { return job.JID == a.JID })
		if len(found.Items) == 0 {
			return value.NewMap(), err
		}
		return found.Items[0], err
	},
}

type signalArgs struct {
	jobArgs
	Signal int `arg:"sig,required" doc:"The number of the signal."`
}

var signalJob = decl.Action[signalArgs, string]{
	Name:   "saltutil.signal_job",
	Doc:    "Send a signal to a job. INT, TERM and KILL also reach the commands that it started.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, a signalArgs) (string, error) {
		if a.Signal < 0 || a.Signal > maxSignal {
			return "", fmt.Errorf("there is no signal %d", a.Signal)
		}
		return signal(ctx, w, a.JID, syscall.Signal(a.Signal))
	},
}

var termJob = decl.Action[jobArgs, string]{
	Name:   "saltutil.term_job",
	Doc:    "Cancel a job with SIGTERM.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, a jobArgs) (string, error) {
		return signal(ctx, w, a.JID, syscall.SIGTERM)
	},
}

var killJob = decl.Action[jobArgs, string]{
	Name:   "saltutil.kill_job",
	Doc:    "Cancel a job with SIGKILL.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, a jobArgs) (string, error) {
		return signal(ctx, w, a.JID, syscall.SIGKILL)
	},
}

var termAllJobs = decl.Action[decl.NoArgs, []string]{
	Name:   "saltutil.term_all_jobs",
	Doc:    "Cancel every other job with SIGTERM.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, _ decl.NoArgs) ([]string, error) {
		return signalAll(ctx, w, syscall.SIGTERM)
	},
}

var killAllJobs = decl.Action[decl.NoArgs, []string]{
	Name:   "saltutil.kill_all_jobs",
	Doc:    "Cancel every other job with SIGKILL.",
	Traits: decl.Traits{Place: decl.InDaemon},
	Run: func(ctx context.Context, w decl.Writer, _ decl.NoArgs) ([]string, error) {
		return signalAll(ctx, w, syscall.SIGKILL)
	},
}

// signal returns empty text if the job is not running.
func signal(ctx context.Context, w decl.Writer, jid string, signal syscall.Signal) (string, error) {
	if w.Jobs == nil {
		return "", nil
	}
	pid, err := w.Jobs.Signal(ctx, jid, signal)
	if err != nil || pid == 0 {
		return "", err
	}
	return fmt.Sprintf("Signal %d sent to job %s at pid %d", signal, jid, pid), nil
}

// signalAll takes the newest first, so that no queued run starts when the one ahead of it ends.
func signalAll(ctx context.Context, w decl.Writer, sent syscall.Signal) ([]string, error) {
	jobs, failures := others(w.Env)
	lines := make([]string, len(jobs))
	for i, job := range slices.Backward(jobs) {
		var err error
		lines[i], err = signal(ctx, w, job.JID, sent)
		failures = errors.Join(failures, err)
	}
	return lines, failures
}
