// Package layers holds the rules for what may import what.
package layers

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/testenv"
)

// A package imports only from the rows above its own, and in its own row from the left.
// An entry also stands for the packages below its folder, which may import each other.
var table = []struct{ row, packages string }{
	{"data", "version testenv examples diag pause profile glob ipaddr pyrand value secret pyre jmespath yaml jinja config target job output"},
	{"contracts", "host decl identity wire"},
	{"engines", "files decl/decltest source gpg python render top pillar compile apply readset converge check schedule beacon table"},
	{"modules", "grains mod builtin"},
	{"stores", "sqldb journal ledger gitfs client keyring autosign extpillar"},
	{"services", "returner minion roster fileserver dispatch runner orch reactor rollout autoapply syndic eauth access metrics gateway control console rest"},
	{"wiring", "master migrate backup doctor localfleet demo simulate cli cmd/brine"},
	{"tests", "reference conformance e2e layers packaging"},
}

const module = "github.com/brine-cm/brine/"

func within(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return name == folder || strings.HasPrefix(name, folder+"/") })
}

// source is the repository's Go code, without its tests. Our own packages have short names, as in the table.
type source struct {
	ours, others map[string][]string // each package's imports
	inits        []string
}

func readSource(t *testing.T) source {
	s, repository := source{ours: map[string][]string{}, others: map[string][]string{}}, os.DirFS("../..")
	testenv.Check(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case strings.HasSuffix(name, ".go"):
			text := testenv.Must(fs.ReadFile(repository, name))(t)
			s.add(name, testenv.Must(parser.ParseFile(token.NewFileSet(), name, text, parser.ParseComments|parser.SkipObjectResolution))(t))
		}
		return nil
	}))
	return s
}

func (s *source) add(name string, file *ast.File) {
	pkg := strings.TrimPrefix(path.Dir(name), "internal/")
	if _, seen := s.ours[pkg]; !seen {
		s.ours[pkg] = nil
	}
	if strings.HasSuffix(name, "_test.go") {
		return
	}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		into := s.others
		if short, ok := strings.CutPrefix(imported, module); ok {
			into, imported = s.ours, strings.TrimPrefix(short, "internal/")
		}
		if !slices.Contains(into[pkg], imported) {
			into[pkg] = append(into[pkg], imported)
		}
	}
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Name.Name == "init" && f.Recv == nil && !ast.IsGenerated(file) {
			s.inits = append(s.inits, name)
		}
	}
}

// place returns a package's position in the table, or -1, and its row. The longest entry wins.
func place(pkg string) (position int, row string) {
	position, longest, i := -1, 0, 0
	for _, r := range table {
		for entry := range strings.FieldsSeq(r.packages) {
			if i++; within(pkg, entry) && len(entry) > longest {
				position, row, longest = i, r.row, len(entry)
			}
		}
	}
	return position, row
}

func TestImportsFollowTheTable(t *testing.T) {
	s := readSource(t)
	for _, pkg := range slices.Sorted(maps.Keys(s.ours)) {
		own, row := place(pkg)
		if own < 0 {
			t.Errorf("%s is in no row of the table; add it", pkg)
			continue
		}
		for _, imported := range s.ours[pkg] {
			if theirs, theirRow := place(imported); theirs > own {
				t.Errorf("%s (%s) imports %s (%s), which comes later in the table", pkg, row, imported, theirRow)
			}
		}
	}
}

func TestForbiddenImports(t *testing.T) {
	s := readSource(t)
	for _, rule := range []struct {
		binds   func(pkg string) bool
		imports []string
		reason  string
	}{
		{
			func(pkg string) bool { return within(pkg, "mod") }, []string{"os", "io/ioutil"},
			"a module reaches the machine only through host, which is what keeps a dry run dry",
		},
		{
			func(pkg string) bool { _, row := place(pkg); return row == "data" && pkg != "testenv" }, []string{"os/exec", "net/http", "google.golang.org/grpc"},
			"the data row starts no process and opens no connection",
		},
		{
			func(pkg string) bool { return pkg != "sqldb" }, []string{"database/sql", "modernc.org/sqlite", "github.com/jackc/pgx", "github.com/pressly/goose"},
			"only sqldb knows which database is in use",
		},
		{func(pkg string) bool { return pkg != "gitfs" }, []string{"github.com/go-git"}, "only gitfs knows how git stores and sends commits"},
		{func(string) bool { return true }, []string{"C"}, "Brine is one static binary"},
	} {
		for pkg, imports := range s.others {
			for _, imported := range imports {
				if rule.binds(pkg) && within(imported, rule.imports...) {
					t.Errorf("%s imports %s, but %s", pkg, imported, rule.reason)
				}
			}
		}
	}
}

// route returns a chain of imports from one of our packages to another, or nil.
func (s source) route(from, to string, seen map[string]bool) []string {
	if from == to {
		return []string{to}
	}
	if seen[from] {
		return nil
	}
	seen[from] = true
	for _, next := range s.ours[from] {
		if rest := s.route(next, to, seen); rest != nil {
			return append([]string{from}, rest...)
		}
	}
	return nil
}

func TestForbiddenRoutes(t *testing.T) {
	s := readSource(t)
	if s.route("master", "sqldb", map[string]bool{}) == nil {
		t.Fatal("the imports were not read")
	}
	for _, rule := range []struct{ from, to, reason string }{
		{"minion", "ledger", "a minion is untrusted, and learns what the ledger holds only by asking its master"},
		{"cmd/brine", "testenv", "it is only for tests"},
		{"cmd/brine", "decl/decltest", "it is only for tests"},
	} {
		if route := s.route(rule.from, rule.to, map[string]bool{}); route != nil {
			t.Errorf("%s, but %s", strings.Join(route, " imports "), rule.reason)
		}
	}
}

func TestNoInitFunctions(t *testing.T) {
	for _, name := range readSource(t).inits {
		t.Errorf("%s has an init function, which every command would pay for and no test could isolate", name)
	}
}
