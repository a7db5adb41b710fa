package test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// pretence is a state's result, told in advance.
type pretence struct {
	succeeds   bool
	changes    *value.Map
	would, did string
	expect     decl.Verdict
}

func (p pretence) plan() decl.Plan {
	if p.succeeds && p.changes.Len() == 0 {
		return decl.Plan{Comment: p.did, DryComment: p.would}
	}
	return decl.Steps(decl.Step{
		Would: p.would, Did: p.did, Changes: p.changes, Expect: p.expect,
		Do: func(_ context.Context, _ decl.Writer, report *decl.Report) error {
			if p.succeeds {
				return nil
			}
			report.Changes = p.changes
			return errors.New(p.did)
		},
	})
}

func pretendedChanges() *value.Map {
	return value.MapOf("testing", value.MapOf("old", "Unchanged", "new", "Something pretended to change"))
}

type fixedArgs struct {
	Name    value.Value `arg:"name" doc:"Any name."`
	Comment comment     `arg:"comment" doc:"The comment to report, or a list of its lines."`
	Other   *value.Map  `arg:"**" doc:"When a watch fires, result and changes are reported. Others are ignored."`
}

func watchFired(_ context.Context, h decl.Reader, a fixedArgs) (decl.Plan, error) {
	p := pretence{succeeds: true, did: a.Comment.or("Watch statement fired."), expect: decl.Succeeded}
	p.would, p.changes = p.did, value.MapOf("Requisites with changes", h.State.Triggers)
	if a.Other.Has("changes") {
		p.changes = a.Other.Map("changes")
	}
	if result, given := a.Other.Lookup("result"); given && !value.Truthy(result) {
		p.succeeds, p.expect = false, decl.Failed
	}
	return p.plan(), nil
}

var nop = decl.State[fixedArgs]{
	Name: "test.nop", Doc: "Do nothing, whatever the arguments.", Watch: watchFired,
	Plan: func(context.Context, decl.Reader, fixedArgs) (decl.Plan, error) {
		return decl.Satisfied("Success!"), nil
	},
}

var succeedWithoutChanges = decl.State[fixedArgs]{
	Name: "test.succeed_without_changes", Doc: "Succeed, and report no changes.", Watch: watchFired,
	Plan: func(_ context.Context, _ decl.Reader, a fixedArgs) (decl.Plan, error) {
		return decl.Plan{Comment: a.Comment.or("Success!")}, nil
	},
}

var succeedWithChanges = decl.State[fixedArgs]{
	Name: "test.succeed_with_changes", Doc: "Succeed, and pretend to have changed something.", Always: true, Watch: watchFired,
	Plan: func(_ context.Context, _ decl.Reader, a fixedArgs) (decl.Plan, error) {
		return pretence{
			succeeds: true, changes: pretendedChanges(), did: a.Comment.or("Success!"),
			would: "If we weren't testing, this would be successful with changes",
		}.plan(), nil
	},
}

var failWithoutChanges = decl.State[fixedArgs]{
	Name: "test.fail_without_changes", Doc: "Fail, and report no changes.", Always: true, Watch: watchFired,
	Plan: func(_ context.Context, _ decl.Reader, a fixedArgs) (decl.Plan, error) {
		return pretence{
			did: a.Comment.or("Failure!"), would: "If we weren't testing, this would be a failure!", expect: decl.Failed,
		}.plan(), nil
	},
}

var failWithChanges = decl.State[fixedArgs]{
	Name: "test.fail_with_changes", Doc: "Fail, and pretend to have changed something.", Always: true, Watch: watchFired,
	Plan: func(_ context.Context, _ decl.Reader, a fixedArgs) (decl.Plan, error) {
		return pretence{
			changes: pretendedChanges(), did: a.Comment.or("Failure!"),
			would: "If we weren't testing, this would be failed with changes",
		}.plan(), nil
	},
}

// chance is True, False, or either at random.
type chance bool

func (c *chance) Parse(v value.Value) error {
	if b, ok := v.(value.Bool); ok {
		*c = chance(b)
		return nil
	}
	if !value.Equal(v, value.String("Random")) {
		return errors.New("must be True, False or 'Random'")
	}
	*c = rand.IntN(2) == 0
	return nil
}

type configurableArgs struct {
	Name     value.Value `arg:"name" doc:"Any name."`
	Changes  chance      `arg:"changes" default:"true" doc:"Whether to report changes: True, False or Random."`
	Result   chance      `arg:"result" default:"true" doc:"Whether to succeed: True, False or Random."`
	Comment  comment     `arg:"comment" doc:"The comment to report, or a list of its lines."`
	Warnings []string    `arg:"warnings" doc:"Warnings to report."`
}

var configurable = decl.State[configurableArgs]{
	Name: "test.configurable_test_state", Doc: "Report the given result.", Always: true,
	Plan: func(_ context.Context, _ decl.Reader, a configurableArgs) (decl.Plan, error) {
		p := pretence{succeeds: bool(a.Result), did: a.Comment.text, would: cmp.Or(a.Comment.text, "This is a test")}
		if a.Changes {
			p.changes = pretendedChanges()
		} else {
			p.expect = decl.Succeeded // as in Salt, a dry run does not look at result
		}
		plan := p.plan()
		if a.Warnings != nil {
			plan.Extra = value.MapOf("warnings", a.Warnings)
		}
		return plan, nil
	},
	Watch: func(ctx context.Context, h decl.Reader, a configurableArgs) (decl.Plan, error) {
		return watchFired(ctx, h, fixedArgs{Comment: a.Comment, Other: value.MapOf("result", a.Result)})
	},
}

type notificationArgs struct {
	Text string `arg:"text,required" doc:"What to show."`
	fixedArgs
}

var showNotification = decl.State[notificationArgs]{
	Name: "test.show_notification", Doc: "Show a text as the state's comment.",
	Plan: func(_ context.Context, _ decl.Reader, a notificationArgs) (decl.Plan, error) {
		if a.Text == "" {
			return decl.Plan{}, errors.New("text is empty")
		}
		return decl.Plan{Comment: a.Text}, nil
	},
	Watch: func(ctx context.Context, h decl.Reader, a notificationArgs) (decl.Plan, error) {
		return watchFired(ctx, h, a.fixedArgs)
	},
}

type checkPillarArgs struct {
	Name       value.Value `arg:"name" doc:"Any name."`
	Present    []string    `arg:"present" doc:"Pillar keys that must exist."`
	Boolean    []string    `arg:"boolean" doc:"Pillar keys that must be True or False."`
	Integer    []string    `arg:"integer" doc:"Pillar keys that must be whole numbers."`
	String     []string    `arg:"string" doc:"Pillar keys that must be text."`
	Listing    []string    `arg:"listing" doc:"Pillar keys that must be lists."`
	Dictionary []string    `arg:"dictionary" doc:"Pillar keys that must be mappings."`
	Verbose    bool        `arg:"verbose" default:"false" doc:"Also name the keys that are as they should be."`
}

var checkPillar = decl.State[checkPillarArgs]{
	Name: "test.check_pillar", Doc: "Fail unless the pillar has the given keys, with the given types.",
	Plan: func(ctx context.Context, h decl.Reader, a checkPillarArgs) (decl.Plan, error) {
		pillar, err := h.Pillar(ctx)
		if err != nil {
			return decl.Plan{}, err
		}
		var faults, fine strings.Builder
		check := func(keys []string, wanted string) {
			for _, key := range keys {
				switch found, ok := value.Traverse(pillar, key, ""); {
				case !ok:
					fmt.Fprintf(&faults, "Pillar key \"%s\" is missing.\n", key)
				case wanted != "" && value.TypeOf(found) != wanted:
					fmt.Fprintf(&faults, "Pillar key \"%s\" is not <class '%s'>.\n", key, wanted)
				case a.Verbose && wanted == "":
					fmt.Fprintf(&fine, "- %s\n", key)
				case a.Verbose:
					fmt.Fprintf(&fine, "- %s (<class '%s'>)\n", key, wanted)
				}
			}
		}
		check(a.Boolean, "bool")
		check(a.Integer, "int")
		check(a.String, "str")
		check(a.Listing, "list")
		check(a.Dictionary, "dict")
		check(a.Present, "")
		comment := faults.String()
		if fine.Len() > 0 {
			comment += "Those keys passed the check:\n" + fine.String()
		}
		if faults.Len() > 0 {
			return decl.Plan{}, errors.New(comment)
		}
		return decl.Plan{Comment: comment}, nil
	},
}

// comment is text, or a list of lines.
type comment struct {
	text  string
	given bool
}

func (c *comment) Parse(v value.Value) error {
	*c = comment{strings.Join(value.Texts(v), "\n"), v != nil}
	return nil
}

func (c comment) or(fallback string) string {
	if c.given {
		return c.text
	}
	return fallback
}
