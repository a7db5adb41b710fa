package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/brine-cm/brine/internal/wire"
)

// millis scans a time.
type millis struct{ into *time.Time }

func (m millis) Scan(column any) error {
	count, ok := column.(int64)
	if !ok {
		return errors.New("a time is not a whole number")
	}
	*m.into = time.UnixMilli(count)
	return nil
}

// jsonColumn scans a column of JSON.
type jsonColumn struct{ into any }

func (c jsonColumn) Scan(column any) error {
	if text, ok := column.(string); ok {
		column = []byte(text)
	}
	encoded, _ := column.([]byte)
	return json.Unmarshal(encoded, c.into)
}

func toJSON(record any) []byte {
	encoded, err := json.Marshal(record)
	if err != nil {
		panic(fmt.Sprintf("ledger: a %T cannot be stored: %v", record, err))
	}
	return encoded
}

// findingsColumn scans findings. Those that cannot be read count as none, and so block nothing.
type findingsColumn struct{ into **wire.Findings }

func (c findingsColumn) Scan(column any) error {
	if encoded, ok := column.([]byte); ok {
		if findings := new(wire.Findings); proto.Unmarshal(encoded, findings) == nil {
			*c.into = findings
		}
	}
	return nil
}

// notesOf encodes what a return keeps beside its value: its timings, and why auto-apply ran it.
func notesOf(r *wire.Result) ([]byte, error) {
	f := r.GetFindings()
	switch {
	case len(f.GetReasons()) > 0:
		return proto.Marshal(&wire.Findings{Due: f.GetDue(), Ran: f.GetRan(), Held: f.GetHeld(), Reasons: f.GetReasons(), Timings: r.GetTimings()})
	case len(r.GetTimings()) > 0:
		return proto.Marshal(&wire.Findings{Timings: r.GetTimings()})
	}
	return nil, nil
}

// notesColumn scans what notesOf encoded.
type notesColumn struct{ into *wire.Result }

func (c notesColumn) Scan(column any) error {
	err := findingsColumn{&c.into.Findings}.Scan(column)
	if notes := c.into.GetFindings(); notes != nil {
		if c.into.Timings, notes.Timings = notes.GetTimings(), nil; len(notes.GetReasons()) == 0 {
			c.into.Findings = nil
		}
	}
	return err
}
