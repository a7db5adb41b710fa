// Package tool holds what the modules that drive git, pip and the archivers have in common.
package tool

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/host"
	"github.com/brine-cm/brine/internal/mod/cmd"
	"github.com/brine-cm/brine/internal/value"
)

// Words are a program's options, given as a list or as one text with a shell's quoting. No shell reads them.
type Words []string

// Parse implements decl.Parser.
func (w *Words) Parse(v value.Value) (err error) {
	items, isList := value.Items(v)
	if !isList {
		*w, err = cmd.SplitWords(value.Str(v))
	}
	for _, item := range items {
		*w = append(*w, value.Str(item))
	}
	return err
}

// Names are given as a list, or as one text with commas.
type Names []string

// Parse implements decl.Parser.
func (n *Names) Parse(v value.Value) error {
	*n = value.CommaList(v)
	return nil
}

// As returns a context whose commands run as user, if one is named. An earlier state might create that user.
func As(ctx context.Context, h host.Reader, user string) (context.Context, error) {
	if user == "" {
		return ctx, nil
	}
	account, err := h.LookupUser(user)
	if err != nil {
		return ctx, decl.Missing("User %s does not exist", user)
	}
	return host.WithRunAs(ctx, account), nil
}

// Need fails if a program is not installed. An earlier state might install it.
func Need(h host.Reader, program string) error {
	if _, err := h.LookPath(program); err != nil {
		return decl.Missing("%v", err)
	}
	return nil
}

// Absolute refuses a relative path in the named argument.
func Absolute(argument, path string) error {
	if !filepath.IsAbs(path) {
		return fmt.Errorf("%s '%s' is not an absolute path", argument, path)
	}
	return nil
}

// If returns the words only when the condition holds.
func If(condition bool, words ...string) []string {
	if !condition {
		return nil
	}
	return words
}

// Option returns "--name=text" for each text that is not empty.
func Option(name string, texts ...string) (words []string) {
	for _, text := range texts {
		words = append(words, If(text != "", "--"+name+"="+text)...)
	}
	return words
}

// Lines splits a program's output.
func Lines(output string) []string {
	return strings.FieldsFunc(output, func(c rune) bool { return c == '\n' })
}

// Redact hides the user and password of every web address in text.
func Redact(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return regexp.MustCompile(`(https?://)[^/\s]+@`).ReplaceAllString(text, "$1<redacted>@")
}
