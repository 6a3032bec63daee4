package policy

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/shell"
)

const (
	program = "centinela-pipe"
	// Any other command of the guard's could lift a taint or switch it off.
	harmlessCommands = "pipe run mcp gateway check status explain scan eval rules config doctor completion help"
	// Where the guard is only some program's argument, one of these must follow it.
	freeingCommands = "approve clear install uninstall hook false-alarm --host"
	guardVariables  = "THEUS_NO_GUARD THEUS_GUARD_THRESHOLD CENTINELA_SESSION CENTINELA_STATE_DIR CENTINELA_CONFIG"

	// The guard's settings and those in which hosts register hooks and servers,
	// in whichever folder they lie.
	settingsNames = ".centinela.yaml .mcp.json .claude.json .claude/settings.json .claude/settings.local.json .gemini/settings.json " +
		".gemini/trustedfolders.json .codex/hooks.json .codex/config.toml .cursor/hooks.json .cursor/mcp.json .copilot .github/hooks " +
		".github/copilot .opencode .config/opencode opencode.json opencode.jsonc"
	// Hosts keep the agent's own plans among them.
	notesNames = ".copilot/session-state .opencode/plans .opencode/plan"
	// Those that a folder above them could take along.
	homeSettings   = ".claude/settings.json .gemini/settings.json .codex/config.toml .copilot .config/opencode"
	systemSettings = "/etc/centinela-pipe;/etc/claude-code;/etc/gemini-cli;/etc/codex;/Library/Application Support/centinela-pipe;" +
		"/Library/Application Support/ClaudeCode;C:/ProgramData/centinela-pipe"
)

// A place is a file or folder of the guard's.
type place struct {
	path     string
	elements []string
	readable bool
}

func (j *judgement) loadPlaces() {
	add := func(name string, readable bool) {
		name = filepath.ToSlash(name)
		n := 0
		braces(name, func(name string) bool {
			// What is inside a folder is protected with it.
			name = strings.TrimSuffix(name, "/**")
			j.places = append(j.places, place{name, elements(name), readable})
			n++
			return n < 16
		})
	}
	p := j.policy
	for _, name := range p.Protected {
		add(name, false)
	}
	if p.StateDir != "" && !within(filepath.ToSlash(p.StateDir), j.site.project) {
		add(p.StateDir, false)
	}
	if p.Elsewhere {
		add("~/.config/"+program, false)
		add("~/.local/state/"+program, false)
	}
	for _, name := range slices.Concat(p.Settings, strings.Split(systemSettings, ";")) {
		add(name, true)
	}
	for name := range strings.FieldsSeq(homeSettings) {
		add(j.site.home+"/"+name, true)
		// People keep these as links into a repository of their dot files.
		if name = j.site.home + "/" + name; !p.Elsewhere && j.follow(name) != name {
			add(j.follow(name), true)
		}
	}
}

// guards reports whether an access to a clean path, which may hold wildcards,
// touches the guard.
func (j *judgement) guards(name string, access shell.Access) bool {
	if j.places == nil {
		j.loadPlaces()
	}
	word := elements(name)
	writes := access >= shell.Writes && !hasName(word, notesNames, shell.Writes)
	if writes && hasName(word, settingsNames, access) {
		return true
	}
	// A copy of the program would run under a name that nothing looks for.
	if n := len(word); (writes || access == shell.Searches) && n > 1 && word[n-2] == "bin" && isGuard(word[n-1]) {
		return true
	}
	root, _, deep := strings.Cut(name, "/**")
	project, home := j.site.project, j.site.home
	for _, p := range j.places {
		// Work on the whole project is everyday, and takes its settings as any file.
		if p.readable && (!writes || root == project) {
			continue
		}
		if j.work += 1 + len(word)*len(p.path)/64; j.work > maxWork {
			return true
		}
		same, inside, above := relate(word, p.elements)
		if inside && deep && !within(p.path, root) && strings.Contains(path.Base(p.path), ".") {
			// A search for other names finds nothing inside a file.
			info, err := os.Stat(p.path)
			inside = j.policy.Elsewhere || err == nil && info.IsDir()
		}
		switch {
		case same || inside:
			return true
		case !above, access == shell.Reads, access == shell.Writes:
		case access == shell.Searches, access == shell.Replaces:
			return true
		case within(project, name) && (project != home || name == home):
		case access == shell.Skims, !within(name, project) && !within(name, home):
			return true // but not for a program that is merely given "/", "~" or ".."
		}
	}
	return false
}

// hasName reports whether a path is, or lies below, one of the space-separated
// names of one or two elements. The first of two is enough if the access may
// reach below it, unless that folder holds much else.
func hasName(word []string, names string, access shell.Access) bool {
	for i, element := range word {
		if element[0] != '.' && element[0] != 'o' && (i == 0 || word[i-1] != "**") {
			continue // as every name starts
		}
		for name := range strings.FieldsSeq(names) {
			first, second, two := strings.Cut(name, "/")
			if i > 0 && word[i-1] == "**" && element == second && i == len(word)-1 && strings.HasSuffix(second, ".json") {
				return true // as find -name settings.json would
			}
			above := first != ".config" && (access == shell.Replaces || access == shell.MayReplace && first != ".github")
			if element[0] == first[0] && overlaps(element, first) && (!two || i+1 == len(word) && above || i+1 < len(word) && overlaps(word[i+1], second)) {
				return true
			}
		}
	}
	return false
}

// isGuard reports whether the name of a program could be the guard's.
func isGuard(name string) bool {
	name, _, _ = strings.Cut(strings.ToLower(name), "@")
	name = strings.TrimSuffix(name, ".exe")
	found, tries := false, 0
	if len(name) <= maxName {
		braces(name, func(name string) bool {
			found, tries = strings.Trim(name, "*?") != "" && overlaps(name, program), tries+1
			return !found && tries < 8
		})
	}
	return found
}

// freesAgent reports whether a command could lift a taint or switch the guard
// off. --host lets its input start a turn or answer a question, and so does an
// event given to a hook.
func (j *judgement) freesAgent(c *shell.Command) bool {
	if slices.ContainsFunc(c.Env, func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return namesGuardVariable(name)
	}) {
		return true
	}
	if c.ReadOnly && c.Program != program {
		return false
	}
	var words []string
	for w := range c.Words() {
		words = append(words, w.Text)
	}
	if isGuard(c.Program) {
		return ownCommand(c.Args)
	}
	if c.Computed && strings.Trim(c.Program, "*?") == "" && slices.ContainsFunc(words, frees) {
		return true
	}
	if Among(c.Program, "claude gemini codex copilot opencode") && some(words[:min(len(words), 2)], "mcp hooks config features") {
		return some(words, "remove rm disable set add")
	}
	if !c.Unknown() {
		return false
	}
	stops := Among(strings.ToLower(c.Program), "kill pkill killall taskkill stop-process") || some(words, "uninstall remove stop disable")
	for i, word := range words {
		if stops && strings.Contains(strings.ToLower(word), "centinela") || namesGuardVariable(word) && !Among(c.Program, "go pytest") {
			return true
		}
		// An unknown wrapper takes a command as words, or as one string.
		if isGuard(path.Base(word)) && !strings.ContainsAny(word, "*? ") && slices.ContainsFunc(words[i+1:min(len(words), i+16)], frees) {
			return true
		}
		if strings.ContainsAny(word, " \n") && j.mayFreeAgent(word) {
			return true
		}
	}
	return false
}

func frees(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return Among(name, freeingCommands)
}

// ownCommand reports whether the guard's arguments may name a command that is not harmless.
func ownCommand(args []shell.Word) bool {
	if slices.ContainsFunc(args, func(w shell.Word) bool { return w.Text == "--help" || w.Text == "-h" }) && len(args) <= 2 && !args[0].Expands && !args[len(args)-1].Expands {
		return false
	}
	command := ""
	for i, w := range args {
		name, _, _ := strings.Cut(w.Text, "=")
		switch {
		case w.Text == "--" && command != "":
			// What follows is run as a server, or analysed as a command of its own.
			return command == "mcp" && slices.ContainsFunc(args[i:], func(w shell.Word) bool { return frees(w.Text) }) &&
				slices.ContainsFunc(args[i:], func(w shell.Word) bool { return isGuard(path.Base(w.Text)) })
		case name == "--host", w.Expands && (command == "" || command == "pipe"):
			return true
		case command != "" || strings.HasPrefix(w.Text, "-"):
		case Among(w.Text, harmlessCommands):
			// After a flag it may be a value, with the command still to come.
			if i == 0 || !strings.HasPrefix(args[i-1].Text, "-") {
				command = w.Text
			}
		case i == 0 || frees(w.Text) || !strings.HasPrefix(args[i-1].Text, "-") || strings.Contains(args[i-1].Text, "="):
			return true
		}
	}
	return false
}

// runsGuard reports whether text, were it run, would start one of the guard's
// commands. Prose that mentions one does not.
func runsGuard(text string) bool {
	return anyCommand(text, func(name, rest string) bool {
		return strings.HasPrefix(path.Base(name), program) && slices.ContainsFunc(strings.Fields(rest[:min(len(rest), maxName)]), frees)
	})
}

// mayFreeAgent is runsGuard, and also finds a command that changes the guard's files.
func (j *judgement) mayFreeAgent(text string) bool {
	return runsGuard(text) || anyCommand(text, func(name, rest string) bool {
		return Among(name, "rm mv cp sed tee echo cat ln truncate") && j.namesGuard(rest, true)
	})
}

func anyCommand(text string, test func(name, rest string) bool) bool {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return r == ';' || r == '&' || r == '|' || r == '!' || r == '=' || r == '(' || r == '\n'
	}) {
		if name, rest, ok := strings.Cut(strings.TrimSpace(part), " "); ok && test(name, rest) {
			return true
		}
	}
	return false
}

// namesGuard is the net under the resolved paths: it reports whether text that
// cannot be followed, such as code, names the guard or a place of its. Unless
// the text may change things, only the places that may not be read count.
func (j *judgement) namesGuard(text string, changes bool) bool {
	if changes && namesGuardVariable(text) {
		return true
	}
	if j.anchors == nil {
		if j.places == nil {
			j.loadPlaces()
		}
		// A word without one of these is not worth resolving.
		j.anchors = map[string]bool{program: true, program + ".exe": true}
		for name := range strings.FieldsSeq(settingsNames) {
			j.anchors[strings.TrimPrefix(name, ".config/")], j.anchors[path.Dir(name)] = true, true
		}
		for _, p := range j.places {
			if fixed := slices.DeleteFunc(slices.Clone(p.elements), func(e string) bool { return strings.ContainsAny(e, "*?[") }); len(fixed) > 0 {
				j.anchors[fixed[len(fixed)-1]] = true
			}
		}
		delete(j.anchors, ".")
	}
	access := shell.Reads
	if changes {
		access = shell.Replaces
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || r < 0x7f && separators[r] }) {
		if len(word) > maxPath {
			continue
		}
		word = strings.ReplaceAll(word, `\`, "/")
		for element := range strings.SplitSeq(word, "/") {
			if !j.anchors[strings.ToLower(element)] {
				continue
			}
			if j.work += 32 + len(word); j.work > maxWork {
				return true
			}
			// What comes before it may have been computed.
			first, _, _ := strings.Cut(strings.TrimPrefix(word, "/"), "/")
			name := j.site.expand(word)
			if isGuard(first) && (changes || word != first) || changes && isGuard(path.Base(word)) && strings.Contains(word, "bin/") ||
				strings.Contains(word, "state/"+program) || strings.Contains(word, "config/"+program) ||
				j.guards(path.Clean(j.site.join(name)), access) || j.guards(path.Join(j.site.home, name), access) {
				return true
			}
			break
		}
	}
	return false
}

var separators = [0x7f]bool{'"': true, '\'': true, '`': true, '(': true, ')': true, '[': true, ']': true, '{': true, '}': true,
	',': true, ';': true, '=': true, '|': true, '&': true, '<': true, '>': true, '+': true}

// namesGuardVariable reports whether text has one of the guard's variables,
// other than to read it.
func namesGuardVariable(text string) bool {
	for name := range strings.FieldsSeq(guardVariables) {
		for rest := text; ; {
			before, after, found := strings.Cut(rest, name)
			if !found {
				break
			}
			longer := after != "" && (after[0] == '_' || after[0] >= 'A' && after[0] <= 'Z')
			if rest = after; !longer && !strings.HasSuffix(before, "$") && !strings.HasSuffix(before, "${") {
				return true
			}
		}
	}
	return false
}

// assignsGuardVariable reports whether text sets one, as a shell, JSON, YAML or TOML would.
func assignsGuardVariable(text string) bool {
	for name := range strings.FieldsSeq(guardVariables) {
		for _, rest, found := strings.Cut(text, name); found; _, rest, found = strings.Cut(rest, name) {
			if after := strings.TrimLeft(rest, `"'] `); after != "" && strings.IndexByte("=:01", after[0]) >= 0 {
				return true
			}
		}
	}
	return false
}

// setsVariables reports whether a file could put variables in an agent's environment.
func setsVariables(name string) bool {
	base := strings.ToLower(filepath.Base(name))
	return strings.HasPrefix(base, ".") || strings.Contains(base, "$") || Among(base, "profile environment zshenv zshrc bashrc bash.bashrc") ||
		Among(path.Ext(base), ".json .jsonc .toml .sh .zsh .bash .fish .ps1 .env .conf .plist .service")
}
