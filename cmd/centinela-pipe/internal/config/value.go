package config

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

const maxItems = 1000

var (
	errTooMany  = lang.Errorf("has more than %d items", "tiene más de %d elementos", maxItems)
	errVariable = lang.Errorf("variables are not expanded: start the path with ~/ or write it in full",
		"las variables no se expanden: empieza la ruta por ~/ o escríbela completa")
)

// A value is what a layer gives for a key. Errors about it never quote it.
type value struct {
	Origin
	// From a file:
	node *yaml.Node
	dir  string
	// From a variable or flag, which the shell has had its say on:
	typed []string
}

func (v value) text() (string, error) {
	if v.node == nil {
		return v.typed[0], nil
	}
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
func list(v value) ([]string, error) {
	if v.node == nil {
		return v.typed, nil
	}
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
	case name == "" || v.node == nil:
		return name, nil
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

func (v value) file() (string, error) {
	text, err := v.text()
	if err != nil {
		return "", err
	}
	return v.path(text)
}

func files(v value) ([]string, error) {
	items, err := list(v)
	for i := 0; i < len(items) && err == nil; i++ {
		items[i], err = v.path(items[i])
	}
	return items, err
}

// names is a list whose items hold no spaces or commas, so that several on one
// line are refused instead of becoming one that never matches.
func names(v value) ([]string, error) {
	items, err := list(v)
	if slices.ContainsFunc(items, func(item string) bool { return strings.ContainsAny(item, " ,;") }) {
		return nil, lang.Errorf("an item holds a space or a comma: write several as [one, two]", "un elemento lleva un espacio o una coma: si son varios, escríbelos como [uno, dos]")
	}
	return items, err
}

func patterns(v value) ([]string, error) {
	items, _ := list(v)
	for _, item := range items {
		if _, err := path.Match(item, ""); err != nil {
			return nil, lang.Errorf("a pattern is malformed: write a tool's name, with * for any text", "hay un patrón mal formado: escribe el nombre de una herramienta, con * en lugar de cualquier texto")
		}
	}
	return names(v)
}

func (v value) bool() (bool, error) {
	text, _ := v.text()
	return ParseBool(text)
}

// ParseBool reads a switch as people write it in a file or a variable.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "1", "true", "yes", "on", "sí", "si":
		return true, nil
	case "0", "false", "no", "off":
		return false, nil
	}
	return false, lang.Errorf("want true or false (or 1 or 0)", "debe ser true o false (o bien 1 o 0)")
}
