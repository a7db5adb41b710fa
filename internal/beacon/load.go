package beacon

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-cm/brine/internal/value"
)

// changeSettings choose between an event in each interval and one for each change.
type changeSettings struct {
	OnChangeOnly  bool `arg:"onchangeonly"`
	EmitAtStartup bool `arg:"emitatstartup" default:"true"`
}

type loadSettings struct {
	Averages *value.Map `arg:"averages,required"`
	changeSettings
}

type band struct{ low, high float64 }

// side is -1 for a load below the band, 0 for one in it, and 1 for one above.
func (b band) side(load float64) int {
	switch {
	case load < b.low:
		return -1
	case load > b.high:
		return 1
	}
	return 0
}

type load struct {
	changeSettings
	bands map[string]band
	sides map[string]int // at the last look; nil before the first
}

func periods() []string { return []string{"1m", "5m", "15m"} }

func parseLoad(settings *value.Map) (watcher, error) {
	s, err := bind[loadSettings](settings)
	if err != nil {
		return nil, err
	}
	l := &load{changeSettings: s.changeSettings, bands: map[string]band{}}
	for period, limits := range s.Averages.Fields() {
		pair, err := bind[struct {
			Limits []float64 `arg:"limits"`
		}](value.MapOf("limits", limits))
		if err != nil || len(pair.Limits) != 2 || !slices.Contains(periods(), period) {
			return nil, fmt.Errorf("averages: %s: each of 1m, 5m and 15m takes a list of two numbers", period)
		}
		l.bands[period] = band{pair.Limits[0], pair.Limits[1]}
	}
	if len(l.bands) == 0 {
		return nil, errors.New("averages needs one of 1m, 5m and 15m")
	}
	return poller(l.poll), nil
}

func (l *load) poll(ctx context.Context, minion Minion) ([]Event, error) {
	reported, err := minion.Call(ctx, "status.loadavg")
	if err != nil {
		return nil, err
	}
	averages, _ := reported.(*value.Map)
	data, sides, outside := value.NewMap(), map[string]int{}, false
	for _, period := range periods() {
		average := averages.Get(strings.TrimSuffix(period, "m") + "-min")
		data.Set(period, average)
		if b, watched := l.bands[period]; watched {
			sides[period] = b.side(number(average))
			outside = outside || sides[period] != 0
		}
	}
	before := l.sides
	l.sides = sides
	due := outside
	if l.OnChangeOnly && before == nil {
		due = l.EmitAtStartup
	} else if l.OnChangeOnly {
		due = !maps.Equal(before, sides)
	}
	if !due {
		return nil, nil
	}
	return []Event{{Data: data}}, nil
}
