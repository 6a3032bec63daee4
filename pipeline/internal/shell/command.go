package shell

import (
	"path"
	"slices"
	"strings"
)

// run judges one simple command, and opens up any that it runs in turn. c holds
// what it inherits. After a cd, it returns where that leads.
func (a *analysis) run(words []Word, c Command) (dirs []Word) {
	if len(words) == 0 {
		return nil
	}
	if a.depth == maxDepth {
		a.unread(strings.Join(texts(words), " "))
		return nil
	}
	a.depth++
	defer func() { a.depth-- }()

	if fields := strings.Fields(words[0].Text); words[0].splits && len(fields) > 1 {
		split := make([]Word, len(fields))
		for i, text := range fields {
			split[i] = Word{Text: text, Expands: true}
		}
		words = append(split, words[1:]...)
	}
	c.Path, c.Args, c.Dirs, c.Computed = words[0].Text, words[1:], a.dirs, words[0].Expands
	c.Program = programName(c.Path)
	// "./ls" is whatever the repository put there.
	folder, exact := strings.CutSuffix(strings.TrimSuffix(c.Path, ".exe"), c.Program)
	installed := !c.Computed && exact && (folder == "" || among(folder, "/bin/ /usr/bin/ /usr/local/bin/ /opt/homebrew/bin/"))
	if !a.power && strings.HasSuffix(c.Path, ".exe") && !among(c.Program, "powershell pwsh") {
		installed = false
	}
	// A project's file can bring a thousand rules. Past a budget, any may hold.
	a.ruleWork += a.ruleBytes * len(words)
	forbidden := a.ruleWork > maxRuleWork || slices.ContainsFunc(a.rules.Destructive, c.mayBe)
	allowed := !forbidden && !c.Computed && slices.ContainsFunc(a.rules.ReadOnly, c.startsWith)

	r := a.judge(&c)
	c.ReadOnly = !forbidden && (allowed || r.ok && installed)
	if c.program != nil && !allowed {
		switch c.program.fields["check"] {
		case "cd":
			to := Word{Text: "~", home: true}
			if len(r.operands) > 0 {
				to = r.operands[len(r.operands)-1]
			}
			if to.Text == "-" || c.Program == "popd" {
				to = unknown
			}
			if dirs = enter(a.dirs, to, true); folder != "" {
				dirs = union(dirs, a.dirs) // a program's cd does not move the shell
			}
			a.dirs = union(dirs, a.dirs)
		case "read":
			for _, name := range r.operands {
				a.assign(name.Text, unknown.Text)
			}
		}
		if a.open(&c, r) && c.ReadOnly {
			return nil // the inner commands say it all
		}
	}
	if allowed {
		c.Git = false
	}
	a.Commands = append(a.Commands, c)
	return dirs
}

func programName(written string) string {
	name := written[strings.LastIndexAny(written, `/\`)+1:]
	if extension := path.Ext(name); strings.EqualFold(extension, ".exe") {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// judge finds the command in the table, down to its last subcommand, and reads
// its arguments by the first form of it that takes them.
func (a *analysis) judge(c *Command) (r reading) {
	name, args, ok := strings.ToLower(c.Program), c.Args, true
	if strings.ContainsAny(name, " :") {
		return r // the table has such names, but no program does
	}
	if a.power && c.Path == c.Program && table()["ps:"+name] != nil {
		name = "ps:" + name
	} else if a.power {
		forms := table()[name]
		ok = forms != nil && forms[0].is("portable")
	} else {
		ok = name == c.Program
	}
descend:
	for forms := table()[name]; forms != nil; forms = table()[name] {
		for i, p := range forms {
			next := p.read(args)
			child := ""
			if p.is("group") && len(next.operands) > 0 && !next.operands[0].Expands && !strings.Contains(next.operands[0].Text, " ") {
				child = name + " " + next.operands[0].Text
			}
			descends := table()[child] != nil
			if next.ok = next.ok && (descends || p.accepts(next)) && (!p.is("first") || !c.Fed); i > 0 && !next.ok && !descends {
				continue
			}
			r, c.program, c.own = next, p, args
			c.Remote, c.Git = c.Remote || p.is("remote"), c.Git || p.is("git")
			for _, o := range r.options {
				if among(o.name, p.fields["chdir"]) {
					c.Dirs = enter(c.Dirs, o.value, false)
				}
			}
			if descends {
				name, args, ok = child, r.operands[1:], ok && r.ok
				continue descend
			}
			if r.ok {
				break
			}
		}
		break
	}
	r.ok = r.ok && ok
	return r
}

// open analyses the commands that c runs, if it is a wrapper, and reports
// whether c does nothing else. It leaves c only the arguments that are its own.
func (a *analysis) open(c *Command, r reading) (nothingElse bool) {
	how := c.program.fields["runs"]
	if how == "" {
		return false
	}
	inner := Command{Fed: c.Fed, From: c.From, Via: append(slices.Clip(c.Via), c.Program), Env: slices.Clip(c.Env), Input: c.Input}
	start, dirs, power, args := len(a.Commands), a.dirs, a.power, r.operands
	a.dirs = c.Dirs
	defer func() {
		if a.power = power; among(c.Program, "eval command builtin") {
			dirs = union(a.dirs, dirs)
		}
		a.dirs = dirs
	}()
	a.power = false

	switch how {
	case "find":
		for _, command := range findCommands(c.Args) {
			a.run(command, inner)
		}
		return false
	case "shell", "eval", "powershell":
		source := strings.Join(texts(args), " ")
		given := how != "shell" || r.has("-c")
		if how == "shell" && given && len(args) > 0 {
			source = args[0].Text
		} else if how == "shell" && len(args) == 0 {
			source, inner.Input = c.Input, ""
		} else if !given {
			return false
		}
		if how == "powershell" {
			a.powerShell(source, inner)
		} else {
			a.posix(source, inner)
		}
		c.ReadOnly = c.ReadOnly && len(args) == 1 && !args[0].Expands && !args[0].home
		if c.ReadOnly && (len(c.Redirects) > 0 || len(c.Env) > 0) {
			a.bare(Command{From: c.From, Redirects: c.Redirects, Env: c.Env})
		}
		return true
	case "env":
		for len(args) > 0 && strings.Contains(args[0].Text, "=") {
			c.ReadOnly = c.ReadOnly && !args[0].Expands && cosmetic(args[0].Text)
			inner.Env, args = append(inner.Env, args[0].Text), args[1:]
		}
	case "second":
		c.ReadOnly = c.ReadOnly && len(args) > 1 && !args[0].Expands
		args = args[min(1, len(args)):]
	case "xargs":
		if len(args) > 0 {
			args = append(slices.Clone(args), unknown)
		}
		for _, o := range r.options {
			for i := range args {
				if o.name == "-I" && (args[i].Expands || strings.Contains(args[i].Text, o.value.Text)) {
					args[i] = Word{Text: strings.ReplaceAll(args[i].Text, o.value.Text, unknown.Text), Expands: true, many: true, splits: true}
				}
			}
			if o.name == "-I" {
				break
			}
		}
		c.ReadOnly = c.ReadOnly && len(slices.DeleteFunc(slices.Clone(r.options), func(o option) bool { return o.name != "-I" })) <= 1
	}
	if len(args) == 0 {
		c.Env = inner.Env
		return false
	}
	inner.Redirects, c.Redirects = c.Redirects, nil
	a.run(args, inner)
	own := len(c.Args) - len(r.operands)
	c.Args, c.own = c.Args[:own], c.own[:len(c.own)-len(r.operands)]
	return len(a.Commands) > start
}

// startsWith reports whether the command is sure to start with a rule's words.
func (c *Command) startsWith(rule string) bool {
	want := ruleWords(rule)
	return len(want) > 0 && want[0] == c.Path && len(want)-1 <= len(c.Args) &&
		slices.EqualFunc(want[1:], c.Args[:len(want)-1], func(text string, w Word) bool { return !w.Expands && w.Text == text })
}

// mayBe reports whether the command could be what a rule names: its program,
// with its other words in order among the arguments, whatever lies between.
func (c *Command) mayBe(rule string) bool {
	want := ruleWords(rule)
	if len(want) == 0 || !matches(strings.ToLower(programName(want[0])), strings.ToLower(c.Program)) {
		return false
	}
	want = want[1:]
	for _, w := range c.Args {
		if len(want) == 0 || w.many && w.mayStart(want[0]) {
			return true
		}
		name, _, _ := strings.Cut(w.Text, "=")
		inCluster := len(want[0]) == 2 && want[0][0] == '-' && only(strings.TrimPrefix(w.Text, "-"), letters) && w.mayStart("-") && strings.Contains(w.Text, want[0][1:])
		if matches(want[0], w.Text) || name == want[0] || inCluster || w.Expands && w.mayStart(want[0]) {
			want = want[1:]
		}
	}
	return len(want) == 0
}

// ruleWords drops the "any arguments" with which hosts end their own rules.
func ruleWords(rule string) []string {
	return strings.Fields(strings.TrimSuffix(strings.TrimSuffix(rule, ":*"), " *"))
}

func matches(pattern, text string) bool {
	ok, _ := path.Match(pattern, text)
	return ok || pattern == text
}
