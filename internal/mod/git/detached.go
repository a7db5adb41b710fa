package git

import (
	"context"
	"fmt"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

type deployArgs struct {
	cloneOfArgs
	remoteArg
	ForceClone    bool `arg:"force_clone" doc:"Empty a target that holds something other than a repository."`
	ForceCheckout bool `arg:"force_checkout" doc:"Discard local changes when checking out."`
	Submodules    bool `arg:"submodules" doc:"Update the submodules too."`
}

// cloneStep is the forecast of a first clone.
func (a deployArgs) cloneStep(occupied bool) decl.Step {
	step := decl.Step{Would: "Repository " + a.shown() + " would be cloned to " + a.Target, Forecast: a.newClone()}
	if occupied {
		step.Would = fmt.Sprintf("Target directory %s exists. Since force_clone=True, the contents of %[1]s would be deleted, "+
			"and %s would be cloned into this directory.", a.Target, a.shown())
		step.Forecast.Set("forced clone", value.Bool(true))
	}
	return step
}

type detachedArgs struct {
	deployArgs
	Rev       string `arg:"rev,required" doc:"The branch, tag or commit to check out."`
	Fetch     bool   `arg:"fetch_remote" default:"true" doc:"Ask the remote; otherwise only what is there is used."`
	HardReset bool   `arg:"hard_reset" doc:"Discard local changes before checking out."`
}

var detachedState = decl.State[detachedArgs]{
	Name: "git.detached",
	Doc:  "Ensure that a clone has one commit checked out, on no branch.",
	Plan: planDetached,
}

// find asks the remote only if the clone cannot tell.
func (a detachedArgs) find(c clone, exists bool) revision {
	if exists && (!a.Fetch || isID(a.Rev)) {
		for _, name := range words("refs/remotes/"+a.Remote+"/"+a.Rev, a.Rev) {
			if id := c.commit(name); id != "" {
				return revision{idRevision, a.Rev, id}
			}
		}
		if !a.Fetch {
			return revision{}
		}
	}
	return resolve(c.remoteRefs(), a.Rev)
}

func planDetached(ctx context.Context, h decl.Reader, a detachedArgs) (decl.Plan, error) {
	c := a.inspect(ctx, h)
	c.names(a.Rev, a.Remote)
	exists := c.exists()
	occupied := !exists && c.occupied(a.ForceClone, "force_clone")
	want := a.find(c, exists)
	if want.id == "" {
		c.fail(fmt.Errorf("No revision matching '%s' exists in the remote repository", a.Rev))
	}
	step, old, fetches := a.cloneStep(occupied), "", false
	step.Forecast = nil
	if exists {
		old, fetches = c.commit("HEAD"), c.commit(want.id) == ""
		if want.isAt(old) && (!a.HardReset || !c.isDirty()) {
			return decl.Satisfied("Already checked out at correct revision"), c.err
		}
		step.Would = "Repository remote " + a.Remote + " would be fetched"
		if !fetches {
			step.Would = "Commit ID " + want.id + " would be checked out at " + a.Target
			step.Forecast = headChange(old, want.id)
		}
	}
	step.Do = a.do(func(c clone, w decl.Writer, report *decl.Report) {
		var done []string
		if occupied {
			c.empty(w)
		}
		if !exists {
			c.create("--origin=" + a.Remote)
			done = append(done, a.shown()+" cloned to "+a.Target)
		} else if _, differs := c.pointsElsewhere(a.Remote, a.cloneOfArgs); differs {
			c.setRemote(a.Remote, c.address)
		}
		if fetches {
			c.git("fetch", "--force", "--tags", "--", a.Remote)
			done = append(done, "Remote "+a.Remote+" was fetched, resulting in updated refs")
		}
		c.run("checkout", words("--detach"), program.If(a.ForceCheckout || a.HardReset, "--force"), words(want.id, "--"))
		now := c.commit("HEAD")
		done = append(done, "Commit ID "+now+" was checked out at "+a.Target)
		if c.err == nil {
			report.Changes = headChange(old, now)
		}
		if a.Submodules {
			c.updateSubmodules()
			done = append(done, "Submodules were updated")
		}
		report.Comment = sentences(done)
	})
	return decl.Steps(step), c.err
}

// headChange is empty after a mere reset, which must not trigger requisites.
func headChange(old, now string) *value.Map {
	if old == now {
		return nil
	}
	return value.MapOf("HEAD", oldAndNew(old, now))
}
