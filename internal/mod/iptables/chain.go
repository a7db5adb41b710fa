package iptables

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-cm/brine/internal/host"
)

// A chain without a name stands for its whole table.
type chain struct {
	table, name string
	family      family
}

func (c chain) command(h host.Reader, verb string, words []string) (host.Command, error) {
	program, err := c.family.program(h)
	args := []string{program, "--wait", "-t", c.table, verb}
	switch {
	case strings.HasPrefix(c.name, "-") || strings.HasPrefix(c.name, "!"):
		err = fmt.Errorf("'%s' is not the name of a chain", c.name)
	case c.name != "":
		args = append(args, c.name)
	case verb != "-F":
		err = errors.New("Chain needs to be specified")
	}
	return host.Command{Args: slices.Concat(args, words), Env: []string{"LC_ALL=C"}}, err
}

func (c chain) change(ctx context.Context, w host.Writer, verb string, words ...string) error {
	command, err := c.command(w.Reader, verb, words)
	if err != nil {
		return err
	}
	exit, err := w.Run(ctx, command)
	return errors.Join(err, exit.Failure(command.Args[0]))
}

// ask tells a missing rule, chain, target or set from a failure.
func (c chain) ask(ctx context.Context, h host.Reader, verb string, words ...string) (output string, found bool, err error) {
	command, err := c.command(h, verb, words)
	if err != nil {
		return "", false, err
	}
	exit, err := h.Probe(ctx, command)
	says := func(text string) bool { return strings.Contains(exit.Stderr, text) }
	if exit.Code == 1 && !says("Permission denied") || exit.Code == 2 && (says("does not exist") || says("doesn't exist") || says("Couldn't load target")) {
		return "", false, err
	}
	return exit.Stdout, exit.Code == 0, errors.Join(err, exit.Failure(command.Args[0]))
}

func (c chain) exists(ctx context.Context, h host.Reader) (bool, error) {
	_, found, err := c.ask(ctx, h, "-S")
	return found, err
}

func (c chain) has(ctx context.Context, h host.Reader, rule []string) (bool, error) {
	_, found, err := c.ask(ctx, h, "-C", rule...)
	return found, err
}

// policy is empty for a chain that has none.
func (c chain) policy(ctx context.Context, h host.Reader) (string, error) {
	listing, _, err := c.ask(ctx, h, "-S")
	if words := strings.Fields(listing); len(words) > 2 && words[0] == "-P" {
		return words[2], err
	}
	return "", err
}

// show writes a command as Salt's comments have it.
func (c chain) show(h host.Reader, verb, position, rule string) (string, error) {
	command, err := c.command(h, verb, []string{position, rule})
	return strings.TrimSpace(strings.Join(command.Args, " ")), err
}

func (c chain) length(ctx context.Context, h host.Reader) (int, error) {
	listing, _, err := c.ask(ctx, h, "-S")
	return strings.Count(listing, "\n-A "), err
}

// insert counts a negative position from the end.
func (c chain) insert(ctx context.Context, w host.Writer, position int, rule []string) error {
	if position < 0 {
		length, err := c.length(ctx, w.Reader)
		if err != nil {
			return err
		}
		position = max(1, length+position+2)
	}
	return c.change(ctx, w, "-I", append([]string{strconv.Itoa(position)}, rule...)...)
}

// remove leaves the rules of a chain that is still jumped to, because it cannot be deleted.
func (c chain) remove(ctx context.Context, w host.Writer) error {
	listing, _, err := c.ask(ctx, w.Reader, "-L", "-n")
	if err != nil {
		return err
	}
	if heading, _, _ := strings.Cut(listing, "\n"); !strings.HasSuffix(heading, "(0 references)") {
		return fmt.Errorf("the chain is built in, or rules still jump to it: %s", heading)
	}
	if err := c.change(ctx, w, "-F"); err != nil {
		return err
	}
	return c.change(ctx, w, "-X")
}
