package file

import (
	"fmt"

	"github.com/brine-cm/brine/internal/value"
)

// optional is a text argument that False switches off, as None does.
type optional string

// Parse reads the argument.
func (o *optional) Parse(v value.Value) error {
	switch _, isList := value.Items(v); {
	case !value.Truthy(v):
		*o = ""
	case isList || v.Type() == "dict":
		return fmt.Errorf("must be text, but it is of type %s", v.Type())
	default:
		*o = optional(value.Str(v))
	}
	return nil
}

// texts is an argument of one text or several, without those that are empty or False.
type texts []string

// Parse reads the argument.
func (t *texts) Parse(v value.Value) error {
	for _, item := range value.Listed(v) {
		var text optional
		if err := text.Parse(item); err != nil {
			return err
		}
		if text != "" {
			*t = append(*t, string(text))
		}
	}
	return nil
}
