package user

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/shadow"
)

type passwordArgs struct {
	Password        string         `arg:"password" doc:"The password's hash."`
	HashPassword    bool           `arg:"hash_password" doc:"The password is clear text, to be hashed."`
	EnforcePassword bool           `arg:"enforce_password" default:"true" doc:"Replace a password that is already set."`
	EmptyPassword   bool           `arg:"empty_password" doc:"Let the user log in without a password. It overrides password."`
	PasswordLock    decl.Opt[bool] `arg:"password_lock" doc:"Lock or unlock the password."`
}

func (a passwordArgs) check() error {
	if a.HashPassword || a.EmptyPassword {
		return nil
	}
	return shadow.CheckHash(a.Password)
}

type ageingArgs struct {
	Date      decl.Opt[int] `arg:"date" doc:"The day of the password's last change, counted from 1970."`
	MinDays   decl.Opt[int] `arg:"mindays" doc:"The fewest days between changes of the password."`
	MaxDays   decl.Opt[int] `arg:"maxdays" doc:"For how many days the password is valid."`
	InactDays decl.Opt[int] `arg:"inactdays" doc:"For how many days an expired password still works."`
	WarnDays  decl.Opt[int] `arg:"warndays" doc:"How many days before the password expires the user is warned."`
	Expire    decl.Opt[int] `arg:"expire" doc:"The day on which the account expires, counted from 1970, or -1 for never."`
}

type passwordChange func(ctx context.Context, w decl.Writer, name string) error

type age struct {
	name, option string
	wanted       decl.Opt[int]
	now          int
}

func (a ageingArgs) ages(s host.Shadow) []age {
	return []age{
		{"date", "--lastday", a.Date, s.LastChange},
		{"mindays", "--mindays", a.MinDays, s.Min},
		{"maxdays", "--maxdays", a.MaxDays, s.Max},
		{"inactdays", "--inactive", a.InactDays, s.Inactive},
		{"warndays", "--warndays", a.WarnDays, s.Warn},
		{"expire", "--expiredate", a.Expire, s.Expires},
	}
}

func (a presentArgs) compareShadow(h decl.Reader, d *drift) error {
	if a.Password == "" && !a.EmptyPassword && !a.PasswordLock.Set && a.ageingArgs == (ageingArgs{}) {
		return nil
	}
	entry, found, err := h.ShadowNamed(a.Name)
	if err != nil {
		return err
	}
	if !found {
		return fmt.Errorf("%s has no entry in /etc/shadow", a.Name)
	}
	if err := a.comparePassword(entry.Password, d); err != nil {
		return err
	}
	for _, age := range a.ages(entry) {
		differs := age.wanted.Or(age.now) != age.now
		if differs {
			d.note(age.name, age.wanted.Value)
		}
		if differs || age.wanted.Set && d.password != nil { // a new password resets the date
			d.chage = append(d.chage, age.option, strconv.Itoa(age.wanted.Value))
		}
	}
	return nil
}

func (a passwordArgs) comparePassword(stored string, d *drift) error {
	// Where password_lock manages the lock, the hashes are compared without it.
	now, wanted := stored, a.Password
	if a.PasswordLock.Set {
		now, wanted = strings.TrimLeft(now, shadow.Unset), strings.TrimLeft(wanted, shadow.Unset)
	}
	switch isSet := strings.TrimLeft(stored, shadow.Unset) != ""; {
	case a.EmptyPassword:
		if now != "" || stored != "" && !a.PasswordLock.Value {
			d.note("empty_password", true)
			d.password = shadow.DeletePassword
			if a.PasswordLock.Value {
				d.password = a.setter("")
			}
		}
	case a.Password == "" || isSet && !a.EnforcePassword:
	default:
		if a.HashPassword {
			var err error
			if wanted, err = shadow.Hash(a.Password, now); err != nil {
				return err
			}
		}
		if wanted != now {
			d.note("passwd", redacted)
			d.password = a.setter(wanted)
		}
	}
	if locked := strings.HasPrefix(stored, shadow.Unset); a.PasswordLock.Or(locked) != locked {
		d.note("password_lock", !locked)
		switch {
		case d.password != nil:
		case locked:
			d.password = shadow.Unlock
		default:
			d.password = shadow.Lock
		}
	}
	return nil
}

// setter stores a hash together with its lock, so that a password that should be locked never works.
func (a passwordArgs) setter(hash string) passwordChange {
	if a.PasswordLock.Value || hash == "" {
		hash = shadow.Unset + hash
	}
	return func(ctx context.Context, w decl.Writer, name string) error {
		return shadow.SetPassword(ctx, w, name, hash)
	}
}
