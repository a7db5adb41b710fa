package iptables

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

type nameArg struct {
	Name string `arg:"name,required" doc:"What other states call this one."`
}

type saveArg struct {
	Save value.Value `arg:"save" doc:"Save the rules: to this file, or with True to the distribution's."`
}

// step makes a change, and saves the rules if asked to. Saved is then the comment, before the report of saving if it ends a line.
func (a saveArg) step(name string, f family, would, did, saved string, change func(context.Context, host.Writer) error) decl.Step {
	changes := value.MapOf("locale", name)
	return decl.Step{Would: would, Did: did, Changes: changes, Forecast: value.NewMap(), Do: func(ctx context.Context, w decl.Writer, r *decl.Report) error {
		if err := change(ctx, w.Writer); err != nil || !value.Truthy(a.Save) {
			return err
		}
		path, _ := a.Save.(value.String)
		report, err := f.save(ctx, w, string(path))
		if r.Changes, r.Comment = changes, saved; strings.HasSuffix(saved, "\n") {
			r.Comment += report
		}
		return err
	}}
}

type ruleStateArgs struct {
	nameArg
	chainArgs
	Position int `arg:"position" doc:"Where to insert the rule, from 1; or which rule to delete, if none is described."`
	saveArg
	Rules   []*value.Map `arg:"rules" doc:"Several rules, each with the arguments of this state."`
	Options *value.Map   `arg:"**" doc:"Long options of iptables. --state is connstate, and --name is name_."`
}

// A rule is one that a state describes.
type rule struct {
	ruleStateArgs
	chain   chain
	text    string
	words   []string
	present bool
}

type rulePlanner func(context.Context, decl.Reader, rule) (decl.Plan, error)

// each plans the state's one rule, or each of its rules.
func (plan rulePlanner) each(ctx context.Context, h decl.Reader, a ruleStateArgs) (decl.Plan, error) {
	if len(a.Rules) == 0 {
		return plan.one(ctx, h, a)
	}
	var all decl.Plan
	for i, fields := range a.Rules {
		given := value.MapOf("name", a.Name, "table", a.Table, "chain", a.Chain, "family", a.Family, "position", a.Position, "save", a.Save)
		given.Update(a.Options)
		given.Update(fields)
		args, err := decl.Bind[ruleStateArgs](value.Args{Named: given})
		var one decl.Plan
		if err == nil {
			one, err = plan.one(ctx, h, args)
		}
		if err != nil {
			return decl.Plan{}, fmt.Errorf("rule %d: %w", i+1, err)
		}
		all.Steps, all.Comment = append(all.Steps, one.Steps...), strings.TrimSpace(all.Comment+"\n"+one.Comment)
	}
	return all, nil
}

func (plan rulePlanner) one(ctx context.Context, h decl.Reader, a ruleStateArgs) (_ decl.Plan, err error) {
	r := rule{ruleStateArgs: a, chain: a.in(a.Family)}
	if r.text, err = buildRule(a.Options); err != nil {
		return decl.Plan{}, err
	}
	if r.words, err = splitRule(r.text); err != nil {
		return decl.Plan{}, err
	}
	if r.present, err = r.chain.has(ctx, h.Reader, r.words); err != nil {
		return decl.Plan{}, err
	}
	return plan(ctx, h, r)
}

func (r rule) adding(command, would string, add func(context.Context, host.Writer) error) decl.Plan {
	return decl.Steps(r.step(r.Name, r.Family, would,
		fmt.Sprintf("Set iptables rule for %s to: %s for %s", r.Name, command, r.Family),
		fmt.Sprintf("Set and saved iptables rule %s for %s\n%s\n", r.Name, r.Family, command), add))
}

// keeping plans for a rule that is there. As in Salt, saved rules that are out of date are written again, but not as a change.
func (r rule) keeping(ctx context.Context, h decl.Reader, command, comment string) (decl.Plan, error) {
	if !value.Truthy(r.Save) {
		return decl.Plan{Comment: comment}, nil
	}
	path, _ := r.Save.(value.String)
	if saved, err := r.Family.isSaved(ctx, h, string(path)); saved || err != nil {
		return decl.Plan{Comment: comment}, err
	}
	return decl.Steps(decl.Step{Would: comment, Expect: decl.Succeeded, Do: func(ctx context.Context, w decl.Writer, report *decl.Report) error {
		written, err := r.Family.save(ctx, w, string(path))
		report.Comment = fmt.Sprintf("%s\nSaved iptables rule %s for %s\n%s\n%s", comment, r.Name, r.Family, command, written)
		return err
	}}), nil
}

func appendState() decl.Def {
	return &decl.State[ruleStateArgs]{
		Name: "iptables.append",
		Doc:  "Ensure that a chain has a rule, adding it at the end.",
		Plan: rulePlanner(planAppend).each,
	}
}

func planAppend(ctx context.Context, h decl.Reader, r rule) (decl.Plan, error) {
	command, err := r.chain.show(h.Reader, "-A", "", r.text)
	if err != nil {
		return decl.Plan{}, err
	} else if r.present {
		return r.keeping(ctx, h, command, fmt.Sprintf("iptables rule for %s already set (%s) for %s", r.Name, command, r.Family))
	}
	return r.adding(command, fmt.Sprintf("iptables rule for %s needs to be set (%s) for %s", r.Name, command, r.Family),
		func(ctx context.Context, w host.Writer) error { return r.chain.change(ctx, w, "-A", r.words...) }), nil
}

func insertState() decl.Def {
	return &decl.State[ruleStateArgs]{
		Name: "iptables.insert",
		Doc:  "Ensure that a chain has a rule, inserting it at a position.",
		Plan: rulePlanner(planInsert).each,
	}
}

func planInsert(ctx context.Context, h decl.Reader, r rule) (decl.Plan, error) {
	if r.Position == 0 {
		return decl.Plan{}, errors.New("Position needs to be specified, or use append")
	}
	command, err := r.chain.show(h.Reader, "-I", strconv.Itoa(r.Position), r.text)
	if err != nil {
		return decl.Plan{}, err
	} else if r.present {
		return r.keeping(ctx, h, command, fmt.Sprintf("iptables rule for %s already set for %s (%s)", r.Name, r.Family, command))
	}
	return r.adding(command, fmt.Sprintf("iptables rule for %s needs to be set for %s (%s)", r.Name, r.Family, command),
		func(ctx context.Context, w host.Writer) error { return r.chain.insert(ctx, w, r.Position, r.words) }), nil
}

func deleteState() decl.Def {
	return &decl.State[ruleStateArgs]{
		Name: "iptables.delete",
		Doc:  "Ensure that a chain lacks a rule.",
		Plan: rulePlanner(planDelete).each,
	}
}

func planDelete(ctx context.Context, h decl.Reader, r rule) (decl.Plan, error) {
	var position string
	if r.Position != 0 && len(r.words) == 0 {
		length, err := r.chain.length(ctx, h.Reader)
		if err != nil {
			return decl.Plan{}, err
		}
		position = strconv.Itoa(r.Position)
		r.words, r.present = []string{position}, r.Position <= length
	}
	command, err := r.chain.show(h.Reader, "-D", position, r.text)
	if !r.present || err != nil {
		return decl.Satisfied("iptables rule for %s already absent for %s (%s)", r.Name, r.Family, command), err
	}
	return decl.Steps(r.step(r.Name, r.Family,
		fmt.Sprintf("iptables rule for %s needs to be deleted for %s (%s)", r.Name, r.Family, command),
		fmt.Sprintf("Delete iptables rule for %s %s", r.Name, command),
		fmt.Sprintf("Deleted and saved iptables rule %s for %s\n%s\n", r.Name, r.Family, command),
		func(ctx context.Context, w host.Writer) error { return r.chain.change(ctx, w, "-D", r.words...) })), nil
}

type chainStateArgs struct {
	Name  string `arg:"name,required" doc:"The chain."`
	Table string `arg:"table" default:"filter" doc:"The table."`
	familyArg
}

var chainPresent = decl.State[chainStateArgs]{
	Name: "iptables.chain_present",
	Doc:  "Ensure that a chain exists.",
	Plan: func(ctx context.Context, h decl.Reader, a chainStateArgs) (decl.Plan, error) {
		c := chain{a.Table, a.Name, a.Family}
		if exists, err := c.exists(ctx, h.Reader); exists || err != nil {
			return decl.Satisfied("iptables %s chain is already exist in %s table for %s", a.Name, a.Table, a.Family), err
		}
		return decl.Steps(saveArg{}.step(a.Name, a.Family,
			fmt.Sprintf("iptables %s chain in %s table needs to be set for %s", a.Name, a.Table, a.Family),
			fmt.Sprintf("iptables %s chain in %s table create success for %s", a.Name, a.Table, a.Family), "",
			func(ctx context.Context, w host.Writer) error { return c.change(ctx, w, "-N") })), nil
	},
}

var chainAbsent = decl.State[chainStateArgs]{
	Name: "iptables.chain_absent",
	Doc:  "Ensure that a chain does not exist.",
	Plan: func(ctx context.Context, h decl.Reader, a chainStateArgs) (decl.Plan, error) {
		c := chain{a.Table, a.Name, a.Family}
		if exists, err := c.exists(ctx, h.Reader); !exists || err != nil {
			return decl.Satisfied("iptables %s chain is already absent in %s table for %s", a.Name, a.Table, a.Family), err
		}
		return decl.Steps(saveArg{}.step(a.Name, a.Family,
			fmt.Sprintf("iptables %s chain in %s table needs to be removed %s", a.Name, a.Table, a.Family),
			fmt.Sprintf("iptables %s chain in %s table delete success for %s", a.Name, a.Table, a.Family), "", c.remove)), nil
	},
}

type policyStateArgs struct {
	nameArg
	policyArgs
	saveArg
}

var setPolicyState = decl.State[policyStateArgs]{
	Name: "iptables.set_policy",
	Doc:  "Ensure that a built-in chain has a policy.",
	Plan: func(ctx context.Context, h decl.Reader, a policyStateArgs) (decl.Plan, error) {
		c := a.in(a.Family)
		subject := fmt.Sprintf("iptables default policy for chain %s on table %s for %s", a.Chain, a.Table, a.Family)
		if now, err := c.policy(ctx, h.Reader); now == a.Policy || err != nil {
			return decl.Satisfied("%s already set to %s", subject, a.Policy), err
		}
		done := fmt.Sprintf(" default policy for %s to %s family %s", a.Chain, a.Policy, a.Family)
		return decl.Steps(a.step(a.Name, a.Family, subject+" needs to be set to "+a.Policy, "Set"+done, "Set and saved"+done,
			func(ctx context.Context, w host.Writer) error { return c.change(ctx, w, "-P", a.Policy) })), nil
	},
}

type flushArgs struct {
	nameArg
	chainArgs
	saveArg
}

var flushState = decl.State[flushArgs]{
	Name:   "iptables.flush",
	Doc:    "Delete the rules of a chain, or of a whole table.",
	Always: true,
	Plan: func(_ context.Context, _ decl.Reader, a flushArgs) (decl.Plan, error) {
		did := fmt.Sprintf("Flush iptables rules in %s table %s chain %s family", a.Table, a.Chain, a.Family)
		return decl.Steps(a.step(a.Name, a.Family,
			fmt.Sprintf("iptables rules in %s table %s chain %s family needs to be flushed", a.Name, a.Table, a.Family), did, did,
			func(ctx context.Context, w host.Writer) error { return a.in(a.Family).change(ctx, w, "-F") })), nil
	},
}
