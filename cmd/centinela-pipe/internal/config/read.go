package config

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

const maxFile = 256 << 10

// readFile returns a file's text. If plain, it refuses a device or a named pipe,
// which would hang the guard.
func readFile(path string, plain bool) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if plain && !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, lang.Errorf("%s is not a plain file of at most %d KiB", "%s no es un archivo normal de %d KiB como máximo", path, maxFile>>10)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(transform.NewReader(io.LimitReader(f, maxFile), unicode.BOMOverride(unicode.UTF8.NewDecoder())))
}

// read applies one file to c, all of it or, on an error, none.
func (c *Config) read(path string, layer Layer, f *floor) error {
	data, err := readFile(path, layer == Project)
	if err != nil {
		return err
	}
	return newReader(path, layer, f).parse(c, data)
}

// A reader reads one file.
type reader struct {
	file  string
	layer Layer
	floor *floor // or nil

	config  Config
	lenient bool           // faulty settings are passed over
	offset  int            // the lines that come before the text being parsed
	lines   map[string]int // where each key was set; 0 if it was named with no value
	read    map[visit]bool
}

func newReader(path string, layer Layer, f *floor) *reader {
	return &reader{file: path, layer: layer, floor: f, lines: map[string]int{}, read: map[visit]bool{}}
}

// parse applies the file's text to c, all of it or, on an error, none.
func (r *reader) parse(c *Config, data []byte) error { return r.parseSection(c, "", data) }

func (r *reader) parseSection(c *Config, prefix string, data []byte) error {
	r.config = *c
	// Every document counts, so that nothing after a "---" is silently lost.
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF):
			*c = r.config
			return nil
		case err != nil:
			return r.syntaxError(err, data)
		}
		if err := r.section(prefix, document.Content[0]); err != nil {
			return err
		}
	}
}

// salvage applies the sound entries of a faulty file. If it is not even YAML,
// each is read on its own.
func (r *reader) salvage(c *Config, data []byte) {
	if r.lenient = true; r.parse(c, data) == nil {
		return
	}
	r.lenient = false
	clear(r.lines)
	starts := regexp.MustCompile(`(?m)^([ \t]*)([\w.-]+) *:`).FindAllSubmatchIndex(data, maxItems)
	stray := regexp.MustCompile(`\n[ \t]*[^-\s].*`)
	section, counted := "", 0
	for i, at := range starts {
		end := len(data)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		r.offset, counted = r.offset+bytes.Count(data[counted:at[0]], []byte("\n")), at[0]
		prefix, name := "", keyName(string(data[at[4]:at[5]]))
		if at[3] == at[2] || isSection(name) {
			section = name
		} else if keyNamed(section+"."+name) != nil {
			prefix = section + "."
		}
		// The fault may be in a stray line that follows a sound one, or its list.
		if entry := data[at[4]:end]; r.parseSection(c, prefix, entry) != nil {
			delete(r.lines, prefix+name)
			_ = r.parseSection(c, prefix, stray.ReplaceAll(entry, nil))
		}
	}
}

func keyName(written string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(written)), "-", "_")
}

func isSection(name string) bool {
	return slices.ContainsFunc(keys(), func(k *key) bool { return strings.HasPrefix(k.name, name+".") })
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
		if err := r.setting(prefix, prefix+keyName(pair[0].Value), r.offset+pair[0].Line, pair[1]); err != nil && !r.lenient {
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
	if isSection(name) {
		return r.section(name+".", node)
	}
	k := keyNamed(name)
	switch first, repeated := r.lines[name]; {
	case k == nil && r.layer == Project:
		r.warn("%s:%d: unknown key, ignored", "%s:%d: clave desconocida; se ignora", r.file, line)
		return nil
	case k == nil:
		return lang.Errorf("%s:%d: unknown key %q; keys here: %s", "%s:%d: no existe la clave %q; claves válidas aquí: %s", r.file, line, name, r.known(prefix))
	case repeated && first > 0:
		return lang.Errorf("%s:%d: %s is already set on line %d: keep one", "%s:%d: %s ya aparece en la línea %d: deja solo una", r.file, line, name, first)
	case node.Tag == "!!null":
		r.lines[name] = 0
		return nil
	}
	r.lines[name] = line
	origin := Origin{r.layer, r.file + ":" + strconv.Itoa(line)}
	err := r.config.apply(k, value{Origin: origin, node: node, dir: filepath.Dir(r.file)}, r.floor)
	if refused, ok := errors.AsType[refusal](err); ok {
		r.config.refused = append(r.config.refused, given{k, origin})
		r.warn("%s:%d: %s is ignored: %w", "%s:%d: se ignora %s: %w", r.file, line, name, refused.error)
	} else if idle, ok := errors.AsType[idleItem](err); ok {
		r.warn("%s:%d: %s: %v", "%s:%d: %s: %v", r.file, line, name, idle.error)
	} else if err != nil {
		return lang.Errorf("%s:%d: %s: %w", "%s:%d: %s: %w", r.file, line, name, err)
	}
	return nil
}

func (r *reader) warn(en, es string, args ...any) {
	if len(r.config.Warnings) < len(keys()) {
		r.config.Warnings = append(r.config.Warnings, lang.Errorf(en, es, args...))
	}
}

// known lists the keys of a section.
func (r *reader) known(prefix string) string {
	var names []string
	for _, k := range keys() {
		if rest, ok := strings.CutPrefix(k.name, prefix); ok {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
	}
	return strings.Join(slices.Compact(names), ", ")
}
