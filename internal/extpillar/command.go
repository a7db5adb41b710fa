package extpillar

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/cmd"
	"github.com/brine-cm/brine/internal/pillar"
	"github.com/brine-cm/brine/internal/value"
	"github.com/brine-cm/brine/internal/yaml"
)

// A format parses what a command or a server gave.
type format func(string) (value.Value, error)

func (parse format) mapping(text string) (*value.Map, error) {
	data, err := parse(strings.TrimPrefix(text, "\ufeff"))
	if err != nil {
		return nil, fmt.Errorf("its answer cannot be parsed: %w", err)
	}
	m, ok := data.(*value.Map)
	if !ok && data != nil {
		return nil, fmt.Errorf("its answer must be a mapping, not a %s", value.TypeOf(data))
	}
	return m, nil
}

func asYAML(text string) (value.Value, error) { return yaml.Load(text) }
func asJSON(text string) (value.Value, error) { return value.ParseJSON(text) }

type commandArgs struct {
	Command string `arg:"command,required" doc:"The command, in which %s is the minion's id."`
}

func fromCommand(parse format) Source {
	return func(ctx context.Context, q pillar.Query) (*value.Map, error) {
		a, err := decl.Bind[commandArgs](q.Args())
		if err != nil {
			return nil, err
		}
		text, err := output(ctx, a.Command, q.Env.Config.ID)
		if err != nil {
			return nil, err
		}
		return parse.mapping(text)
	}
}

// output runs a command without a shell. The id is put in after the words are split, so it stays within its word.
func output(ctx context.Context, command, id string) (string, error) {
	words, err := cmd.SplitWords(command)
	if err != nil {
		return "", err
	} else if len(words) == 0 {
		return "", errors.New("the command is empty")
	}
	for i, word := range words {
		if !strings.Contains(word, "%s") {
			continue
		}
		if strings.HasPrefix(word, "%s") && strings.HasPrefix(id, "-") && (i == 0 || words[i-1] != "--") {
			return "", fmt.Errorf("the id '%s' would be taken for an option; write -- before %%s", id)
		}
		if isScript(words[:i]) && strings.ContainsFunc(id, isSpecial) {
			return "", fmt.Errorf("the id '%s' would be taken for code; pass %%s to the script as an argument", id)
		}
		words[i] = strings.ReplaceAll(word, "%s", id)
	}
	exit, err := host.Open().Probe(ctx, host.Command{Args: words})
	switch {
	case err != nil:
		return "", err
	case len(exit.Stdout) > host.MaxOutput:
		return "", fmt.Errorf("%s printed more than %d MiB", words[0], host.MaxOutput>>20)
	}
	return exit.Stdout, exit.Failure(words[0])
}

// isScript reports whether the word after these is code, as after sh -c, perl -e or ssh HOST.
func isScript(before []string) bool {
	if len(before) < 2 {
		return false
	}
	program, last := path.Base(before[0]), before[len(before)-1]
	return program == "ssh" || strings.HasPrefix(last, "-") && !strings.HasPrefix(last, "--") && strings.ContainsAny(last[len(last)-1:], "ce")
}

func isSpecial(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-", r)
}
