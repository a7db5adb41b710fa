package wire

import "github.com/brine-cm/brine/internal/value"

// NewReturners takes names as a list or with commas between them. It returns nil if there are none.
func NewReturners(names value.Value, config string, kwargs *value.Map) (_ *Returners, err error) {
	if !value.Truthy(names) {
		return nil, nil
	}
	r := &Returners{Names: value.CommaList(names), Config: config}
	if kwargs.Len() > 0 {
		r.Kwargs, err = Pack(kwargs)
	}
	return r, err
}
