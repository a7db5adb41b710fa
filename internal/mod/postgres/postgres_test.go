package postgres

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/decl/decltest"
	"github.com/brine-cm/brine/internal/mod/config"
	"github.com/brine-cm/brine/internal/testenv"
)

// installation holds the real psql, which starts much faster than Debian's wrapper.
func installation(t *testing.T) string {
	found := testenv.Must(filepath.Glob("/usr/lib/postgresql/*"))(t)
	return found[len(found)-1]
}

func TestStates(t *testing.T) {
	pg := testenv.NeedPostgres(t)
	socket, me := strings.Split(pg.Connection(), "'")[1], testenv.Must(user.Current())(t).Username
	env := decltest.NewEnv(t, decltest.Setup{
		Modules: []decl.Module{Module(), config.Module},
		Config: fmt.Sprintf("{postgres.host: %s, postgres.port: 5432, postgres.user: brine, postgres.pass: %s, postgres.bins_dir: %s/bin}",
			socket, testenv.PostgresPassword, installation(t)),
	})
	const odd = `'-o"d''d; \q :x=é'`
	converge := func(state, args string) {
		t.Helper()
		decltest.Converge(t, env, "postgres_"+state, "{user: "+me+", "+strings.ReplaceAll(args, "ODD", odd)+"}")
	}
	expect := func(table string) {
		t.Helper()
		decltest.Expect(t, env, strings.ReplaceAll(table, " =>", " | runas="+me+" =>"))
	}
	converge("group.present", "name: ODD")
	converge("user.present", "name: app, password: ODD, groups: [ODD], valid_until: '2090-01-01'")
	converge("user.present", `name: app, password: 'it''s\new', encrypted: scram-sha-256, createdb: True`)
	expect(`postgres.psql_query | SELECT current_user AS me, NULL AS none | user=app | password=it's\new => [{'me': 'app', 'none': ''}]
		postgres.psql_query | SELECT NULL AS none => [{'none': ''}]
		postgres.user_exists | app | user=app | password=wrong => error: authentication failed`)
	converge("user.present", "name: app, password: False")
	converge("database.present", "name: ODD, encoding: utf-8")
	converge("schema.present", "dbname: ODD, name: ODD, owner: app")
	converge("extension.present", "maintenance_db: ODD, name: hstore, ext_version: '1.7'")
	converge("extension.present", "maintenance_db: ODD, name: hstore, ext_version: '1.8', schema: ODD")
	converge("extension.absent", "maintenance_db: ODD, name: hstore")
	converge("language.absent", "maintenance_db: ODD, name: plpgsql")
	converge("language.present", "maintenance_db: ODD, name: plpgsql")
	converge("schema.absent", "dbname: ODD, name: ODD")
	converge("database.absent", "name: ODD")

	pg.Exec("CREATE TABLE a (id serial); CREATE TABLE b (); CREATE FUNCTION f(n int) RETURNS int LANGUAGE sql AS 'SELECT 1'")
	converge("privileges.present", "name: ODD, object_type: table, object_name: a, privileges: [select]")
	converge("privileges.present", "name: ODD, object_type: table, object_name: ALL, privileges: [SELECT, INSERT], grant_option: True")
	converge("privileges.absent", "name: ODD, object_type: table, object_name: ALL, privileges: ALL")
	converge("privileges.present", "name: app, object_type: sequence, object_name: a_id_seq, privileges: USAGE")
	converge("privileges.absent", "name: public, object_type: function, object_name: f(integer), privileges: EXECUTE")
	converge("privileges.present", "name: app, object_type: schema, object_name: public, privileges: ALL")
	converge("privileges.absent", "name: app, object_type: group, object_name: ODD")
	converge("privileges.present", "name: app, object_type: group, object_name: ODD, grant_option: True")
	converge("database.present", "name: postgres, owner: app, owner_recurse: True")
	expect(`postgres.psql_query | SELECT tableowner FROM pg_tables WHERE tablename = 'a' => [{'tableowner': 'app'}]
		postgres.psql_query | DELETE FROM a RETURNING id => error: read-only transaction
		postgres.psql_query | INSERT INTO a DEFAULT VALUES RETURNING id | write=True => [{'id': '1'}]
		postgres.has_privileges | app | nothing | table | SELECT => False
		postgres.privileges_grant | app | a | table | FLY => error: Invalid privilege(s)
		postgres.user_create | brief => True
		postgres.user_remove | brief => True
		postgres.user_remove | brief => False`)
	converge("group.absent", "name: ODD")
}

func TestClustersAndTablespaces(t *testing.T) {
	testenv.NeedPrograms(t, "pg_createcluster")
	testenv.InSandbox(t, func() {
		env := decltest.NewEnv(t, decltest.Setup{Modules: []decl.Module{Module(), config.Module}, Config: "postgres.bins_dir: " + installation(t) + "/bin"})
		version := filepath.Base(installation(t))
		run := func(args ...string) {
			t.Helper()
			testenv.Check(t, exec.Command(args[0], args[1:]...).Run())
		}
		run("install", "-d", "-o", "postgres", "/srv/data", "/srv/fast")
		t.Setenv("TMPDIR", "/tmp")
		decltest.Converge(t, env, "postgres_initdb.present", "{name: /srv/data, password: secret}")
		if left, _ := filepath.Glob(filepath.Join(os.TempDir(), "brine-initdb-*")); len(left) > 0 {
			t.Errorf("the password is left in %s", left)
		}
		cluster := "{name: extra, version: '" + version + "', port: 5499}"
		decltest.Converge(t, env, "postgres_cluster.present", cluster)
		run("pg_ctlcluster", version, "extra", "start", "-o", "-F")
		decltest.Converge(t, env, "postgres_tablespace.present", "{name: fast, directory: /srv/fast/, db_port: 5499}")
		decltest.Converge(t, env, "postgres_user.present", "{name: app, db_port: 5499}")
		decltest.Converge(t, env, "postgres_tablespace.present", "{name: fast, directory: /srv/fast, owner: app, options: {seq_page_cost: 1.0}, db_port: 5499}")
		decltest.Converge(t, env, "postgres_tablespace.absent", "{name: fast, db_port: 5499}")
		decltest.Converge(t, env, "postgres_user.absent", "{name: app, db_port: 5499}")
		decltest.Converge(t, env, "postgres_cluster.absent", cluster)
	})
}
