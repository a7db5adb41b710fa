package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

func privilegeDefs() []decl.Def {
	return []decl.Def{
		state("privileges.present", "Ensure that a role has privileges on an object, or is in a group.", planGrant),
		state("privileges.absent", "Ensure that a role lacks privileges on an object, or is not in a group.", planRevoke),
		query("privileges_list", "Return who has which privileges on an object, and whether they may pass them on.", privilegesList),
		query("has_privileges", "Report whether a role was granted privileges.", func(ctx context.Context, s server, a grantArgs) (bool, error) {
			statements, err := a.granting(ctx, s)
			if _, missing := errors.AsType[*noObjectError](err); missing {
				return false, nil
			}
			return len(statements) == 0, err
		}),
		action("privileges_grant", "Grant privileges.", func(ctx context.Context, s server, a grantArgs) ([]string, error) {
			return a.granting(ctx, s)
		}),
		action("privileges_revoke", "Revoke privileges.", func(ctx context.Context, s server, a grantArgs) ([]string, error) {
			return a.revoking(ctx, s)
		}),
	}
}

// An objectType says where the catalogs keep the access lists of one type of object.
type objectType struct {
	privileges string
	// source has the columns name, as SQL writes it, plain, schema, acl, owner and oid.
	source, defaults string
}

func typeNamed(name string) (objectType, error) {
	global := func(table, prefix, owner string) string {
		return fmt.Sprintf("SELECT quote_ident(%[2]sname) AS name, %[2]sname AS plain, NULL::name AS schema, %[2]sacl AS acl, %[3]s AS owner FROM pg_catalog.%[1]s", table, prefix, owner)
	}
	const relations = `SELECT format('%I.%I', nspname, relname) AS name, relname AS plain, nspname AS schema, relacl AS acl, relowner AS owner
		FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE relkind IN `
	t, ok := map[string]objectType{
		"table":      {"INSERT SELECT UPDATE DELETE TRUNCATE REFERENCES TRIGGER", relations + "('r', 'p', 'v', 'm', 'f')", "r"},
		"sequence":   {"USAGE SELECT UPDATE", relations + "('S')", "s"},
		"schema":     {"USAGE CREATE", global("pg_namespace", "nsp", "nspowner"), "n"},
		"tablespace": {"CREATE", global("pg_tablespace", "spc", "spcowner"), "t"},
		"language":   {"USAGE", global("pg_language", "lan", "lanowner"), "l"},
		"database":   {"CREATE CONNECT TEMPORARY", global("pg_database", "dat", "datdba"), "d"},
		"function": {"EXECUTE", `SELECT p.oid, format('%I.%I(%s)', nspname, proname, pg_catalog.pg_get_function_identity_arguments(p.oid)) AS name,
			proname AS plain, nspname AS schema, proacl AS acl, proowner AS owner
			FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace WHERE prokind <> 'p'`, "f"},
		"group": {privileges: membership},
	}[name]
	if !ok {
		return t, fmt.Errorf("Invalid object_type: %s provided", name)
	}
	return t, nil
}

// membership is the one privilege that there is on a group.
const membership = "MEMBER"

type objectArgs struct {
	Object string `arg:"object_name,required" doc:"The object. ALL means every table, sequence or function of the schema."`
	Type   string `arg:"object_type,required" doc:"table, sequence, schema, tablespace, language, database, group or function."`
}

type schemaArg struct {
	Schema string `arg:"prepend" default:"public" doc:"The schema of a table, sequence or function."`
}

func (o objectArgs) inSchema() bool {
	return o.Type == "table" || o.Type == "sequence" || o.Type == "function"
}

func (o objectArgs) isAll() bool { return o.inSchema() && o.Object == "ALL" }

// access returns rows of object, grantee, privilege and grantable. Every object that exists has at least one.
func (o objectArgs) access(ctx context.Context, s server, schema string) ([]*value.Map, error) {
	t, err := typeNamed(o.Type)
	if err != nil {
		return nil, err
	}
	if o.Type == "group" {
		return s.rows(ctx, `SELECT quote_ident(g.rolname) AS object, u.rolname AS grantee, '`+membership+`' AS privilege, admin_option AS grantable
			FROM pg_catalog.pg_roles g LEFT JOIN pg_catalog.pg_auth_members m ON m.roleid = g.oid LEFT JOIN pg_catalog.pg_roles u ON u.oid = m.member
			WHERE g.rolname = `+literal(o.Object))
	}
	condition := when(o.inSchema(), "schema = "+literal(schema)+" AND ")
	switch {
	case o.isAll():
		condition += "true"
	case o.Type == "function" && strings.Contains(o.Object, "("):
		condition = "o.oid IN (to_regprocedure(" + literal(identifier(schema)+"."+o.Object) + "))"
	default:
		condition += "plain = " + literal(o.Object)
	}
	return s.rows(ctx, `SELECT o.name AS object, CASE WHEN a.grantee = 0 THEN 'public' ELSE pg_catalog.pg_get_userbyid(a.grantee) END AS grantee,
		privilege_type AS privilege, is_grantable AS grantable FROM (`+t.source+`) o
		LEFT JOIN LATERAL aclexplode(coalesce(acl, acldefault('`+t.defaults+`', owner))) a ON true WHERE `+condition)
}

type listPrivilegesArgs struct {
	Object string `arg:"name,required" doc:"The object."`
	Type   string `arg:"object_type,required" doc:"Its type."`
	schemaArg
	login
}

func privilegesList(ctx context.Context, s server, a listPrivilegesArgs) (*value.Map, error) {
	rows, err := objectArgs{a.Object, a.Type}.access(ctx, s, a.Schema)
	listed := value.NewMap()
	for _, row := range rows {
		switch grantee, grantable := row.Text("grantee"), row.Text("grantable") == "t"; {
		case grantee == "":
		case a.Type == "group":
			listed.Set(grantee, value.Bool(grantable))
		default:
			listed.UpdateDeep(value.MapOf(grantee, value.MapOf(row.Text("privilege"), grantable)), false)
		}
	}
	return listed, err
}

type grant struct {
	Role string `arg:"name,required" doc:"The role, or public."`
	objectArgs
	Privileges  value.Value `arg:"privileges" doc:"Such as SELECT, or ALL. A group takes none."`
	GrantOption bool        `arg:"grant_option" doc:"The role may pass them on."`
	schemaArg
}

type grantArgs struct {
	grant
	login
}

type grantStateArgs struct {
	grant
	stateLogin
}

// privileges returns only words from the type's own list, so they are safe in a statement.
func (g grant) privileges() (wanted []string, err error) {
	t, err := typeNamed(g.Type)
	known := strings.Fields(t.privileges)
	switch {
	case err != nil:
		return nil, err
	case g.Type == "group" && value.Truthy(g.Privileges):
		return nil, errors.New("The privileges option should not be set for object_type group")
	case g.Type == "group":
		return known, nil
	case !value.Truthy(g.Privileges):
		return nil, errors.New("privileges must name at least one privilege")
	}
	for _, name := range value.CommaList(g.Privileges) {
		switch name = strings.ToUpper(name); {
		case name == "ALL":
			return known, nil
		case name == "TEMP" && g.Type == "database":
			name = "TEMPORARY"
		case !slices.Contains(known, name):
			return nil, fmt.Errorf("Invalid privilege(s): %s provided for object %s", name, g.Type)
		}
		wanted = append(wanted, name)
	}
	return wanted, nil
}

// holdings lists the objects, and for each the wanted privileges that the role has there.
func (g grant) holdings(ctx context.Context, s server, wanted []string, withOption bool) (objects []string, held map[string][]string, err error) {
	rows, err := g.access(ctx, s, g.Schema)
	held = map[string][]string{}
	for _, row := range rows {
		object, privilege := row.Text("object"), row.Text("privilege")
		if _, seen := held[object]; !seen {
			objects, held[object] = append(objects, object), nil
		}
		if row.Text("grantee") == g.grantee() && slices.Contains(wanted, privilege) && (!withOption || row.Text("grantable") == "t") {
			held[object] = append(held[object], privilege)
		}
	}
	return objects, held, err
}

func (g grant) grantee() string {
	if g.Role == "PUBLIC" {
		return "public"
	}
	return g.Role
}

// on writes what is granted or revoked. An object's name comes quoted from the server.
func (g grant) on(privileges, objects []string) string {
	if g.Type == "group" {
		return objects[0]
	}
	return strings.Join(privileges, ", ") + " ON " + strings.ToUpper(g.Type) + " " + strings.Join(objects, ", ")
}

type noObjectError struct{ error }

func (e *noObjectError) Unwrap() error { return e.error }

func (g grant) granting(ctx context.Context, s server) ([]string, error) {
	wanted, err := g.privileges()
	if err != nil {
		return nil, err
	}
	objects, held, err := g.holdings(ctx, s, wanted, g.GrantOption)
	if err == nil && len(objects) == 0 && !g.isAll() {
		err = &noObjectError{decl.Missing("The %s %s does not exist", g.Type, g.Object)}
	}
	objects = slices.DeleteFunc(objects, func(object string) bool {
		return !slices.ContainsFunc(wanted, func(privilege string) bool { return !slices.Contains(held[object], privilege) })
	})
	if err != nil || len(objects) == 0 {
		return nil, err
	}
	option := " WITH GRANT OPTION"
	if g.Type == "group" {
		option = " WITH ADMIN OPTION"
	}
	return []string{"GRANT " + g.on(wanted, objects) + " TO " + identifier(g.grantee()) + when(g.GrantOption, option)}, nil
}

func (g grant) revoking(ctx context.Context, s server) ([]string, error) {
	wanted, err := g.privileges()
	if err != nil {
		return nil, err
	}
	objects, held, err := g.holdings(ctx, s, wanted, false)
	if objects = slices.DeleteFunc(objects, func(object string) bool { return len(held[object]) == 0 }); len(objects) == 0 {
		return nil, s.unlessGone(ctx, err)
	}
	return []string{"REVOKE " + g.on(wanted, objects) + " FROM " + identifier(g.grantee())}, nil
}

func (g grant) subject() string {
	if g.Type == "group" || g.Privileges == nil {
		return "The privilege(s): " + g.Object
	}
	return "The privilege(s): " + strings.Join(value.CommaList(g.Privileges), ",")
}

// verified fails a step that left work, because PostgreSQL only warns when a role may not grant or revoke.
func verified(step decl.Step, s server, remaining func(context.Context, server) ([]string, error)) decl.Plan {
	do := step.Do
	step.Do = func(ctx context.Context, w decl.Writer, r *decl.Report) error {
		if err := do(ctx, w, r); err != nil {
			return err
		}
		left, err := remaining(ctx, s)
		if len(left) > 0 {
			return fmt.Errorf("%s had no effect: the connecting role may not grant these privileges, or another role granted them", left[0])
		}
		return err
	}
	return decl.Steps(step)
}

func planGrant(ctx context.Context, s server, a grantStateArgs) (decl.Plan, error) {
	statements, err := a.granting(ctx, s)
	would := a.subject() + " are set to be granted to " + a.Role
	if len(statements) == 0 {
		return decl.Satisfied("The requested privilege(s) are already set"), foresee(err, would)
	}
	return verified(s.step(would, a.subject()+" have been granted to "+a.Role, value.MapOf(a.Role, "Present"), statements...), s, a.granting), nil
}

func planRevoke(ctx context.Context, s server, a grantStateArgs) (decl.Plan, error) {
	statements, err := a.revoking(ctx, s)
	if len(statements) == 0 {
		return decl.Satisfied("The requested privilege(s) are not set so cannot be revoked"), err
	}
	return verified(s.step(a.subject()+" are set to be revoked from "+a.Role, a.subject()+" have been revoked from "+a.Role,
		value.MapOf(a.Role, "Absent"), statements...), s, a.revoking), nil
}
