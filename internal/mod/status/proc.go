package status

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/decl"
	"github.com/brine-cm/brine/internal/value"
)

// report declares a function that parses one file of proc(5).
func report[R any](name, doc, path string, parse func(string) R) decl.Def {
	return &decl.Query[decl.NoArgs, R]{
		Name: name,
		Doc:  doc,
		Run: func(_ context.Context, h decl.Reader, _ decl.NoArgs) (R, error) {
			content, err := h.ReadFile(path)
			return parse(string(content)), err
		},
	}
}

// rows returns the words of each line that has at least so many.
func rows(text string, words int) (found [][]string) {
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) >= words {
			found = append(found, fields)
		}
	}
	return found
}

func numberOrText(word string) value.Value {
	if n, err := value.ParseJSON(word); err == nil {
		return n
	}
	return value.String(word)
}

// columns names the words of a row.
func columns(names string, words []string) *value.Map {
	named := value.NewMap()
	for i, name := range strings.Fields(names) {
		if i < len(words) {
			named.Set(name, numberOrText(words[i]))
		}
	}
	return named
}

func loadavg(text string) *value.Map { return columns("1-min 5-min 15-min", strings.Fields(text)) }

func meminfo(text string) *value.Map {
	info := value.NewMap()
	for _, row := range rows(text, 2) {
		counter := value.MapOf("value", row[1])
		if len(row) > 2 {
			counter.Set("unit", value.String(row[2]))
		}
		info.Set(strings.TrimSuffix(row[0], ":"), counter)
	}
	return info
}

func vmstats(text string) *value.Map {
	stats := value.NewMap()
	for _, row := range rows(text, 2) {
		stats.Set(row[0], numberOrText(row[1]))
	}
	return stats
}

func cpuinfo(text string) *value.Map {
	info := value.NewMap()
	for line := range strings.Lines(text) {
		key, setting, ok := strings.Cut(line, ":")
		if key = strings.TrimSpace(key); key == "flags" {
			info.Set(key, value.Strings(strings.Fields(setting)))
		} else if ok {
			info.Set(key, value.String(strings.TrimSpace(setting)))
		}
	}
	return info
}

func cpustats(text string) *value.Map {
	stats := value.NewMap()
	for _, row := range rows(text, 2) {
		switch name := row[0]; name {
		case "cpu":
			stats.Set(name, columns("user nice system idle iowait irq softirq steal", row[1:]))
		case "intr", "softirq":
			each := value.ListOf()
			for _, word := range row[2:] {
				each.Append(numberOrText(word))
			}
			stats.Set(name, value.MapOf("total", numberOrText(row[1]), strings.Replace(name, "intr", "irq", 1)+"s", each))
		default:
			stats.Set(name, numberOrText(row[1]))
		}
	}
	return stats
}

func diskstats(text string) *value.Map {
	stats := value.NewMap()
	for _, row := range rows(text, 3) {
		stats.Set(row[2], columns(`major minor device reads_issued reads_merged sectors_read ms_spent_reading writes_completed
			writes_merged sectors_written ms_spent_writing io_in_progress ms_spent_in_io weighted_ms_spent_in_io`, row))
	}
	return stats
}

func netdev(text string) *value.Map {
	stats := value.NewMap()
	for line := range strings.Lines(text) {
		if name, counters, ok := strings.Cut(strings.TrimSpace(line), ":"); ok {
			device := value.MapOf("iface", name)
			device.Update(columns(`rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast
				tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed`, strings.Fields(counters)))
			stats.Set(name, device)
		}
	}
	return stats
}

// netstats reads pairs of lines: the names of counters, and then their values.
func netstats(text string) *value.Map {
	stats := value.NewMap()
	for pair := range slices.Chunk(rows(text, 1), 2) {
		stats.Set(strings.TrimSuffix(pair[0][0], ":"), columns(strings.Join(pair[0][1:], " "), pair[len(pair)-1][1:]))
	}
	return stats
}
