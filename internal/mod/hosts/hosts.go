// Package hosts is Salt's hosts module, its host states, and the dnsutil functions that edit the same file.
package hosts

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/value"
)

// Module holds the module's functions and states.
var Module = decl.Module{Name: "hosts", Defs: []decl.Def{
	&present, &absent, &only,
	&list, &getIP, &getAlias, &hasPair, &setHost, &addHost, &rmHost, &setComment, &appendLine, &removeNames,
}}

var list = decl.Query[decl.NoArgs, *value.Map]{
	Name: "hosts.list_hosts", Doc: "Return the names and the comment of each address.",
	Run: func(ctx context.Context, h decl.Reader, _ decl.NoArgs) (*value.Map, error) {
		t, err := read(ctx, h)
		listed := value.NewMap()
		for _, l := range t {
			if l.address == "" {
				continue
			}
			if !listed.Has(l.address) {
				listed.Set(l.address, value.NewMap())
			}
			entry := listed.Map(l.address)
			entry.AppendTo("aliases", value.Strings(l.names).Items...)
			if l.comment != "" {
				entry.Set("comment", value.String(l.comment))
			}
		}
		return listed, err
	},
}

type hostArg struct {
	Host conffile.Word `arg:"host,required" doc:"A host name."`
}

var getIP = decl.Query[hostArg, conffile.Word]{
	Name: "hosts.get_ip", Doc: "Return the first address of a name, or empty text.",
	Run: func(ctx context.Context, h decl.Reader, a hostArg) (conffile.Word, error) {
		t, err := read(ctx, h)
		return cmp.Or(t.addressesOf(a.Host)...), err
	},
}

type ipArg struct {
	IP conffile.Word `arg:"ip,required" doc:"An address."`
}

var getAlias = decl.Query[ipArg, []string]{
	Name: "hosts.get_alias", Doc: "Return the names of an address.",
	Run: func(ctx context.Context, h decl.Reader, a ipArg) ([]string, error) {
		t, err := read(ctx, h)
		return t.namesOf(a.IP), err
	},
}

type pairArgs struct {
	ipArg
	Alias nameList `arg:"alias,required" doc:"One or more host names."`
}

// each applies a change to every pair.
func (a pairArgs) each(change func(t table, address, name conffile.Word) table) func(table) table {
	return func(t table) table {
		for _, name := range a.Alias {
			t = change(t, a.IP, conffile.Word(name))
		}
		return t
	}
}

var hasPair = decl.Query[pairArgs, bool]{
	Name: "hosts.has_pair", Doc: "Return whether an address has a name.",
	Run: func(ctx context.Context, h decl.Reader, a pairArgs) (bool, error) {
		t, err := read(ctx, h)
		return !slices.ContainsFunc(a.Alias, func(name string) bool { return !t.has(a.IP, conffile.Word(name)) }), err
	},
}

var addHost = decl.Action[pairArgs, bool]{
	Name: "hosts.add_host", Doc: "Add a name to an address.",
	Run: func(ctx context.Context, w decl.Writer, a pairArgs) (bool, error) {
		return true, update(ctx, w, a.each(table.add))
	},
}

var rmHost = decl.Action[pairArgs, bool]{
	Name: "hosts.rm_host", Doc: "Take a name off an address.",
	Run: func(ctx context.Context, w decl.Writer, a pairArgs) (bool, error) {
		return true, update(ctx, w, a.each(table.remove))
	},
}

type setArgs struct {
	pairArgs
	Comment conffile.Line `arg:"comment" doc:"A comment for the line."`
}

var setHost = decl.Action[setArgs, bool]{
	Name: "hosts.set_host", Doc: "Replace the names of an address.",
	Run: func(ctx context.Context, w decl.Writer, a setArgs) (bool, error) {
		return true, update(ctx, w, func(t table) table {
			if t = t.set(a.IP, a.Alias); a.Comment != "" {
				return t.annotate(a.IP, a.Comment)
			}
			return t
		})
	},
}

type commentArgs struct {
	ipArg
	Comment conffile.Line `arg:"comment,required" doc:"A comment for the line."`
}

var setComment = decl.Action[commentArgs, bool]{
	Name: "hosts.set_comment", Doc: "Set the comment of an address, and return whether it has a line.",
	Run: func(ctx context.Context, w decl.Writer, a commentArgs) (found bool, err error) {
		err = update(ctx, w, func(t table) table {
			found = t.find(a.IP) >= 0
			return t.annotate(a.IP, a.Comment)
		})
		return found, err
	},
}

type fileArg struct {
	File string `arg:"hostsfile" default:"/etc/hosts" doc:"The file to edit."`
}

type appendArgs struct {
	fileArg
	IP      conffile.Word `arg:"ip_addr,required" doc:"An address."`
	Entries nameList      `arg:"entries,required" doc:"Host names, separated by commas."`
}

var appendLine = decl.Action[appendArgs, string]{
	Name: "dnsutil.hosts_append", Doc: "Add a line with those of the names that an address lacks.",
	Run: func(_ context.Context, w decl.Writer, a appendArgs) (message string, err error) {
		message = "No additional hosts were added to " + a.File
		err = editFile(w, a.File, func(t table) table {
			lacking := slices.DeleteFunc(a.Entries, func(name string) bool { return t.has(a.IP, conffile.Word(name)) })
			if len(lacking) == 0 {
				return t
			}
			text := string(a.IP) + " " + strings.Join(lacking, " ")
			message = "The following line was added to " + a.File + ":\n" + text
			return append(t, line{text: text})
		})
		return message, err
	},
}

type removeArgs struct {
	fileArg
	Entries nameList `arg:"entries,required" doc:"Host names, separated by commas."`
}

var removeNames = decl.Action[removeArgs, value.Value]{
	Name: "dnsutil.hosts_remove", Doc: "Take names off every address.",
	Run: func(_ context.Context, w decl.Writer, a removeArgs) (value.Value, error) {
		return nil, editFile(w, a.File, pairArgs{Alias: a.Entries}.each(table.remove))
	},
}

// Rename replaces a host name wherever the hosts file has it, alone or before a domain. It leaves localhost.
func Rename(ctx context.Context, w decl.Writer, from, to string) error {
	shortFrom, _, _ := strings.Cut(from, ".")
	shortTo, _, _ := strings.Cut(to, ".")
	return update(ctx, w, func(t table) table {
		for i, l := range t {
			before := slices.Clone(l.names)
			for j, name := range l.names {
				switch short, domain, qualified := strings.Cut(name, "."); {
				case short != shortFrom || short == "localhost":
				case name == from, qualified && to != shortTo:
					l.names[j] = to
				case qualified:
					l.names[j] = shortTo + "." + domain
				default:
					l.names[j] = shortTo
				}
			}
			if !slices.Equal(before, l.names) {
				t[i].layOut()
			}
		}
		return t
	})
}

// nameList is an argument of host names: a list, or text that separates them by spaces or commas.
type nameList []string

// Parse reads the argument.
func (n *nameList) Parse(v value.Value) error {
	for _, item := range value.Texts(v) {
		for name := range strings.FieldsSeq(strings.ReplaceAll(item, ",", " ")) {
			if err := new(conffile.Word).Parse(value.String(name)); err != nil {
				return err
			}
			*n = append(*n, name)
		}
	}
	return nil
}
