package eauth

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

//go:embed pam.py
var pamScript string

const (
	maxPAMHelpers = 8
	// As with pwauth, the exit codes from 1 to this are refusals, and higher ones faults.
	lastRefusal = 7
)

// pam asks a helper program, because a static binary cannot load libpam.
type pam struct {
	service string
	helper  []string
	running chan struct{} // when it is full, a login waits within its time limit
}

func newPAM(own, global *settings) *pam {
	p := &pam{service: global.text("auth.pam.service", "login"), running: make(chan struct{}, maxPAMHelpers)}
	if helper := global.text("auth.pam.helper", ""); helper != "" {
		if _, err := exec.LookPath(helper); err != nil || !filepath.IsAbs(helper) {
			global.refuse("auth.pam.helper", "must be the full path of a program, which '%s' is not", helper)
		}
		p.helper = []string{helper}
		return p
	}
	python, err := exec.LookPath(global.text("auth.pam.python", "/usr/bin/python3"))
	if err != nil {
		own.refuse("", "needs Python 3 (auth.pam.python) or another helper (auth.pam.helper): %v", err)
	}
	p.helper = []string{python, "-I", "-S", "-c", pamScript}
	return p
}

func (p *pam) verify(ctx context.Context, name, password string) (Account, error) {
	if strings.Contains(password, "\n") {
		return Account{}, ErrRefused
	}
	select {
	case p.running <- struct{}{}:
		defer func() { <-p.running }()
	case <-ctx.Done():
		return Account{}, fmt.Errorf("waiting for other logins: %w", ctx.Err())
	}
	if err := p.ask(ctx, name, password); err != nil {
		return Account{}, err
	}
	return systemAccount(ctx, name)
}

func (p *pam) ask(ctx context.Context, name, password string) error {
	helper := exec.CommandContext(ctx, p.helper[0], p.helper[1:]...)
	helper.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "PAM_SERVICE=" + p.service}
	helper.Dir, helper.Stdin, helper.WaitDelay = "/", strings.NewReader(name+"\n"+password+"\n"), time.Second
	_, err := helper.Output()
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case ctx.Err() != nil:
		return fmt.Errorf("%s did not answer: %w", p.helper[0], ctx.Err())
	case !exited:
		return err
	case exit.ExitCode() >= 1 && exit.ExitCode() <= lastRefusal:
		return ErrRefused
	default:
		return fmt.Errorf("%s: %w: %.200s", p.helper[0], err, strings.TrimSpace(strings.ReplaceAll(string(exit.Stderr), password, "***")))
	}
}

// systemAccount asks id(1), which unlike package os/user also knows the users of SSSD and LDAP.
// A name that only PAM knows has no groups. As in Salt, root may not log in.
func systemAccount(ctx context.Context, name string) (Account, error) {
	var answers []string
	for _, flags := range []string{"-uz", "-unz", "-Gnz"} {
		out, err := exec.CommandContext(ctx, "id", flags, "--", name).Output()
		// It also exits with 1 for a group without a name, having printed the others.
		if exit, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || exit.ExitCode() != 1) {
			return Account{}, fmt.Errorf("looking up the user's groups: %w", err)
		}
		answers = append(answers, strings.TrimSuffix(string(out), "\x00"))
	}
	switch uid, spelling, groups := answers[0], answers[1], answers[2]; uid {
	case "0":
		return Account{}, ErrRefused
	case "":
		return Account{}, nil
	default:
		return Account{Name: spelledAs(name, spelling), Groups: strings.Split(groups, "\x00")}, nil
	}
}
