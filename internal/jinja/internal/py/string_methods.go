package py

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-cm/brine/internal/value"
)

// onText makes a method of str.
func onText(run func(c *Call, text string) value.Value, params ...Param) *Builtin {
	return Def(func(c *Call) value.Value {
		text, _ := AsText(c.Self)
		c.SpendText(len(text))
		return run(c, text)
	}, params...)
}

// stringMethods shares one function among the variants of a method, which Call.Name tells apart.
func stringMethods() Table {
	start, end := Optional("start", nil), Optional("end", nil)
	find := onText(stringFind, Required("sub"), start, end)
	affix := onText(stringHasAffix, Required("affix"), start, end)
	strip := onText(stringStrip, Optional("chars", nil))
	split := onText(stringSplit, Optional("sep", nil), Optional("maxsplit", -1))
	partition := onText(stringPartition, Required("sep"))
	justify := onText(stringJustify, Required("width"), Optional("fillchar", " "))
	methods := Table{
		"find": find, "rfind": find, "index": find, "rindex": find,
		"startswith": affix, "endswith": affix,
		"strip": strip, "lstrip": strip, "rstrip": strip,
		"split": split, "rsplit": split,
		"partition": partition, "rpartition": partition,
		"ljust": justify, "rjust": justify, "center": justify,
		"count":      onText(stringCount, Required("sub"), start, end),
		"splitlines": onText(stringSplitLines, Optional("keepends", false)),
		"join":       onText(stringJoin, Required("iterable")),
		"zfill":      onText(stringZeroFill, Required("width")),
		"expandtabs": onText(stringExpandTabs, Optional("tabsize", 8)),
		"encode":     onText(stringEncode, Optional("encoding", "utf-8"), Optional("errors", "strict")),
		"translate":  onText(stringTranslate, Required("table")),
		"maketrans":  Def(makeTranslation, Required("x"), Omissible("y"), Optional("z", "")),
		"replace": onText(func(c *Call, text string) value.Value {
			return value.String(c.Replace(text, c.Text(0), c.Text(1), c.Int(2)))
		}, Required("old"), Required("new"), Optional("count", -1)),
		"removeprefix": onText(func(c *Call, text string) value.Value {
			return value.String(strings.TrimPrefix(text, c.Text(0)))
		}, Required("prefix")),
		"removesuffix": onText(func(c *Call, text string) value.Value {
			return value.String(strings.TrimSuffix(text, c.Text(0)))
		}, Required("suffix")),
		"format": Variadic(func(c *Call) value.Value {
			return value.String(c.Format(c.Str(c.Self), c.Rest(0), IsMarkup(c.Self)))
		}),
		"format_map": onText(func(c *Call, text string) value.Value {
			fields, _ := c.Args[0].(*value.Map)
			return value.String(c.Format(text, value.Args{Named: fields}, IsMarkup(c.Self)))
		}, Required("mapping")),
	}
	maps.Copy(methods, caseMethods())
	return methods
}

// IsSpace is Python's idea of white space, which includes the ASCII separators.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }

// window returns the part of text that a method's start and end arguments select, and where it starts.
func window(c *Call, text string) (part string, start int, ok bool) {
	if c.Args[1] == nil && c.Args[2] == nil {
		return text, 0, true
	}
	all := charsOf(text)
	within := sliceRange(all.count, c.Args[1], c.Args[2], nil)
	if within.Start > within.Stop || c.Args[1] != nil && c.Int(1) > all.count {
		return "", 0, false
	}
	return all.slice(within.Start, within.Stop), within.Start, true
}

func stringFind(c *Call, text string) value.Value {
	search := strings.Index
	if c.Name[0] == 'r' {
		search = strings.LastIndex
	}
	part, start, ok := window(c, text)
	if i := search(part, c.Text(0)); ok && i >= 0 {
		return value.Int(start + utf8.RuneCountInString(part[:i]))
	}
	if strings.HasSuffix(c.Name, "index") {
		Raise("substring not found")
	}
	return value.Int(-1)
}

func stringCount(c *Call, text string) value.Value {
	part, _, ok := window(c, text)
	return value.Int(strings.Count(part, c.Text(0))) * value.Bool(ok).Int()
}

func stringHasAffix(c *Call, text string) value.Value {
	has := strings.HasPrefix
	if c.Name == "endswith" {
		has = strings.HasSuffix
	}
	affixes := c.Args[:1]
	if choices, ok := c.Args[0].(*value.Tuple); ok {
		affixes = c.Items(choices)
	}
	part, _, ok := window(c, text)
	return value.Bool(slices.ContainsFunc(affixes, func(affix value.Value) bool { return has(part, c.MustText(affix)) && ok }))
}

func stringStrip(c *Call, text string) value.Value {
	unwanted := IsSpace
	if c.Args[0] != nil {
		set := c.Text(0)
		unwanted = func(r rune) bool {
			c.SpendText(len(set))
			return strings.ContainsRune(set, r)
		}
	}
	if c.Name != "rstrip" {
		text = strings.TrimLeftFunc(text, unwanted)
	}
	if c.Name != "lstrip" {
		text = strings.TrimRightFunc(text, unwanted)
	}
	return value.String(text)
}

func separator(c *Call) string {
	if c.Text(0) == "" {
		Raise("empty separator")
	}
	return c.Text(0)
}

func stringSplit(c *Call, text string) value.Value {
	limit, sep := c.Int(1), ""
	if limit < 0 || limit > MaxItems {
		limit = MaxItems
	}
	if c.Args[0] != nil {
		sep = separator(c)
	}
	if c.Name == "split" {
		return value.Strings(c.split(text, sep, limit))
	}
	parts := c.split(Reverse(text), Reverse(sep), limit)
	slices.Reverse(parts)
	for i, part := range parts {
		parts[i] = Reverse(part)
	}
	return value.Strings(parts)
}

// split cuts text at most limit times: at sep, or at runs of white space if that is empty.
func (t *Thread) split(text, sep string, limit int) (parts []string) {
	if sep != "" {
		t.SpendItems(min(limit, strings.Count(text, sep)) + 1)
		return strings.SplitN(text, sep, min(limit, strings.Count(text, sep))+1)
	}
	for text = strings.TrimLeftFunc(text, IsSpace); text != ""; text = strings.TrimLeftFunc(text, IsSpace) {
		end := strings.IndexFunc(text, IsSpace)
		if end < 0 || len(parts) == limit {
			end = len(text)
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	t.SpendItems(len(parts))
	return parts
}

func stringSplitLines(c *Call, text string) value.Value {
	return value.Strings(c.Lines(text, c.Bool(0)))
}

// Lines is str.splitlines.
func (t *Thread) Lines(text string, keepEnds bool) (lines []string) {
	for text != "" {
		end := strings.IndexFunc(text, isLineBreak)
		if end < 0 {
			return append(lines, text)
		}
		_, size := utf8.DecodeRuneInString(text[end:])
		if strings.HasPrefix(text[end:], "\r\n") {
			size = 2
		}
		next := end + size
		if keepEnds {
			end = next
		}
		lines, text = append(lines, text[:end]), text[next:]
		CheckItems(len(lines))
		t.Spend(1)
	}
	return lines
}

func isLineBreak(r rune) bool {
	return '\n' <= r && r <= '\r' || 0x1c <= r && r <= 0x1e || r == 0x85 || r == 0x2028 || r == 0x2029
}

func stringPartition(c *Call, text string) value.Value {
	sep := separator(c)
	at, parts := strings.Index(text, sep), []string{text, "", ""}
	if c.Name == "rpartition" {
		at, parts = strings.LastIndex(text, sep), []string{"", "", text}
	}
	if at >= 0 {
		parts = []string{text[:at], sep, text[at+len(sep):]}
	}
	return value.TupleOf(value.Strings(parts).Items...)
}

func stringJoin(c *Call, sep string) value.Value {
	var joined Text
	for i, item := range c.Items(c.Args[0]) {
		if IsMarkup(c.Self) {
			item = c.Escape(item)
		}
		text, ok := AsText(item)
		if !ok {
			Raise("sequence item %d: expected str instance, %s found", i, value.TypeOf(Defined(item)))
		}
		if i > 0 {
			joined.Add(sep)
		}
		joined.Add(text)
	}
	return value.String(joined.String())
}

// Replace is str.replace. A negative limit is none.
func (t *Thread) Replace(text, old, replacement string, limit int) string {
	count := strings.Count(text, old)
	if limit >= 0 {
		count = min(count, limit)
	}
	t.SpendText(len(text) + count*(len(replacement)-len(old)))
	t.Spend(count / 2)
	return strings.Replace(text, old, replacement, count)
}

func stringJustify(c *Call, text string) value.Value {
	width, fill := c.Int(0), c.Text(1)
	if utf8.RuneCountInString(fill) != 1 {
		Raise("the fill character must be exactly one character long")
	}
	gap := max(0, width-utf8.RuneCountInString(text))
	left := 0
	switch c.Name {
	case "rjust":
		left = gap
	case "center":
		left = gap/2 + gap&width&1 // an odd gap leans left only in an odd width
	}
	return value.String(c.Repeat(fill, left) + text + c.Repeat(fill, gap-left))
}

func stringZeroFill(c *Call, text string) value.Value {
	sign, digits := cutSign(text)
	return value.String(sign + c.Repeat("0", c.Int(0)-utf8.RuneCountInString(text)) + digits)
}

func stringExpandTabs(c *Call, text string) value.Value {
	var expanded Text
	size, column := c.Int(0), 0
	c.Spend(len(text))
	for _, r := range text {
		switch {
		case r != '\t':
			expanded.Add(string(r))
			if column++; r == '\n' || r == '\r' {
				column = 0
			}
		case size > 0:
			expanded.Add(c.Repeat(" ", size-column%size))
			column = 0
		}
	}
	return value.String(expanded.String())
}

func stringTranslate(c *Call, text string) value.Value {
	if _, isText := AsText(c.Args[0]); !isText && !isSubscriptable(c.Args[0]) {
		Raise("translate() needs a mapping, not %s", value.TypeOf(c.Args[0]))
	}
	var translated Text
	for _, r := range text {
		c.Spend(4)
		replacement, found := c.OwnItem(c.Args[0], value.Int(r))
		switch {
		case !found:
			translated.Add(string(r))
		case IsNumber(replacement):
			translated.Add(character(replacement))
		case replacement != nil:
			translated.Add(c.MustText(replacement))
		}
	}
	return value.String(translated.String())
}

func character(code value.Value) string {
	n := Index(code)
	if n < 0 || n > unicode.MaxRune {
		Raise("a character's code must be in range(0x110000)")
	}
	return string(rune(n))
}

func makeTranslation(c *Call) value.Value {
	table := value.NewMap()
	if pairs, ok := c.Args[0].(*value.Map); ok && !c.Given(1) {
		for _, key := range c.Items(pairs) {
			replacement, _ := pairs.LookupKey(key)
			if text, ok := AsText(key); ok && utf8.RuneCountInString(text) == 1 {
				key = value.Int([]rune(text)[0])
			}
			table.SetKey(value.Int(Index(key)), replacement)
		}
		return table
	}
	c.Spend(4 * (len(c.Text(0)) + len(c.Text(1)) + len(c.Text(2))))
	from, to := []rune(c.Text(0)), []rune(c.Text(1))
	if len(from) != len(to) {
		Raise("the first two maketrans arguments must have equal length")
	}
	for i, r := range from {
		table.SetKey(value.Int(r), value.Int(to[i]))
	}
	for _, r := range c.Text(2) {
		table.SetKey(value.Int(r), nil)
	}
	return table
}
