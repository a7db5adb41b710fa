package program

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
)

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

// Absolute refuses a relative path in the named argument.
func Absolute(argument, path string) error {
	if !filepath.IsAbs(path) {
		return fmt.Errorf("%s '%s' is not an absolute path", argument, path)
	}
	return nil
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
