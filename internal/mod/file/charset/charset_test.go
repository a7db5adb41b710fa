package charset

import "testing"

func TestEncode(t *testing.T) {
	for _, c := range []struct{ encoding, onError, want string }{
		{"UTF_8", "strict", "é€"},
		{"utf-16", "strict", "\xff\xfe\xe9\x00\xac\x20"},
		{"utf-32-be", "strict", "\x00\x00\x00\xe9\x00\x00\x20\xac"},
		{"cp1252", "strict", "\xe9\x80"},
		{"iso8859_15", "strict", "\xe9\xa4"},
		{"latin-1", "replace", "\xe9?"},
		{"latin-1", "ignore", "\xe9"},
		{"ascii", "xmlcharrefreplace", "&#233;&#8364;"},
		{"ascii", "backslashreplace", `\xe9\u20ac`},
		{"ascii", "strict", ""},
		{"klingon", "strict", ""},
	} {
		if got, err := Encode("é€", c.encoding, c.onError); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s, %s: got %q, %v", c.encoding, c.onError, got, err)
		}
	}
}
