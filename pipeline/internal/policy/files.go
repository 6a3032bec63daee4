package policy

import (
	"iter"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/shell"
)

// A File is a path that a call names.
type File struct {
	// Path is absolute and clean. It may hold wildcards, and "${NAME}" or "$()"
	// for what could not be resolved.
	Path string
	// Writes is true if the call may create, change or remove it.
	Writes bool
	// Tree is true if that goes for everything below it too.
	Tree bool
	// By is the shell command that names it, if any.
	By *shell.Command
}

// maxWork bounds the bytes of paths that one call has resolved. A call that
// names more cannot be told from one that touches the guard, and asks.
const maxWork = 4 << 20

// files is what a judgement keeps while it resolves paths.
type files struct {
	disk
	places  []place
	anchors map[string]bool
	seen    map[touched]bool
	work    int
	outside bool // a file is not the project's own
}

type touched struct {
	name   string
	access shell.Access
}

// findFiles sets Files, Guarded and Local.
func (j *judgement) findFiles(names []string, whole bool) {
	j.seen = map[touched]bool{}
	if !whole {
		j.Guarded = j.namesGuard(j.Leaves[len(j.Leaves)-1].Text, true)
	}
	switch j.Kind {
	case Notes:
	case Shell, PowerShell:
		for _, l := range j.Leaves {
			if !Among(l.Key, commandKeys+" "+folderKeys+" "+remarkKeys) && l.Depth > 0 {
				j.Guarded = j.Guarded || j.namesGuard(l.Text, true) || Among(strings.ToUpper(l.Key), guardVariables)
			}
		}
		for _, script := range j.Scripts {
			j.scriptFiles(script)
		}
		j.Local = !j.Destructive && !j.outside
	default:
		j.argumentFiles(names)
		// The host's other tools of this kind relay commands and subagents.
		j.Local = !j.Destructive && !j.outside && j.Kind == Files && len(j.Files) > 0
	}
	// A file that sets variables could set the guard's, or run it.
	if slices.ContainsFunc(j.Files, func(f File) bool { return f.Writes && setsVariables(f.Path) && (f.By == nil || !f.By.Unknown()) }) {
		j.Guarded = j.Guarded || slices.ContainsFunc(j.Texts, func(text string) bool {
			return assignsGuardVariable(text) || j.Scripts != nil && namesGuardVariable(text) || strings.Contains(text, program) && runsGuard(text)
		})
	}
	j.Guarded = j.Guarded || j.work > maxWork
}

// touch notes what a call may do to the paths that a word stands for, and
// reports whether they could all be resolved.
func (j *judgement) touch(word string, access shell.Access, by *shell.Command) (resolved bool) {
	dirs := []shell.Word{{Text: "."}}
	if by != nil {
		dirs = by.Dirs
	}
	resolved = true
	if len(word) > maxPath || strings.Contains(word, "\n") {
		return !strings.Contains(word, "$")
	}
	spend := func(text string) bool {
		j.work += 32 + len(text)
		return j.work <= maxWork
	}
	if strings.Count(word, ",") > 8 && strings.Contains(word, `":`) {
		return true // JSON, which no shell was let to expand
	}
	for _, dir := range dirs {
		braces(dir.Text, func(dir string) bool {
			s := j.site
			s.dir = s.join(s.expand(dir))
			return spend(s.dir) && braces(word, func(name string) bool {
				name = s.join(s.expand(name))
				resolved = resolved && !strings.Contains(name, "$")
				if !spend(name) {
					return false
				}
				clean := path.Clean(name)
				j.Files = append(j.Files, File{filepath.FromSlash(clean), access >= shell.Writes, access != shell.Reads && access != shell.Writes, by})
				if n := len(j.Files); n > 1 && j.Files[n-1] == j.Files[n-2] {
					j.Files = j.Files[:n-1]
				}
				j.visit(name, access)
				return true
			})
		})
	}
	return resolved
}

// visit checks one absolute path, as written and as the disk resolves it.
func (j *judgement) visit(name string, access shell.Access) {
	if j.seen[touched{name, access}] {
		return
	}
	j.seen[touched{name, access}] = true
	own := func(project, name string) bool {
		return within(project, name) && !dependency(strings.TrimPrefix(name, project)) && !strings.Contains(name, "$")
	}
	clean := path.Clean(name)
	j.outside = j.outside || !own(j.site.project, clean)
	j.Guarded = j.Guarded || j.guards(clean, access)
	if j.policy.Elsewhere || j.Guarded {
		return
	}
	for _, name := range append(j.matches(name), name) {
		j.work += len(name)
		if target := j.follow(name); target != clean {
			j.outside = j.outside || !own(j.follow(j.site.project), target)
			j.Guarded = j.Guarded || j.guards(target, access)
		}
	}
}

// The arguments that hold what a tool writes or looks for, not where.
const textKeys = "content contents text body message string str source data prompt description title note notes comment summary " +
	"query pattern regex explanation instruction fact contenido texto mensaje cuerpo nota titulo descripcion asunto subject consulta"

// argumentFiles finds the paths among the arguments of a tool that is no shell.
func (j *judgement) argumentFiles(names []string) {
	access := shell.Reads
	switch changes := j.Destructive && (j.Kind != Browser || some(j.words, "download descargar")); {
	case some(j.words, "git") && some(j.words, "add commit"):
	case changes && some(j.words, "delete remove rm move rename copy extract unzip untar unpack sync link symlink chmod trash clone borrar eliminar mover copiar extraer"):
		access = shell.Replaces
	case changes && j.Kind == Editor:
		access = shell.Writes
	case changes:
		access = shell.MayReplace
	case some(j.words, "grep rg search many buscar"):
		access = shell.Skims
	}
	folder := ""
	for _, l := range j.Leaves {
		if l.Has("dir directory folder cwd carpeta directorio") && len(l.Text) < maxPath {
			folder = l.Text
		}
	}
	leaves := slices.Clip(j.Leaves)
	for _, name := range names {
		if isPath(name) && j.Destructive {
			leaves = append(leaves, Leaf{Text: name, Depth: 1}) // a map from paths to contents
		}
	}
	for _, l := range leaves {
		name := strings.TrimSpace(l.Text)
		if rest, ok := strings.CutPrefix(name, "file://"); ok {
			name = unescapePath(strings.TrimPrefix(rest, "localhost"))
		}
		key := l.Has(fileKeys+" src dst dest destination target origen destino uri") && !l.Has("text content contents") || strings.HasSuffix(l.Key, "path") ||
			Among(l.Key, "source from to") && j.Kind != Reader && isPath(name) && !strings.Contains(name, "@") || j.Kind == Files && (l.Key == "include" || l.Key == "pattern" && some(j.words, "glob")) ||
			l.Key == "pattern" && access == shell.Replaces
		// A tool that is not known may run any of its arguments.
		if j.Kind == Unknown && !key && (!l.Has(textKeys) || some(j.words, "run exec execute keys terminal ejecutar ejecuta")) {
			j.Guarded = j.Guarded || j.mayFreeAgent(l.Text)
		}
		switch {
		case j.Destructive && j.Kind != Editor && j.Kind != Browser && l.Has(programKeys+" code codigo chars keys input args arguments") && !key:
			// Code in any language, or keys typed into a running shell.
			if l.Has("input args arguments") {
				j.Guarded = j.Guarded || j.mayFreeAgent(l.Text)
			} else {
				j.Guarded = j.Guarded || j.namesGuard(l.Text, true)
			}
			if l.Has(programKeys+" chars") && j.work < maxWork {
				j.work += 8 * len(l.Text)
				j.scriptFiles(&shell.Script{Commands: shell.Parse(l.Text, shell.Rules{}).Commands})
			}
			fallthrough
		case j.Destructive && strings.Contains(name, "\n") && (l.Has("patch diff input command") || l.Depth == 0):
			for name := range patchedFiles(l.Text) {
				j.touch(name, shell.Writes, nil)
			}
		case name == "" || strings.Contains(name, "://"):
		case key || !l.Has(textKeys) && (strings.ContainsAny(name[:1], "/~.$") || isPath(name) && !strings.ContainsAny(name, " @")):
			access := access
			if some(j.words, "copy copiar upload attach") && (l.Has("src source from origen") || !some(j.words, "copy copiar")) {
				access = shell.Searches
			}
			if j.touch(name, access, nil); folder != "" && folder != l.Text && !strings.ContainsAny(name[:1], "/~$") {
				j.touch(folder+"/"+name, access, nil)
			}
		case Among(l.Key, "name nombre") && folder != "":
			j.touch(folder+"/"+name, access, nil)
		}
	}
	if len(j.Files) == 0 && j.Kind == Files && slices.ContainsFunc(j.Leaves, func(l Leaf) bool { return l.Key == "pattern" }) {
		j.touch(".", access, nil)
	}
}

func unescapePath(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		return plain
	}
	return name
}

// patchedFiles yields the files that a patch changes, in Codex's format or diff's.
func patchedFiles(patch string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.Lines(patch) {
			header, name, ok := strings.Cut(strings.TrimSpace(line), ": ")
			if ok = ok && strings.HasPrefix(header, "*** "); strings.HasPrefix(line, "+++ ") || strings.HasPrefix(line, "--- a/") {
				name, _, _ = strings.Cut(strings.TrimSpace(line[4:]), "\t")
				name, ok = strings.TrimPrefix(strings.TrimPrefix(name, "a/"), "b/"), name != "/dev/null"
			}
			if ok && !yield(strings.TrimSpace(name)) {
				return
			}
		}
	}
}
