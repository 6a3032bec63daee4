package rulefile

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// syntaxError rewords an error of the YAML parser, which does not always give
// the line, and never the remedy.
func syntaxError(name, text string, err error) error {
	lines := strings.Split(text, "\n")
	first := func(holds func(string) bool) int { return max(0, slices.IndexFunc(lines, holds)) + 1 }
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		number, problem, _ := strings.Cut(rest, ": ")
		if n, err := strconv.Atoi(number); err == nil {
			message, line = problem, min(max(n, 1), len(lines))
		}
	}
	switch {
	case !utf8.ValidString(text):
		return Errorf(name, first(func(s string) bool { return !utf8.ValidString(s) }), "it is not UTF-8; save the file as UTF-8")
	case strings.Contains(message, "control characters"):
		line = first(func(s string) bool {
			return strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\r' })
		})
		return Errorf(name, line, `it holds a control character; write that as an escape in double quotes, such as "\e"`)
	case strings.HasPrefix(message, "unknown anchor '"):
		anchor, _, _ := strings.Cut(strings.TrimPrefix(message, "unknown anchor '"), "'")
		line = first(func(s string) bool { return strings.Contains(s, "*"+anchor) })
	}
	// The parser may notice a fault a line after it, or name the line before it.
	for _, near := range []int{line, line - 1, line + 1} {
		if near >= 1 && near <= len(lines) {
			if cause := pasteFault(lines[near-1]); cause != "" {
				return Errorf(name, near, "%s", cause)
			}
		}
	}
	return Errorf(name, line, "%s (check the indentation here and just below, and put quotes around text that holds punctuation)", message)
}

// pasteFault names what an editor or a web page has left in a line, if anything.
func pasteFault(line string) string {
	content := strings.TrimLeftFunc(line, unicode.IsSpace)
	indent := line[:len(line)-len(content)]
	switch {
	case strings.HasPrefix(content, "```"):
		return "remove the Markdown fence (```)"
	case content != "" && strings.Contains(indent, "\t"):
		return "indent with spaces, not tabs"
	case strings.Contains(indent, "\u00a0") || strings.Contains(content, ":\u00a0") || strings.HasPrefix(content, "-\u00a0"):
		return "it holds a no-break space (U+00A0) where an ordinary space belongs; retype it"
	}
	return ""
}

// misleading reports a word or phrase that is valid, and would match something
// other than what its author most likely meant.
func misleading(n *yaml.Node) error {
	text := n.Value
	if n.Style == 0 && strings.IndexAny(text, "“”‘’") == 0 {
		return errors.New(`it starts with a curly quote; use straight ones (")`)
	}
	if n.Style == 0 && strings.Contains(text, ",") {
		return errors.New("put alternatives in brackets, as in [open, unseal], or quotes around one phrase")
	}
	operators := []string{`\s+`, `\s*`, `\w+`, `\w*`, `\d+`, `\d{`, ".*", ".+", "(?"}
	if strings.HasSuffix(text, `\b`) || slices.ContainsFunc(operators, func(s string) bool { return strings.Contains(text, s) }) {
		return errors.New("this is not a regular expression; use words, choices such as (a|b), and max_gap_words")
	}
	for i, inside := 1, strings.HasPrefix(text, "("); i < len(text); i++ {
		inside = text[i] == '(' || inside && text[i] != ')'
		if text[i] == '|' && !inside && endsInLetter(text[:i]) && startsWithLetter(text[i+1:]) {
			return errors.New("put a choice in parentheses, as in (open|unseal)")
		}
	}
	return nil
}

func endsInLetter(s string) bool {
	r, _ := utf8.DecodeLastRuneInString(strings.TrimRight(s, " "))
	return unicode.IsLetter(r)
}

func startsWithLetter(s string) bool {
	r, _ := utf8.DecodeRuneInString(strings.TrimLeft(s, " "))
	return unicode.IsLetter(r)
}
