package value

import (
	"iter"
	"slices"
)

// Small maps are searched in order, which is faster than hashing.
const indexThreshold = 16

// Map is Python's dict: it keeps insertion order. The zero Map is empty, and a
// nil *Map reads as empty. Reading never changes it, so readers may share it.
type Map struct {
	// Ordered marks what is an OrderedDict in Salt, such as a mapping in an SLS
	// file. Its keys keep their order where a plain dict's are written sorted.
	Ordered bool
	// Line is where its first key was written, for the loader of a document to keep. A copy has none.
	Line int32

	entries []entry
	index   map[string]int
	watch   *watch
}

type entry struct {
	hash       string
	key, value Value
}

// NewMap returns an empty map.
func NewMap() *Map { return &Map{} }

// MapOf builds a map from alternating string keys and values that Of accepts.
func MapOf(pairs ...any) *Map { return MapWithRoom(0, pairs...) }

// MapWithRoom is MapOf with room for so many more entries.
func MapWithRoom(more int, pairs ...any) *Map {
	m := &Map{entries: make([]entry, 0, len(pairs)/2+more)}
	for i := 0; i < len(pairs); i += 2 {
		m.Set(pairs[i].(string), Of(pairs[i+1]))
	}
	return m
}

// Len returns the number of entries.
func (m *Map) Len() int { return len(m.readAll()) }

// Lookup returns the value under a string key, and whether the key is present.
func (m *Map) Lookup(key string) (Value, bool) { return m.lookup(hashString(key)) }

// LookupKey is Lookup for a key of any type.
func (m *Map) LookupKey(key Value) (Value, bool) { return m.lookup(hash(key)) }

// Get returns the value under a string key, or None.
func (m *Map) Get(key string) Value {
	v, _ := m.Lookup(key)
	return v
}

// Has reports whether a string key is present.
func (m *Map) Has(key string) bool {
	_, ok := m.Lookup(key)
	return ok
}

// Text returns the value under key as text, or "" if it is absent or None.
func (m *Map) Text(key string) string {
	if v := m.Get(key); v != nil {
		return Str(v)
	}
	return ""
}

// Map returns the map under key, or nil if there is none.
func (m *Map) Map(key string) *Map {
	inner, _ := m.Get(key).(*Map)
	return inner
}

// Set stores a value under a string key. A key that is present keeps its place.
func (m *Map) Set(key string, v Value) { m.store(hashString(key), String(key), v) }

// SetKey is Set for a key of any type. Callers check Hashable where it matters.
func (m *Map) SetKey(key, v Value) { m.store(hash(key), key, v) }

// AppendTo adds items to the list under key, which it starts if there is none.
func (m *Map) AppendTo(key string, items ...Value) {
	list, ok := m.Get(key).(*List)
	if !ok {
		list = ListOf()
		m.Set(key, list)
	}
	list.Append(items...)
}

// Delete removes a string key, and returns what it held.
func (m *Map) Delete(key string) (Value, bool) { return m.remove(hashString(key)) }

// DeleteKey is Delete for a key of any type.
func (m *Map) DeleteKey(key Value) (Value, bool) { return m.remove(hash(key)) }

// Clear removes every entry.
func (m *Map) Clear() { m.entries, m.index = nil, nil }

// Update stores every entry of other, like dict.update.
func (m *Map) Update(other *Map) {
	for _, e := range other.readAll() {
		m.store(e.hash, e.key, e.value)
	}
}

// All yields the entries in order. Do not add or delete keys meanwhile.
func (m *Map) All() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		for _, e := range m.readAll() {
			if !yield(e.key, e.value) {
				return
			}
		}
	}
}

// Fields is All with each key as text.
func (m *Map) Fields() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, e := range m.readAll() {
			if !yield(Str(e.key), e.value) {
				return
			}
		}
	}
}

// Keys returns a new slice of the keys in order.
func (m *Map) Keys() []Value {
	entries := m.readAll()
	keys := make([]Value, len(entries))
	for i, e := range entries {
		keys[i] = e.key
	}
	return keys
}

// Clone returns a shallow copy, which is never nil.
func (m *Map) Clone() *Map {
	clone := &Map{entries: slices.Clone(m.readAll()), Ordered: m != nil && m.Ordered}
	clone.reindex()
	return clone
}

func (m *Map) readAll() []entry {
	if m == nil {
		return nil
	}
	if m.watch != nil {
		m.watch.readAll()
	}
	return m.entries
}

func (m *Map) lookup(hash string) (v Value, ok bool) {
	if m == nil {
		return nil, false
	}
	if i := m.find(hash); i >= 0 {
		v, ok = m.entries[i].value, true
	}
	if m.watch != nil {
		m.watch.readKey(hash, v)
	}
	return v, ok
}

func (m *Map) find(hash string) int {
	if m.index != nil {
		if i, ok := m.index[hash]; ok {
			return i
		}
		return -1
	}
	for i := range m.entries {
		if m.entries[i].hash == hash {
			return i
		}
	}
	return -1
}

func (m *Map) store(hash string, key, v Value) {
	if i := m.find(hash); i >= 0 {
		m.entries[i].value = v
		return
	}
	m.entries = append(m.entries, entry{hash, key, v})
	if m.index != nil {
		m.index[hash] = len(m.entries) - 1
	} else {
		m.reindex()
	}
}

func (m *Map) remove(hash string) (Value, bool) {
	v, ok := m.lookup(hash)
	if !ok {
		return nil, false
	}
	i := m.find(hash)
	m.entries = slices.Delete(m.entries, i, i+1)
	if m.index != nil {
		delete(m.index, hash)
		for ; i < len(m.entries); i++ {
			m.index[m.entries[i].hash] = i
		}
	}
	return v, true
}

func (m *Map) reindex() {
	if len(m.entries) <= indexThreshold {
		return
	}
	m.index = make(map[string]int, cap(m.entries))
	for i, e := range m.entries {
		m.index[e.hash] = i
	}
}
