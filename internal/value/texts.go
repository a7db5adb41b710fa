package value

// Texts reads a setting that is one item or a list of them, as text. None is no items.
func Texts(v Value) (texts []string) {
	for _, item := range Listed(v) {
		texts = append(texts, Str(item))
	}
	return texts
}

// TextOrNone returns None for empty text.
func TextOrNone(text string) Value {
	if text == "" {
		return nil
	}
	return String(text)
}

// AppendTo adds items to the list under key, which it starts if there is none.
func (m *Map) AppendTo(key string, items ...Value) {
	list, ok := m.Get(key).(*List)
	if !ok {
		list = ListOf()
		m.Set(key, list)
	}
	list.Append(items...)
}
