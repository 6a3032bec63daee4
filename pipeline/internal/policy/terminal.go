package policy

import (
	"os"
	"path/filepath"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/shell"
)

const (
	commandKeys = "command cmd commands script comando comandos"
	folderKeys  = "cwd workdir directory dir_path working_directory working_dir"
	// These change nothing about what runs. An environment, another shell, a
	// way out of the sandbox and a terminal, in which a pager takes commands, do.
	remarkKeys = "description explanation justification goal reason timeout timeout_ms timeout_seconds timeout_sec block_until_ms " +
		"background is_background run_in_background persistent yield_time_ms initial_wait max_output_tokens max_output_length " +
		"login type wait_for_previous prefix_rule shell_id"
	// maxScripts bounds the bytes of a call that are parsed as shell.
	maxScripts = 512 << 10
)

// terminal parses the commands of a shell tool, and reports whether they only
// read. If the dialect is guessed, on Windows they must do so in either.
func (j *judgement) terminal(guessed bool) bool {
	rules, plain, budget := j.policy.Commands, true, maxScripts
	either := guessed && j.Kind == Shell && j.policy.Windows && !some(j.words, "bash sh zsh")
	var shown, argv []string
	add := func(source string) {
		if budget -= len(source); budget < 0 {
			j.Scripts = append(j.Scripts, &shell.Script{Unread: []string{source}})
			return
		}
		if j.Kind == Shell {
			j.Scripts = append(j.Scripts, shell.Parse(source, rules))
		}
		if j.Kind == PowerShell || either {
			j.Scripts = append(j.Scripts, shell.ParsePowerShell(source, rules))
		}
	}
	flush := func() {
		if len(argv) == 0 {
			return
		}
		// Codex passes a program and its arguments; others, a list of commands.
		line := strings.Join(argv, " ")
		if strings.ContainsAny(argv[0], " \t\n;|&") && !strings.HasSuffix(argv[0], ".exe") || len(line) > budget {
			line = strings.Join(argv, "\n")
			add(line)
		} else {
			j.Scripts, budget = append(j.Scripts, shell.ParseArgv(argv, rules)), budget-len(line)
		}
		shown, argv = append(shown, line), nil
	}
	folders := 0
	for _, l := range j.Leaves {
		switch command := Among(l.Key, commandKeys) || l.Depth == 0; {
		case command && l.Item > 0 && !strings.HasSuffix(l.Key, "s"):
			if l.Item == 1 {
				flush()
			}
			argv = append(argv, l.Text)
		case command:
			add(l.Text)
			shown = append(shown, l.Text)
		case Among(l.Key, folderKeys):
			j.site.dir = j.site.project
			j.site.dir = j.site.join(j.site.expand(l.Text))
			folders++
			plain = plain && folders == 1 && !remotePath(l.Text)
		case l.Key == "mode" && Among(l.Text, "sync async"), l.Key == "sandbox_permissions" && l.Text == "use_default":
		case !Among(l.Key, remarkKeys) || l.Depth > 1 && l.Key != "prefix_rule":
			plain = false
		}
	}
	if flush(); plain { // else the command alone would not tell the human everything
		j.Command = strings.Join(shown, "\n")
	}
	plain = plain && len(j.Scripts) > 0
	repositories := map[shell.Word]bool{}
	for _, script := range j.Scripts {
		plain = plain && script.ReadOnly()
		for _, c := range script.Commands {
			for _, w := range c.Args {
				j.Texts = append(j.Texts, w.Text)
				plain = plain && (!j.policy.Windows || !remotePath(w.Text))
			}
			for _, r := range c.Redirects {
				plain = plain && (!j.policy.Windows || !remotePath(r.Text))
			}
			for _, dir := range c.Dirs {
				if plain && c.Git && !repositories[dir] {
					repositories[dir] = true
					plain = len(repositories) <= 64 && j.ownRepository(dir)
				}
			}
		}
	}
	return plain
}

// remotePath reports whether Windows would look for a path on another machine.
func remotePath(name string) bool {
	return len(name) > 2 && strings.Trim(name[:2], `/\`) == "" && strings.ContainsAny(name[2:], `/\`) && !strings.Contains(name[:3], " ")
}

// ownRepository reports whether Git, run in dir, would obey no configuration
// but the user's and the project's. Any other can name programs to run, and
// comes with a committed bare repository or an unpacked archive.
func (j *judgement) ownRepository(dir shell.Word) bool {
	if dir.Expands {
		return false
	}
	name := dir.Text
	if name == "~" || strings.HasPrefix(name, "~/") {
		name = j.site.home + name[1:]
	}
	name = j.site.join(name)
	unmoved := filepath.Clean(name) == filepath.Clean(j.site.project) && !strings.Contains(name, "..")
	if j.policy.Elsewhere {
		return unmoved
	}
	start, err := filepath.EvalSymlinks(name)
	if err != nil {
		return unmoved // a folder that is not there cannot be inspected
	}
	// Shells take ".." to undo a link, and the system does not.
	if logical, _ := filepath.EvalSymlinks(filepath.Clean(name)); logical != start {
		return false
	}
	// The project's repository is the outermost around its folder, since the
	// agent may have stepped into an inner one. A home kept in Git is apart.
	project, _ := filepath.EvalSymlinks(j.site.project)
	home, _ := filepath.EvalSymlinks(j.site.home)
	own := ""
	for _, folder := range upwards(project) {
		if isRepository(folder) && (folder != home || own == "") {
			own = folder
		}
	}
	for _, folder := range upwards(start) {
		switch {
		case exists(folder, "HEAD") && (exists(folder, "refs") || exists(folder, "commondir")):
			return false
		case folder == own:
			return true
		case isRepository(folder):
			// A submodule or a worktree keeps its configuration in the project's.
			info, err := os.Lstat(filepath.Join(folder, ".git"))
			if err != nil || !info.Mode().IsRegular() || info.Size() > maxPath || own == "" {
				return false
			}
			link, _ := os.ReadFile(filepath.Join(folder, ".git"))
			target := strings.TrimRight(strings.TrimPrefix(string(link), "gitdir: "), "\r\n")
			if !filepath.IsAbs(target) {
				target = folder + "/" + target
			}
			target, err = filepath.EvalSymlinks(target)
			return err == nil && within(filepath.Join(own, ".git"), target)
		}
	}
	return true
}

// upwards returns a folder and those above it.
func upwards(dir string) []string {
	dirs := []string{dir}
	for parent := filepath.Dir(dir); parent != dirs[len(dirs)-1]; parent = filepath.Dir(parent) {
		dirs = append(dirs, parent)
	}
	return dirs
}

// isRepository reports whether Git would stop at a folder's ".git".
func isRepository(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil && (!info.IsDir() || exists(dir, ".git/HEAD"))
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return err == nil
}
