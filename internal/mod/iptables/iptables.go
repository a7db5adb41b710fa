// Package iptables manages the rules, chains and policies of iptables and ip6tables.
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

// Module returns the module's functions and states.
func Module() decl.Module {
	return decl.Module{Name: "iptables", Defs: []decl.Def{
		appendState(), insertState(), deleteState(), &chainPresent, &chainAbsent, &setPolicyState, &flushState,
		query("version", "Return the version of iptables.", version),
		query("build_rule", "Write a rule from long options given as arguments.", build),
		query("check", "Report whether a chain has a rule.", check),
		query("check_chain", "Report whether a chain exists.", checkChain),
		query("get_policy", "Return a chain's policy.", getPolicy),
		query("get_rules", "Return the tables, with their chains and rules.", getRules),
		query("get_saved_policy", "Return a chain's policy in the saved rules.", getSavedPolicy),
		query("get_saved_rules", "Return the saved tables, with their chains and rules.", getSavedRules),
		action("append", "Add a rule at the end of a chain, unless it is there.", appendRule),
		action("insert", "Insert a rule into a chain, unless it is there.", insertRule),
		action("delete", "Delete a rule, by its text or its position.", deleteRule),
		action("new_chain", "Make a chain.", onChain("-N", value.Bool(true))),
		action("delete_chain", "Delete a chain.", onChain("-X", value.Bool(true))),
		action("flush", "Delete the rules of a chain, or of a whole table.", onChain("-F", value.String(""))),
		action("set_policy", "Set a chain's policy.", setPolicy),
		action("save", "Write the present rules to a file.", save),
	}}
}

func query[A, R any](name, doc string, run func(context.Context, decl.Reader, A) (R, error)) decl.Def {
	return &decl.Query[A, R]{Name: "iptables." + name, Doc: doc, Run: run}
}

func action[A, R any](name, doc string, run func(context.Context, decl.Writer, A) (R, error)) decl.Def {
	return &decl.Action[A, R]{Name: "iptables." + name, Doc: doc, Run: run}
}

type familyArg struct {
	Family family `arg:"family" default:"ipv4" doc:"ipv4 or ipv6."`
}

type placeArgs struct {
	Table string `arg:"table" default:"filter" doc:"The table."`
	Chain string `arg:"chain" doc:"The chain."`
}

func (a placeArgs) in(f family) chain { return chain{a.Table, a.Chain, f} }

type chainArgs struct {
	placeArgs
	familyArg
}

func version(ctx context.Context, h decl.Reader, a familyArg) (string, error) {
	program, err := a.Family.program(h.Reader)
	if err != nil {
		return "", err
	}
	exit, err := h.Probe(ctx, host.Command{Args: []string{program, "--version"}})
	if words := strings.Fields(exit.Stdout); len(words) > 1 {
		return words[1], nil
	}
	return "", errors.Join(err, exit.Failure(program))
}

type buildArgs struct {
	placeArgs
	Command  string `arg:"command" doc:"With full, the command, such as A or insert."`
	Position string `arg:"position" doc:"With full, the rule's number."`
	Full     bool   `arg:"full" doc:"Write the whole command."`
	familyArg
	Options *value.Map `arg:"**" doc:"Long options of iptables. --state is connstate, and --name is name_."`
}

func build(_ context.Context, h decl.Reader, a buildArgs) (string, error) {
	a.Options.Delete("name")
	a.Options.Delete("save")
	rule, err := buildRule(a.Options)
	switch {
	case err != nil || !a.Full:
		return rule, err
	case a.Command == "":
		return "", errors.New("Command needs to be specified")
	case len(a.Command) > 1:
		a.Command = "-" + a.Command
	}
	return a.in(a.Family).show(h.Reader, "-"+a.Command, a.Position, rule)
}

// ruleText is a rule as it is written after the chain's name.
type ruleText []string

func (r *ruleText) Parse(v value.Value) (err error) {
	*r, err = splitRule(value.Str(v))
	return err
}

type ruleArgs struct {
	placeArgs
	Rule ruleText `arg:"rule,required" doc:"The rule, as iptables takes it."`
	familyArg
}

func check(ctx context.Context, h decl.Reader, a ruleArgs) (bool, error) {
	return a.in(a.Family).has(ctx, h.Reader, a.Rule)
}

func checkChain(ctx context.Context, h decl.Reader, a chainArgs) (bool, error) {
	return a.in(a.Family).exists(ctx, h.Reader)
}

func getPolicy(ctx context.Context, h decl.Reader, a chainArgs) (value.Value, error) {
	policy, err := a.in(a.Family).policy(ctx, h.Reader)
	return value.TextOrNone(policy), err
}

func getRules(ctx context.Context, h decl.Reader, a familyArg) (*value.Map, error) {
	text, err := a.Family.dump(ctx, h.Reader)
	if err != nil {
		return nil, err
	}
	return parseSaved(text)
}

type savedArgs struct {
	File string `arg:"conf_file" doc:"The file; by default the distribution's."`
	familyArg
}

func getSavedRules(ctx context.Context, h decl.Reader, a savedArgs) (*value.Map, error) {
	path, err := a.Family.savedPath(ctx, h.Env, a.File)
	if err != nil {
		return nil, err
	}
	text, err := h.ReadFile(path)
	if err != nil {
		return nil, err
	}
	tables, err := parseSaved(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tables, nil
}

type savedPolicyArgs struct {
	placeArgs
	savedArgs
}

func getSavedPolicy(ctx context.Context, h decl.Reader, a savedPolicyArgs) (value.Value, error) {
	tables, err := getSavedRules(ctx, h, a.savedArgs)
	return tables.Map(a.Table).Map(a.Chain).Get("policy"), err
}

func appendRule(ctx context.Context, w decl.Writer, a ruleArgs) (bool, error) {
	if present, err := check(ctx, w.Reader(), a); present || err != nil {
		return false, err
	}
	return true, a.in(a.Family).change(ctx, w.Writer, "-A", a.Rule...)
}

type positionArgs struct {
	placeArgs
	Position int      `arg:"position" doc:"The rule's number, from 1. To insert, -1 is the end."`
	Rule     ruleText `arg:"rule" doc:"The rule, as iptables takes it."`
	familyArg
}

func insertRule(ctx context.Context, w decl.Writer, a positionArgs) (value.Value, error) {
	if a.Position == 0 || len(a.Rule) == 0 {
		return nil, errors.New("Position and rule need to be specified")
	}
	c := a.in(a.Family)
	if present, err := c.has(ctx, w.Writer.Reader, a.Rule); present || err != nil {
		return value.Bool(false), err
	}
	return value.String(""), c.insert(ctx, w.Writer, a.Position, a.Rule)
}

func deleteRule(ctx context.Context, w decl.Writer, a positionArgs) (string, error) {
	if (a.Position == 0) == (len(a.Rule) == 0) {
		return "", errors.New("Specify either a position or a rule")
	} else if a.Position != 0 {
		a.Rule = ruleText{strconv.Itoa(a.Position)}
	}
	return "", a.in(a.Family).change(ctx, w.Writer, "-D", a.Rule...)
}

func onChain(verb string, success value.Value) func(context.Context, decl.Writer, chainArgs) (value.Value, error) {
	return func(ctx context.Context, w decl.Writer, a chainArgs) (value.Value, error) {
		return success, a.in(a.Family).change(ctx, w.Writer, verb)
	}
}

type policyArgs struct {
	placeArgs
	Policy string `arg:"policy,required" doc:"ACCEPT or DROP."`
	familyArg
}

func setPolicy(ctx context.Context, w decl.Writer, a policyArgs) (string, error) {
	return "", a.in(a.Family).change(ctx, w.Writer, "-P", a.Policy)
}

type saveFileArgs struct {
	File string `arg:"filename" doc:"The file; by default the distribution's."`
	familyArg
}

func save(ctx context.Context, w decl.Writer, a saveFileArgs) (string, error) {
	return a.Family.save(ctx, w, a.File)
}
