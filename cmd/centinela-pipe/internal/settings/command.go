package settings

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Command is how a host is to call the guard: PROGRAM hook HOST FLAGS….
type Command struct {
	Program, Host string
	// Flags replace those of a hook that is installed already. Nil keeps them.
	Flags []string
}

// String returns the command as a line for a shell.
func (c Command) String() string {
	words := []string{c.program(), "hook", c.Host}
	for _, flag := range c.Flags {
		words = append(words, shellQuote(flag))
	}
	return strings.Join(words, " ")
}

// program has forward slashes, which every shell on Windows takes too.
func (c Command) program() string { return shellQuote(filepath.ToSlash(c.Program)) }

// shellQuote spells a word so that POSIX shells and PowerShell read it alike.
// To PowerShell, a command that starts with a quote is only a string, so the
// quotes open after the first folder that needs none: C:/"Program Files/x".
func shellQuote(word string) string {
	special := strings.IndexFunc(word, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("-_./:=+@", r)
	})
	if word == "" {
		return `""`
	} else if special < 0 {
		return word
	}
	plain := strings.LastIndexByte(word[:special], '/') + 1
	if plain == 0 {
		plain = special
	}
	quoted := word[:plain]
	for rest := word[plain:]; rest != ""; {
		// Each kind of quote runs up to what it cannot hold, in either shell.
		quote, end := `"`, strings.IndexAny(rest, "\"$`\\!“”„")
		if end == 0 {
			quote, end = "'", strings.IndexAny(rest, "'‘’‚‛")
		}
		if end < 0 {
			end = len(rest)
		}
		quoted, rest = quoted+quote+rest[:end]+quote, rest[end:]
	}
	return quoted
}

// A call is the place in a shell line where the guard is run as a hook.
type call struct {
	start, end int // of the program's word
	// alone says that the line does nothing else, so that it is ours to edit.
	alone bool
	// words is the whole line, if that needs no shell: no assignment,
	// redirection or expansion.
	words []string
}

// findCall looks in a shell line for the guard being run as c.Host's hook.
func (c Command) findCall(line string) (found call, ok bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return call{}, false
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		expr, isCall := node.(*syntax.CallExpr)
		if ok || !isCall {
			return !ok
		}
		words, plain := make([]string, len(expr.Args)), true
		for i, arg := range expr.Args {
			var literal bool
			words[i], literal = unquote(arg.Parts, false)
			plain = plain && literal
		}
		at := slices.IndexFunc(words, c.isGuard)
		if at < 0 || !c.isHook(words[at+1:]) || at > 0 && slices.Contains([]string{"echo", "printf"}, words[0]) {
			return true
		}
		first := file.Stmts[0]
		found = call{start: int(expr.Args[at].Pos().Offset()), end: int(expr.Args[at].End().Offset())}
		found.alone = len(file.Stmts) == 1 && first.Cmd == expr && (at == 0 || words[0] == "env" || words[0] == "exec")
		if found.alone && plain && at == 0 && len(expr.Assigns)+len(first.Redirs) == 0 {
			found.words = words
		}
		ok = true
		return false
	})
	return found, ok
}

// isGuard knows the program by its name, with any suffix that a release adds,
// or by being the one that is running.
func (c Command) isGuard(word string) bool {
	name := word[strings.LastIndexAny(word, `/\`)+1:]
	return strings.HasPrefix(strings.ToLower(name), "centinela-pipe") || word == filepath.ToSlash(c.Program)
}

func (c Command) isHook(args []string) bool {
	at := slices.Index(args, "hook")
	return at >= 0 && slices.Contains(args[at:], c.Host)
}

// unquote returns the literal parts of a word, and whether it has no others.
func unquote(parts []syntax.WordPart, quoted bool) (text string, literal bool) {
	literal = true
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text += p.Value
			literal = literal && (quoted || !strings.ContainsAny(p.Value, `\~*?[{`))
		case *syntax.SglQuoted:
			text += p.Value
			literal = literal && !p.Dollar
		case *syntax.DblQuoted:
			inner, plain := unquote(p.Parts, true)
			text, literal = text+inner, literal && plain
		default:
			literal = false
		}
	}
	return text, literal
}
