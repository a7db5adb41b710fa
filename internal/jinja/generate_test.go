package jinja_test

import (
	"math/rand/v2"
	"strings"
)

// grammar makes templates. In a rule, @X stands for something that rule X makes.
// The first of a symbol's two lists holds the rules that end the recursion.
var grammar = map[byte][2]string{
	// Integers.
	'I': {`0 ¦ 1 ¦ 2 ¦ 3 ¦ 7 ¦ 10 ¦ 255 ¦ (-1) ¦ (-5) ¦ n ¦ true ¦ 1234567 ¦ 4294967296 ¦ 9223372036854775807 ¦ 0x1F ¦ d.b`,
		`(@I + @I) ¦ (@I - @I) ¦ (@I * @I) ¦ (@I // @I) ¦ (@I % @I) ¦ (n ** @k) ¦ @I + @I * @I ¦ (-@I) ¦ (@I | abs) ¦ (@S | length) ¦ (@L | count) ¦
		(@F | int) ¦ (@N | int) ¦ (@N | int(-1, @k)) ¦ (@N | int(base=16)) ¦ (@A | int) ¦ @S.find(@s) ¦ @S.rfind(@s, @k) ¦ @S.index(@s) ¦
		@S.count(@s, @k, @k) ¦ @L.count(@A) ¦ @J.index(@k) ¦ (@J | sum) ¦ (@J | max) ¦ (@J | min) ¦ (@I | round(@k)) ¦ (@S | wordcount) ¦
		(@I).bit_length() ¦ (hosts | sum(attribute='cpu', start=@I))`},
	'k': {`0 ¦ 1 ¦ 2 ¦ 3 ¦ 5 ¦ 8 ¦ -1 ¦ -2 ¦ -4`},
	'w': {`1 ¦ 2 ¦ 3 ¦ 4 ¦ 6 ¦ 9 ¦ 12 ¦ 20`},
	'b': {`true ¦ false`},
	// Floats.
	'F': {`0.0 ¦ 0.5 ¦ 1.0 ¦ 2.5 ¦ 2.675 ¦ (-3.75) ¦ 0.1 ¦ 1e16 ¦ 1.5e-7 ¦ 123456.789 ¦ 99.995 ¦ 100.0`,
		`(@F + @I) ¦ (@F - @F) ¦ (@F * @F) ¦ (@I / @I) ¦ (@F / @F) ¦ (@F // @F) ¦ (@F % @F) ¦ (@I % @F) ¦ ((@F | abs) ** @k) ¦ (n ** 0.5) ¦ (n ** 1.3) ¦
		(-@F) ¦ (@F | round) ¦ (@F | round(@k)) ¦ (@F | round(@k, 'ceil')) ¦ (@I | round(1, 'floor')) ¦ (@N | float) ¦ (@A | float) ¦ (@I | float)`},
	// Text that may be a number.
	'N': {`'12' ¦ ' -7 ' ¦ '1_000' ¦ '1__0' ¦ '010' ¦ '0x1f' ¦ '0b11' ¦ '3.9' ¦ '1e3' ¦ '.5' ¦ '5.' ¦ '+4' ¦ '' ¦ 'ff' ¦ '12px' ¦ '0' ¦ '-' ¦ '1e' ¦ '_1'`},
	// Strings.
	's': {`'' ¦ ' ' ¦ 'a' ¦ 'l' ¦ 'o' ¦ ',' ¦ '-' ¦ 'ab' ¦ 'ö' ¦ '\n' ¦ 'e '`},
	'S': {`s ¦ @s ¦ @N ¦ 'a,b,,c' ¦ '  two words ' ¦ "it's" ¦ 'say "hi"' ¦ 'one\ntwo\r\n\nthree\n' ¦ 'a\tb' ¦ 'Straße ǆ' ¦ 'ALL caps_x2y' ¦ '日本語' ¦
		'<b>a &amp; b</b><!-- c -->' ¦ 'a well-known, long-winded--and plain-to-see -x- line of text' ¦ '\x07\u00a0\\' ¦
		'see (http://a.org/x_(y)), www.b.com. or <me@@c.net> at example.info:80'`,
		`(@S + @S) ¦ (@A ~ @A) ¦ (@S * @k) ¦ @S[@k] ¦ @S[@k:] ¦ @S[@k:@k] ¦ @S[::@k] ¦ @S[@k:@k:@k] ¦ @S.upper() ¦ @S.lower() ¦ @S.title() ¦
		@S.capitalize() ¦ @S.swapcase() ¦ @S.casefold() ¦ @S.strip() ¦ @S.lstrip(@s) ¦ @S.rstrip(@S) ¦ @S.replace(@s, @S) ¦ @S.replace(@s, @s, @k) ¦
		@S.center(@w) ¦ @S.ljust(@w, '.') ¦ @S.rjust(@w) ¦ @S.zfill(@w) ¦ @S.expandtabs(@k) ¦ @S.removeprefix(@s) ¦ @S.removesuffix(@s) ¦ @s.join(@W) ¦
		@S.encode().decode() ¦ @S.encode('ascii', 'replace').upper().decode() ¦ @S.encode().strip().hex() ¦ @S.translate(''.maketrans('al', 'xy', 'o')) ¦
		(@A | string) ¦ (@A | upper) ¦ (@S | lower) ¦ (@S | title) ¦ (@S | capitalize) ¦ (@A | trim) ¦ (@S | trim(@s)) ¦ (@S | center(@w)) ¦ (@S | reverse) ¦
		(@A | replace(@s, @A)) ¦ (@S | indent) ¦ (@S | indent(@k, @b, @b)) ¦ (@S | truncate(@w, @b, '~', 1)) ¦ (@S | wordwrap(@w, @b, none, @b)) ¦
		(@A | e) ¦ (@S | forceescape) ¦ (@S | safe) ¦ (@S | striptags) ¦ (@S | urlize) ¦ (@S | urlize(@w, true, '_top')) ¦ (@A | urlencode) ¦ (@D | xmlattr) ¦
		(@A | tojson) ¦ (@D | tojson(2)) ¦ (@A | pprint) ¦ ([hosts, @A, @S * 5] | pprint) ¦ (@L | join(@s)) ¦ (@I | filesizeformat(@b)) ¦
		('%s-%r' | format(@A, @A)) ¦ ('%s' % @A) ¦ ('%(b)s' % @D) ¦ ('%@f@P' % @I) ¦ ('%@f@P' % @F) ¦ ('%@fs|%a' % (@A, @S)) ¦
		'{} {!r}'.format(@A, @A) ¦ '{1}{k}{0[0]}'.format(@L, @A, k=@A) ¦ '{:@a@g@p@V}'.format(@I) ¦ '{:@a@g@p@V}'.format(@F) ¦ '{:@a@p}'.format(@S)`},
	// The parts of formats. Here ∅ is nothing, and ␣ a space.
	'f': {`@p ¦ 8@p ¦ -8@p ¦ 08@p ¦ +@p ¦ ␣@p ¦ #@p ¦ #012@p`},
	'p': {`∅ ¦ ∅ ¦ ∅ ¦ .0 ¦ .1 ¦ .3 ¦ .12`},
	'P': {`d ¦ i ¦ x ¦ X ¦ o ¦ e ¦ f ¦ g ¦ G ¦ s ¦ r`},
	'a': {`∅ ¦ 9 ¦ <9 ¦ *^9 ¦ é>12 ¦ =+9 ¦ 09 ¦ 012 ¦ ␣ ¦ # ¦ +#010 ¦ z`},
	'g': {`∅ ¦ ∅ ¦ ∅ ¦ , ¦ _`},
	'V': {`∅ ¦ ∅ ¦ d ¦ b ¦ x ¦ X ¦ o ¦ e ¦ E ¦ f ¦ g ¦ n ¦ %`},
	// Lists of integers, of strings, and of anything.
	'J': {`l ¦ [] ¦ [1, 2, 2, 0] ¦ (5, 3) ¦ range(@k) ¦ range(@k, 9, @k)`,
		`[@I, @I, @I] ¦ @J[@k:] ¦ @J[::@k] ¦ (@J | sort(@b)) ¦ (@J | select('odd') | list) ¦ (@J | reject('gt', @k) | list) ¦
		(@J | select('divisibleby', @w) | list) ¦ (@W | map('length') | list) ¦ (@J | unique | list) ¦ (@S.encode() | list)`},
	'W': {`['b', 'C', 'a', 'B'] ¦ ('x',) ¦ [@s, @s]`,
		`[@S, @S] ¦ @S.split() ¦ @S.split(@s) ¦ @S.split(none, @k) ¦ @S.rsplit(@s, @k) ¦ @S.rsplit(maxsplit=@k) ¦ @S.splitlines(@b) ¦ @S.partition(@s) ¦
		@S.rpartition(@s) ¦ (@S | list) ¦ (@W | sort(case_sensitive=@b, reverse=@b)) ¦ (@W | unique(@b) | list) ¦ (@L | map('string') | list) ¦
		(@H | map(attribute='name') | list) ¦ (@W | map('replace', @s, @s) | list) ¦ [@W | min, @W | max(true)]`},
	'H': {`hosts`, `(@H | sort(attribute='dc,name')) ¦ (@H | sort(@b, @b, 'cpu')) ¦ (@H | selectattr('cpu', 'eq', 2) | list) ¦
		(@H | rejectattr('dc', 'in', @W) | list) ¦ (@H | unique(attribute='dc') | list) ¦ [@H | max(attribute='cpu')]`},
	'L': {`@J ¦ @W ¦ d.a`,
		`@J ¦ @W ¦ @H ¦ [@A, @A] ¦ (@A,) ¦ (@L + @L) ¦ (@L * @k) ¦ @L[@k:@k] ¦ (@A | list) ¦ (@L | reverse | list) ¦ (@L | sort) ¦ (@L | select | list) ¦
		(@L | reject('@T') | list) ¦ (@L | batch(@w) | list) ¦ (@L | batch(2, @A) | list) ¦ (@L | slice(3, @A) | list) ¦ (@D.items() | list) ¦ (@D.values() | list) ¦
		(@D | items | list) ¦ (@D | dictsort(@b)) ¦ (@D | dictsort(by='value', reverse=@b)) ¦ (@H | groupby('dc', case_sensitive=@b)) ¦
		(@H | map(attribute='x.y', default=@I) | list)`},
	// Dicts.
	'D': {`d ¦ {} ¦ {'b': 2, 'A': 1, 'c': 'x'} ¦ hosts[0]`,
		`{@s: @A, @s: @A} ¦ {@I: @A} ¦ dict(a=@A, b=@A) ¦ dict(@D, **@D) ¦ dict([(@s, @A)]) ¦ @D.copy() ¦ {}.fromkeys(@W, @A)`},
	// Truths.
	'T': {`defined ¦ undefined ¦ none ¦ boolean ¦ true ¦ false ¦ integer ¦ float ¦ number ¦ string ¦ mapping ¦ iterable ¦ sequence ¦ callable ¦ escaped ¦ lower ¦ upper`},
	'C': {`== ¦ != ¦ < ¦ <= ¦ > ¦ >=`},
	'B': {`@b ¦ (n > 2)`,
		`(@A == @A) ¦ (@A @C @A) ¦ (@I @C @F) ¦ (@I @C @I @C @I) ¦ (@S @C @S) ¦ (@J @C @J) ¦ (@A in @L) ¦ (@s in @S) ¦ (@A not in @D) ¦ (not @A) ¦
		(@A is @T) ¦ (@U is not @T) ¦ (@I is even) ¦ (@A is in @L) ¦ (@A is sameas none) ¦ @S.startswith((@s, @s)) ¦ @S.endswith(@s, @k, @k) ¦
		[@S.isalpha(), @S.isalnum(), @S.isdigit(), @S.isspace(), @S.islower(), @S.isupper(), @S.istitle(), @S.isidentifier(), @S.isprintable()]`},
	// What may be undefined.
	'U': {`missing ¦ d.absent ¦ l[9] ¦ d.a ¦ none.x ¦ ([] | first) ¦ (1 if false)`, `@D[@s] ¦ @L[@k] ¦ @A.b ¦ (@L | first) ¦ (@L | last) ¦ (@A if @B)`},
	// Anything.
	'A': {`@I ¦ @F ¦ @S ¦ @J ¦ @D ¦ none`,
		`@I ¦ @F ¦ @S ¦ @S ¦ @L ¦ @D ¦ @B ¦ none ¦ (@A or @A) ¦ (@A and @A) ¦ (@A if @A else @A) ¦ (@U | default(@A)) ¦ (@A | d(@A, true)) ¦ @D.get(@s, @A) ¦ (@A @O @k)`},
	'O': {`+ ¦ - ¦ * ¦ / ¦ // ¦ % ¦ ~`},
	'E': {`@I ¦ @F ¦ @S ¦ @S ¦ [@S] ¦ @L ¦ @D ¦ @B ¦ @A ¦ @U ¦ @D.keys() ¦ @D.items() ¦ @U ~ @s ¦ @U | length ¦ @U == @I ¦ @U | list`},

	// Statements over a few names, so that scopes collide. What is joined under autoescape
	// includes a variable, because Jinja2 forgets what was safe when it folds constants.
	'v': {`x ¦ y ¦ n ¦ item ¦ mine`},
	'e': {`@k ¦ @v | d('-') ¦ @v | d('-') ¦ (@v | d(0)) ~ @k ¦ @v is defined ¦ ns.v ¦ l | length ¦ n`},
	'c': {`@b ¦ @v is defined ¦ @v | d(0) == 1 ¦ ns.v`},
	'l': {`index ¦ index0 ¦ revindex ¦ revindex0 ¦ first ¦ last ¦ length ¦ depth ¦ previtem | d ¦ nextitem | d ¦ cycle(1, 2) ¦ changed(n)`},
	'Z': {`{{ @e }} ¦ {{ @e }}; ¦ . ¦ {% set @v = @e %} ¦ {% set @v = @e %} ¦ {% set @v, other = @e, @e %} ¦ {% set ns.v = @e %} ¦ {% include 'part' %} ¦
		{{ m(@e) if m is defined }} ¦ {% do d.update(z=@e) %}{{ d.pop('z') }} ¦ {% set t = [1, 2] %}{% do t.insert(@k, @e) %}{{ t.pop(@k % 3) }}{{ t }}`,
		`@Z@Z ¦ @Z@Z@Z ¦ @Z@Z@Z ¦ {% if @c %}@Z{% endif %} ¦ {% if @c %}@Z{% elif @c %}@Z{% else %}@Z{% endif %} ¦
		{% for @v in [1, 2] %}@Z{% endfor %} ¦ {% for @v in 'ab' if @c %}{{ loop.@l }}@Z{% else %}@Z{% endfor %} ¦
		{% for @v in range(3) %}@Z{% if @c %}{% break %}{% elif @c %}{% continue %}{% endif %}{{ loop.@l }}{% else %}@Z{% endfor %} ¦
		{% for t in [[[]], []] recursive %}{{ loop.@l }}{{ loop(t) }}@Z{% endfor %} ¦ {% with @v = @e %}@Z{% endwith %} ¦ {% set @v %}@Z{% endset %} ¦
		{% filter upper %}@Z{% endfilter %} ¦ {% macro f(@v, k=@e) %}@Z{{ k }}{% endmacro %}@Z{{ f(@e) }}{{ f(k=1) }} ¦
		{% macro g() %}@Z{{ caller(@e) }}{% endmacro %}{% call(@v) g() %}@Z{% endcall %} ¦
		{% from 'lib' import sees, port as @v with context %}@Z{{ sees() }} ¦ {% import 'lib' as lib %}{{ lib.sees() }} ¦
		{% autoescape @b %}{{ @S }}{{ s ~ @S ~ (@s | safe) }}{{ [@s, '<' | safe] | join('&') }}{% endautoescape %}`},
	'Y': {`@Z@Z@Z ¦ @Z@Z@Z ¦ {% macro m(@v) %}{{ @e }}{% set @v = 9 %}{% endmacro %}@Z@Z ¦ @Z{% block b %}@Z{% endblock %}@Z{{ self.b() }} ¦
		{% for @v in [1] %}@Z{% block b scoped %}@Z{% endblock %}{% endfor %} ¦
		@Z{% extends 'middle' %}{% set @v = @e %}.{% block row %}@Z{{ super() }}{% endblock %}{% block inner %}@Z{% endblock %}`},

	// White space and the marks that control it.
	'_': {`∅ ¦ ␣ ¦ ␣␣ ¦ ↵ ¦ ↵␣␣ ¦ ␣↵↵ ¦ a ¦ a␣ ¦ ↵a↵ ¦ ␣↵␣b␣ ¦ ␍↵ ¦ ⇥`},
	'-': {`∅ ¦ ∅ ¦ - ¦ +`},
	'X': {`@_ ¦ @_{{@- 1 }}@_ ¦ @_{{ 1 -}}@_ ¦ @_{#@- c @-#}@_ ¦ @_{%@- raw %}@_{{@_{%@- endraw @-%}@_ ¦ {% raw -%}@_{%endraw%} ¦ @_## c@_↵ ¦ @_% set x = 1@_ ¦ {{ 'a@_' }}`,
		`@X@X ¦ @X@X@X ¦ @_{%@- if true @-%}@X{%@- endif @-%}@_ ¦ ↵␣% for i in [1,↵2]:␣↵@X↵% endfor↵@_`},
}

type generator struct{ *rand.Rand }

func (g generator) oracleCase() oracleCase {
	coin := func() bool { return g.IntN(2) == 0 }
	switch kind := g.IntN(10); {
	case kind < 7:
		return oracleCase{Source: g.expand(`{{ @E }}`, 3+g.IntN(3)), Lenient: g.IntN(5) == 0}
	case kind < 9:
		return oracleCase{Source: g.expand(`{% set ns = namespace(v=0) %}@Y`, 3+g.IntN(2))}
	}
	o := oracleOptions{TrimBlocks: coin(), LstripBlocks: coin(), KeepTrailingNewline: coin()}
	if coin() {
		o.LineStatementPrefix, o.LineCommentPrefix = "%", "##"
	}
	if g.IntN(4) == 0 {
		o.NewlineSequence = "\r\n"
	}
	return oracleCase{Source: g.expand(`@X@X`, 3), Options: o}
}

func (g generator) expand(rule string, depth int) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(rule, "@")
		b.WriteString(before)
		if !found {
			return strings.NewReplacer("∅", "", "␣", " ", "↵", "\n", "␍", "\r", "⇥", "\t").Replace(b.String())
		}
		if rule = after[1:]; after[0] == '@' {
			b.WriteByte('@')
			continue
		}
		lists := grammar[after[0]]
		list := lists[0]
		if lists[1] != "" && depth > 1 && g.IntN(5) > 0 {
			list = lists[1]
		}
		rules := strings.Split(list, "¦")
		b.WriteString(g.expand(strings.TrimSpace(rules[g.IntN(len(rules))]), depth-1))
	}
}
