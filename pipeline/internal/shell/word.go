package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Word is one argument, with quotes and escapes undone.
type Word struct {
	// Text keeps variables as "${NAME}" and other expansions as "$()".
	Text string
	// Expands is true if the shell will put something else in its place.
	Expands bool
	// Wild is true if that something could be an option.
	Wild bool
}

func resolve(word *syntax.Word) Word {
	var b wordBuilder
	if word != nil {
		b.parts(word.Parts, false)
	}
	b.word.Text = b.text.String()
	if b.word.Expands && strings.HasPrefix(b.word.Text, "-") {
		b.word.Wild = true
	}
	return b.word
}

type wordBuilder struct {
	word Word
	text strings.Builder
}

// unknown notes an expansion. It can yield an option if it starts the word,
// or if the shell may split its value into further words.
func (b *wordBuilder) unknown(splits bool) {
	b.word.Expands = true
	b.word.Wild = b.word.Wild || splits || b.text.Len() == 0
}

func (b *wordBuilder) parts(parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			b.literal(p.Value, quoted)
		case *syntax.SglQuoted:
			text := p.Value
			if p.Dollar && strings.Contains(text, `\`) {
				// Shells differ over the rarer escapes, so the value only
				// serves to find addresses and paths.
				b.unknown(false)
				text = unescape(text)
			}
			b.text.WriteString(text)
		case *syntax.DblQuoted:
			b.parts(p.Parts, true)
		case *syntax.ParamExp:
			name := ""
			if p.Param != nil {
				name = p.Param.Value
			}
			b.unknown(!quoted || name == "@")
			b.text.WriteString("${" + name + "}")
		default:
			b.unknown(!quoted)
			b.text.WriteString("$()")
		}
	}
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

func (b *wordBuilder) literal(s string, quoted bool) {
	for i := 0; i < len(s); i++ {
		c := s[i]
		switch {
		case c == '\\' && i+1 < len(s) && (!quoted || strings.IndexByte("$`\"\\", s[i+1]) >= 0):
			i++
			c = s[i]
		case quoted:
		case c == '*' || c == '?' || c == '[' && len(s) > 1:
			b.unknown(false) // a file may be named "-delete"
		case c == '{' && !strings.HasPrefix(s[i:], "{}") && (i == 0 || s[i-1] != '@'):
			b.unknown(false)
		}
		b.text.WriteByte(c)
	}
}

// arguments answers questions about a command's options.
type arguments []Word

// lacks reports whether none of the given options can be present. Short ones
// are found within clusters, and long ones under any abbreviation.
func (args arguments) lacks(short string, long ...string) bool {
	for _, w := range args {
		if w.Wild {
			return false
		}
		if name, ok := strings.CutPrefix(w.Text, "--"); ok {
			name, _, _ = strings.Cut(name, "=")
			for _, option := range long {
				if name != "" && strings.HasPrefix(option, name) {
					return false
				}
			}
		} else if strings.HasPrefix(w.Text, "-") && strings.ContainsAny(w.Text[1:], short) {
			return false
		}
	}
	return true
}

// operands returns the arguments that are not options. The values of options
// count as operands, which errs towards caution.
func (args arguments) operands() arguments {
	var found arguments
	for i, w := range args {
		if w.Text == "--" {
			return append(found, args[i+1:]...)
		}
		if w.Text == "-" || !strings.HasPrefix(w.Text, "-") {
			found = append(found, w)
		}
	}
	return found
}

// fixed reports whether the shell will pass the arguments as they are written.
func (args arguments) fixed() bool {
	for _, w := range args {
		if w.Expands {
			return false
		}
	}
	return true
}

// first reports whether the first argument is one of the given words.
func (args arguments) first(words ...string) bool {
	for _, text := range words {
		if len(args) > 0 && args[0].Text == text && !args[0].Expands {
			return true
		}
	}
	return false
}

// only reports whether every argument is one of the given words.
func (args arguments) only(words ...string) bool {
	for i := range args {
		if !args[i:].first(words...) {
			return false
		}
	}
	return true
}
