package settings

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// commandLead starts the one line of a plugin that differs between installations.
const commandLead = "const command: string[] = "

// A Plugin is a file of the guard's own, for a host that has no hooks.
type Plugin struct {
	draft
	source string
	events []string
}

// LoadPlugin reads the plugin at path, if there is one. source is what it
// should hold, and events are those that it sends.
func LoadPlugin(path, source string, events []string) (*Plugin, error) {
	data, err := read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // decoders replace what they cannot read
	// Git may have changed the line ends.
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return &Plugin{draft{path, err == nil, data, text, &text}, source, events}, nil
}

// splitPlugin returns a plugin's command, and its text on either side.
func splitPlugin(text string) (before string, words []string, after string) {
	before, rest, _ := strings.Cut(text, commandLead)
	list, after, _ := strings.Cut(rest, ";\n")
	if json.Unmarshal([]byte(list), &words) != nil || len(words) < 3 {
		return text, nil, ""
	}
	return before, words, after
}

// Hooks implements [Registry].
func (p *Plugin) Hooks(Command) (all []Hook) {
	before, words, after := splitPlugin(*p.text)
	if words == nil {
		return nil
	}
	hook := Hook{Line: 1 + strings.Count(before, "\n"), Command: strings.Join(words, " "), Words: words, Direct: true}
	ownBefore, _, ownAfter := splitPlugin(p.source)
	hook.Outdated = before != ownBefore || after != ownAfter
	for _, hook.Event = range p.events {
		all = append(all, hook)
	}
	return all
}

// Install implements [Registry]. The plugin has its own events and timeout.
func (p *Plugin) Install(c Command, _ []string, _ int) error {
	_, old, _ := splitPlugin(*p.text)
	if old == nil && *p.text != "" {
		return lang.Errorf("%s is not the guard's plugin: move it away, and try again", "%s no es el plugin de la protección: apártalo y vuelve a intentarlo", p.Path)
	}
	if c.Flags == nil && old != nil {
		c.Flags = old[3:]
	}
	words := slices.Concat([]string{filepath.ToSlash(c.Program), "hook", c.Host}, c.Flags)
	for i, word := range words {
		words[i] = quote(word)
	}
	before, _, after := splitPlugin(p.source)
	*p.text = before + commandLead + "[" + strings.Join(words, ", ") + "];\n" + after
	return nil
}

// Uninstall implements [Registry].
func (p *Plugin) Uninstall(c Command) ([]Hook, error) {
	if p.Hooks(c) != nil {
		*p.text = ""
	}
	return nil, nil
}
