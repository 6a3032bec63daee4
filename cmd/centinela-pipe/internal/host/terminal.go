package host

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// interpreters take commands from their input unless they are given a script.
	interpreters = "sh bash zsh dash ksh fish csh tcsh pwsh powershell python ipython node deno irb ruby perl php lua"
	// escapable programs let whoever types at them run a command.
	escapable = "less more vi vim nvim ed ex nano emacs"
)

// readsCommands reports whether a command is of use only on a terminal, and
// would run what is typed there. It is for when a host does not say whether
// the command gets one.
func readsCommands(command string) (found bool) {
	const maxParsed = 4096 // such commands are a few words
	if len(command) > maxParsed {
		return false
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return false
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.BinaryCmd:
			return n.Op != syntax.Pipe && n.Op != syntax.PipeAll
		case *syntax.Stmt:
			return !slices.ContainsFunc(n.Redirs, func(r *syntax.Redirect) bool { return strings.HasPrefix(r.Op.String(), "<") })
		case *syntax.CallExpr:
			var words []string
			for _, word := range n.Args {
				words = append(words, word.Lit())
			}
			for len(words) > 1 && among(words[0], "exec env sudo command") {
				words = words[1:]
			}
			if len(words) > 0 {
				program := strings.TrimRight(path.Base(words[0]), "0123456789.")
				found = found || among(program, escapable) || among(program, interpreters) &&
					!slices.ContainsFunc(words[1:], func(word string) bool { return !among(word, "- -i -l -s -q -u -il -li --login --norc --noprofile") })
			}
		}
		return true
	})
	return found
}
