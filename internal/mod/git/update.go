package git

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/glob"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// update is how an existing checkout differs from a deployment.
type update struct {
	deployment
	head string
	// base is the commit that the wanted branch is at, or "" if that branch is new.
	base                     string
	oldAddress               string
	tracking                 string
	newTags, staleTags       []string
	readdress, fetches       bool
	switches, dirty, discard bool
}

func (d deployment) compare(c clone) update {
	u := update{deployment: d, head: c.commit("HEAD"), dirty: c.isDirty()}
	u.oldAddress, u.readdress = c.pointsElsewhere(d.Remote, d.cloneOfArgs)
	if u.want.id != "" {
		have := c.commit(u.want.id)
		u.want.id, u.fetches = cmp.Or(have, u.want.id), have == ""
	}
	local := c.localRefs()
	u.fetches = u.fetches || d.want.kind == branchRevision && local.Text("refs/remotes/"+d.Remote+"/"+d.Rev) != d.want.id
	if d.FetchTags && d.Depth == 0 { // every tag would bring the history that depth leaves out
		u.newTags = slices.DeleteFunc(tagsOnlyIn(d.refs, local), func(tag string) bool { return !glob.Match(d.RefspecTag, tag) })
	}
	if d.SyncTags {
		u.staleTags = tagsOnlyIn(local, d.refs)
	}
	branch := c.branch()
	u.base, u.switches = u.head, d.Branch != "" && d.Branch != branch && d.want.id != ""
	if u.switches {
		branch, u.base = d.Branch, c.commit("refs/heads/"+d.Branch)
	}
	u.tracking = d.trackingChange(c, branch)
	u.discard = u.dirty && (d.ForceReset == alwaysReset || d.ForceReset == resetForRemoteChanges && u.moves())
	return u
}

func (u update) moves() bool { return !u.want.isAt(u.head) || !u.want.isAt(u.base) }

// rewinds reports whether the update would drop commits. The wanted commit must have been fetched.
func (u update) rewinds(c clone) bool { return u.base != "" && !c.isAncestor(u.base, u.want.id) }

// refuse fails if the update would lose something that the state does not allow it to.
func (u update) refuse(c clone, fetched bool) {
	const advice = "Set 'force_reset' to True (or 'remote-changes') to force this update"
	what := fmt.Sprintf("Repository would be updated from %s to %s", short(cmp.Or(u.base, u.head)), short(u.want.id))
	switch {
	case u.ForceReset != neverReset:
	case u.dirty && (u.moves() || u.switches) && (!u.switches || !u.ForceCheckout):
		c.fail(fmt.Errorf("%s, but there are uncommitted changes. %s and discard these changes.", what, advice))
	case fetched && u.moves() && u.rewinds(c):
		c.fail(fmt.Errorf("%s, but this is not a fast-forward merge. %s.", what, advice))
	}
}

func (d deployment) planUpdate(c clone) decl.Plan {
	u := d.compare(c)
	if u.want.id == "" && u.head != "" {
		c.fail(fmt.Errorf("The remote repository has no HEAD, so %s cannot be updated from it", d.Target))
		return decl.Plan{}
	}
	if !d.UpdateHead && u.moves() {
		return u.planFetchOnly()
	}
	if u.want.id != "" {
		u.refuse(c, !u.fetches)
	}
	changesCheckout := u.moves() || u.switches || u.discard || u.tracking != "" || u.readdress
	switch {
	case changesCheckout:
		would, forecast := u.forecast(c)
		return decl.Steps(decl.Step{Would: would, Forecast: forecast, Do: u.do(u.apply)})
	case u.dirty:
		return decl.Satisfied("%s, but with uncommitted changes. Set 'force_reset' to True to purge uncommitted changes.", u.upToDate())
	case u.syncs():
		return decl.Steps(decl.Step{Would: u.upToDate(), Expect: decl.Succeeded, Do: u.do(u.apply)})
	}
	return decl.Satisfied("%s", u.upToDate())
}

func (u update) upToDate() string { return "Repository " + u.Target + " is up-to-date" }

func (u update) syncs() bool {
	return u.readdress || u.fetches || len(u.newTags)+len(u.staleTags) > 0
}

func (u update) planFetchOnly() decl.Plan {
	did := fmt.Sprintf("Remote head (%s) is already present and local HEAD (%s) does not match, but update_head=False. "+
		"HEAD has not been updated locally.", short(u.want.id), short(u.head))
	if !u.syncs() {
		return decl.Satisfied("%s", did)
	}
	return decl.Steps(decl.Step{
		Would: fmt.Sprintf("Remote '%s' would be fetched. Local HEAD (%s) does not match %s but update_head=False, HEAD would not be updated locally.",
			u.Remote, short(u.head), u.want.describe(u.Remote)),
		Did: did, Expect: decl.Succeeded,
		Do: u.do(func(c clone, _ decl.Writer, report *decl.Report) {
			report.Changes = value.NewMap()
			u.sync(c, report.Changes)
		}),
	})
}

func (u update) addressChange() (key string, change *value.Map) {
	return "remotes/" + u.Remote, oldAndNew(program.Redact(u.oldAddress), u.shown())
}

func (u update) addressRemark(verb string) string {
	if u.oldAddress == "" {
		return fmt.Sprintf("Remote '%s' %sset to %s", u.Remote, verb, u.shown())
	}
	return fmt.Sprintf("Remote '%s' %schanged from %s to %s", u.Remote, verb, program.Redact(u.oldAddress), u.shown())
}

func (u update) forecast(c clone) (string, *value.Map) {
	var would []string
	changes := revisionChange(u.head, u.want.id)
	if u.readdress {
		would = append(would, u.addressRemark("would be "))
		changes.Set(u.addressChange())
	}
	if u.fetches {
		would = append(would, "Remote '"+u.Remote+"' would be fetched")
	}
	span := "from " + short(u.base) + " to " + short(u.want.id)
	switch {
	case u.switches && u.base == "":
		would = append(would, fmt.Sprintf("New branch '%s' would be checked out, with %s as a starting point", u.Branch, u.want.describe(u.Remote)))
	case u.switches && !u.fetches && u.rewinds(c):
		would = append(would, "Branch '"+u.Branch+"' would be checked out and hard-reset to "+short(u.want.id))
	case u.switches:
		would = append(would, "Branch '"+u.Branch+"' would be checked out and fast-forwarded to "+short(u.want.id))
	case !u.moves() && u.discard:
		would = append(would, u.Target+" is up-to-date, but with uncommitted changes. Since 'force_reset' is set to True, these local changes "+
			"would be reset. To only reset when there are changes in the remote repository, set 'force_reset' to 'remote-changes'")
		changes.Set("forced update", value.Bool(true))
		if len(would) == 1 && u.tracking == "" {
			would[0] += "."
		}
	case !u.moves():
	case u.fetches:
		would = append(would, "Repository would be updated "+span)
	case u.discard || u.rewinds(c):
		would = append(would, "Repository would be hard-reset "+span)
	default:
		would = append(would, "Repository would be fast-forwarded "+span)
	}
	if u.tracking != "" {
		would = append(would, "Tracking branch would be "+u.tracking)
	}
	return sentences(would), changes
}

func (u update) refspecs() (list []string) {
	var force string
	if u.ForceFetch {
		force = "+"
	}
	branches := func(name string) string {
		return force + "refs/heads/" + name + ":refs/remotes/" + u.Remote + "/" + name
	}
	tags := func(name string) string { return "+refs/tags/" + name + ":refs/tags/" + name }
	if u.Depth == 0 {
		list = append(words(branches(u.RefspecBranch)), program.If(u.FetchTags, tags(u.RefspecTag))...)
	}
	switch u.want.kind {
	case branchRevision:
		return append(list, branches(u.Rev))
	case tagRevision:
		return append(list, tags(u.Rev))
	default:
		return append(list, program.If(u.want.kind == headRevision && u.want.id != "", "HEAD")...)
	}
}

// sync brings the remote's address and refs up to date, and leaves the checkout alone.
func (u update) sync(c clone, changes *value.Map) (done []string) {
	if u.readdress {
		if c.setRemote(u.Remote, c.address); c.err == nil {
			changes.Set(u.addressChange())
		}
		done = append(done, u.addressRemark(""))
	}
	if len(u.staleTags) > 0 {
		if c.run("tag", words("--delete", "--"), u.staleTags); c.err == nil {
			changes.Set("deleted_tags", value.Strings(u.staleTags))
		}
		done = append(done, "The following tags were removed from the local checkout: "+strings.Join(u.staleTags, ", "))
	}
	if !u.fetches && len(u.newTags) == 0 || c.err != nil {
		return done
	}
	if c.run("fetch", words("--", u.Remote), u.refspecs()); c.err != nil {
		if strings.Contains(c.err.Error(), "non-fast-forward") {
			c.err = fmt.Errorf("%w\nSet 'force_fetch' to True to force the fetch", c.err)
		}
		return done
	}
	if len(u.newTags) > 0 {
		var tags value.Set
		for _, tag := range u.newTags {
			tags.Members.Set(tag, nil)
		}
		changes.Set("new_tags", value.String(value.Repr(&tags))) // as salt-call prints it
	}
	return append(done, u.shown()+" was fetched, resulting in updated refs")
}

func (u update) apply(c clone, _ decl.Writer, report *decl.Report) {
	report.Changes = value.NewMap()
	done := u.sync(c, report.Changes)
	if u.want.id != "" {
		if c.commit(u.want.id) == "" {
			c.fail(fmt.Errorf("Fetch did not successfully retrieve rev '%s' from %s", u.Rev, u.shown()))
		}
		u.refuse(c, true)
		done = slices.Concat(done, u.checkOut(c, report.Changes), u.track(c))
	}
	now := c.commit("HEAD")
	if c.err == nil {
		report.Changes.Update(revisionChange(u.head, now))
	}
	if u.Submodules && (u.moves() || u.switches) {
		c.updateSubmodules()
	}
	report.Comment = sentences(done)
	if now == u.head {
		report.Comment = u.upToDate() + "\n\nChanges made: " + report.Comment
	}
}

func (u update) checkOut(c clone, changes *value.Map) (done []string) {
	where := u.want.describe(u.Remote)
	forced := u.discard && !u.fetches || u.rewinds(c)
	if u.discard {
		c.git("reset", "--hard", "HEAD", "--")
		done = append(done, "Uncommitted changes were discarded")
	}
	force := program.If(u.ForceCheckout, "--force")
	if u.switches && u.base == "" {
		c.run("checkout", force, words("-b", u.Branch, u.want.id, "--"))
		u.track(c)
		return append(done, fmt.Sprintf("New branch '%s' was checked out, with %s as a starting point", u.Branch, where))
	}
	if u.switches {
		c.run("checkout", force, words(u.Branch, "--"))
		done = append(done, "'"+u.Branch+"' was checked out")
	}
	switch {
	case forced:
		if c.git("reset", "--hard", u.want.id, "--"); c.err == nil {
			changes.Set("forced update", value.Bool(true))
		}
		return append(done, "Repository was hard-reset to "+where)
	case u.want.isAt(u.base):
		return done
	case u.ForceReset != neverReset: // an untracked file in the way would stop a merge
		c.git("reset", "--hard", u.want.id, "--")
	default:
		c.git("merge", "--ff-only", u.want.id)
	}
	if u.want.kind == tagRevision || u.want.kind == idRevision {
		return append(done, "Repository was reset to "+u.Rev+" (fast-forward)")
	}
	return append(done, "Repository was fast-forwarded to "+where)
}
