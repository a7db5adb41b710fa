package beacon

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/brine-cm/brine/internal/value"
)

// status maps functions of the status module to the fields that are wanted of each.
type status struct{ wanted *value.Map }

func parseStatus(settings *value.Map) (watcher, error) {
	if settings.Len() == 0 {
		settings = value.MapOf("loadavg", "all", "cpustats", "all", "meminfo", "all", "vmstats", "all", "time", "all")
	}
	return poller(status{settings}.poll), nil
}

func (s status) poll(ctx context.Context, minion Minion) (_ []Event, fault error) {
	data := value.NewMap()
	for function, fields := range s.wanted.Fields() {
		reported, err := minion.Call(ctx, "status."+function)
		if err == nil {
			reported, err = pick(reported, value.Listed(fields))
		}
		if err != nil {
			fault = cmp.Or(fault, fmt.Errorf("%s: %w", function, err))
			continue
		}
		data.Set(function, reported)
	}
	return []Event{{Tag: value.Time{Time: time.Now().UTC()}.ISO("T"), Data: value.MapOf("data", data)}}, fault
}

func pick(reported value.Value, fields []value.Value) (value.Value, error) {
	_, isText := reported.(value.String)
	if isText || len(fields) == 0 || value.Contains(fields, value.String("all")) {
		return reported, nil
	}
	picked := value.NewMap()
	for _, field := range fields {
		found, ok := value.Traverse(reported, value.Str(field), "")
		if !ok {
			return nil, fmt.Errorf("it has no field %s", value.Repr(field))
		}
		picked.SetKey(field, found)
	}
	return picked, nil
}
