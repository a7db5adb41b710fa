package cron

import (
	"context"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/conffile"
	"github.com/brine-cm/brine/internal/mod/file/edit"
	"github.com/brine-cm/brine/internal/mod/program"
)

// crontab returns the command for a user's table. Only root may name a user, even itself.
func crontab(h decl.Reader, user conffile.Word, action string) (host.Command, error) {
	account, err := h.LookupUser(string(user))
	if err != nil {
		return host.Command{}, decl.Missing("cannot use the crontab of %s: %v", user, err)
	}
	if uid := h.Identity().UID; uid != 0 && uid == account.UID {
		return program.Command("crontab", action), nil
	}
	return program.Command("crontab", "-u", account.Name, action), nil
}

// read tells a user without a crontab from one whose crontab cannot be read, which must not be overwritten.
func read(ctx context.Context, h decl.Reader, user conffile.Word) (string, error) {
	command, err := crontab(h, user, "-l")
	if err != nil {
		return "", err
	}
	exit, err := h.Probe(ctx, command)
	switch {
	case err != nil:
		return "", program.Explain("crontab", err)
	case exit.Code != 0 && strings.Contains(exit.Stderr, "no crontab for"):
		return "", nil
	}
	return exit.Stdout, exit.Failure("crontab")
}

// write leaves it to crontab to check the text, and to replace the table atomically.
func write(ctx context.Context, w decl.Writer, user conffile.Word, text string) error {
	command, err := crontab(w.Reader(), user, "-")
	if err != nil {
		return err
	}
	command.Stdin = strings.NewReader(edit.Ended(text))
	exit, err := w.Run(ctx, command)
	_, err = program.Output("crontab", exit, err)
	return err
}

// try returns a user's crontab as it would be after the change.
func (c change) try(ctx context.Context, h decl.Reader, user conffile.Word) (text string, result outcome, err error) {
	if text, err = read(ctx, h, user); err != nil {
		return "", "", err
	}
	text, err = edit.Cleanly(func(text string) (string, error) {
		t := parse(text)
		result = c(t)
		return t.String(), nil
	})(text)
	return text, result, err
}

func (c change) apply(ctx context.Context, w decl.Writer, user conffile.Word) (outcome, error) {
	defer w.TakeTurn("cron")()
	text, result, err := c.try(ctx, w.Reader(), user)
	if err != nil || result == alreadyPresent || result == alreadyAbsent {
		return result, err
	}
	return result, write(ctx, w, user, text)
}
