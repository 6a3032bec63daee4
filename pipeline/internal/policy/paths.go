package policy

import (
	"cmp"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// maxPath is the longest path that systems open.
const maxPath = 4096

// A site is where a call runs. Its paths have forward slashes.
type site struct {
	home, project string
	dir           string // the project's folder, or the one that the call asks for
	elsewhere     bool
}

func (p *Policy) siteOf(dir string) site {
	s := site{home: cmp.Or(filepath.ToSlash(p.Home), "~"), elsewhere: p.Elsewhere}
	s.project = path.Clean(strings.ReplaceAll(dir, `\`, "/"))
	s.dir = s.project
	return s
}

// Locate returns each path of this machine in full, and also where its links lead.
func Locate(names []string, home string) (paths []string) {
	var d disk
	for _, name := range names {
		if name == "~" || strings.HasPrefix(name, "~/") {
			name = home + name[1:]
		}
		if abs, err := filepath.Abs(name); err == nil && name != "" {
			abs = filepath.ToSlash(abs)
			if paths = append(paths, abs); d.follow(abs) != abs {
				paths = append(paths, d.follow(abs))
			}
		}
	}
	return paths
}

// expand replaces the home folder and the variables that name well-known places.
func (s site) expand(name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if rest, ok := strings.CutPrefix(name, "~"); ok {
		switch user, _, _ := strings.Cut(rest, "/"); user {
		case "", path.Base(s.home):
			name = s.home + rest[len(user):]
		case "+":
			name = s.dir + rest[1:]
		}
	}
	if !strings.Contains(name, "$") {
		return name
	}
	return os.Expand(strings.ReplaceAll(name, "$()", "${()}"), func(variable string) string {
		value := ""
		if !s.elsewhere && (strings.HasPrefix(variable, "XDG_") || Among(variable, "CENTINELA_STATE_DIR CENTINELA_CONFIG CLAUDE_CONFIG_DIR CODEX_HOME APPDATA LOCALAPPDATA TMPDIR GOPATH GOBIN")) {
			value = filepath.ToSlash(os.Getenv(variable))
		}
		switch variable {
		case "()":
			return "$()"
		case "HOME", "USERPROFILE":
			return s.home
		case "USER", "LOGNAME":
			return path.Base(s.home)
		case "PWD":
			return s.dir
		case "CLAUDE_PROJECT_DIR":
			return s.project
		case "XDG_STATE_HOME":
			return cmp.Or(value, s.home+"/.local/state")
		case "XDG_CONFIG_HOME":
			return cmp.Or(value, s.home+"/.config")
		case "APPDATA":
			return cmp.Or(value, s.home+"/AppData/Roaming")
		}
		return cmp.Or(value, "${"+variable+"}")
	})
}

// join makes an expanded name absolute. It leaves "..", which may follow a link.
func (s site) join(name string) string {
	switch {
	case len(name) > 2 && name[0] == '/' && name[2] == '/' && len(s.home) > 1 && s.home[1] == ':':
		return name[1:2] + ":" + name[2:] // Git Bash's /c/Users
	case name != "" && (name[0] == '/' || name[0] == '$' || name[0] == '~' && s.home == "~"), len(name) > 1 && name[1] == ':':
		return name
	}
	return s.dir + "/" + name
}

// braces calls each for the words that lists in braces make of text, until it returns false.
func braces(text string, each func(string) bool) bool {
	var opens []int
	for i := 0; i < len(text); i++ {
		if text[i] == '{' {
			opens = append(opens, i)
		} else if text[i] == '}' && len(opens) > 0 {
			open := opens[len(opens)-1]
			opens = opens[:len(opens)-1]
			if list := text[open+1 : i]; strings.Contains(list, ",") {
				for item := range strings.SplitSeq(list, ",") {
					if !braces(text[:open]+item+text[i+1:], each) {
						return false
					}
				}
				return true
			}
		}
	}
	return each(text)
}

// A disk answers questions about links, each once.
type disk struct {
	links    map[string]link
	listings map[string][]fs.DirEntry
}

type link struct {
	target string // empty if it is no link
	exists bool
}

// follow resolves the symbolic links in a path, even those that lead to nothing yet.
func (d *disk) follow(name string) string {
	if d.links == nil {
		d.links = map[string]link{}
	}
	done, rest := "", name
	for hops := 0; rest != "" && hops < 40; {
		var element string
		if element, rest, _ = strings.Cut(rest, "/"); done == "" {
			done = element + "/"
			continue
		}
		next := path.Join(done, element)
		l, known := d.links[next]
		if !known {
			info, err := os.Lstat(next)
			if l.exists = err == nil; l.exists && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
				target, _ := os.Readlink(next) // failing that, it leads nowhere
				l.target = filepath.ToSlash(target)
			}
			d.links[next] = l
		}
		switch {
		case !l.exists:
			return path.Join(next, rest)
		case l.target == "":
			done = next
		case filepath.IsAbs(l.target):
			done, rest, hops = "", l.target+"/"+rest, hops+1
		default:
			rest, hops = l.target+"/"+rest, hops+1
		}
	}
	return path.Join(done, rest)
}

// matches returns the paths that the first wildcard of name stands for, as far
// as a few folders of a few thousand entries go.
func (d *disk) matches(name string) (found []string) {
	i := strings.IndexAny(name, "*?[")
	if i < 0 {
		return nil
	}
	dir := name[:strings.LastIndexByte(name[:i], '/')+1]
	pattern, rest, _ := strings.Cut(name[len(dir):], "/")
	entries, known := d.listings[dir]
	if info, err := os.Stat(dir); !known && len(d.listings) < 16 && err == nil && info.IsDir() {
		if f, err := os.Open(dir); err == nil {
			entries, _ = f.ReadDir(4096) // what could be read still counts
			_ = f.Close()
		}
		// Only a link, or a settings file that is not hidden, tells more than the pattern does.
		var telling []fs.DirEntry
		for _, entry := range entries {
			if len(telling) < 64 && (entry.Type()&fs.ModeSymlink != 0 || strings.HasPrefix(entry.Name(), "opencode.json")) {
				telling = append(telling, entry)
			}
		}
		if entries = telling; d.listings == nil {
			d.listings = map[string][]fs.DirEntry{}
		}
		d.listings[dir] = entries
	}
	for _, entry := range entries {
		if pattern != "**" && overlaps(strings.ToLower(pattern), strings.ToLower(entry.Name())) {
			found = append(found, dir+entry.Name()+"/"+rest)
		}
	}
	return found
}

// within reports whether a clean path is dir or lies below it.
func within(dir, name string) bool {
	if dir == "." {
		return filepath.IsLocal(name) && name[0] != '~' && name[0] != '$'
	}
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || os.IsPathSeparator(rest[0]))
}

func dependency(name string) bool {
	return strings.Contains(name, "pkg/mod/") || some(elements(name), "node_modules vendor site-packages dist-packages .venv .cargo third_party")
}

// elements splits a path, in lower case because many file systems ignore it.
func elements(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '/' })
}

// overlaps reports whether an element of a word and one of a place could be the
// same name. Either may hold wildcards.
func overlaps(word, place string) bool {
	const wild = "*?["
	w, p := strings.IndexAny(word, wild), strings.IndexAny(place, wild)
	switch {
	case word == place:
		return true
	case w < 0 && p < 0, w == 0 && word[0] != '[' && place[0] == '.': // a shell's * skips hidden files
		return false
	case w < 0:
		return match(place, word)
	case p < 0:
		// Shells have more in their brackets than package path does.
		if open, end := strings.IndexByte(word, '['), strings.LastIndexByte(word, ']'); open >= 0 && end > open {
			word = word[:open] + "?" + strings.Repeat("*", min(strings.Count(word, "[")-1, 1)) + word[end+1:]
		}
		return match(word, place)
	}
	wordEnd, placeEnd := word[strings.LastIndexAny(word, "*?]")+1:], place[strings.LastIndexAny(place, "*?]")+1:]
	return (strings.HasPrefix(word[:w], place[:p]) || strings.HasPrefix(place[:p], word[:w])) &&
		(strings.HasSuffix(wordEnd, placeEnd) || strings.HasSuffix(placeEnd, wordEnd))
}

// relate says whether a path could be the place itself, lie inside it, or be a
// folder above it. In either, "**" stands for any number of folders.
func relate(word, place []string) (same, inside, above bool) {
	place = place[:min(len(place), 62)]
	end := uint64(1) << len(place)
	// Bit i of at is set if the word so far can be the first i elements of the place.
	skip := func(at uint64) uint64 {
		for i, element := range place {
			if element == "**" && at&(1<<i) != 0 {
				at |= 2 << i
			}
		}
		return at
	}
	at, fixed := skip(1), len(place)
	for _, w := range word {
		inside = inside || at&end != 0
		var next uint64
		for i, element := range place {
			switch {
			case at&(1<<i) == 0:
			case w == "**":
				next |= (end<<1 - 1) &^ (1<<i - 1)
			case element == "**":
				next |= 1 << i
			case overlaps(w, element):
				next |= 2 << i
			}
		}
		if at = skip(next); at == 0 {
			break
		}
	}
	// Every folder is above some "**/.env", which would make no search quiet.
	for i := len(place) - 1; i >= 0; i-- {
		if place[i] == "**" {
			fixed = i
		}
	}
	return at&end != 0, inside, at&(1<<fixed-1) != 0 || fixed < len(place) && len(word) == fixed && at != 0
}
