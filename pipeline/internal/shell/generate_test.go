package shell

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// A generator writes commands at the edge of the grammar: the examples and
// random uses of the table, nested, joined and then damaged.
type generator struct {
	*rand.Rand
	seeds, names []string
	options      map[*program][]string
}

func newGenerator(seed uint64, power bool) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), options: map[*program][]string{}}
	for _, e := range examples() {
		if e.power == power || power && strings.HasPrefix(e.line, "git ") {
			g.seeds = append(g.seeds, e.line)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(table())) {
		if !strings.HasPrefix(name, "ps:") && !table()[name][0].is("never") {
			g.names = append(g.names, name)
		}
	}
	return g
}

func (g *generator) pick(list ...string) string { return list[g.IntN(len(list))] }

// The sandbox gives x a hostile value, and has files named like options.
var (
	operands = []string{"f", "g", "a", "M", "src", "src/*", "*", "*.txt", "1", "-1", "HEAD", "--", "-", "$x", `"$x"`, "${x}", `"a$x"`, "a$x",
		`"$(cat f)"`, "$(ls)", "~", "~/a", "$HOME", `"$HOME/$x"`, "{a,-delete}", "src/{a,b}", "{}", "'a b'", `""`, "%s", "%d", "p", "=", "!",
		`'path[$(touch M)]'`, `'a[$(touch M)]'`, `'*(e:touch M:)'`, `'; touch M; '`, `"${y:-a}"`, "$?", `"$y"`, "$y", "touch M"}
	damage = []string{"'", `"`, `\`, "\\\n", " \\\n", "\n", " ", "\t", "$", "`", "(", ")", "{", "}", "[", "]", "<", ">", "|", "&", ";", "#", " #", "~", "=",
		"!", "*", "?", ",", ":", "-", "%", "^", "@", "+", "/", "$(", "${", "$'", "$((", "<<", "<(", "&>", ">&", "2>", "&&", "||", "''", `""`, "é", "\u00a0", "’",
		"$x", "[x]", ":h", "w", "e", "o", "0", "2", "; touch M", "$(touch M)", "\ntouch M\n", " touch M", " -o M", "w M", " >/dev/null", " 2>&1", " &>/dev/null", " <f"}
)

// use writes a random use of a program, mostly with its own options.
func (g *generator) use(name string) string {
	forms := table()[name]
	p := forms[g.IntN(len(forms))]
	options, known := g.options[p]
	if !known {
		options = slices.Sorted(maps.Keys(p.options()))
		g.options[p] = options
	}
	words := []string{name}
	for range g.IntN(5) {
		switch {
		case len(options) == 0 || g.IntN(3) == 0:
			words = append(words, g.pick(operands...))
		case g.IntN(3) == 0:
			words = append(words, g.pick(options...)+g.pick("=", "", " ")+g.pick(operands...))
		default:
			words = append(words, g.pick(options...))
		}
	}
	return strings.Join(words, " ")
}

func (g *generator) command(depth int) string {
	switch n := g.IntN(10); {
	case n < 3 && depth > 0:
		inner := g.command(depth - 1)
		shape := g.pick("A | B", "A; B", "A && B", "A || B", "A\nB", "(A)", "{ A; }", "! A", `echo "$(A)"`, "cat $(A)", "y=$(A); B",
			"if A; then B; fi", "for y in -* $x; do A; done", "while read -r y; do A; done <f", "y='path[$(touch M)]'; A")
		if g.IntN(12) == 0 { // these start processes, which is what takes the time
			shape = g.pick("time A", "ls | xargs A", "ls | xargs -I{} A {}", `find . -name f -exec A {} \;`, "env A", "command A", "timeout 9 A",
				"sh -c Q", "zsh -c Q", "bash -c Q", `sh -c "A"`)
		}
		var b strings.Builder
		for _, r := range shape {
			switch r {
			case 'A':
				b.WriteString(inner)
			case 'B':
				b.WriteString(g.command(depth - 1))
			case 'Q':
				b.WriteString(quote(inner))
			default:
				b.WriteRune(r)
			}
		}
		return b.String()
	case n < 5:
		return g.pick(g.seeds...)
	case n < 7:
		return g.use(g.pick("echo", "printf", "test", "[", "cd", "read", "exit", "set", "type", "command", "sed", "awk", "sort", "uniq"))
	}
	return g.use(g.pick(g.names...))
}

func (g *generator) mutate(s string) string {
	for range g.IntN(4) {
		at := g.IntN(len(s) + 1)
		switch other := g.pick(g.seeds...); g.IntN(6) {
		case 0:
			s = s[:at] + s[min(len(s), at+1+g.IntN(3)):]
		case 1:
			s = s[:at] + other[g.IntN(len(other)):]
		case 2:
			s += " " + g.pick(operands...)
		default:
			s = s[:at] + g.pick(damage...) + s[at:]
		}
	}
	return s
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
