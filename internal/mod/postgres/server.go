package postgres

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/config"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

// login is how the execution functions say where to connect.
type login struct {
	User     string `arg:"user" doc:"The role to connect as."`
	Host     string `arg:"host" doc:"The server, or the folder of its socket."`
	Port     string `arg:"port" doc:"Its port."`
	Database string `arg:"maintenance_db" doc:"The database to connect to."`
	Password string `arg:"password" doc:"The role's password."`
	RunAs    string `arg:"runas" doc:"The system user that runs psql; by default postgres, for a local server."`
}

// stateLogin is how the states say it.
type stateLogin struct {
	RunAs      string `arg:"user" doc:"The system user that runs psql; by default postgres, for a local server."`
	Database   string `arg:"maintenance_db" doc:"The database to connect to."`
	DBUser     string `arg:"db_user" doc:"The role to connect as."`
	DBPassword string `arg:"db_password" doc:"Its password."`
	DBHost     string `arg:"db_host" doc:"The server, or the folder of its socket."`
	DBPort     string `arg:"db_port" doc:"Its port."`
}

type connector interface{ connection() login }

func (l login) connection() login { return l }

func (l stateLogin) connection() login {
	return login{l.DBUser, l.DBHost, l.DBPort, l.Database, l.DBPassword, l.RunAs}
}

// A server is a database that psql can reach.
type server struct {
	login
	h       host.Reader
	psql    string
	timeout time.Duration
}

func findProgram(ctx context.Context, h decl.Reader, name string) (string, error) {
	folder, err := config.Option(ctx, h.Env, "postgres.bins_dir")
	if err != nil {
		return "", err
	}
	candidates := []string{filepath.Join(folder, name), name}
	if packaged, _ := h.Glob("/usr/lib/postgresql/*/bin/" + name); len(packaged) > 0 {
		candidates = append(candidates, packaged[len(packaged)-1])
	}
	for _, candidate := range candidates {
		if path, err := h.LookPath(candidate); err == nil {
			return path, nil
		}
	}
	return "", decl.Missing("%s is not installed, or postgres.bins_dir does not name its folder", name)
}

// connect fills what the arguments leave open from the postgres.* settings.
func connect(ctx context.Context, h decl.Reader, c connector) (s server, err error) {
	s.login, s.h = c.connection(), h.Reader
	var timeout string
	for name, field := range map[string]*string{
		"user": &s.User, "host": &s.Host, "port": &s.Port, "maintenance_db": &s.Database, "pass": &s.Password, "timeout": &timeout,
	} {
		if *field == "" {
			if *field, err = config.Option(ctx, h.Env, "postgres."+name); err != nil {
				return s, err
			}
		}
	}
	seconds, err := strconv.ParseFloat(cmp.Or(timeout, "0"), 64)
	if err != nil {
		return s, fmt.Errorf("postgres.timeout must be a number of seconds, not '%s'", timeout)
	}
	if s.RunAs == "" && (s.Host == "" || s.Host[0] == '/') {
		s.RunAs = "postgres"
	}
	s.User, s.Database, s.timeout = cmp.Or(s.User, s.RunAs), cmp.Or(s.Database, "postgres"), time.Duration(seconds*float64(time.Second))
	s.psql, err = findProgram(ctx, h, "psql")
	return s, err
}

func (s server) in(database string) server {
	s.Database = database
	return s
}

func as(ctx context.Context, h host.Reader, name string) (context.Context, error) {
	if name == "" {
		return ctx, nil
	}
	user, err := h.LookupUser(name)
	if err != nil {
		return nil, decl.Missing("cannot run as %s: %v", name, err)
	}
	return host.WithRunAs(ctx, user), nil
}

// send keeps the script and the login off the command line, which every user can read.
func (s server) send(ctx context.Context, run program.Runner, script string) (string, error) {
	if strings.ContainsRune(script, 0) {
		return "", errors.New("PostgreSQL takes no NUL character in a name or a value")
	}
	ctx, err := as(ctx, s.h, s.RunAs)
	if err != nil {
		return "", err
	}
	env := []string{"PGCLIENTENCODING=UTF8", "PGDATESTYLE=ISO"}
	for name, text := range map[string]string{"PGUSER": s.User, "PGHOST": s.Host, "PGPORT": s.Port, "PGDATABASE": s.Database, "PGPASSWORD": s.Password} {
		if text != "" {
			env = append(env, name+"="+text)
		}
	}
	exit, err := run(ctx, host.Command{
		// A terse error does not quote the statement, which may hold a password.
		Args: []string{s.psql, "--no-psqlrc", "--no-password", "--quiet", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"},
		Dir:  "/", Env: env, Stdin: strings.NewReader(script + "\n"), Timeout: s.timeout,
	})
	if err == nil && exit.Code == 2 { // An earlier state may start the server, or make the database.
		return "", decl.Missing("%v", exit.Failure("psql"))
	}
	return exit.Stdout, cmp.Or(err, exit.Failure("psql"))
}

func (s server) exec(ctx context.Context, w host.Writer, statements ...string) error {
	_, err := s.send(ctx, w.Run, strings.Join(statements, ";\n")+";")
	return err
}

func copyOut(query string) string {
	return "COPY (" + strings.TrimRight(query, "; \t\r\n") + "\n) TO STDOUT WITH (FORMAT csv, HEADER, FORCE_QUOTE *, NULL '')"
}

// rows returns each row as a mapping of texts, in which NULL is empty.
func (s server) rows(ctx context.Context, query string) ([]*value.Map, error) {
	return parseRows(s.send(ctx, s.h.Probe, "START TRANSACTION READ ONLY;\n"+copyOut(query)+";\nCOMMIT;"))
}

func parseRows(text string, err error) (rows []*value.Map, _ error) {
	if err != nil {
		return nil, err
	}
	records, err := csv.NewReader(strings.NewReader(keepEmptyRows(text))).ReadAll()
	for i := 1; i < len(records); i++ {
		row := value.NewMap()
		for column, name := range records[0] {
			row.Set(name, value.String(records[i][column]))
		}
		rows = append(rows, row)
	}
	return rows, err
}

// keepEmptyRows marks the rows that are one NULL, which encoding/csv would skip.
func keepEmptyRows(text string) string {
	var marked strings.Builder
	quotes := 0
	for line := range strings.Lines(text) {
		if line == "\n" && quotes%2 == 0 {
			marked.WriteString(`""`)
		}
		marked.WriteString(line)
		quotes += strings.Count(line, `"`)
	}
	return marked.String()
}

// A catalog is a query whose column "key" names its rows.
type catalog string

func (s server) list(ctx context.Context, c catalog) (*value.Map, error) {
	rows, err := s.rows(ctx, string(c)+" ORDER BY 1")
	listed := value.NewMap()
	for _, row := range rows {
		key, _ := row.Delete("key")
		listed.SetKey(key, row)
	}
	return listed, err
}

// find returns nil if there is no such row. The server compares, because it shortens long names.
func (s server) find(ctx context.Context, c catalog, name string) (*value.Map, error) {
	rows, err := s.rows(ctx, "SELECT * FROM ("+string(c)+") listed WHERE key = "+literal(name)+"::name")
	if len(rows) == 0 {
		return nil, err
	}
	rows[0].Delete("key")
	return rows[0], err
}

// foresee words the dry run of a state whose database, or object, an earlier state may yet make.
func foresee(err error, would string) error {
	if missing, ok := errors.AsType[*decl.MissingError](err); ok {
		missing.Would = would
	}
	return err
}

// unlessGone forgives a failure to connect to a database that does not exist: nothing is left in it to remove.
func (s server) unlessGone(ctx context.Context, err error) error {
	if err != nil {
		if row, listErr := s.in("postgres").find(ctx, databases, s.Database); row == nil && listErr == nil {
			return nil
		}
	}
	return err
}
