package dns

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/value"
)

type zoneArgs struct {
	File string `arg:"zonefile" doc:"A zone file."`
	Zone string `arg:"zone" doc:"Text to parse instead of a file."`
}

var parseZone = decl.Query[zoneArgs, *value.Map]{
	Name: "dnsutil.parse_zone",
	Doc:  "Return a zone's directives, its SOA fields, and its records by type.",
	Run: func(_ context.Context, h decl.Reader, a zoneArgs) (*value.Map, error) {
		if a.File != "" {
			content, err := h.ReadFile(a.File)
			if err != nil {
				return nil, err
			}
			a.Zone = string(content)
		}
		if a.Zone == "" {
			return nil, errors.New("give zonefile or zone")
		}
		return readZone(cmp.Or(a.File, "zone"), a.Zone)
	},
}

// zone is a master file of RFC 1035 that is being read.
type zone struct {
	*value.Map
	owner string
}

func readZone(name, text string) (*value.Map, error) {
	token := regexp.MustCompile(`"(?:\\.|[^"\\])*"|;.*|[()]|[^\s"();]+`)
	z, open := zone{Map: value.NewMap()}, false
	var words []string
	for i, line := range edit.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if !open && strings.TrimLeft(line, " \t") != line {
			words = []string{z.owner}
		} else if !open {
			words = nil
		}
		for _, word := range token.FindAllString(line, -1) {
			if word == "(" || word == ")" {
				open = word == "("
			} else if word[0] != ';' {
				words = append(words, word)
			}
		}
		if !open && len(words) > 1 && !z.add(words[0], words[1:]) {
			return nil, fmt.Errorf("%s:%d: the record is incomplete", name, i+1)
		}
	}
	if open {
		return nil, fmt.Errorf("%s: a parenthesis is not closed", name)
	}
	return z.Map, nil
}

func (z *zone) add(owner string, words []string) bool {
	if directive, ok := strings.CutPrefix(owner, "$"); ok {
		z.Set(directive, value.String(words[0]))
		return true
	}
	z.owner = owner
	for len(words) > 0 && (strings.EqualFold(words[0], "IN") || unicode.IsDigit(rune(words[0][0]))) { // its class and TTL
		words = words[1:]
	}
	if len(words) < 2 {
		return false
	}
	switch kind, data := strings.ToUpper(words[0]), words[1:]; {
	case kind == "SOA" && len(data) == 7:
		z.Update(value.MapOf("NETWORK", "IN", "SOURCE", data[0], "CONTACT", strings.Replace(data[1], ".", "@", 1), "SERIAL", data[2],
			"REFRESH", seconds(data[3]), "RETRY", seconds(data[4]), "EXPIRE", seconds(data[5]), "MINTTL", seconds(data[6])))
	case kind == "NS":
		z.UpdateDeep(value.MapOf(kind, data[:1]), true)
	case kind == "MX" && len(data) == 2:
		z.UpdateDeep(value.MapOf(kind, value.ListOf(value.MapOf("priority", data[0], "host", data[1]))), true)
	case kind == "SOA" || kind == "MX":
		return false
	default:
		z.UpdateDeep(value.MapOf(kind, value.MapOf(z.qualified(owner), strings.Join(data, " "))), false)
	}
	return true
}

func (z *zone) qualified(name string) string {
	switch origin := z.Text("ORIGIN"); {
	case origin == "" || strings.HasSuffix(name, "."):
		return name
	case name == "@":
		return origin
	default:
		return name + "." + origin
	}
}

// seconds reads a time such as 90 or 1h30m.
func seconds(text string) (total int) {
	number := 0
	for _, r := range strings.ToLower(text) {
		if unit := strings.IndexRune("smhdw", r); unit >= 0 {
			total, number = total+number*[]int{1, 60, 3600, 86400, 604800}[unit], 0
		} else if unicode.IsDigit(r) {
			number = number*10 + int(r-'0')
		}
	}
	return total + number
}
