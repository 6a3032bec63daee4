package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFile  = 256 << 10
	maxItems = 1000
)

// read applies one file to c, all of it or, on an error, none.
func (c *Config) read(path string, project bool) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	// A link to a device or a named pipe in a repository would hang the guard.
	if project && !info.Mode().IsRegular() || info.Size() > maxFile {
		return fmt.Errorf("%s is not a plain file of at most %d KiB", path, maxFile>>10)
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(transform.NewReader(io.LimitReader(f, maxFile), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return err
	}
	return c.parse(path, data, project)
}

func (c *Config) parse(path string, data []byte, project bool) error {
	next := *c
	r := reader{config: &next, keys: next.keys(), file: path, project: project, lines: map[string]int{}}
	// Every document counts, so that nothing after a "---" is silently lost.
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			*c = next
			return nil
		case err != nil:
			return r.syntaxError(err, data)
		}
		if err := r.section("", document.Content[0]); err != nil {
			return err
		}
	}
}

type reader struct {
	config  *Config
	keys    []key
	file    string
	project bool
	lines   map[string]int // where each key was set
}

func (r *reader) syntaxError(err error, data []byte) error {
	if before, _, found := bytes.Cut(data, []byte(":\u00a0")); found {
		return fmt.Errorf("%s:%d: a no-break space follows the colon: type an ordinary one", r.file, 1+bytes.Count(before, []byte("\n")))
	}
	detail := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(detail, "anchor") || strings.Contains(detail, "alias") {
		// The library would quote the anchor's name.
		return fmt.Errorf(`%s: a value that starts with * or & needs quotes, as in "*_list"`, r.file)
	}
	return fmt.Errorf(`%s: %s (the file is YAML in UTF-8: write "key: value", and indent with spaces, not tabs)`, r.file, detail)
}

func (r *reader) section(prefix string, node *yaml.Node) error {
	if node.Tag == "!!null" {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf(`%s:%d: want lines of "key: value", with a space after the colon; keys here: %s`, r.file, node.Line, r.known(prefix))
	}
	for pair := range slices.Chunk(node.Content, 2) {
		name := prefix + strings.ReplaceAll(strings.ToLower(strings.TrimSpace(pair[0].Value)), "-", "_")
		if err := r.setting(prefix, name, pair[0].Line, pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) setting(prefix, name string, line int, node *yaml.Node) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	// The two settings that are best known as variables may be written that way.
	switch name {
	case "theus_no_guard":
		name = "no_guard"
	case "theus_guard_threshold":
		name = "threshold"
	}
	if slices.ContainsFunc(r.keys, func(k key) bool { return strings.HasPrefix(k.name, name+".") }) {
		return r.section(name+".", node)
	}
	i := slices.IndexFunc(r.keys, func(k key) bool { return k.name == name })
	switch first, repeated := r.lines[name]; {
	case i < 0 && r.project:
		r.warn("%s:%d: unknown key, ignored", r.file, line)
		return nil
	case i < 0:
		return fmt.Errorf("%s:%d: unknown key %q; keys here: %s", r.file, line, name, r.known(prefix))
	case repeated:
		return fmt.Errorf("%s:%d: %s is already set on line %d: keep one", r.file, line, name, first)
	case node.Tag == "!!null":
		return nil
	}
	r.lines[name] = line
	err := r.keys[i].set(value{node, filepath.Dir(r.file), r.project})
	if errors.Is(err, errLoosens) {
		r.warn("%s:%d: %s is ignored: %v", r.file, line, name, err)
	} else if err != nil {
		return fmt.Errorf("%s:%d: %s: %w", r.file, line, name, err)
	}
	return nil
}

func (r *reader) warn(format string, args ...any) {
	if len(r.config.Warnings) < len(r.keys) {
		r.config.Warnings = append(r.config.Warnings, fmt.Sprintf(format, args...))
	}
}

// known lists the keys of a section.
func (r *reader) known(prefix string) string {
	var names []string
	for _, k := range r.keys {
		if rest, ok := strings.CutPrefix(k.name, prefix); ok {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}

// A value is what a file gives for a key. Errors about it never quote it.
type value struct {
	node    *yaml.Node
	dir     string
	project bool
}

func (v value) text() (string, error) {
	text := strings.TrimSpace(v.node.Value)
	switch {
	case v.node.Kind != yaml.ScalarNode:
		return "", errors.New(`want one value (put quotes around text that holds ": ")`)
	case strings.ContainsRune(text, '\uFFFD'):
		return "", errors.New("holds bytes that are not UTF-8: save the file as UTF-8")
	case v.node.Style == 0 && (strings.HasPrefix(text, "“") || strings.HasPrefix(text, "‘")):
		return "", errors.New(`has typographic quotes: use straight ones (")`)
	}
	return text, nil
}

// list also takes a lone item for a list of one.
func (v value) list() ([]string, error) {
	nodes := []*yaml.Node{v.node}
	if v.node.Kind == yaml.SequenceNode {
		nodes = v.node.Content
	}
	if len(nodes) > maxItems {
		return nil, fmt.Errorf("has more than %d items", maxItems)
	}
	var items []string
	for _, node := range nodes {
		text, err := value{node: node}.text()
		if err != nil {
			return nil, err
		}
		if text != "" {
			items = append(items, text)
		}
	}
	return items, nil
}

// path resolves "~" and makes a path relative to the file's folder.
func (v value) path(name string) (string, error) {
	switch {
	case name == "":
		return "", nil
	case strings.HasPrefix(name, "$") || strings.HasPrefix(name, "%"):
		return "", errors.New("variables are not expanded: start the path with ~/ or write it in full")
	case name == "~" || strings.HasPrefix(name, "~/") || strings.HasPrefix(name, `~\`):
		home, err := os.UserHomeDir()
		return filepath.Join(home, name[1:]), err
	case filepath.IsAbs(name):
		return filepath.Clean(name), nil
	}
	return filepath.Join(v.dir, name), nil
}
