// Package demo shows Brine at work on a small fleet of real processes.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/brine-cm/brine/internal/console"
	"github.com/brine-cm/brine/internal/localfleet"
)

const (
	consoleUser = "demo"
	// newcomer is the minion whose key is left pending.
	newcomer = "web3"
)

// Demo applies the example tree to a master and three minions, and then has a change pushed.
type Demo struct {
	// Binary is the brine program to run.
	Binary string
	Out    io.Writer
	Color  bool
	// Keep leaves the fleet up, with the API and the console, until the context ends.
	Keep bool
}

// Run plays the demo. However it ends, it leaves no process and no file behind.
func (d Demo) Run(ctx context.Context) error {
	fleet, err := localfleet.New(d.Binary)
	if err != nil {
		return err
	}
	err = d.play(ctx, fleet)
	if closeErr := fleet.Close(); closeErr != nil {
		return errors.Join(err, closeErr)
	}
	d.say("\nStopped the fleet and removed %s.", fleet.Dir)
	if err == nil && !d.Keep {
		d.say("To try your own commands on it, add --keep.")
	}
	return err
}

func (d Demo) play(ctx context.Context, fleet *localfleet.Fleet) error {
	d.say("Starting a master and three minions in %s.", fleet.Dir)
	var password string
	if d.Keep {
		_, err := fleet.AddAPI()
		if err != nil {
			return err
		}
		if password, err = fleet.SetUsers(map[string]string{consoleUser: localfleet.AllRights}); err != nil {
			return err
		}
	}
	if err := start(ctx, fleet); err != nil {
		return err
	}
	for _, s := range scenes() {
		if err := d.show(ctx, fleet, s); err != nil {
			return err
		}
	}
	if d.Keep {
		if err := startNewcomer(fleet); err != nil {
			return err
		}
		d.say("\n%s", d.bold("# Open the console. The key of "+newcomer+" waits there to be accepted."))
		d.say("\n  %s%s\n  user: %s\n  password: %s", fleet.APIs[0].URL(), console.Path, consoleUser, password)
		d.invite(fleet)
		<-ctx.Done()
	}
	return nil
}

func (d Demo) show(ctx context.Context, fleet *localfleet.Fleet, s scene) error {
	d.say("\n%s", d.bold("# "+s.caption))
	if e := s.edit; e != nil {
		d.say("%s", d.bold(fmt.Sprintf("$ sed -i s/%s/%s/ %s", e.old, e.new, e.file)))
		if err := e.save(fleet); err != nil {
			return err
		}
	}
	d.say("%s", d.bold("$ "+shellWords(s.command)))
	args := s.command[1:]
	if s.command[0] == "salt" {
		args = append([]string{"exec"}, args...)
	}
	if d.Color {
		args = append(args, "--force-color")
	}
	began := time.Now()
	output, err := fleet.Master.Run(ctx, args[0], args[1:]...)
	if err != nil {
		return err
	}
	d.say("%s(%d ms)", output.Stdout, time.Since(began).Milliseconds())
	if output.Code != 0 {
		return fmt.Errorf("that command exited with %d: %s", output.Code, strings.TrimSpace(output.Stderr))
	}
	return nil
}

func (d Demo) invite(fleet *localfleet.Fleet) {
	d.say("\n%s", d.bold("# The fleet stays up until you press Ctrl-C. Try these in another terminal:"))
	d.say(`
  cd %s
  export PATH="$PWD/bin:$PATH" SALT_CONFIG_DIR="$PWD/master" BRINE_CONFIG_DIR="$PWD/master"

  salt-key -L
  salt '*' pillar.items
  salt -G role:web grains.item os kernel
  cp -r pillar draft && sed -i s/8080/9090/ draft/web.sls
  brine plan --pillar-root draft
  cp draft/web.sls pillar/ && brine rollout watch
  salt-call -c web1 state.apply`, shellWords([]string{fleet.Dir}))
}

// say ignores a failure to write, which must not get in the way of cleaning up.
func (d Demo) say(format string, args ...any) { _, _ = fmt.Fprintf(d.Out, format+"\n", args...) }

func (d Demo) bold(text string) string {
	if d.Color {
		return "\x1b[1m" + text + "\x1b[0m"
	}
	return text
}

func shellWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; strings.ContainsAny(word, " \t\n*?[]$&|;<>()'\"\\`!#~{}") {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
