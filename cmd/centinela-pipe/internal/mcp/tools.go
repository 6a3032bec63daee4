package mcp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/atomicfile"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/pipeline"
)

const (
	maxTools    = 8192 // whose annotations and pins are kept
	maxNamed    = 5    // in one report of changes
	pinsVersion = 1
)

// catalogue reads a page of tools. Their descriptions have been scanned and are
// never wrapped: the model must be able to act on them.
func (g guard) catalogue(tools jsondoc.Value) {
	pins, names := map[string]string{}, map[string]string{}
	for tool := range tools.Items() {
		if !g.KeepStructured {
			for schema := range tool.All("outputSchema") {
				schema.Remove()
			}
		}
		name := tool.Get("name").Text()
		key := g.toolKey(name)
		if _, known := g.tools[key]; known || len(g.tools) < maxTools {
			hints := hintsOf(tool)
			if _, repeated := pins[key]; repeated || tool.Ambiguous("name", "annotations") {
				hints = pipeline.Hints{ReadOnly: new(false)} // of two claims, believe the worse
			}
			g.tools[key] = hints
		}
		definition := []string{pins[key]}
		for part := range tool.All("name", "title", "description", "inputSchema", "annotations") {
			definition = append(definition, part.Canonical())
		}
		slices.Sort(definition)
		pins[key], names[key] = digest(definition...), name
	}
	if len(pins) == 0 {
		return
	}

	changed, fresh, err := g.Session.Pin(pins)
	if err != nil {
		g.logf(g.words.pinsFailed, err)
	}
	if len(changed) > 0 {
		list := quotedList(changed, names)
		g.logf(g.words.toolsChanged, list)
		cause := pipeline.Cause{Source: "description", Tool: names[changed[0]], Rule: "mcp.description-changed", Excerpt: list}
		g.tell(g.in.Taint(cause))
		g.stand(g.in, cause)
		g.note(g.words.toolsChangedNote)
	}
	// Between sessions a change is most often an upgrade, so it is only reported.
	upgraded, err := g.repin(pins)
	if err != nil {
		g.logf(g.words.pinsFailed, err)
	}
	if upgraded = slices.DeleteFunc(upgraded, func(key string) bool { return !slices.Contains(fresh, key) }); len(upgraded) > 0 {
		g.logf(g.words.toolsUpgraded, quotedList(upgraded, names))
		g.note(g.words.toolsUpgradedNote)
	}
}

// toolKey names a tool among those of every server.
func (p *proxy) toolKey(name string) string { return digest("mcp", p.Identity, name) }

func hintsOf(tool jsondoc.Value) pipeline.Hints {
	annotations := tool.Get("annotations")
	hint := func(name string) *bool {
		if kind := annotations.Get(name).Kind(); kind == jsondoc.True || kind == jsondoc.False {
			return new(kind == jsondoc.True)
		}
		return nil
	}
	return pipeline.Hints{ReadOnly: hint("readOnlyHint"), Destructive: hint("destructiveHint"), OpenWorld: hint("openWorldHint")}
}

// quotedList names some tools for the human.
func quotedList(keys []string, names map[string]string) string {
	var list []string
	for _, key := range keys {
		list = append(list, quoted(names[key], 64))
	}
	if slices.Sort(list); len(list) > maxNamed {
		list = append(list[:maxNamed], fmt.Sprintf("+%d", len(list)-maxNamed))
	}
	return strings.Join(list, ", ")
}

// storedPins is the file that carries a server's pins from session to session.
type storedPins struct {
	Version int               `json:"version"`
	Pins    map[string]string `json:"pins"`
}

// repin stores pins, and returns the keys that had another value.
func (p *proxy) repin(pins map[string]string) (changed []string, err error) {
	if p.PinDir == "" {
		return nil, nil
	}
	path := filepath.Join(p.PinDir, digest(p.Identity)[:32]+".json")
	var stored storedPins
	var damage error
	switch data, err := os.ReadFile(path); { //nolint:gosec // under the user's own state folder
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case json.Unmarshal(data, &stored) != nil:
		stored, damage = storedPins{}, fmt.Errorf("%s was damaged and has been replaced", path)
	case stored.Version != pinsVersion:
		return nil, fmt.Errorf("%s has version %d: upgrade centinela-pipe or delete the file", path, stored.Version)
	}
	next := storedPins{pinsVersion, map[string]string{}}
	maps.Copy(next.Pins, stored.Pins)
	for key, pin := range pins {
		old, known := next.Pins[key]
		if known && old != pin {
			changed = append(changed, key)
		}
		if known || len(next.Pins) < maxTools {
			next.Pins[key] = pin
		}
	}
	if maps.Equal(next.Pins, stored.Pins) {
		return nil, nil
	}
	return changed, errors.Join(damage, atomicfile.Replace(path, func(f *os.File) error { return json.NewEncoder(f).Encode(next) }))
}
