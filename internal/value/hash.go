package value

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Hashable reports whether Python allows v as a key.
func Hashable(v Value) bool {
	switch v := Plain(v).(type) {
	case *List, *Map, *Set:
		return false
	case *Tuple:
		return !slices.ContainsFunc(v.Items, func(item Value) bool { return !Hashable(item) })
	}
	return true
}

// A string is its own hash. Every other key's starts with this byte.
const otherKey = "\x00"

func hashString(key string) string {
	if strings.HasPrefix(key, otherKey) {
		return otherKey + "s" + key
	}
	return key
}

// hash is the same for two keys exactly when Python finds them equal, so True, 1 and 1.0 are one key.
func hash(key Value) string {
	switch key := Plain(key).(type) {
	case String:
		return hashString(string(key))
	case Bool:
		return hash(key.Int())
	case Float:
		if f := float64(key); f == math.Trunc(f) && !math.IsInf(f, 0) {
			n, _ := big.NewFloat(f).Int(nil)
			return otherKey + n.String()
		}
	case *Tuple:
		var b strings.Builder
		hashTuple(&b, key)
		return b.String()
	}
	return otherKey + Repr(key)
}

// hashTuple takes time linear in the tuple's size, however deeply it is nested.
func hashTuple(b *strings.Builder, tuple *Tuple) {
	b.WriteString(otherKey + "(")
	for _, item := range tuple.Items {
		if inner, ok := item.(*Tuple); ok {
			hashTuple(b, inner)
		} else {
			b.WriteString(strconv.Quote(hash(item)))
		}
	}
	b.WriteByte(')')
}

func unhashable(key Value) error { return fmt.Errorf("unhashable type: '%s'", key.Type()) }
