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
	findings := &wire.Findings{}
	if encoded, ok := column.([]byte); ok && proto.Unmarshal(encoded, findings) == nil {
		*c.into = findings
	}
	return nil
}
