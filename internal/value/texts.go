package value

import "strings"

// Listed reads a setting that is one item or a list of them. None is no items.
func Listed(v Value) []Value {
	if items, ok := Items(v); ok || v == nil {
		return items
	}
	return []Value{v}
}

// Texts reads a setting that is one item or a list of them, as text. None is no items.
func Texts(v Value) (texts []string) {
	for _, item := range Listed(v) {
		texts = append(texts, Str(item))
	}
	return texts
}

// CommaList reads a list of names, or a text with commas between them. It trims each, and drops the empty ones.
func CommaList(v Value) (names []string) {
	items, ok := Items(v)
	if !ok {
		items = Strings(strings.Split(Str(v), ",")).Items
	}
	for _, item := range items {
		if name := strings.TrimSpace(Str(item)); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// TextOrNone returns None for empty text.
func TextOrNone(text string) Value {
	if text == "" {
		return nil
	}
	return String(text)
}
