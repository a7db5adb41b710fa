package postgres

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/value"
)

type datadirArg struct {
	Name string `arg:"name,required" doc:"The data folder."`
}

func (a datadirArg) exists(h host.Reader) bool { return h.Exists(filepath.Join(a.Name, "PG_VERSION")) }

type initdbArgs struct {
	datadirArg
	Auth      string `arg:"auth" default:"password" doc:"How clients are authenticated."`
	User      string `arg:"user" doc:"The superuser's name."`
	Password  string `arg:"password" doc:"The superuser's password."`
	Encoding  string `arg:"encoding" default:"UTF8" doc:"The default character encoding."`
	Locale    string `arg:"locale" doc:"The default locale."`
	WALDir    string `arg:"waldir" doc:"The folder of the write-ahead log."`
	Checksums bool   `arg:"checksums" doc:"Keep checksums of the pages."`
	RunAs     string `arg:"runas" doc:"The system user that runs initdb; by default postgres."`
}

func (a initdbArgs) initialize(ctx context.Context, w decl.Writer, _ *decl.Report) error {
	owner, err := w.LookupUser(cmp.Or(a.RunAs, "postgres"))
	if err != nil {
		return err
	}
	var passwordFile string
	if a.Password != "" {
		if passwordFile, err = w.WriteTemp("", "brine-initdb-*", strings.NewReader(a.Password+"\n")); err != nil {
			return err
		}
		defer w.Remove(passwordFile) //nolint:errcheck // The outcome of initdb matters more.
		if err := w.Chown(passwordFile, host.Owner{UID: owner.UID, GID: owner.GID}); err != nil {
			return err
		}
	}
	_, err = runTool(host.WithRunAs(ctx, owner), w.Reader(), w.Run, "initdb",
		"--pgdata="+a.Name, flag("username", a.User), flag("auth", a.Auth), flag("encoding", a.Encoding), flag("locale", a.Locale),
		flag("waldir", a.WALDir), flag("pwfile", passwordFile), when(a.Checksums, "--data-checksums"))
	return err
}

var initdbPresent = decl.State[initdbArgs]{
	Name: "postgres_initdb.present",
	Doc:  "Ensure that a data folder is initialized.",
	Plan: func(_ context.Context, h decl.Reader, a initdbArgs) (decl.Plan, error) {
		subject := "Postgres data directory " + a.Name
		if a.exists(h.Reader) {
			return decl.Satisfied("%s is already present", subject), nil
		}
		return decl.Steps(decl.Step{
			Would: subject + " is set to be initialized", Did: subject + " has been initialized",
			Changes: value.MapOf(a.Name, "Present"), Forecast: value.NewMap(), Do: a.initialize,
		}), nil
	},
}

var datadirInit = decl.Action[initdbArgs, bool]{
	Name: "postgres.datadir_init",
	Doc:  "Initialize a data folder, unless that is done.",
	Run: func(ctx context.Context, w decl.Writer, a initdbArgs) (bool, error) {
		if a.exists(w.Writer.Reader) {
			return false, nil
		}
		return true, a.initialize(ctx, w, nil)
	},
}

var datadirExists = decl.Query[datadirArg, bool]{
	Name: "postgres.datadir_exists",
	Doc:  "Report whether a data folder is initialized.",
	Run:  func(_ context.Context, h decl.Reader, a datadirArg) (bool, error) { return a.exists(h.Reader), nil },
}
