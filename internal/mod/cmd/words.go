package cmd

import (
	"errors"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// SplitWords splits text as a POSIX shell does, but expands nothing and knows no operators.
func SplitWords(text string) ([]string, error) {
	var words []string
	var word strings.Builder
	var quote byte
	inWord := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && quote != '\'':
			if i++; i == len(text) {
				return nil, errors.New("it ends with a backslash")
			}
			if quote != 0 && text[i] != '"' && text[i] != '\\' {
				word.WriteByte(c)
			}
			word.WriteByte(text[i])
			inWord = true
		case quote != 0:
			word.WriteByte(c)
		case c == '"' || c == '\'':
			quote, inWord = c, true
		case strings.IndexByte(" \t\r\n", c) < 0:
			word.WriteByte(c)
			inWord = true
		case inWord:
			words, inWord = append(words, word.String()), false
			word.Reset()
		}
	}
	if quote != 0 {
		return nil, errors.New("a quotation is not closed")
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, nil
}

// quoteWord writes a word so that a shell, or SplitWords, reads it back unchanged.
func quoteWord(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// Words is an argument of a program's options: a list, or one text with a shell's quoting. No shell reads them.
type Words []string

// Parse implements decl.Parser.
func (w *Words) Parse(v value.Value) (err error) {
	if _, isList := value.Items(v); isList {
		*w = value.Texts(v)
	} else {
		*w, err = SplitWords(value.Str(v))
	}
	return err
}
