package shell

import (
	"slices"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// The grammar: simple commands joined by ; && || | and newlines, in ( ), { },
// if, for, while and $( ). Every node that is not named here leaves it.
//
// The walk hands down a Command with no program, which holds what the commands
// below it inherit: Fed, From, Via and Input.

func (a *analysis) posix(source string, in Command) {
	if len(source) > maxSource {
		a.unread(source)
		return
	}
	var file *syntax.File
	if strings.Count(source, "(")+strings.Count(source, "{") <= maxNesting {
		parsed, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
		if err == nil {
			file = parsed
		}
	}
	if file == nil {
		a.guess(source, in)
		return
	}
	a.require(plainText(source))
	if strings.Contains(source, "#") {
		syntax.Walk(file, func(node syntax.Node) bool {
			switch n := node.(type) {
			case *syntax.Comment:
				at := n.Hash.Offset()
				a.require((at == 0 || strings.IndexByte(" \t\n", source[at-1]) >= 0) && !strings.Contains(source, "\\\n"))
			case *syntax.CmdSubst:
				// Old shells find its end before they look for comments.
				a.require(!strings.Contains(source[n.Left.Offset():n.Right.Offset()], "#"))
				return false
			}
			return true
		})
	}
	a.list(file.Stmts, in)
}

// plainText reports whether shells and the parser see the same characters. The
// parser drops NUL, takes CR for a space, and joins lines in more places than
// they do; and in some encodings a backslash can be half of a character.
func plainText(source string) bool {
	for i := range len(source) {
		c := source[i]
		if c < ' ' && c != '\n' && c != '\t' || c == 0x7f {
			return false
		}
		if c == '\\' && (i == 0 || i+1 == len(source) || source[i-1] >= utf8.RuneSelf || source[i+1] == '\n' && (source[i-1] != ' ' || i > 1 && source[i-2] == '\\')) {
			return false
		}
	}
	return utf8.ValidString(source)
}

func (a *analysis) list(stmts []*syntax.Stmt, in Command) {
	for _, s := range stmts {
		a.statement(s, in)
	}
}

// branch walks code that may not run, or whose cd may not outlast it.
func (a *analysis) branch(in Command, stmts ...*syntax.Stmt) {
	a.maybe++
	a.list(stmts, in)
	a.maybe--
}

// statement returns where the shell is if the statement succeeds.
func (a *analysis) statement(s *syntax.Stmt, in Command) (dirs []Word) {
	a.require(!s.Background && !s.Coprocess && s.Cmd != nil)
	c := in
	if !c.Fed {
		c.From = len(a.Commands)
	}
	call, simple := s.Cmd.(*syntax.CallExpr)
	for _, r := range s.Redirs {
		// To dash, &> ends the command, and what follows is another.
		a.require(r.Op != syntax.RdrAll || simple && len(s.Redirs) == 1 && r.Pos().After(call.End()))
		a.redirect(r, &c)
	}
	switch {
	case simple:
		dirs = a.call(call, c)
	case len(c.Redirects) == 0:
		dirs = a.compound(s.Cmd, c)
	case !slices.ContainsFunc(c.Redirects, func(r Redirect) bool { return r.Writes }):
		a.bare(c)
		c.Redirects = nil
		dirs = a.compound(s.Cmd, c)
	default:
		inner, start := c, a.dirs
		inner.Redirects = nil
		a.compound(s.Cmd, inner)
		a.bare(c)
		a.Commands[len(a.Commands)-1].Dirs = start
	}
	if dirs == nil || s.Negated {
		return a.dirs
	}
	return dirs
}

func (a *analysis) compound(cmd syntax.Command, in Command) (dirs []Word) {
	switch n := cmd.(type) {
	case nil:
	case *syntax.BinaryCmd:
		a.require(n.Op != syntax.PipeAll)
		dirs = a.statement(n.X, in)
		if n.Op != syntax.AndStmt {
			in.Fed = in.Fed || n.Op != syntax.OrStmt
			a.branch(in, n.Y)
			return nil
		}
		failed := a.dirs
		a.dirs = dirs
		a.maybe++
		dirs = a.statement(n.Y, in)
		a.maybe--
		a.dirs = union(a.dirs, failed)
	case *syntax.Subshell:
		a.require(len(n.Stmts) > 0)
		a.subshell(n.Stmts, in)
	case *syntax.Block:
		a.list(n.Stmts, in)
	case *syntax.IfClause:
		for ; n != nil; n = n.Else {
			a.branch(in, slices.Concat(n.Cond, n.Then)...)
		}
	case *syntax.WhileClause:
		a.loop(slices.Concat(n.Cond, n.Do), in)
	case *syntax.ForClause:
		each, ok := n.Loop.(*syntax.WordIter)
		if a.require(ok && each.InPos.IsValid() && !n.Select && !n.Braces && private(each.Name.Value)); !ok {
			a.foreign(n, in)
			break
		}
		c := in
		c.Env = []string{a.assign(each.Name.Value, either(texts(a.words(each.Items))...))}
		a.bare(c)
		a.loop(n.Do, in)
	case *syntax.TimeClause:
		// To dash it is a program, which takes one simple command.
		if a.require(n.Stmt != nil && !n.PosixFormat); n.Stmt != nil {
			first := n.Stmt
			for pipe, ok := first.Cmd.(*syntax.BinaryCmd); ok; pipe, ok = first.Cmd.(*syntax.BinaryCmd) {
				first = pipe.X
			}
			call, ok := first.Cmd.(*syntax.CallExpr)
			a.require(ok && len(call.Assigns) == 0 && !first.Negated && !n.Stmt.Negated && !in.Fed)
			a.statement(n.Stmt, in)
		}
	case *syntax.DeclClause:
		a.require(false)
		for _, as := range n.Args {
			in.Env = append(in.Env, a.assignment(as))
		}
		a.bare(in)
	default:
		a.foreign(n, in)
	}
	return dirs
}

func (a *analysis) subshell(stmts []*syntax.Stmt, in Command) {
	dirs := a.dirs
	a.branch(in, stmts...)
	a.dirs = dirs
}

func (a *analysis) loop(stmts []*syntax.Stmt, in Command) {
	start, dirs := len(a.Commands), a.dirs
	if a.loops++; a.loops > maxDepth {
		a.require(false)
	}
	a.branch(in, stmts...)
	if a.loops--; a.loops < maxDepth && !slices.Equal(dirs, a.dirs) {
		// The next round starts from wherever this one ended.
		a.dirs = union(a.dirs, []Word{unknown})
		for i := range a.Commands[start:] {
			c := &a.Commands[start+i]
			c.Dirs = union(c.Dirs, []Word{unknown})
		}
	}
}

// foreign finds the commands and words within syntax that is not in the grammar.
func (a *analysis) foreign(root syntax.Node, in Command) {
	a.require(false)
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			a.branch(in, n)
		case *syntax.Word:
			a.word(n)
		default:
			return true
		}
		return false
	})
}

func (a *analysis) call(call *syntax.CallExpr, c Command) []Word {
	words := a.words(call.Args)
	for _, as := range call.Assigns {
		setting := a.assignment(as)
		c.Env = append(c.Env, setting)
		if len(words) == 0 {
			// With a redirection and no command, zsh runs one of its own.
			a.require(as.Name != nil && private(as.Name.Value) && !c.Fed && len(c.Redirects) == 0)
		} else {
			a.require(cosmetic(setting) || setting == "IFS=" && words[0].Text == "read")
		}
	}
	if len(words) == 0 {
		a.bare(c)
		return nil
	}
	for i, w := range call.Args {
		// A shell that escapes otherwise would see an operator, as PowerShell does.
		a.require(!words[i].escapes || words[0].Text == "find" && len(w.Lit()) == 2)
	}
	return a.run(words, c)
}

// bare notes assignments or redirections that belong to no program.
func (a *analysis) bare(c Command) {
	c.ReadOnly, c.Dirs = true, a.dirs
	a.Commands = append(a.Commands, c)
}

func (a *analysis) assignment(as *syntax.Assign) string {
	if as.Name == nil {
		return a.word(as.Value).Text
	}
	if as.Naked {
		return as.Name.Value + "=${" + as.Name.Value + "}"
	}
	a.require(as.Index == nil && as.Array == nil && !as.Append)
	var values []string
	if as.Array != nil {
		for _, element := range as.Array.Elems {
			values = append(values, a.word(element.Value).Text)
		}
	} else if values = []string{a.word(as.Value).Text}; as.Append {
		values[0] = a.value(as.Name.Value) + values[0]
	}
	return a.assign(as.Name.Value, either(values...))
}

// private reports whether a variable means nothing to shells and programs, as
// by custom those in lower case do. The exceptions are zsh's, which
// TestNoVariableOfZshIsPrivate gets from zsh itself, and those of HTTP clients.
func private(name string) bool {
	family, _, _ := strings.Cut(name, "_")
	return family != "" && only(name, lower+digits+"_") && !only(name[:1], digits) && !strings.HasSuffix(name, "proxy") &&
		!strings.HasSuffix(name, "_functions") && (family == name || !among(family, "npm zsh zle dis module functions")) &&
		!among(name, "aliases argv builtins cdpath commands dirstack fignore fpath funcfiletrace funcsourcetrace funcstack functions "+
			"functrace galiases histchars history historywords jobdirs jobstates jobtexts keymaps mailpath manpath modules "+
			"nameddirs options parameters patchars path pipestatus prompt psvar reswords saliases signals status termcap terminfo "+
			"userdirs usergroups watch widgets")
}

// cosmetic reports whether NAME=VALUE only changes how programs print.
func cosmetic(setting string) bool {
	name, value, _ := strings.Cut(setting, "=")
	switch {
	case among(name, "PAGER GIT_PAGER GH_PAGER MANPAGER"):
		return value == "cat"
	case among(name, "COLUMNS LINES MANWIDTH NO_COLOR FORCE_COLOR CLICOLOR GIT_OPTIONAL_LOCKS"):
		return value != "" && only(value, digits) // zsh would evaluate anything else
	}
	return among(name, "LANG LANGUAGE LC_ALL LC_COLLATE LC_CTYPE LC_MESSAGES LC_NUMERIC LC_TIME TZ TERM CI") &&
		only(value, letters+digits+"_-.") || name == "TZ" && only(value, letters+"_/")
}

func (a *analysis) redirect(r *syntax.Redirect, c *Command) {
	fd := ""
	if r.N != nil {
		fd = r.N.Value
	}
	target := a.word(r.Word)
	literal := !target.Expands && !target.escapes
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		a.require(false)
		if c.Fed = true; r.Op == syntax.WordHdoc {
			c.Input = target.Text
		} else if r.Hdoc != nil {
			c.Input = a.document(r.Hdoc)
		}
	case syntax.RdrIn:
		// Bash opens a socket for /dev/tcp/HOST/PORT; zsh takes <1-2> for a pattern.
		a.require(fd == "" && literal && (target.Text == "/dev/null" || !strings.HasPrefix(target.Text, "/dev/")) && !only(target.Text, digits+"-"))
		c.Fed, c.Redirects = true, append(c.Redirects, Redirect{Word: target})
	case syntax.DplIn, syntax.DplOut:
		a.require(r.Op == syntax.DplOut && (fd == "" || among(fd, "1 2")) && among(r.Word.Lit(), "1 2"))
		if !only(target.Text, digits+"-") {
			c.Redirects = append(c.Redirects, Redirect{target, true})
		}
	default:
		null := literal && target.Text == "/dev/null"
		a.require(null && (fd == "" || among(fd, "1 2") && r.Op != syntax.RdrAll) && (r.Op == syntax.RdrOut || r.Op == syntax.AppOut || r.Op == syntax.RdrAll))
		if !null {
			c.Redirects = append(c.Redirects, Redirect{target, true})
		}
	}
}
