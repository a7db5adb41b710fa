package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

type resetPolicy int

const (
	neverReset resetPolicy = iota
	resetForRemoteChanges
	alwaysReset
)

func (p *resetPolicy) Parse(v value.Value) error {
	switch v {
	case value.Bool(false):
		*p = neverReset
	case value.Bool(true):
		*p = alwaysReset
	case value.String("remote-changes"):
		*p = resetForRemoteChanges
	default:
		return errors.New("must be True, False or 'remote-changes'")
	}
	return nil
}

type latestArgs struct {
	deployArgs
	headArg
	Branch        string      `arg:"branch" doc:"The local branch; by default whichever is checked out."`
	UpdateHead    bool        `arg:"update_head" default:"true" doc:"Move the checkout; otherwise only fetch."`
	ForceFetch    bool        `arg:"force_fetch" doc:"Also fetch branches that were rewritten."`
	ForceReset    resetPolicy `arg:"force_reset" doc:"Discard local commits and changes: True, or remote-changes for only when there is an update."`
	Bare          bool        `arg:"bare" doc:"Keep a clone without a working tree."`
	Mirror        bool        `arg:"mirror" doc:"Keep a bare clone of every ref."`
	FetchTags     bool        `arg:"fetch_tags" default:"true" doc:"Fetch every tag."`
	SyncTags      bool        `arg:"sync_tags" default:"true" doc:"Delete the tags that the remote lacks."`
	Depth         int         `arg:"depth" doc:"Clone only this many commits."`
	RefspecBranch string      `arg:"refspec_branch" default:"*" doc:"The branches to fetch."`
	RefspecTag    string      `arg:"refspec_tag" default:"*" doc:"The tags to fetch."`
}

var latestState = decl.State[latestArgs]{
	Name: "git.latest",
	Doc:  "Ensure that a clone is up to date with a branch, tag or commit.",
	Plan: planLatest,
}

// deployment is a git.latest state with what the remote holds.
type deployment struct {
	latestArgs
	refs *value.Map
	want revision
}

func planLatest(ctx context.Context, h decl.Reader, a latestArgs) (decl.Plan, error) {
	a.Rev, a.Bare = cmp.Or(a.Rev, "HEAD"), a.Bare || a.Mirror
	if a.Bare && a.Rev != "HEAD" {
		return decl.Plan{}, errors.New("'rev' is not compatible with the 'mirror' and 'bare' arguments")
	}
	c := a.inspect(ctx, h)
	c.names(a.Rev, a.Branch, a.Remote)
	exists := c.exists()
	occupied := !exists && c.occupied(a.ForceClone, "force_clone")
	d := deployment{latestArgs: a, refs: c.remoteRefs()}
	d.want = resolve(d.refs, a.Rev)
	var plan decl.Plan
	switch {
	case c.err != nil:
	case d.want.kind == unknownRevision:
		c.fail(fmt.Errorf("No revision matching '%s' exists in the remote repository", a.Rev))
	case d.want.kind == idRevision && a.Depth > 0:
		c.fail(errors.New("When 'depth' is used, 'rev' must be set to the name of a branch or tag on the remote repository"))
	case !exists:
		plan = decl.Steps(d.firstClone(occupied))
	case a.Bare:
		plan = d.planBare(c)
	default:
		plan = d.planUpdate(c)
	}
	return plan, c.err
}

func (d deployment) firstClone(occupied bool) decl.Step {
	step := d.cloneStep(occupied)
	options, did := words("--origin="+d.Remote), d.shown()+" cloned to "+d.Target
	switch {
	case d.Mirror:
		options, did = words("--mirror"), did+" as mirror"
	case d.Bare:
		options, did = words("--bare"), did+" as bare repository"
	}
	if d.Depth > 0 {
		options = append(options, "--depth="+strconv.Itoa(d.Depth))
		options = append(options, program.If(d.want.kind != headRevision, "--branch="+d.Rev)...)
	}
	step.Do = d.do(func(c clone, w decl.Writer, report *decl.Report) {
		if occupied {
			c.empty(w)
		}
		if c.create(options...); c.err != nil {
			return
		}
		report.Changes = step.Forecast.Clone()
		done := words(did)
		if !d.Bare && d.want.id != "" {
			done = append(done, d.firstCheckout(c)...)
		}
		if now := c.commit("HEAD"); now != "" {
			report.Changes.Set("revision", oldAndNew("", now))
		}
		report.Comment = sentences(done)
	})
	return step
}

func (d deployment) firstCheckout(c clone) (done []string) {
	if d.want.kind == headRevision {
		d.want.id = cmp.Or(c.commit("HEAD"), d.want.id) // the remote may have moved on
	}
	if c.commit(d.want.id) == "" {
		c.fail(fmt.Errorf("Revision '%s' does not exist in clone", d.Rev))
	}
	if d.Branch != "" && d.Branch != c.branch() {
		c.git("checkout", "-b", d.Branch, d.want.id, "--")
		d.track(c)
		done = append(done, fmt.Sprintf("Branch '%s' checked out, with %s as a starting point", d.Branch, d.want.describe(d.Remote)))
	}
	if !d.want.isAt(c.commit("HEAD")) {
		c.git("reset", "--hard", d.want.id, "--")
		done = append(done, "Repository was reset to "+d.want.describe(d.Remote))
	}
	done = append(done, d.track(c)...)
	if d.Submodules {
		c.updateSubmodules()
	}
	return done
}

// trackingChange says how a branch's upstream has to change, or returns "".
func (d deployment) trackingChange(c clone, branch string) string {
	if branch == "" || d.want.kind == headRevision {
		return ""
	}
	remote, merge := c.setting("branch."+branch+".remote"), c.setting("branch."+branch+".merge")
	switch tracks := d.want.kind == branchRevision; {
	case !tracks && merge == "", tracks && remote == d.Remote && merge == "refs/heads/"+d.Rev:
		return ""
	case !tracks:
		return "unset"
	case merge == "":
		return "set to " + d.Remote + "/" + d.Rev
	}
	return "updated to " + d.Remote + "/" + d.Rev
}

func (d deployment) track(c clone) (done []string) {
	branch := c.branch()
	switch change := d.trackingChange(c, branch); change {
	case "":
		return nil
	case "unset":
		c.git("branch", "--unset-upstream")
		return words("Tracking branch was unset")
	default: // git branch would refuse an upstream that a shallow clone was not made from
		c.git("config", "--", "branch."+branch+".remote", d.Remote)
		c.git("config", "--", "branch."+branch+".merge", "refs/heads/"+d.Rev)
		return words("Tracking branch was " + change)
	}
}

func (d deployment) planBare(c clone) decl.Plan {
	prefixes := words("refs/heads/", "refs/tags/")
	if d.Mirror {
		prefixes = words("refs/")
	}
	local, behind := c.localRefs(), false
	var refspecs []string
	for _, prefix := range prefixes {
		refspecs = append(refspecs, prefix+"*:"+prefix+"*")
		for ref := range d.refs.Fields() {
			behind = behind || strings.HasPrefix(ref, prefix) && !strings.HasSuffix(ref, "^{}") && local.Text(ref) != d.refs.Text(ref)
		}
	}
	_, moved := c.pointsElsewhere(d.Remote, d.cloneOfArgs)
	if !behind && !moved {
		return decl.Satisfied("Repository %s is up-to-date", d.Target)
	}
	old := c.commit("HEAD")
	return decl.Steps(decl.Step{
		Would: "Bare repository at " + d.Target + " would be fetched", Forecast: revisionChange(old, d.want.id),
		Did: "Bare repository at " + d.Target + " was fetched, resulting in updated refs",
		Do: d.do(func(c clone, _ decl.Writer, report *decl.Report) {
			if moved {
				c.setRemote(d.Remote, c.address)
			}
			c.run("fetch", program.If(d.ForceFetch || d.Mirror, "--force"), words("--", d.Remote), refspecs)
			if now := c.commit("HEAD"); c.err == nil {
				report.Changes = revisionChange(old, now)
			}
		}),
	})
}

func revisionChange(old, now string) *value.Map {
	if old == now {
		return value.NewMap()
	}
	return value.MapOf("revision", oldAndNew(old, now))
}
