package jmespath

import (
	"strings"
	"testing"

	"github.com/brine-cm/brine/internal/value"
)

const sample = `{"users": {"raj": {"uid": 5, "tags": ["b"]}, "ana": {"uid": 1000, "tags": ["a", "c"]}}, "n": [3, -1.5, 2], "zero": 0}`

func TestSearch(t *testing.T) {
	data, _ := value.ParseJSON(sample)
	for query, want := range map[string]string{
		"users.*.uid": "[5, 1000]",
		"users.*.tags[] | sort(@) | join('-', @)":        "'a-b-c'",
		"values(users)[?uid > `99`].tags[-1] | [0]":      "'c'",
		"{z: keys(users), a: absent.deeper}":             "{'z': ['raj', 'ana'], 'a': None}",
		"[n[::-1], n[1:], n[:-5], n[9]]":                 "[[2, -1.5, 3], [-1.5, 2], [], None]",
		"[zero || 'x', absent || 'x', !n, zero && n[0]]": "[0, 'x', False, 3]",
		"[zero == `false`, 'a' < 'b', 'a' < `1`]":        "[False, True, None]",
		"[sum(n), avg([n[0], n[2]]), min(n), max(`[]`), abs(n[1]), ceil(n[1]), floor(n[1]), sum(users.*.uid)]":  "[3.5, 2.5, -1.5, None, 1.5, -1, -2, 1005]",
		"[max_by(users.*, &uid).uid, sort_by(users.*, &tags[0])[].uid, map(&length(tags), users.*)]":            "[1000, [1000, 5], [1, 2]]",
		"[contains(n, `2`), contains('abc', 'b'), starts_with('ab', 'a'), ends_with('ab', 'a'), reverse('aé')]": "[True, True, True, False, 'éa']",
		"[to_string(n), to_number('7'), to_number('x'), to_array(zero), type(users), not_null(absent, zero)]":   "['[3,-1.5,2]', 7, None, [0], 'object', 0]",
		"merge(users.raj, `{\"uid\": 6}`)": "{'uid': 6, 'tags': ['b']}",
	} {
		if got, err := Search(query, data); err != nil || value.Repr(got) != want {
			t.Errorf("%s = %s, %v; want %s", query, value.Repr(got), err, want)
		}
	}
}

func TestBadQueries(t *testing.T) {
	data, _ := value.ParseJSON(sample)
	for query, want := range map[string]string{
		"users.[": "not valid", "nope(n)": "no function nope()", "length()": "takes 1", "abs(n)": "needs number",
		"sort([n[0], 'a'])": "needs number", "n[::0]": "step", "zero + zero": "not standard",
		"n" + strings.Repeat(" | [@, @][]", 40): "steps",
	} {
		if _, err := Search(query, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", query, err, want)
		}
	}
}
