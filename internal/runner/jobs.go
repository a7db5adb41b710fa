package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/job"
	"github.com/brine-cm/brine/internal/ledger"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/wire"
)

func (s *Services) jobsModule() decl.Module {
	return decl.Module{Name: "jobs", Defs: []decl.Def{
		&decl.Query[lookupArgs, decl.Result]{Name: "jobs.lookup_jid", Doc: "Return what each minion returned for a job.", Run: s.lookupJID},
		&decl.Query[listJobArgs, *value.Map]{Name: "jobs.list_job", Doc: "Describe a job, with its minions and their results.", Run: s.listJob},
		&decl.Query[jidArgs, *value.Map]{Name: "jobs.print_job", Doc: "Describe a job and its results, under its id.", Run: s.printJob},
		&decl.Query[jidArgs, *value.Map]{Name: "jobs.exit_success", Doc: "Say whether a job has succeeded on each of its minions.", Run: s.exitSuccess},
		&decl.Query[listJobsArgs, decl.Result]{Name: "jobs.list_jobs", Doc: "Describe the jobs that pass every given filter.", Run: s.listJobs},
		&decl.Query[listNewestArgs, decl.Result]{Name: "jobs.list_jobs_filter", Doc: "Describe the newest jobs, oldest first.", Run: s.listNewest},
		&decl.Query[lastRunArgs, decl.Result]{Name: "jobs.last_run", Doc: "Describe the newest job that passes every given filter, or return False.", Run: s.lastRun},
		&decl.Query[progressArgs, *value.Map]{Name: "jobs.active", Doc: "Describe the jobs that minions are running or have queued.", Run: s.activeJobs},
		&decl.Query[decl.NoArgs, *value.List]{Name: "jobs.master", Doc: "Describe the runners that the master is running.", Run: s.masterJobs},
		&decl.Query[recentArgs, *value.List]{Name: "jobs.recent", Doc: "Describe the newest jobs, and count their targets by state.", Run: s.recentJobs},
		&decl.Query[jidArgs, *value.Map]{Name: "jobs.states", Doc: "Describe a job, with each target's state and return code.", Run: s.jobStates},
	}}
}

type sourceArgs struct {
	Source string `arg:"ext_source,unsupported" doc:"An external job cache."`
}

type progressArgs struct {
	Progress bool `arg:"display_progress" doc:"Has no effect, because the answer comes at once."`
}

type jidArgs struct {
	JID string `arg:"jid,required" doc:"The job's id."`
	sourceArgs
}

// cachedJob is a job with its targets, as the job cache shows it.
type cachedJob struct {
	*Services
	spec    *wire.Job
	targets []ledger.Target
}

// cached returns nil, and warns, if there is no such job.
func (s *Services) cached(h decl.Reader, text string) (*cachedJob, error) {
	jid, err := job.ParseID(text)
	if err != nil {
		h.Log.Warn(err.Error())
		return nil, nil
	}
	spec, err := s.Ledger.Job(jid)
	if errors.Is(err, ledger.ErrNoJob) {
		h.Log.Warn(fmt.Sprintf("job %s: %v", jid, err))
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("job %s cannot be read: %w", jid, err)
	}
	sight := RequesterOf(h.Env).Sight
	targets, err := sight.Targets(s.Ledger, spec)
	if sight != nil && len(targets) == 0 {
		return nil, err
	}
	return &cachedJob{s, spec, targets}, err
}

func (j *cachedJob) onMaster() bool {
	return len(j.targets) == 1 && j.targets[0].Minion == ledger.Master
}

// minions is empty for a job on the master.
func (j *cachedJob) minions() (ids []string) {
	for _, target := range j.targets {
		if target.Minion != ledger.Master {
			ids = append(ids, target.Minion)
		}
	}
	return ids
}

// results maps each target that has returned to its record.
func (j *cachedJob) results() (*value.Map, error) {
	records := value.NewMap()
	for _, target := range j.targets {
		if target.State.Open() {
			continue
		}
		result, err := j.Ledger.Result(job.ID(j.spec.GetJid()), target.Minion)
		switch {
		case err != nil:
			return nil, err
		case result == nil:
		case target.Minion == ledger.Master:
			records.Set(j.Config.ID, value.MapOf("return", ledger.RunRecord(j.spec, result)))
		default:
			record := value.MapOf("return", wire.Readable(result.GetValue()), "retcode", target.Retcode, "success", target.State == job.Succeeded)
			if result.GetOutputter() != "" {
				record.Set("out", value.String(result.GetOutputter()))
			}
			records.Set(target.Minion, record)
		}
	}
	return records, nil
}

func runsOnMaster(spec *wire.Job) bool {
	kind, _, _ := strings.Cut(value.Str(spec.Fun()), ".")
	return kind == "runner" || kind == "wheel"
}

// describeJob is a job's entry in a listing.
func describeJob(spec *wire.Job) *value.Map {
	arguments := spec.Arg()
	if runsOnMaster(spec) {
		arguments = value.ListOf() // as in Salt, they show only in the result
	}
	entry := value.MapOf("Function", spec.Fun(), "Arguments", arguments, "Target", spec.Tgt(), "Target-type", spec.GetTargetType(), "User", spec.GetUser())
	if len(spec.GetMetadata()) > 0 {
		entry.Set("Metadata", wire.Readable(spec.GetMetadata()))
	}
	entry.Set("StartTime", value.String(job.ID(spec.GetJid()).StartTime()))
	return entry
}

type lookupArgs struct {
	jidArgs
	Returned bool `arg:"returned" default:"true" doc:"Include the minions that have returned."`
	Missing  bool `arg:"missing" doc:"Include the minions that have not."`
	progressArgs
}

func (s *Services) lookupJID(_ context.Context, h decl.Reader, a lookupArgs) (decl.Result, error) {
	returns := value.NewMap()
	found := decl.Result{Value: returns}
	j, err := s.cached(h, a.JID)
	if j == nil || err != nil {
		return found, err
	}
	records, err := j.results()
	for minion := range records.Fields() {
		if record := records.Map(minion); a.Returned {
			returns.Set(minion, record.Get("return"))
			if record.Has("out") {
				found.Outputter = record.Text("out")
			}
		}
	}
	for _, minion := range j.minions() {
		if a.Missing && !records.Has(minion) {
			returns.Set(minion, value.String("Minion did not return"))
		}
	}
	return found, err
}

type listJobArgs struct {
	jidArgs
	progressArgs
}

func (s *Services) listJob(_ context.Context, h decl.Reader, a listJobArgs) (*value.Map, error) {
	details, err := s.jobDetails(h, a.JID)
	entry := value.MapOf("jid", a.JID)
	entry.Update(details)
	return entry, err
}

func (s *Services) printJob(_ context.Context, h decl.Reader, a jidArgs) (*value.Map, error) {
	details, err := s.jobDetails(h, a.JID)
	return value.MapOf(a.JID, details), err
}

func (s *Services) jobDetails(h decl.Reader, jid string) (*value.Map, error) {
	j, err := s.cached(h, jid)
	if j == nil || err != nil {
		started := ""
		if id, err := job.ParseID(jid); err == nil {
			started = id.StartTime()
		}
		return value.MapOf("Error", "Cannot contact returner or no job with this jid", "StartTime", started, "Result", value.NewMap()), err
	}
	records, err := j.results()
	entry := describeJob(j.spec)
	if !j.onMaster() {
		entry.Set("Minions", value.Strings(j.minions()))
	}
	entry.Set("Result", records)
	return entry, err
}

func (s *Services) exitSuccess(_ context.Context, h decl.Reader, a jidArgs) (*value.Map, error) {
	verdicts := value.NewMap()
	j, err := s.cached(h, a.JID)
	if j == nil || err != nil {
		return verdicts, err
	}
	for _, target := range j.targets {
		if j.onMaster() {
			target.Minion = s.Config.ID
		}
		verdicts.Set(target.Minion, value.Bool(target.State == job.Succeeded))
	}
	return verdicts, nil
}

// active passes over a job that cannot be read, with a warning.
func (s *Services) active(h decl.Reader) (jobs []*cachedJob, _ error) {
	ids, err := s.Ledger.ActiveJobs()
	for _, jid := range ids {
		if j, err := s.cached(h, string(jid)); err != nil {
			h.Log.Warn(err.Error())
		} else if j != nil {
			jobs = append(jobs, j)
		}
	}
	return jobs, err
}

func (s *Services) activeJobs(_ context.Context, h decl.Reader, _ progressArgs) (*value.Map, error) {
	jobs, err := s.active(h)
	listing := value.NewMap()
	for _, j := range jobs {
		if j.onMaster() {
			continue
		}
		running, returned := value.ListOf(), value.ListOf()
		for _, target := range j.targets {
			switch target.State {
			case job.Queued, job.Running:
				running.Append(value.MapOf(target.Minion, target.PID))
			case job.Succeeded, job.Failed, job.Interrupted:
				returned.Append(value.String(target.Minion))
			default:
			}
		}
		entry := describeJob(j.spec)
		entry.Update(value.MapOf("Running", running, "Returned", returned))
		listing.Set(j.spec.GetJid(), entry)
	}
	return listing, err
}

func (s *Services) masterJobs(_ context.Context, h decl.Reader, _ decl.NoArgs) (*value.List, error) {
	jobs, err := s.active(h)
	listing := value.ListOf()
	for _, j := range jobs {
		if j.onMaster() {
			listing.Append(ledger.DescribeRun(j.spec))
		}
	}
	return listing, err
}
