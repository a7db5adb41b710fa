package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

const (
	roles catalog = `SELECT rolname AS key, rolsuper, rolinherit, rolcreaterole, rolcreatedb, rolcanlogin, rolreplication,
		rolconnlimit, rolvaliduntil::timestamp(0), rolconfig, array_to_json(ARRAY(
			SELECT DISTINCT g.rolname FROM pg_catalog.pg_auth_members m JOIN pg_catalog.pg_roles g ON g.oid = m.roleid WHERE m.member = r.oid ORDER BY 1
		)) AS groups FROM pg_catalog.pg_roles r`
	// Only a superuser may read this.
	passwords catalog = "SELECT rolname AS key, rolpassword FROM pg_catalog.pg_authid"
)

func roleDefs() []decl.Def {
	user, group := kind{"user", "User", roles, dropping("ROLE")}, kind{"group", "Group", roles, dropping("ROLE")}
	defs := []decl.Def{
		query("user_list", "Describe every role.", userList), query("role_get", "Describe one role.", roleGet), user.tester("user_exists"),
	}
	for _, k := range []kind{user, group} {
		defs = append(defs,
			state(k.noun+".present", "Ensure that the "+k.noun+" exists, with the given attributes.", k.planRole), k.absent(),
			action(k.noun+"_create", "Make a "+k.noun+".", k.createRole), action(k.noun+"_update", "Change a "+k.noun+".", k.updateRole),
			k.remover(k.noun+"_remove"))
	}
	return defs
}

type listRolesArgs struct {
	login
	WithPassword bool `arg:"return_password" doc:"Include the passwords' hashes."`
}

func userList(ctx context.Context, s server, a listRolesArgs) (*value.Map, error) {
	rows, err := s.list(ctx, roles)
	var hashes *value.Map
	if err == nil && a.WithPassword {
		hashes, err = s.list(ctx, passwords)
	}
	described := value.NewMap()
	for name := range rows.Fields() {
		role := describeRole(rows.Map(name))
		if a.WithPassword {
			role.Set("password", hashes.Map(name).Get("rolpassword"))
		}
		described.Set(name, role)
	}
	return described, err
}

func describeRole(row *value.Map) *value.Map {
	is := func(column string) bool { return row.Text(column) == "t" }
	role := value.MapOf("superuser", is("rolsuper"), "inherits privileges", is("rolinherit"), "can create roles", is("rolcreaterole"),
		"can create databases", is("rolcreatedb"), "can update system catalogs", nil, "can login", is("rolcanlogin"),
		"replication", is("rolreplication"), "connections", nil, "expiry time", nil,
		"defaults variables", row.Text("rolconfig"), "groups", groupsOf(row))
	if limit, _ := strconv.Atoi(row.Text("rolconnlimit")); limit >= 0 {
		role.Set("connections", value.Int(limit))
	}
	if until := row.Text("rolvaliduntil"); until != "" {
		role.Set("expiry time", value.String(until))
	}
	return role
}

func groupsOf(role *value.Map) []value.Value {
	parsed, _ := value.ParseJSON(role.Text("groups")) // A role that does not exist has none.
	groups, _ := value.Items(parsed)
	return groups
}

type getRoleArgs struct {
	nameArg
	listRolesArgs
}

func roleGet(ctx context.Context, s server, a getRoleArgs) (value.Value, error) {
	all, err := userList(ctx, s, a.listRolesArgs)
	return all.Get(a.Name), err
}

type roleSettings struct {
	CreateDB    decl.Opt[bool] `arg:"createdb" doc:"It may make databases."`
	CreateRoles decl.Opt[bool] `arg:"createroles" doc:"It may make roles."`
	Encrypted   scheme         `arg:"encrypted" doc:"md5, which is the default, or scram-sha-256. With False, the server chooses."`
	Superuser   decl.Opt[bool] `arg:"superuser" doc:"It is a superuser."`
	Replication decl.Opt[bool] `arg:"replication" doc:"It may replicate."`
	Inherit     decl.Opt[bool] `arg:"inherit" doc:"It has the privileges of its groups."`
	Login       decl.Opt[bool] `arg:"login" doc:"It may log in; by default a new user may, and a new group may not."`
	ValidUntil  string         `arg:"valid_until" doc:"When its password expires."`
	Groups      value.Value    `arg:"groups" doc:"Roles that it is a member of, beside any others."`
	ConnLimit   decl.Opt[int]  `arg:"connlimit" doc:"How many connections it may have."`
}

type roleFlag struct {
	argument, keyword, column string
	wanted                    decl.Opt[bool]
}

func (r roleSettings) flags() []roleFlag {
	return slices.DeleteFunc([]roleFlag{
		{"createdb", "CREATEDB", "rolcreatedb", r.CreateDB},
		{"createroles", "CREATEROLE", "rolcreaterole", r.CreateRoles},
		{"superuser", "SUPERUSER", "rolsuper", r.Superuser},
		{"replication", "REPLICATION", "rolreplication", r.Replication},
		{"inherit", "INHERIT", "rolinherit", r.Inherit},
		{"login", "LOGIN", "rolcanlogin", r.Login},
	}, func(f roleFlag) bool { return !f.wanted.Set })
}

// statements bring a role from now, which is nil for a new one, to the settings. They name only the flags
// that differ, because a role that is not a superuser may not even mention some. A password of False removes it.
func (r roleSettings) statements(k kind, name string, now *value.Map, password value.Value) ([]string, error) {
	verb, options := "ALTER", ""
	if now == nil {
		verb, r.Login = "CREATE", decl.Some(r.Login.Or(k.noun == "user"))
	}
	for _, f := range r.flags() {
		if now == nil || f.wanted.Value != (now.Text(f.column) == "t") {
			options += " " + when(!f.wanted.Value, "NO") + f.keyword
		}
	}
	options += clause("VALID UNTIL", r.ValidUntil, literal) + when(r.ConnLimit.Set, fmt.Sprint(" CONNECTION LIMIT ", r.ConnLimit.Value))
	if removesPassword(password) {
		options += " PASSWORD NULL"
	} else if password != nil {
		hash, err := r.Encrypted.hash(name, value.Str(password))
		if err != nil {
			return nil, err
		}
		options += " PASSWORD " + literal(hash)
	}
	statements := []string{"BEGIN", verb + " ROLE " + identifier(name) + options}
	for _, group := range r.missingGroups(now) {
		statements = append(statements, "GRANT "+identifier(group)+" TO "+identifier(name))
	}
	return append(statements, "COMMIT"), nil
}

func removesPassword(password value.Value) bool {
	return password == value.Bool(false) || password == value.String("")
}

func (r roleSettings) missingGroups(now *value.Map) []string {
	if r.Groups == nil {
		return nil
	}
	return slices.DeleteFunc(value.CommaList(r.Groups), func(group string) bool { return value.Contains(groupsOf(now), value.String(group)) })
}

type roleArgs struct {
	namedArgs
	roleSettings
	RolePassword value.Value `arg:"rolepassword" doc:"Its password, plain or hashed. False removes it."`
}

func (k kind) createRole(ctx context.Context, s server, a roleArgs) ([]string, error) {
	if exists, err := k.exists(ctx, s, a.Name); exists || err != nil {
		return nil, err
	}
	return a.statements(k, a.Name, nil, a.RolePassword)
}

func (k kind) updateRole(ctx context.Context, s server, a roleArgs) ([]string, error) {
	now, err := s.find(ctx, roles, a.Name)
	if now == nil {
		return nil, err
	}
	return a.statements(k, a.Name, now, a.RolePassword)
}

type roleStateArgs struct {
	nameArg
	roleSettings
	Password        value.Value `arg:"password" doc:"Its password, plain or hashed. False removes it."`
	DefaultPassword value.Value `arg:"default_password" doc:"The password of a new role, if password is not given."`
	RefreshPassword bool        `arg:"refresh_password" doc:"Always set the password, as where the hashes cannot be read."`
	stateLogin
}

func (k kind) planRole(ctx context.Context, s server, a roleStateArgs) (decl.Plan, error) {
	now, err := s.find(ctx, roles, a.Name)
	if err != nil {
		return decl.Plan{}, err
	}
	if now == nil {
		statements, err := a.statements(k, a.Name, nil, cmp.Or(a.Password, a.DefaultPassword))
		return k.creating(s, a.Name, statements...), err
	}
	changes, err := a.compare(ctx, s, now)
	if err != nil || changes.Len() == 0 {
		return k.satisfied(a.Name), err
	}
	if !changes.Has("password") {
		a.Password = nil
	}
	statements, err := a.statements(k, a.Name, now, a.Password)
	step := s.step(k.title+" "+a.Name+" is set to be updated", "The "+k.noun+" "+a.Name+" has been updated", value.MapOf(a.Name, changes), statements...)
	step.Forecast = nil
	return decl.Steps(step), err
}

func (a roleStateArgs) compare(ctx context.Context, s server, now *value.Map) (*value.Map, error) {
	changes := value.NewMap()
	for _, f := range a.flags() {
		if f.wanted.Value != (now.Text(f.column) == "t") {
			changes.Set(f.argument, value.Bool(f.wanted.Value))
		}
	}
	if a.ConnLimit.Set && strconv.Itoa(a.ConnLimit.Value) != now.Text("rolconnlimit") {
		changes.Set("connlimit", value.Int(a.ConnLimit.Value))
	}
	if missing := a.missingGroups(now); len(missing) > 0 {
		changes.Set("groups", value.Strings(missing))
	}
	if a.ValidUntil != "" {
		same, err := s.find(ctx, catalog("SELECT rolname AS key FROM pg_catalog.pg_roles WHERE rolvaliduntil = "+literal(a.ValidUntil)), a.Name)
		if err != nil {
			return nil, err
		} else if same == nil {
			changes.Set("valid_until", value.String(a.ValidUntil))
		}
	}
	stale, err := a.passwordIsStale(ctx, s)
	if stale {
		changes.Set("password", value.Bool(true))
	}
	return changes, err
}

func (a roleStateArgs) passwordIsStale(ctx context.Context, s server) (bool, error) {
	if a.Password == nil || a.RefreshPassword {
		return a.Password != nil, nil
	}
	row, err := s.find(ctx, passwords, a.Name)
	if err != nil {
		return false, fmt.Errorf("cannot compare the password, which refresh_password avoids: %w", err)
	}
	stored := strings.TrimSpace(row.Text("rolpassword"))
	if removesPassword(a.Password) {
		return stored != "", nil
	}
	return !a.Encrypted.matches(a.Name, value.Str(a.Password), stored), nil
}
