package value

import (
	"fmt"
	"math/big"
	"reflect"
	"strings"
)

// Of converts Brine's own Go data to a Value: booleans, numbers, strings,
// slices, pointers, and structs, whose fields tagged `value:"key"` or
// `value:"key,omitempty"` become a map. Any other type is a programming error.
func Of(data any) Value {
	switch data := data.(type) {
	case nil:
		return nil
	case *Map:
		if data == nil {
			return NewMap()
		}
		return data
	case Value:
		return data
	case string:
		return String(data)
	case bool:
		return Bool(data)
	case int:
		return Int(data)
	case []byte:
		return Bytes(data)
	case []Value:
		return ListOf(data...)
	}
	return ofReflected(reflect.ValueOf(data))
}

func ofReflected(data reflect.Value) Value {
	switch kind := data.Kind(); {
	case kind == reflect.String:
		return String(data.String())
	case kind == reflect.Bool:
		return Bool(data.Bool())
	case data.CanInt():
		return Int(data.Int())
	case data.CanUint():
		return IntOf(new(big.Int).SetUint64(data.Uint()))
	case data.CanFloat():
		return Float(data.Float())
	case kind == reflect.Pointer:
		if data.IsNil() {
			return nil
		}
		return Of(data.Elem().Interface())
	case kind == reflect.Slice:
		items := make([]Value, data.Len())
		for i := range items {
			items[i] = Of(data.Index(i).Interface())
		}
		return ListOf(items...)
	case kind == reflect.Struct:
		m := NewMap()
		for field, content := range data.Fields() {
			key, option, _ := strings.Cut(field.Tag.Get("value"), ",")
			if key != "" && (option != "omitempty" || !content.IsZero()) {
				m.Set(key, Of(content.Interface()))
			}
		}
		return m
	}
	panic(fmt.Sprintf("value.Of: cannot convert %s", data.Type()))
}
