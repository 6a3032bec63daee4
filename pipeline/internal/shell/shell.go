// Package shell says what a shell command line would do, without running it.
//
// It works from lists of what is known to be harmless: syntax, programs and
// options. Anything else, and anything that does not parse as Bash, is not.
package shell

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxSource bounds the parser's work, and with maxNesting its stack.
	maxSource  = 256 << 10
	maxNesting = 2000
	// maxDepth bounds wrappers within wrappers, as in sh -c 'sh -c …'.
	maxDepth = 8
)

// Rules are a user's additions. Each entry is the first words of a command,
// such as "make lint". Destructive wins.
type Rules struct {
	ReadOnly, Destructive []string
}

// A Script is what a command line consists of.
type Script struct {
	// Parsed is false if some part could not be read; Commands then lacks it.
	Parsed bool
	// Effects is true if the syntax itself does something: a redirection to a
	// file, an assignment that steers programs, a function definition.
	Effects bool
	// Commands lists every simple command, with wrappers such as env removed.
	Commands []Command
	// Redirects lists the files that redirections name.
	Redirects []string
	// Variables lists the names of the variables that it expands.
	Variables []string
}

// A Command is one program with its arguments.
type Command struct {
	Program  string // without its folder
	Args     []Word
	ReadOnly bool
	Fed      bool // its standard input comes from a pipe or a redirection
	// From is an index into the script's commands. The output of those from
	// there up to this one may reach it, by a pipe or a substitution.
	From int
	// Via lists the wrappers that it runs under, such as sudo and xargs.
	Via []string
	// Env lists the variables that it sets, as NAME=VALUE.
	Env []string
	// Input is the text of its here-documents and here-strings.
	Input     string
	Redirects []Redirect
}

// A Redirect is a redirection from or to a file.
type Redirect struct {
	Word
	Writes bool
}

// ReadOnly reports whether every part of the script is known only to read.
func (s *Script) ReadOnly() bool {
	for _, c := range s.Commands {
		if !c.ReadOnly {
			return false
		}
	}
	return s.Parsed && !s.Effects
}

// Parse analyses a command line.
func Parse(source string, rules Rules) *Script {
	a := analysis{Script: Script{Parsed: true}, rules: rules}
	a.source(source)
	return &a.Script
}

// ParseArgv analyses a command that is run without a shell.
func ParseArgv(argv []string, rules Rules) *Script {
	a := analysis{Script: Script{Parsed: len(argv) > 0}, rules: rules}
	words := make([]Word, len(argv))
	for i, text := range argv {
		words[i] = Word{Text: text}
	}
	a.command(words, false)
	return &a.Script
}

type analysis struct {
	Script
	rules Rules
	depth int
}

func (a *analysis) source(source string) {
	if len(source) > maxSource || strings.Count(source, "(")+strings.Count(source, "{") > maxNesting {
		a.Parsed = false
		return
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(source), "")
	// The parser drops NUL and takes CR for a space; shells do neither.
	if err != nil || strings.ContainsAny(source, "\x00\r") {
		a.Parsed = false
	}
	if err != nil {
		return
	}
	fed := map[syntax.Command]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.BinaryCmd:
			fed[n.Y.Cmd] = n.Op == syntax.Pipe || n.Op == syntax.PipeAll
		case *syntax.Stmt:
			for _, r := range n.Redirs {
				fed[n.Cmd] = a.redirect(r) || fed[n.Cmd]
			}
		case *syntax.CallExpr:
			words := make([]Word, len(n.Args))
			for i, w := range n.Args {
				words[i] = resolve(w)
			}
			a.command(words, fed[n])
		default:
			a.Effects = a.Effects || !inert(node)
		}
		return true
	})
}

// inert reports whether a node does nothing beyond what its children do.
// Arithmetic is not inert: Bash runs substitutions that it finds in the value
// of a variable used there, and subscripts and slices are arithmetic.
func inert(node syntax.Node) bool {
	switch n := node.(type) {
	case nil, *syntax.File, *syntax.Comment, *syntax.Redirect, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted,
		*syntax.CmdSubst, *syntax.ProcSubst, *syntax.Subshell, *syntax.Block, *syntax.IfClause, *syntax.WhileClause,
		*syntax.ForClause, *syntax.CaseClause, *syntax.CaseItem, *syntax.TimeClause, *syntax.TestClause, *syntax.ParenTest:
		return true
	case *syntax.WordIter:
		return harmlessVariable(n.Name.Value, "")
	case *syntax.Assign:
		return n.Name != nil && n.Index == nil && n.Array == nil && harmlessVariable(n.Name.Value, resolve(n.Value).Text)
	case *syntax.ParamExp:
		if n.Exp != nil && (n.Exp.Op == syntax.OtherParamOps || n.Exp.Op == syntax.AssignUnset || n.Exp.Op == syntax.AssignUnsetOrNull) {
			return false
		}
		return !n.Excl && n.Index == nil && n.Slice == nil
	case *syntax.UnaryTest:
		return n.Op != syntax.TsVarSet && n.Op != syntax.TsRefVar
	case *syntax.BinaryTest:
		return !strings.HasPrefix(n.Op.String(), "-")
	}
	return false
}

// harmlessVariable reports whether setting a variable leaves programs doing
// what they otherwise would.
func harmlessVariable(name, value string) bool {
	switch name {
	case "LANG", "LANGUAGE", "TZ", "TERM", "COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CI", "GIT_OPTIONAL_LOCKS":
		return true
	case "PAGER", "GIT_PAGER":
		return value == "cat"
	case "path", "cdpath", "fpath": // zsh ties these to their upper-case twins
		return false
	}
	return strings.HasPrefix(name, "LC_") ||
		name == strings.ToLower(name) && !strings.HasSuffix(name, "_proxy") && !strings.HasPrefix(name, "npm_")
}

// redirect notes a redirection and reports whether it feeds the command.
func (a *analysis) redirect(r *syntax.Redirect) (feeds bool) {
	target := resolve(r.Word)
	if r.N != nil && strings.HasPrefix(r.N.Value, "{") {
		a.Effects = true // assigns a variable
	}
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return true
	case syntax.RdrIn:
		a.Redirects = append(a.Redirects, target.Text)
		// Bash opens a socket for /dev/tcp/HOST/PORT.
		a.Effects = a.Effects || target.Expands || strings.HasPrefix(target.Text, "/dev/tcp/") || strings.HasPrefix(target.Text, "/dev/udp/")
		return true
	case syntax.DplIn, syntax.DplOut:
		if !target.Expands && strings.Trim(target.Text, "0123456789-") == "" {
			return false
		}
	}
	if target.Expands || target.Text != "/dev/null" && target.Text != "/dev/stdout" && target.Text != "/dev/stderr" {
		a.Redirects, a.Effects = append(a.Redirects, target.Text), true
	}
	return false
}

func (a *analysis) command(words []Word, fed bool) {
	if len(words) == 0 {
		return
	}
	if a.depth++; a.depth > maxDepth {
		a.Parsed = false
		a.depth--
		return
	}
	defer func() { a.depth-- }()

	folder, program := path.Split(words[0].Text)
	c := Command{Program: program, Args: words[1:], Fed: fed}
	// "./ls" is whatever the repository put there.
	known := !words[0].Expands && (folder == "" || folder == "/bin/" || folder == "/usr/bin/" || folder == "/usr/local/bin/")
	switch {
	case startsWithAny(c.Program, c.Args, a.rules.Destructive):
		a.unwrap(c) // a stricter rule must not hide where an inner command sends data
	case !words[0].Expands && startsWithAny(words[0].Text, c.Args, a.rules.ReadOnly):
		c.ReadOnly = true
	case a.unwrap(c):
		a.Effects = a.Effects || !known
		return
	default:
		c.ReadOnly = known && readOnly(program, c.Args)
	}
	a.Commands = append(a.Commands, c)
}

func startsWithAny(program string, args []Word, prefixes []string) bool {
next:
	for _, prefix := range prefixes {
		want := strings.Fields(prefix)
		if len(want) == 0 || want[0] != program || len(want)-1 > len(args) {
			continue
		}
		for i, text := range want[1:] {
			if args[i].Text != text {
				continue next
			}
		}
		return true
	}
	return false
}
