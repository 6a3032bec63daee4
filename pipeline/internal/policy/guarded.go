package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/shell"
)

// maxLinks bounds how many paths of one call are looked up for symbolic links.
const maxLinks = 64

// findPaths sets Guarded and Local from the files that the call names.
func (j *judgement) findPaths() {
	var paths []string
	for _, l := range j.Leaves {
		switch {
		case j.Kind == Shell:
		case l.Has("path paths file files filename dir directory folder source destination target uri"):
			paths = append(paths, strings.TrimPrefix(l.Text, "file://"))
		case j.Kind == Editor:
			paths = append(paths, patchedFiles(l.Text)...)
		case j.Kind == Unknown:
			// Code in any language, or keys typed into a running shell.
			j.Guarded = j.Guarded || l.Has(commandKeys+" code chars input keys") && j.namesGuard(l.Text)
		}
	}
	// The host's other tools of this class relay commands and subagents.
	readsFiles := len(paths) > 0 || slices.ContainsFunc(j.Leaves, func(l Leaf) bool { return l.Key == "pattern" })
	j.Local = !j.Destructive && (j.Kind == Files && readsFiles || j.Kind == Shell)
	links := maxLinks
	check := func(name string, writes, recursive bool) {
		if len(name) == 0 || len(name) > 4096 {
			return
		}
		path := j.resolve(name)
		j.Files = append(j.Files, File{Path: path, Writes: writes, Tree: recursive})
		j.Local = j.Local && inProject(j.project, path)
		j.Guarded = j.Guarded || j.protects(path, writes, recursive)
		if links--; links >= 0 && !j.Guarded {
			target := followLinks(path)
			j.Guarded = j.protects(target, writes, recursive)
			j.Local = j.Local && (target == path || inProject(followLinks(j.project), target))
		}
	}
	for _, name := range paths {
		check(name, j.Destructive, j.Destructive)
		if j.Kind == Files && !j.Local && !dependency(j.resolve(name)) {
			j.Source = Service
		}
		if j.Destructive && settingsFile(name) {
			j.Guarded = j.Guarded || slices.ContainsFunc(j.Texts, setsGuardVariable)
		}
	}
	for _, script := range j.Scripts {
		for _, c := range script.Commands {
			j.Guarded = j.Guarded || freesAgent(c)
			recursive := !c.ReadOnly && Among(c.Program, "rm mv chmod chown chattr shred rmdir find trash")
			for _, w := range c.Args {
				_, value, _ := strings.Cut(w.Text, "=")
				check(w.Text, !c.ReadOnly, recursive)
				check(value, !c.ReadOnly, false)
			}
			// Redirections are checked from every folder that the script enters.
			for _, name := range script.Redirects {
				if Among(c.Program, "cd pushd") {
					check(name, script.Effects, false)
				}
			}
			if Among(c.Program, "cd pushd") && len(c.Args) > 0 {
				j.dir = j.resolve(c.Args[len(c.Args)-1].Text)
			}
		}
		for _, name := range script.Redirects {
			check(name, script.Effects, false)
		}
	}
	if j.Kind == Shell && j.Destructive {
		j.Guarded = j.Guarded || slices.ContainsFunc(j.Texts, j.namesGuard)
	}
}

// freesAgent reports whether a command is the guard's own, used in a way that
// could lift a taint: --host lets its input start a turn or answer a question,
// and so does an event given to a hook.
func freesAgent(c shell.Command) bool {
	words := []string{c.Program}
	for _, w := range c.Args {
		words = append(words, w.Text)
	}
	if c.ReadOnly {
		return false
	}
	at := slices.IndexFunc(words, func(w string) bool { return strings.TrimSuffix(filepath.Base(w), ".exe") == "centinela-pipe" })
	if at < 0 || at > 0 && Among(c.Program, "git go") && !slices.Contains(words, "run") {
		return false
	}
	return Among(c.Program, "kill pkill killall") || slices.ContainsFunc(words[at+1:], func(w string) bool {
		return Among(w, "approve clear install uninstall hook --host") || at == 0 && strings.Contains(w, "$")
	})
}

// namesGuard is the net under the parsed checks, for what is inside a string
// that some program may run.
func (j *judgement) namesGuard(text string) bool {
	if setsGuardVariable(text) || slices.ContainsFunc(j.policy.Protected, func(p string) bool { return strings.Contains(text, p) }) {
		return true
	}
	if !strings.Contains(text, "centinela") {
		return false
	}
	if strings.Contains(text, "state/centinela-pipe") || strings.Contains(text, "config/centinela-pipe") {
		return true
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n\"',[]()/;", r) })
	for i := 1; i < len(words); i++ {
		if words[i-1] == "centinela-pipe" && Among(words[i], "approve clear uninstall hook --host") {
			return true
		}
	}
	return false
}

// setsGuardVariable reports whether text assigns one of the guard's settings,
// as a shell, JSON, YAML or TOML would write it.
func setsGuardVariable(text string) bool {
	for _, name := range []string{"THEUS_NO_GUARD", "THEUS_GUARD_THRESHOLD", "CENTINELA_SESSION", "CENTINELA_STATE_DIR", "CENTINELA_CONFIG"} {
		for _, after := range strings.Split(text, name)[1:] {
			if after = strings.TrimLeft(after, `"'] `); strings.HasPrefix(after, "=") || strings.HasPrefix(after, ":") {
				return true
			}
		}
	}
	return false
}

// settingsFile reports whether a file could put variables in an agent's environment.
func settingsFile(name string) bool {
	base := filepath.Base(name)
	return strings.HasPrefix(base, ".") || Among(filepath.Ext(base), ".json .toml .sh .fish .env .conf")
}

// patchedFiles returns the files that a patch in Codex's format changes.
func patchedFiles(patch string) (names []string) {
	for line := range strings.Lines(patch) {
		if header, name, ok := strings.Cut(line, ": "); ok && strings.HasPrefix(header, "*** ") {
			names = append(names, strings.TrimSpace(name))
		}
	}
	return names
}

// resolve makes a path absolute, as far as that can be done without a shell.
func (j *judgement) resolve(name string) string {
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = j.policy.Home + name[1:]
	}
	name = os.Expand(name, func(variable string) string {
		switch value := os.Getenv(variable); {
		case variable == "HOME":
			return j.policy.Home
		case variable == "PWD" && j.dir != "":
			return j.dir
		case value == "" && variable == "XDG_STATE_HOME":
			return filepath.Join(j.policy.Home, ".local", "state")
		case value == "" && variable == "XDG_CONFIG_HOME":
			return filepath.Join(j.policy.Home, ".config")
		case value != "" && (strings.HasPrefix(variable, "XDG_") || strings.HasPrefix(variable, "CENTINELA_")):
			return value
		}
		return "$" + variable
	})
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(j.dir, name)
}

// followLinks resolves the symbolic links of a file, or of the folder that a
// new file would be created in.
func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// inProject reports whether a path is among the project's own files, as
// opposed to those of its dependencies or of somewhere else.
func inProject(project, path string) bool {
	rel, err := filepath.Rel(project, path)
	return err == nil && filepath.IsLocal(rel) && !dependency(rel) && !strings.HasPrefix(rel, "$")
}

func dependency(path string) bool {
	parts := elements(path)
	return strings.Contains(strings.Join(parts, "/"), "pkg/mod/") || slices.ContainsFunc(parts, func(e string) bool {
		return Among(e, "node_modules vendor site-packages dist-packages .venv .cargo third_party")
	})
}

// protects reports whether touching path touches the guard. With recursive,
// a folder above a protected one counts too. path may hold wildcards.
func (j *judgement) protects(path string, writes, recursive bool) bool {
	parts := elements(path)
	if writes {
		// The guard itself, the project's file for it, and where hosts register hooks and servers.
		tail := strings.Join(parts[max(0, len(parts)-2):], "/")
		base := strings.ToLower(filepath.Base(path))
		if Among(base, ".centinela.yaml .mcp.json .claude.json") || recursive && Among(base, ".claude .gemini .codex") ||
			Among(tail, "bin/centinela-pipe .claude/settings.json .claude/settings.local.json .gemini/settings.json .codex/hooks.json .codex/config.toml .cursor/hooks.json .cursor/mcp.json") {
			return true
		}
	}
next:
	for _, protected := range j.protected {
		want := elements(protected)
		for i := range min(len(parts), len(want)) {
			// The last case is a list in braces.
			if parts[i] != want[i] && !match(parts[i], want[i]) && (!strings.Contains(parts[i], "{") || !strings.Contains(parts[i], want[i])) {
				continue next
			}
		}
		if len(parts) >= len(want) || recursive {
			return true
		}
	}
	return false
}

// elements splits a path, in lower case because many file systems ignore it.
func elements(path string) []string {
	return strings.FieldsFunc(strings.ToLower(filepath.ToSlash(path)), func(r rune) bool { return r == '/' })
}
