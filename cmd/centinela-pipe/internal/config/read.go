package config

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

const (
	maxFile  = 256 << 10
	maxItems = 1000
)

var (
	errTooMany  = lang.Errorf("has more than %d items", "tiene más de %d elementos", maxItems)
	errVariable = lang.Errorf("variables are not expanded: start the path with ~/ or write it in full",
		"las variables no se expanden: empieza la ruta por ~/ o escríbela completa")
)

// read applies one file to c, all of it or, on an error, none.
func (c *Config) read(path string, project bool) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	// A link to a device or a named pipe in a repository would hang the guard.
	if project && !info.Mode().IsRegular() || info.Size() > maxFile {
		return lang.Errorf("%s is not a plain file of at most %d KiB", "%s no es un archivo normal de %d KiB como máximo", path, maxFile>>10)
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
	r := reader{config: &next, keys: next.keys(), file: path, project: project, lines: map[string]int{}, read: map[visit]bool{}}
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
	read    map[visit]bool
}

// A visit is one reading of a section. Aliases could ask for any number of them.
type visit struct {
	prefix string
	node   *yaml.Node
}

func (r *reader) syntaxError(err error, data []byte) error {
	if before, _, found := bytes.Cut(data, []byte(":\u00a0")); found {
		return lang.Errorf("%s:%d: a no-break space follows the colon: type an ordinary one",
			"%s:%d: tras los dos puntos hay un espacio duro (U+00A0): escribe uno normal", r.file, 1+bytes.Count(before, []byte("\n")))
	}
	detail := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(detail, "anchor") || strings.Contains(detail, "alias") {
		// The library would quote the anchor's name.
		return lang.Errorf(`%s: a value that starts with * or & needs quotes, as in "*_list"`,
			`%s: un valor que empieza por * o & necesita comillas, como en "*_list"`, r.file)
	}
	return lang.Errorf(`%s: %s (the file is YAML in UTF-8: write "key: value", and indent with spaces, not tabs)`,
		`%s: %s (el archivo es YAML en UTF-8: escribe "clave: valor" y sangra con espacios, no con tabuladores)`, r.file, detail)
}

func (r *reader) section(prefix string, node *yaml.Node) error {
	if node.Tag == "!!null" || r.read[visit{prefix, node}] {
		return nil
	}
	r.read[visit{prefix, node}] = true
	if node.Kind != yaml.MappingNode {
		return lang.Errorf(`%s:%d: want lines of "key: value", with a space after the colon; keys here: %s`,
			`%s:%d: debe haber líneas "clave: valor", con un espacio tras los dos puntos; claves válidas aquí: %s`, r.file, node.Line, r.known(prefix))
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
		r.warn("%s:%d: unknown key, ignored", "%s:%d: clave desconocida; se ignora", r.file, line)
		return nil
	case i < 0:
		return lang.Errorf("%s:%d: unknown key %q; keys here: %s", "%s:%d: no existe la clave %q; claves válidas aquí: %s", r.file, line, name, r.known(prefix))
	case repeated:
		return lang.Errorf("%s:%d: %s is already set on line %d: keep one", "%s:%d: %s ya aparece en la línea %d: deja solo una", r.file, line, name, first)
	case node.Tag == "!!null":
		return nil
	}
	r.lines[name] = line
	err := r.keys[i].set(value{node, filepath.Dir(r.file), r.project})
	if errors.Is(err, errLoosens) {
		r.warn("%s:%d: %s is ignored: %v", "%s:%d: se ignora %s: %v", r.file, line, name, err)
	} else if idle, ok := errors.AsType[idleItem](err); ok {
		r.warn("%s:%d: %s: %v", "%s:%d: %s: %v", r.file, line, name, idle.error)
	} else if err != nil {
		return lang.Errorf("%s:%d: %s: %w", "%s:%d: %s: %w", r.file, line, name, err)
	}
	return nil
}

func (r *reader) warn(en, es string, args ...any) {
	if len(r.config.Warnings) < len(r.keys) {
		r.config.Warnings = append(r.config.Warnings, lang.Errorf(en, es, args...))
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
		return "", lang.Errorf(`want one value (put quotes around text that holds ": ")`, `debe ser un solo valor (pon entre comillas el texto que contenga ": ")`)
	case strings.ContainsRune(text, '\uFFFD'):
		return "", lang.Errorf("holds bytes that are not UTF-8: save the file as UTF-8", "contiene bytes que no son UTF-8: guarda el archivo en UTF-8")
	case v.node.Style == 0 && (strings.HasPrefix(text, "“") || strings.HasPrefix(text, "‘")):
		return "", lang.Errorf(`has typographic quotes: use straight ones (")`, `tiene comillas tipográficas: usa las rectas (")`)
	}
	return text, nil
}

func (v value) isList() bool { return v.node.Kind == yaml.SequenceNode }

// list also takes a lone item for a list of one.
func (v value) list() ([]string, error) {
	nodes := []*yaml.Node{v.node}
	if v.isList() {
		nodes = v.node.Content
	}
	if len(nodes) > maxItems {
		return nil, errTooMany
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
		return "", errVariable
	case name == "~" || strings.HasPrefix(name, "~/") || strings.HasPrefix(name, `~\`):
		home, err := os.UserHomeDir()
		return filepath.Join(home, name[1:]), err
	case filepath.IsAbs(name):
		return filepath.Clean(name), nil
	}
	return filepath.Join(v.dir, name), nil
}
