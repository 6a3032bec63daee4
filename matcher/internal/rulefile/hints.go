package rulefile

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"centinela.example/centinela-pipe/matcher/internal/bilingual"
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
		return Errorf(name, first(func(s string) bool { return !utf8.ValidString(s) }), "it is not UTF-8; save the file as UTF-8", "no está en UTF-8; guarda el archivo como UTF-8")
	case strings.Contains(message, "control characters"):
		line = first(func(s string) bool {
			return strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\r' })
		})
		return Errorf(name, line, `it holds a control character; write that as an escape in double quotes, such as "\e"`,
			`contiene un carácter de control; escríbelo como secuencia de escape entre comillas dobles, como "\e"`)
	case strings.HasPrefix(message, "unknown anchor '"):
		anchor, _, _ := strings.Cut(strings.TrimPrefix(message, "unknown anchor '"), "'")
		line = first(func(s string) bool { return strings.Contains(s, "*"+anchor) })
	}
	// The parser may notice a fault a line after it, or name the line before it.
	for _, near := range []int{line, line - 1, line + 1} {
		if near >= 1 && near <= len(lines) {
			if cause := pasteFault(lines[near-1]); cause != nil {
				return Errorf(name, near, "%w", "%w", cause)
			}
		}
	}
	return Errorf(name, line, "%[1]s (check the indentation here and just below, and put quotes around text that holds punctuation)",
		"%[2]s (revisa la sangría aquí y justo debajo, y pon entre comillas el texto que lleve signos de puntuación)", message, inSpanish(message))
}

// inSpanish words the YAML parser's commonest complaints.
func inSpanish(complaint string) string {
	switch complaint {
	case "did not find expected ',' or ']'":
		return "falta una coma o un ]"
	case "did not find expected ',' or '}'":
		return "falta una coma o una }"
	case "could not find expected ':'":
		return "faltan los dos puntos tras una clave"
	case "found unexpected end of stream":
		return "faltan las comillas de cierre"
	case "found unknown escape character":
		return `hay una \ suelta entre comillas dobles`
	}
	return "no es YAML válido"
}

// pasteFault names what an editor or a web page has left in a line, if anything.
func pasteFault(line string) error {
	content := strings.TrimLeftFunc(line, unicode.IsSpace)
	indent := line[:len(line)-len(content)]
	switch {
	case strings.HasPrefix(content, "```"):
		return bilingual.Errorf("remove the Markdown fence (```)", "quita la marca de bloque de Markdown (```)")
	case content != "" && strings.Contains(indent, "\t"):
		return bilingual.Errorf("indent with spaces, not tabs", "haz la sangría con espacios, no con tabuladores")
	case strings.Contains(indent, "\u00a0") || strings.Contains(content, ":\u00a0") || strings.HasPrefix(content, "-\u00a0"):
		return bilingual.Errorf("it holds a no-break space (U+00A0) where an ordinary space belongs; retype it", "contiene un espacio de no separación (U+00A0) donde va uno normal; vuelve a escribirlo")
	}
	return nil
}

// misleading reports a word or phrase that is valid, and would match something
// other than what its author most likely meant.
func misleading(n *yaml.Node) error {
	text := n.Value
	if n.Style == 0 && strings.IndexAny(text, "“”‘’") == 0 {
		return bilingual.Errorf(`it starts with a curly quote; use straight ones (")`, `empieza por una comilla tipográfica; usa las rectas (")`)
	}
	if n.Style == 0 && strings.Contains(text, ",") {
		return bilingual.Errorf("put alternatives in brackets, as in [open, unseal], or quotes around one phrase",
			"pon las alternativas entre corchetes, como en [abre, destapa], o la frase entre comillas")
	}
	operators := []string{`\s+`, `\s*`, `\w+`, `\w*`, `\d+`, `\d{`, ".*", ".+", "(?"}
	if strings.HasSuffix(text, `\b`) || slices.ContainsFunc(operators, func(s string) bool { return strings.Contains(text, s) }) {
		return bilingual.Errorf("this is not a regular expression; use words, choices such as (a|b), and max_gap_words",
			"aquí no valen expresiones regulares; usa palabras, alternativas como (a|b) y max_gap_words")
	}
	for i, inside := 1, strings.HasPrefix(text, "("); i < len(text); i++ {
		inside = text[i] == '(' || inside && text[i] != ')'
		if text[i] == '|' && !inside && endsInLetter(text[:i]) && startsWithLetter(text[i+1:]) {
			return bilingual.Errorf("put a choice in parentheses, as in (open|unseal)", "pon las alternativas entre paréntesis, como en (abre|destapa)")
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
