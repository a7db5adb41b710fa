package user

import (
	"fmt"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
)

var gecosFields = [...]string{"fullname", "roomnumber", "workphone", "homephone", "other"}

// gecos is a passwd entry's comment, split into gecosFields.
type gecos [len(gecosFields)]string

func parseGecos(text string) (g gecos) {
	copy(g[:], strings.SplitN(text, ",", len(g)))
	return g
}

func (g gecos) String() string { return strings.TrimRight(strings.Join(g[:], ","), ",") }

func (g gecos) check() error {
	for i, text := range g {
		forbidden := ":\n,"
		if i == len(g)-1 {
			forbidden = ":\n"
		}
		if at := strings.IndexAny(text, forbidden); at >= 0 {
			return fmt.Errorf("%s cannot hold the character %q: %q", gecosFields[i], text[at], text)
		}
	}
	return nil
}

type gecosArgs struct {
	FullName   decl.Opt[string] `arg:"fullname" doc:"The user's full name."`
	RoomNumber decl.Opt[string] `arg:"roomnumber" doc:"The user's room number."`
	WorkPhone  decl.Opt[string] `arg:"workphone" doc:"The user's phone number at work."`
	HomePhone  decl.Opt[string] `arg:"homephone" doc:"The user's phone number at home."`
	Other      decl.Opt[string] `arg:"other" doc:"The rest of the comment field, which may hold commas."`
}

// over returns g with the fields that were given.
func (a gecosArgs) over(g gecos) gecos {
	return gecos{a.FullName.Or(g[0]), a.RoomNumber.Or(g[1]), a.WorkPhone.Or(g[2]), a.HomePhone.Or(g[3]), a.Other.Or(g[4])}
}
