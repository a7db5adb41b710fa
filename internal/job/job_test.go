package job

import (
	"testing"
	"time"
)

func TestIDsIncreaseWhenTheClockGoesBack(t *testing.T) {
	now := time.Date(2030, 12, 31, 23, 59, 59, 999999000, time.UTC)
	first := NextID(now, "")
	second := NextID(now.Add(-time.Hour), first)
	if first != "20301231235959999999" || second != "20310101000000000000" {
		t.Errorf("got %s and %s", first, second)
	}
}

func TestParseIDRefusesWhatCouldBeAPath(t *testing.T) {
	for _, text := range []string{"", "../../../../../etc/x", "2030123123595999999", "99999999999999999999"} {
		if _, err := ParseID(text); err == nil {
			t.Errorf("ParseID(%q) succeeded", text)
		}
	}
}

func TestExitCode(t *testing.T) {
	good := Returned(0)
	for _, c := range []struct {
		outcomes           []Outcome
		plain, passthrough int
	}{
		{nil, 2, 2},
		{[]Outcome{good, good}, 0, 0},
		{[]Outcome{Returned(2), Returned(5), good}, 1, 5},
		{[]Outcome{Returned(256)}, 1, 1},
		{[]Outcome{Returned(-9)}, 1, 1},
		{[]Outcome{good, {State: Undelivered}}, 1, 1},
		{[]Outcome{good, {State: Running}}, 1, 1},
	} {
		if plain, through := ExitCode(Plain, c.outcomes...), ExitCode(Passthrough, c.outcomes...); plain != c.plain || through != c.passthrough {
			t.Errorf("%v: got %d and %d, want %d and %d", c.outcomes, plain, through, c.plain, c.passthrough)
		}
	}
}

func TestBatchSize(t *testing.T) {
	for text, want := range map[string]int{"2": 2, "34%": 1, "10%": 1, "67%": 2, "500%": 3, "0": 0, "-1": 0, "x": 0, "0%": 0} {
		if got, err := BatchSize(text, 3); got != want || (err != nil) != (want == 0) {
			t.Errorf("BatchSize(%q) = %d, %v; want %d", text, got, err, want)
		}
	}
}
