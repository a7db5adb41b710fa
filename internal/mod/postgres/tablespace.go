package postgres

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

const tablespaces catalog = `SELECT spcname AS key, pg_catalog.pg_get_userbyid(spcowner) AS "Owner", spcacl AS "ACL", spcoptions AS "Opts",
	pg_catalog.pg_tablespace_location(oid) AS "Location" FROM pg_catalog.pg_tablespace`

func tablespaceDefs() []decl.Def {
	k := kind{"tablespace", "Tablespace", tablespaces, dropping("TABLESPACE")}
	return []decl.Def{
		state("tablespace.present", "Ensure that a tablespace exists, with the given owner and options.", k.planTablespace), k.absent(),
		k.lister("tablespace_list"), k.tester("tablespace_exists"), k.remover("tablespace_remove"),
		action("tablespace_alter", "Change a tablespace.", alterTablespace),
		action("tablespace_create", "Make a tablespace.", func(_ context.Context, _ server, a createTablespaceArgs) ([]string, error) {
			return []string{a.create()}, nil
		}),
	}
}

type tablespaceSettings struct {
	nameArg
	Directory string     `arg:"directory,required,alias=location" doc:"Its folder, which must exist."`
	Options   *value.Map `arg:"options" doc:"Options such as random_page_cost."`
	Owner     string     `arg:"owner" doc:"The role that owns it."`
}

func (t tablespaceSettings) create() string {
	return "CREATE TABLESPACE " + identifier(t.Name) + clause("OWNER", t.Owner, identifier) + " LOCATION " + literal(t.Directory) +
		when(t.Options.Len() > 0, " WITH "+optionList(t.Options))
}

func optionList(options *value.Map) string {
	var pairs []string
	for name, v := range options.Fields() {
		pairs = append(pairs, identifier(name)+" = "+literal(value.Str(v)))
	}
	return "(" + strings.Join(pairs, ", ") + ")"
}

type createTablespaceArgs struct {
	tablespaceSettings
	login
}

type alterTablespaceArgs struct {
	namedArgs
	NewName  string     `arg:"new_name" doc:"Its new name."`
	NewOwner string     `arg:"new_owner" doc:"Its new owner."`
	Set      *value.Map `arg:"set_option" doc:"Options to set."`
	Reset    string     `arg:"reset_option" doc:"An option to remove."`
}

func alterTablespace(_ context.Context, _ server, a alterTablespaceArgs) ([]string, error) {
	alter := "ALTER TABLESPACE " + identifier(a.Name)
	return []string{
		"BEGIN", clause(alter+" OWNER TO", a.NewOwner, identifier), when(a.Set.Len() > 0, alter+" SET "+optionList(a.Set)),
		when(a.Reset != "", alter+" RESET ("+identifier(a.Reset)+")"), clause(alter+" RENAME TO", a.NewName, identifier), "COMMIT",
	}, nil
}

type tablespaceStateArgs struct {
	tablespaceSettings
	stateLogin
}

func (k kind) planTablespace(ctx context.Context, s server, a tablespaceStateArgs) (decl.Plan, error) {
	now, err := s.find(ctx, tablespaces, a.Name)
	if now == nil {
		return k.creating(s, a.Name, a.create()), err
	}
	if location := now.Text("Location"); location != filepath.Clean(a.Directory) {
		return decl.Plan{}, fmt.Errorf("Tablespace %s is in %s, and cannot be moved to %s", a.Name, location, a.Directory)
	}
	plan, subject, alter := k.satisfied(a.Name), "Tablespace "+a.Name, "ALTER TABLESPACE "+identifier(a.Name)
	if a.Owner != "" && a.Owner != now.Text("Owner") {
		plan.Steps = append(plan.Steps, s.step(subject+" owner to be altered", subject+" owner changed",
			value.MapOf(a.Name, value.MapOf("owner", a.Owner)), alter+" OWNER TO "+identifier(a.Owner)))
	}
	has, stale := strings.Split(strings.Trim(now.Text("Opts"), "{}"), ","), value.NewMap()
	for name, v := range a.Options.Fields() {
		if !slices.Contains(has, name+"="+value.Str(v)) {
			stale.Set(name, v)
		}
	}
	if stale.Len() > 0 {
		plan.Steps = append(plan.Steps, s.step(subject+" options to be\n                        altered", subject+" opts changed",
			value.MapOf(a.Name, value.MapOf("options", stale)), alter+" SET "+optionList(stale)))
	}
	return plan, nil
}
