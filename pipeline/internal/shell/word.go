package shell

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Word is one argument, with quotes and escapes undone.
type Word struct {
	// Text has the values of the script's own variables, as "{a,b}" where there
	// may be several. It keeps other variables as "${NAME}", the home folder as
	// "~", and any other expansion as "$()".
	Text string
	// Expands is true if the shell will put something else in its place.
	Expands bool

	many    bool  // that may be no word, or several
	splits  bool  // and those after the first may be anything
	escapes bool  // it has an operator behind a backslash
	home    bool  // its leading "~" is the home folder
	found   bool  // find supplies it, so it starts as a root does, and is no option
	fixed   int32 // if it expands, the length of the start of Text that stays
}

// unknown stands for any words at all.
var unknown = Word{Text: "$()", Expands: true, many: true, splits: true}

// mayStart reports whether the word could become one that starts with prefix.
func (w Word) mayStart(prefix string) bool {
	if !w.Expands {
		return strings.HasPrefix(w.Text, prefix)
	}
	if w.found && prefix == "-" {
		return false
	}
	start := w.Text[:w.fixed]
	return w.splits || strings.HasPrefix(start, prefix) || strings.HasPrefix(prefix, start)
}

// is reports whether the word is sure to be one of the space-separated words.
func (w Word) is(words string) bool { return !w.Expands && among(w.Text, words) }

func texts(words []Word) []string {
	list := make([]string, len(words))
	for i, w := range words {
		list[i] = w.Text
	}
	return list
}

func (a *analysis) words(list []*syntax.Word) []Word {
	words := make([]Word, 0, len(list))
	for _, w := range list {
		words = append(words, a.word(w))
	}
	return words
}

func (a *analysis) word(word *syntax.Word) Word {
	if word == nil {
		return Word{}
	}
	b := wordBuilder{analysis: a}
	b.parts(word.Parts, false)
	b.Text = b.text.String()
	if b.home && b.Text != "~" && !strings.HasPrefix(b.Text, "~/") {
		a.require(false) // ~+, ~name, ~[name]
	}
	return b.Word
}

// document returns the text of a here-document.
func (a *analysis) document(word *syntax.Word) string {
	if len(word.Parts) == 1 {
		if text, ok := word.Parts[0].(*syntax.Lit); ok {
			return text.Value
		}
	}
	b := wordBuilder{analysis: a}
	b.parts(word.Parts, true)
	return b.text.String()
}

type wordBuilder struct {
	*analysis
	Word
	text strings.Builder
}

// expand notes that the shell decides what comes next.
func (b *wordBuilder) expand(many, splits bool) {
	if !b.Expands {
		b.Expands, b.fixed = true, int32(b.text.Len())
	}
	b.many, b.splits = b.many || many, b.splits || splits
}

func (b *wordBuilder) parts(parts []syntax.WordPart, quoted bool) {
	for i := 0; i < len(parts); i++ {
		switch p := parts[i].(type) {
		case *syntax.Lit:
			// The parser cuts text at each "$" that it takes literally.
			start, pieces := i, []string{p.Value}
			for ; i+1 < len(parts); i++ {
				next, ok := parts[i+1].(*syntax.Lit)
				if !ok {
					break
				}
				pieces = append(pieces, next.Value)
			}
			text := strings.Join(pieces, "")
			b.literal(text, quoted, start == 0, i == len(parts)-1)
			if _, ok := parts[max(start-1, 0)].(*syntax.ParamExp); ok {
				// To zsh, $x[…] is a subscript and $x:F a modifier, and both evaluate.
				rest, colon := strings.CutPrefix(text, ":")
				b.require(!strings.HasPrefix(text, "[") && (!colon || rest == "" || only(rest[:1], digits+" /")))
			}
		case *syntax.SglQuoted:
			if b.require(!p.Dollar); p.Dollar {
				b.expand(false, false)
				b.text.WriteString(unescape(p.Value))
			} else {
				b.text.WriteString(p.Value)
			}
		case *syntax.DblQuoted:
			b.require(!p.Dollar)
			b.parts(p.Parts, true)
		case *syntax.ParamExp:
			b.parameter(p, quoted)
		case *syntax.CmdSubst:
			b.require(!p.Backquotes && !p.TempFile && !p.ReplyVar && len(p.Stmts) > 0 && p.Stmts[0].Pos().Offset() > p.Left.Offset() && !startsWithSubshell(p.Stmts[0]))
			b.subshell(p.Stmts, Command{})
			b.expand(!quoted, !quoted)
			b.text.WriteString("$()")
		default:
			b.foreign(p, Command{})
			b.expand(true, true)
			b.text.WriteString("$()")
		}
	}
}

// startsWithSubshell finds "$( (", which some shells try as arithmetic.
func startsWithSubshell(s *syntax.Stmt) bool {
	for {
		switch n := s.Cmd.(type) {
		case *syntax.BinaryCmd:
			s = n.X
		case *syntax.Subshell:
			return true
		default:
			return false
		}
	}
}

// parameter accepts $name, ${name}, ${name:-plain text} and $?.
func (b *wordBuilder) parameter(p *syntax.ParamExp, quoted bool) {
	name := ""
	if p.Param != nil {
		name = p.Param.Value
		b.Variables = append(b.Variables, name)
	}
	whole := !p.Excl && !p.Length && !p.Width && p.Slice == nil && p.Repl == nil && p.Names == 0
	fallback := p.Exp != nil && (p.Exp.Op == syntax.DefaultUnset || p.Exp.Op == syntax.DefaultUnsetOrNull)
	plain := whole && p.Index == nil && p.Exp == nil
	b.require(syntax.ValidName(name) || name == "?" && p.Short)
	if plain && name == "HOME" && b.text.Len() == 0 && !b.Expands && b.values[name] == "" {
		b.home = true
		b.text.WriteByte('~')
		return
	}
	text := b.value(name)
	switch {
	case plain:
	case whole && p.Index == nil && fallback:
		b.require(p.Exp.Word == nil || p.Exp.Word.Lit() != "" && only(p.Exp.Word.Lit(), letters+digits+"_-./ "))
		text = either(text, b.word(p.Exp.Word).Text)
	default:
		if b.foreign(p, Command{}); !whole || p.Exp != nil {
			text = "$()"
		}
	}
	b.expand(!quoted, !quoted)
	b.text.WriteString(text)
}

// unescape undoes the escapes that $'…' shares with Go. Package expand knows
// them all, but compiles regular expressions whenever the program starts.
func unescape(s string) string {
	var plain []rune
	for s != "" {
		r, _, rest, err := strconv.UnquoteChar(s, 0)
		if err != nil {
			r, rest = rune(s[0]), s[1:]
		}
		plain, s = append(plain, r), rest
	}
	return string(plain)
}

func (b *wordBuilder) literal(s string, quoted, first, last bool) {
	open := false // a brace is
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && i+1 < len(s) && (!quoted || strings.IndexByte("$`\"\\", s[i+1]) >= 0):
			i++
			b.escapes = b.escapes || !quoted && strings.IndexByte(";&|<>()", s[i]) >= 0
		case c == '$':
			// Anything else could start one of zsh's: $~x, $=x, $^x, $+x.
			b.require(i+1 == len(s) && last || i+1 < len(s) && quoted && strings.IndexByte(" |)/,", s[i+1]) >= 0)
		case quoted:
		case c == '~' && i == 0 && first:
			b.home = true
		case c == '~' && (b.text.Len() == 0 || i > 0 && (s[i-1] == '=' || s[i-1] == ':' || open)):
			b.require(!strings.HasPrefix(s[i:], "~[")) // shells differ on whether this is the home folder
			b.expand(false, false)
		case c == '*' || c == '?' || c == '[' && len(s) > 1:
			b.expand(true, false) // a file may be named "-delete"
		case c == '[' && (!first || !last), c == '#', c == '=' && b.text.Len() == 0 && len(s) > 1:
			b.require(false)
		case c == '{':
			end := strings.IndexAny(s[i+1:], "{}")
			closed := end >= 0 && s[i+1+end] == '}'
			if b.require(closed && !strings.Contains(s[i+1:i+1+end], "..") && !strings.Contains(s[i+1:i+1+end], `\`)); !closed || strings.Contains(s[i+1:i+1+end], ",") {
				b.expand(true, false)
			}
			open = true
		case c == '}':
			b.require(open)
			open = false
		}
		b.text.WriteByte(s[i])
	}
}

// maxValue bounds a variable's value and a folder's name, and maxDirs the
// folders kept, so that a=$a$a or cd a, many times over, costs linear time.
const (
	maxValue = 1024
	maxDirs  = 8
)

func either(values ...string) string {
	if len(values) == 1 {
		return values[0]
	}
	return "{" + strings.Join(values, ",") + "}"
}

func (a *analysis) assign(name, value string) (setting string) {
	setting = name + "=" + value
	if old, ok := a.values[name]; ok && a.maybe > 0 && old != value {
		value = either(value, old)
	}
	if len(value) > maxValue {
		value = unknown.Text
	}
	if a.values == nil {
		a.values = map[string]string{}
	}
	a.values[name] = value
	return setting
}

func (a *analysis) value(name string) string {
	value, ok := a.values[name]
	if !ok {
		return "${" + name + "}"
	}
	if a.budget -= len(value); a.budget < 0 {
		return unknown.Text
	}
	return value
}

// enter returns the folders that lie at to from each of dirs. As cd does, it
// takes ".." to undo the name before it. A program that changes its own folder
// follows links instead, so there the result is not sure.
func enter(dirs []Word, to Word, cd bool) []Word {
	if !to.home && !to.Expands && strings.HasPrefix(to.Text, "~") {
		to.Text = "./" + to.Text
	}
	var entered []Word
	for _, dir := range dirs {
		next := Word{Text: dir.Text + "/" + to.Text, Expands: dir.Expands || to.Expands}
		if to.Text != "" && strings.IndexByte("/~$", to.Text[0]) >= 0 || len(to.Text) > 1 && to.Text[1] == ':' {
			next = Word{Text: to.Text, Expands: to.Expands}
		}
		if !strings.Contains(next.Text, "..") && !strings.HasPrefix(next.Text, "./~") {
			next.Text = path.Clean(next.Text)
		}
		if next.Expands = next.Expands || !cd && strings.Contains(to.Text, ".."); len(next.Text) > maxValue/4 && (next.Expands || len(next.Text) > len(to.Text)+maxValue/4) {
			next = unknown
		}
		entered = append(entered, next)
	}
	return union(entered, nil)
}

func union(a, b []Word) []Word {
	if slices.Equal(a, b) {
		return a
	}
	var all []Word
	for _, dir := range slices.Concat(a, b) {
		if !slices.Contains(all, dir) {
			all = append(all, dir)
		}
	}
	if len(all) > maxDirs {
		all = append(all[:maxDirs-2], unknown, all[len(all)-1])
	}
	return all
}
