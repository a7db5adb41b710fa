package postgres

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/program"
	"github.com/brine-cm/brine/internal/value"
)

func clusterDefs() []decl.Def {
	return []decl.Def{
		&clusterPresent, &clusterAbsent, &clusterCreate, &clusterRemove, &clusterList, &clusterExists,
		&initdbPresent, &datadirInit, &datadirExists,
	}
}

func runTool(ctx context.Context, h decl.Reader, run program.Runner, name string, args ...string) (string, error) {
	path, err := findProgram(ctx, h, name)
	if err != nil {
		return "", err
	}
	exit, err := run(ctx, host.Command{Args: append([]string{path}, nonEmpty(args)...), Dir: "/"})
	return exit.Stdout, cmp.Or(err, exit.Failure(name))
}

func nonEmpty(words []string) []string {
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}

func flag(name, text string) string { return when(text != "", "--"+name+"="+text) }

// clusters lists those that Debian's postgresql-common knows, by version/name.
func clusters(ctx context.Context, h decl.Reader) (*value.Map, error) {
	listing, err := runTool(ctx, h, h.Probe, "pg_lsclusters", "--no-header")
	found := value.NewMap()
	for line := range strings.Lines(listing) {
		if f := strings.Fields(line); len(f) >= 7 {
			port, _ := strconv.Atoi(f[2])
			found.Set(f[0]+"/"+f[1], value.MapOf("port", port, "status", f[3], "user", f[4], "datadir", strings.Join(f[5:len(f)-1], " "), "log", f[len(f)-1]))
		}
	}
	return found, err
}

type clusterArgs struct {
	Version string `arg:"version,required" doc:"PostgreSQL's major version."`
	Name    string `arg:"name" default:"main" doc:"The cluster's name."`
}

func (a clusterArgs) key() string { return a.Version + "/" + a.Name }

func (a clusterArgs) validate() error {
	if a.Version == "" || a.Name == "" || a.Version[0] == '-' || a.Name[0] == '-' {
		return fmt.Errorf("'%s' is not the version and name of a cluster", a.key())
	}
	return nil
}

func (a clusterArgs) remove(ctx context.Context, w decl.Writer, stop bool) error {
	if err := a.validate(); err != nil {
		return err
	}
	_, err := runTool(ctx, w.Reader(), w.Run, "pg_dropcluster", when(stop, "--stop"), a.Version, a.Name)
	return err
}

type createClusterArgs struct {
	clusterArgs
	Port        string `arg:"port" doc:"Its port."`
	Locale      string `arg:"locale" doc:"Its locale."`
	Encoding    string `arg:"encoding" doc:"Its character encoding."`
	DataDir     string `arg:"datadir" doc:"Its folder."`
	GroupAccess bool   `arg:"allow_group_access" doc:"Let the owner's group read the files."`
	Checksums   bool   `arg:"data_checksums" doc:"Keep checksums of the pages."`
	SegmentSize string `arg:"wal_segsize" doc:"The size of a WAL segment, in megabytes."`
}

func (a createClusterArgs) create(ctx context.Context, w decl.Writer, _ *decl.Report) error {
	if err := a.validate(); err != nil {
		return err
	}
	_, err := runTool(ctx, w.Reader(), w.Run, "pg_createcluster",
		flag("port", a.Port), flag("locale", a.Locale), flag("encoding", a.Encoding), flag("datadir", a.DataDir), a.Version, a.Name,
		"--", when(a.GroupAccess, "--allow-group-access"), when(a.Checksums, "--data-checksums"), flag("wal-segsize", a.SegmentSize))
	return err
}

var clusterPresent = decl.State[createClusterArgs]{
	Name: "postgres_cluster.present",
	Doc:  "Ensure that a cluster exists, on Debian and its like.",
	Plan: func(ctx context.Context, h decl.Reader, a createClusterArgs) (decl.Plan, error) {
		all, err := clusters(ctx, h)
		if err != nil || !all.Has(a.key()) {
			return decl.Steps(decl.Step{
				Would: "Cluster " + a.key() + " is set to be created", Did: "The cluster " + a.key() + " has been created",
				Changes: value.MapOf(a.key(), "Present"), Forecast: value.NewMap(), Do: a.create,
			}), err
		}
		port, folder := all.Map(a.key()).Text("port"), all.Map(a.key()).Text("datadir")
		if cmp.Or(a.Port, port) != port || filepath.Clean(cmp.Or(a.DataDir, folder)) != folder {
			return decl.Plan{}, fmt.Errorf("Cluster %s has wrong parameters which couldn't be changed on fly: its port is %s, and its datadir %s", a.key(), port, folder)
		}
		return decl.Satisfied("Cluster %s is already present", a.key()), nil
	},
}

var clusterAbsent = decl.State[clusterArgs]{
	Name: "postgres_cluster.absent",
	Doc:  "Ensure that a cluster and its data do not exist, on Debian and its like.",
	Plan: func(ctx context.Context, h decl.Reader, a clusterArgs) (decl.Plan, error) {
		if all, err := clusters(ctx, h); !all.Has(a.key()) {
			return decl.Satisfied("Cluster %s is not present, so it cannot be removed", a.key()), err
		}
		return decl.Steps(decl.Step{
			Would: "Cluster " + a.key() + " is set to be removed", Did: "Cluster " + a.key() + " has been removed",
			Changes: value.MapOf(a.Name, "Absent"), Forecast: value.NewMap(),
			Do: func(ctx context.Context, w decl.Writer, _ *decl.Report) error { return a.remove(ctx, w, true) },
		}), nil
	},
}

var clusterCreate = decl.Action[createClusterArgs, bool]{
	Name: "postgres.cluster_create",
	Doc:  "Make a cluster.",
	Run: func(ctx context.Context, w decl.Writer, a createClusterArgs) (bool, error) {
		return true, a.create(ctx, w, nil)
	},
}

type removeClusterArgs struct {
	clusterArgs
	Stop bool `arg:"stop" doc:"Stop it first."`
}

var clusterRemove = decl.Action[removeClusterArgs, bool]{
	Name: "postgres.cluster_remove",
	Doc:  "Remove a cluster and its data.",
	Run: func(ctx context.Context, w decl.Writer, a removeClusterArgs) (bool, error) {
		return true, a.remove(ctx, w, a.Stop)
	},
}

type listClustersArgs struct {
	Verbose bool `arg:"verbose" doc:"Describe them too."`
}

var clusterList = decl.Query[listClustersArgs, value.Value]{
	Name: "postgres.cluster_list",
	Doc:  "List the clusters.",
	Run: func(ctx context.Context, h decl.Reader, a listClustersArgs) (value.Value, error) {
		all, err := clusters(ctx, h)
		if a.Verbose {
			return all, err
		}
		return value.ListOf(all.Keys()...), err
	},
}

var clusterExists = decl.Query[clusterArgs, bool]{
	Name: "postgres.cluster_exists",
	Doc:  "Report whether a cluster exists.",
	Run: func(ctx context.Context, h decl.Reader, a clusterArgs) (bool, error) {
		all, err := clusters(ctx, h)
		return all.Has(a.key()), err
	},
}
