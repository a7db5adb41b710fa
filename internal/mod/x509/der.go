package x509

import (
	"bytes" //nolint:gosec // RFC 5280 makes key identifiers with it.
	"encoding/asn1"
	"fmt"
	"strconv"
)

func sequence(parts ...[]byte) []byte {
	der, _ := asn1.Marshal(asn1.RawValue{Tag: asn1.TagSequence, IsCompound: true, Bytes: bytes.Join(parts, nil)})
	return der
}

func tagged(tag int, compound bool, parts ...[]byte) []byte {
	der, _ := asn1.Marshal(asn1.RawValue{Class: asn1.ClassContextSpecific, Tag: tag, IsCompound: compound, Bytes: bytes.Join(parts, nil)})
	return der
}

func sequenceOf(words []string, encode func(string) ([]byte, error)) (_ []byte, err error) {
	parts := make([][]byte, len(words))
	for i, word := range words {
		if parts[i], err = encode(word); err != nil {
			return nil, err
		}
	}
	return sequence(parts...), nil
}

func (terms vocabulary) encode(name string) ([]byte, error) {
	id, err := terms.identifier(name)
	if err != nil {
		return nil, err
	}
	return asn1.Marshal(id)
}

func integer(word, params string) ([]byte, error) {
	n, err := strconv.ParseUint(word, 10, 63)
	if err != nil {
		return nil, fmt.Errorf("'%s' is not a whole number", word)
	}
	return asn1.MarshalWithParams(int64(n), params)
}
