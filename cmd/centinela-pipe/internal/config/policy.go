package config

import (
	"path/filepath"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// An idleItem is a fault in an item that would load and protect nothing. The
// other items hold, and so does a file that earlier releases accepted.
type idleItem struct{ error }

// commands reads rules for commands as people write them: several on a line or
// in a block of text, in quotes, or as a host's Bash(git log:*). In a strict
// list, every command of a pipeline counts.
func commands(v value, strict bool) ([]string, error) {
	items, err := list(v)
	separators := strings.NewReplacer(", ", "\n", "; ", "\n")
	if strict {
		separators = strings.NewReplacer(",", "\n", ";", "\n", "|", "\n", "&", "\n")
	} else if v.isList() {
		separators = strings.NewReplacer()
	}
	var rules []string
	for _, item := range items {
		for rule := range strings.Lines(separators.Replace(item)) {
			rule = strings.TrimPrefix(strings.TrimSpace(rule), "- ")
			if inner, ok := strings.CutPrefix(rule, "Bash("); ok {
				rule = strings.TrimSuffix(inner, ")")
			}
			words := strings.Fields(unquote.Replace(rule))
			for strict && len(words) > 1 && (words[0] == "$" || strings.Contains(words[0], "=")) {
				words = words[1:]
			}
			if len(words) == 0 {
				continue
			}
			if rule = strings.Join(words, " "); strings.ContainsAny(words[0], "^()$") || strings.HasSuffix(rule, ".*") || strings.ContainsAny(rule, "|<>") {
				err = idleItem{lang.Errorf("an item matches no command: write its first words, as in [git log, cat]",
					"un elemento no coincide con ningún comando: escribe sus primeras palabras, como en [git log, cat]")}
			}
			rules = append(rules, rule)
		}
	}
	return rules, err
}

func laxCommands(v value) ([]string, error)    { return commands(v, false) }
func strictCommands(v value) ([]string, error) { return commands(v, true) }

var unquote = strings.NewReplacer(`"`, "", "'", "", "`", "")

// protectedPaths reads paths and patterns. A name may hold a comma or a space,
// so an item that looks like several counts both whole and in parts.
func protectedPaths(v value) ([]string, error) {
	items, err := list(v)
	if err != nil {
		return nil, err
	}
	var paths []string
	var idle error
	for _, item := range items {
		for i, name := range append([]string{item}, splitPaths(item)...) {
			name = strings.TrimPrefix(name, "file://")
			if strings.HasPrefix(name, `~\`) {
				name = strings.ReplaceAll(name, `\`, "/")
			}
			path, err := v.path(name)
			if err != nil && i == 0 {
				return nil, err
			}
			if err != nil || strings.Contains(name, "$") || strings.HasPrefix(name, "~") && name != "~" && name[1] != '/' {
				idle = idleItem{errVariable}
			}
			paths = append(paths, path)
			// As in .gitignore, a bare pattern holds in every folder. So does a
			// relative path beside the user's or the managed file, where all is protected anyway.
			relative := filepath.IsLocal(name) && name[0] != '~' && !strings.HasPrefix(name, "./")
			bare := !strings.Contains(name, "/") && (strings.HasPrefix(name, ".") || strings.Contains(name, "*"))
			switch {
			case relative && v.Layer != Project && (bare || v.Layer == Managed || strings.HasPrefix(name, "**") || v.dir == filepath.Dir(DefaultPath())):
				paths = append(paths, filepath.Join("/**", name))
			case relative && bare:
				paths = append(paths, filepath.Join(v.dir, "**", name))
			}
		}
	}
	if len(paths) > 4*maxItems {
		return nil, errTooMany
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" }), idle
}

// splitPaths returns the paths in an item, if it has several.
func splitPaths(item string) (names []string) {
	separated := strings.NewReplacer(", ", "\n", "; ", "\n", ",~", "\n~", ";~", "\n~", ":~", "\n~", " ~/", "\n~/", " /", "\n/", " .", "\n.", ",/", "\n/").Replace(item)
	if !strings.Contains(item, "{") {
		separated = strings.ReplaceAll(separated, ",", "\n")
	}
	if !strings.Contains(separated, "\n") {
		return nil
	}
	for line := range strings.Lines(separated) {
		if name := strings.Trim(strings.TrimPrefix(strings.TrimSpace(line), "- "), `"'`); name != "" && name != "-" && name != "/" && name != "." {
			names = append(names, name)
		}
	}
	return names
}
