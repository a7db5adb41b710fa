package extpillar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/sqldb"
	"github.com/brine-cm/brine/internal/value"
)

type queryArgs struct {
	SQL        string      `arg:"query,required" doc:"The query, in which %s is the minion's id."`
	Depth      int         `arg:"depth" doc:"How many columns are keys; by default all but the last."`
	AsList     bool        `arg:"as_list" doc:"Collect the values of rows that collide."`
	WithLists  value.Value `arg:"with_lists" doc:"The numbers of the columns below which lists stand in place of mappings."`
	IgnoreNull bool        `arg:"ignore_null" doc:"A NULL does not replace a value."`
	AsJSON     bool        `arg:"as_json" doc:"The one column holds mappings in JSON, which are merged."`
}

func fromPostgres(ctx context.Context, q pillar.Query) (*value.Map, error) {
	db, err := sqldb.ConnectPostgres(ctx, connection(q.Env.Config.Opts.Map("postgres")))
	if err != nil {
		return nil, err
	}
	defer db.Close(ctx)
	data, args := value.NewMap(), q.Args()
	for _, query := range args.Positional {
		if err := runQuery(ctx, db, query, q.Env.Config.ID, data); err != nil {
			return nil, err
		}
	}
	keys := args.Named.Keys()
	slices.SortFunc(keys, func(a, b value.Value) int { return strings.Compare(value.Str(a), value.Str(b)) })
	for _, key := range keys {
		query, _ := args.Named.LookupKey(key)
		if err := runQuery(ctx, db, query, q.Env.Config.ID, below(data, key)); err != nil {
			return nil, fmt.Errorf("%s: %w", value.Str(key), err)
		}
	}
	return data, nil
}

// connection turns the postgres setting, with Salt's defaults, into a keyword string.
func connection(settings *value.Map) string {
	var words []string
	for _, s := range [][3]string{
		{"host", "host", "localhost"}, {"port", "port", "5432"}, {"user", "user", "salt"}, {"pass", "password", "salt"}, {"db", "dbname", "salt"},
	} {
		text := s[2]
		if given := settings.Get(s[0]); given != nil {
			text = value.Str(given)
		}
		words = append(words, sqldb.Keyword(s[1], text))
	}
	return strings.Join(words, " ")
}

func runQuery(ctx context.Context, db *sqldb.Foreign, query value.Value, id string, into *value.Map) error {
	a, err := decl.Bind[queryArgs](pillar.Query{Settings: query}.Args())
	if err != nil {
		return err
	}
	var params []string
	if strings.Contains(strings.ReplaceAll(a.SQL, "%%", ""), "%s") {
		params = []string{id}
	}
	columns, rows, err := db.Query(ctx, strings.NewReplacer("%%", "%", "%s", "$1").Replace(a.SQL), params...)
	switch {
	case err != nil:
		return err
	case a.AsJSON:
		return a.mergeJSON(into, rows)
	case len(columns) < 2:
		return errors.New("the query must give a key and a value, unless as_json is set")
	}
	return a.nest(into, columns, rows)
}

func (a queryArgs) mergeJSON(into *value.Map, rows [][]value.Value) (err error) {
	for _, row := range rows {
		if len(row) != 1 {
			return errors.New("with as_json, the query must give one column")
		}
		data, isMap := row[0].(*value.Map)
		if !isMap && row[0] != nil {
			if data, err = format(asJSON).mapping(value.Str(row[0])); err != nil {
				return err
			}
		}
		into.UpdateDeep(data, a.AsList)
	}
	return nil
}

// nest makes the first columns keys. One column that remains is the value, and several are a mapping by their names.
func (a queryArgs) nest(into *value.Map, columns []string, rows [][]value.Value) error {
	listed := map[int]bool{}
	for _, text := range value.CommaList(cmp.Or[value.Value](a.WithLists, value.ListOf())) {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil {
			return fmt.Errorf("with_lists must hold numbers, not '%s'", text)
		}
		listed[n] = true
	}
	depth := a.Depth
	if depth <= 0 || depth >= len(columns) {
		depth = len(columns) - 1
	}
	toList := map[*value.Map]bool{}
	for _, row := range rows {
		at := into
		for i, key := range row[:depth] {
			if !value.Hashable(key) {
				return fmt.Errorf("the column %s holds a %s, which cannot be a key", columns[i], value.TypeOf(key))
			}
			if i == len(columns)-2 {
				a.put(at, key, row[depth], listed[depth])
			} else if at = below(at, key); listed[i+1] {
				toList[at] = true
			}
		}
		for i := depth; depth < len(columns)-1 && i < len(columns); i++ {
			a.put(at, value.String(columns[i]), row[i], listed[i+1])
		}
	}
	listify(into, toList)
	return nil
}

func below(m *value.Map, key value.Value) *value.Map {
	found, _ := m.LookupKey(key)
	inner, ok := found.(*value.Map)
	if !ok {
		inner = value.NewMap()
		m.SetKey(key, inner)
	}
	return inner
}

func (a queryArgs) put(m *value.Map, key, v value.Value, alwaysList bool) {
	old, collides := m.LookupKey(key)
	list, isList := old.(*value.List)
	switch {
	case collides && (a.AsList || alwaysList) && isList:
		list.Append(v)
	case collides && (a.AsList || alwaysList):
		m.SetKey(key, value.ListOf(old, v))
	case alwaysList:
		m.SetKey(key, value.ListOf(v))
	case v != nil || !a.IgnoreNull:
		m.SetKey(key, v)
	}
}

// listify replaces each chosen map with the list of its values.
func listify(m *value.Map, chosen map[*value.Map]bool) {
	for key, v := range m.All() {
		inner, ok := v.(*value.Map)
		if !ok {
			continue
		}
		if listify(inner, chosen); chosen[inner] {
			list := value.ListOf()
			for _, item := range inner.All() {
				list.Append(item)
			}
			m.SetKey(key, list)
		}
	}
}
