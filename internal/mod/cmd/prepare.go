package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
)

const (
	basicShell   = "/bin/sh"
	loginTimeout = time.Minute
	localeNames  = "LC_CTYPE LC_NUMERIC LC_TIME LC_COLLATE LC_MONETARY LC_MESSAGES LC_PAPER LC_NAME LC_ADDRESS " +
		"LC_TELEPHONE LC_MEASUREMENT LC_IDENTIFICATION LANGUAGE"
)

// prepare turns a line and its options into a command.
func (o options) prepare(ctx context.Context, w decl.Writer, l line) (c host.Command, err error) {
	h := w.Reader()
	c = host.Command{CleanEnv: true, MergeStderr: o.RedirectStderr.Value, Timeout: time.Duration(o.Timeout * float64(time.Second))}
	if user, ok := host.RunAs(ctx); ok { // the runas of the state that is calling
		o.RunAs = cmp.Or(o.RunAs, user.Name)
		ctx = host.WithRunAs(ctx, host.User{UID: h.Identity().UID}) // su needs this process's own rights
	}
	who, err := o.account(ctx, h)
	if err != nil {
		return c, err
	}
	c.As = who.credential
	if c.Dir, err = o.directory(h, who.Home); err != nil {
		return c, err
	}
	if c.Env, err = o.environment(ctx, w, who); err != nil {
		return c, err
	}
	if c.Args, err = o.arguments(h, l, c.Env); err != nil {
		return c, err
	}
	if o.Umask != "" {
		// A umask belongs to the whole process, so only a child can safely set it.
		c.Args = append([]string{basicShell, "-c", "umask " + string(o.Umask) + ` && exec "$@"`, "sh"}, c.Args...)
	}
	if o.Background && o.temporary != "" {
		c.Args = append([]string{basicShell, "-c", `"$@"; rm -f -- "$0"`, o.temporary}, c.Args...)
	}
	if o.Stdin.Set && o.RawStdin {
		c.Stdin = strings.NewReader(o.Stdin.Value)
	} else if o.Stdin.Set {
		c.Stdin = strings.NewReader(strings.ReplaceAll(o.Stdin.Value, `\n`, "\n"))
	}
	return c, nil
}

// account is who a command runs as.
type account struct {
	host.User
	credential *syscall.Credential // nil keeps this process's own
}

func (o options) account(ctx context.Context, h decl.Reader) (who account, err error) {
	self := h.Identity()
	if o.RunAs != "" {
		if who.User, err = h.LookupUser(o.RunAs); err != nil {
			return who, fmt.Errorf("User '%s' is not available: %w", o.RunAs, err)
		}
	} else {
		who.UID, who.GID, who.Home = self.UID, self.GID, ownHome(h)
	}
	if o.Group != "" {
		group, err := h.LookupGroup(o.Group)
		if err != nil {
			return who, fmt.Errorf("Group '%s' is not available: %w", o.Group, err)
		}
		who.GID = group.GID
	}
	if who.UID == self.UID && who.GID == self.GID {
		return who, nil
	}
	if who.GID < 0 {
		return who, fmt.Errorf("User '%s' has no valid group", o.RunAs)
	}
	who.credential = &syscall.Credential{Uid: uint32(who.UID), Gid: uint32(who.GID), NoSetGroups: o.RunAs == ""}
	if o.RunAs != "" {
		who.credential.Groups, err = supplementaryGroups(ctx, h, who.Name)
	}
	return who, err
}

func ownHome(h decl.Reader) string {
	if home, _ := h.Getenv("HOME"); home != "" {
		return home
	}
	user, _ := h.LookupUser(strconv.Itoa(h.Identity().UID))
	return user.Home
}

// supplementaryGroups asks id, which also knows the groups from LDAP or SSSD.
func supplementaryGroups(ctx context.Context, h decl.Reader, user string) ([]uint32, error) {
	exit, err := h.Probe(ctx, host.Command{Args: []string{"id", "-G", "--", user}, Timeout: loginTimeout})
	if err := cmp.Or(err, exit.Failure("id")); err != nil {
		return nil, fmt.Errorf("cannot list the groups of %s: %w", user, err)
	}
	var groups []uint32
	for field := range strings.FieldsSeq(exit.Stdout) {
		gid, err := strconv.ParseUint(field, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("cannot list the groups of %s: %w", user, err)
		}
		groups = append(groups, uint32(gid))
	}
	return groups, nil
}

func (o options) directory(h decl.Reader, home string) (string, error) {
	dir := cmp.Or(o.Cwd, home)
	_, err := h.Stat(dir + "/.") // which takes the right to enter it
	switch {
	case err == nil && filepath.IsAbs(dir):
		return dir, nil
	case o.Cwd == "":
		return "/", nil
	case errors.Is(err, fs.ErrPermission):
		return "", fmt.Errorf("Specified cwd '%s' cannot be entered: %w", o.Cwd, fs.ErrPermission)
	}
	return "", fmt.Errorf("Specified cwd '%s' either not absolute or does not exist", o.Cwd)
}

// environment lists the variables from the weakest to the strongest.
func (o options) environment(ctx context.Context, w decl.Writer, who account) (variables, error) {
	var env variables
	if !o.CleanEnv {
		env = w.Environ()
	}
	if o.ResetLocale {
		for name := range strings.FieldsSeq(localeNames) {
			env = append(env, name+"=C")
		}
	}
	if o.RunAs != "" {
		login, err := o.loginEnvironment(ctx, w, who.Name)
		if err != nil {
			return nil, err
		}
		env = append(append(env, login...), "HOME="+who.Home, "USER="+who.Name, "LOGNAME="+who.Name)
	}
	env = append(env, o.Env...)
	if o.PrependPath != "" {
		path := env.get("PATH")
		// An empty part of PATH would mean the current folder.
		env = append(env, "PATH="+strings.TrimSuffix(strings.TrimSuffix(o.PrependPath, ":")+":"+path, ":"))
	}
	return env, nil
}

// loginEnvironment returns what a login shell of the user has, after PAM and the profile.
// It is not cached, because an earlier state may have changed the profile.
func (o options) loginEnvironment(ctx context.Context, w decl.Writer, user string) (variables, error) {
	if w.Identity().UID != 0 {
		return nil, nil // only root may use su without a password
	}
	const marker = "-- environment --" // a profile may print anything before it
	exit, err := w.Run(ctx, host.Command{
		Args: []string{"su", "-l", "-s", o.shell(w.Reader()), "-c", "printf %s '" + marker + "'; env -0", "--", user},
		Dir:  "/", Timeout: loginTimeout,
	})
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	_, listing, found := strings.Cut(exit.Stdout, marker)
	if !found {
		w.Log.Warn("a command runs without its user's login environment", "user", user, "error", cmp.Or(err, exit.Failure("su")))
	}
	// What follows the last NUL is not a variable: a logout script may print too.
	listed := strings.Split(listing, "\x00")
	return slices.DeleteFunc(listed[:len(listed)-1], func(v string) bool { return strings.HasPrefix(v, "PWD=") }), nil
}

func (o options) shell(h decl.Reader) string {
	own, _ := h.Getenv("SHELL")
	return cmp.Or(o.Shell, own, basicShell)
}

func (o options) arguments(h decl.Reader, l line, env variables) (args []string, err error) {
	switch args = slices.Clone(l.words); {
	case o.UseShell.Or(h.From == decl.FromCommandLine):
		shell, err := h.LookPath(o.shell(h))
		if err != nil {
			return nil, fmt.Errorf("The shell %s is not available", o.shell(h))
		}
		return []string{shell, "-c", l.text}, nil
	case args == nil:
		if args, err = SplitWords(l.text); err != nil {
			return nil, fmt.Errorf("cannot split the command into words: %w", err)
		}
	}
	if len(args) == 0 {
		return nil, errors.New("the command is empty")
	}
	args[0], err = findProgram(h, args[0], env)
	return args, err
}

// findProgram searches the command's PATH, which may not be the minion's.
func findProgram(h decl.Reader, program string, env variables) (string, error) {
	if strings.Contains(program, "/") {
		return program, nil
	}
	path := env.get("PATH")
	if found := search(h, program, cmp.Or(path, "/bin:/usr/bin")); found != "" {
		return found, nil
	}
	return "", fmt.Errorf("Unable to run command '%s': it is not on PATH", program)
}

func search(h decl.Reader, program, path string) string {
	for _, dir := range filepath.SplitList(path) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if found, err := h.LookPath(filepath.Join(dir, program)); err == nil {
			return found
		}
	}
	return ""
}
