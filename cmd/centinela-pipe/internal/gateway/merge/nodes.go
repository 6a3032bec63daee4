package merge

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func is(kind yaml.Kind, n *yaml.Node) bool { return n != nil && n.Kind == kind }

func fromJSON(value any) *yaml.Node {
	switch v := value.(type) {
	case map[string]any:
		n := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			n.Content = append(n.Content, fromJSON(key), fromJSON(v[key]))
		}
		return n
	case []any:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for _, item := range v {
			n.Content = append(n.Content, fromJSON(item))
		}
		return n
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: v}
	case float64:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatFloat(v, 'f', -1, 64)}
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
}

func toJSON(n *yaml.Node) (value any) {
	_ = n.Decode(&value) // fromJSON makes nothing that fails
	return value
}

// parseRuleFile returns the document in a string, or nil unless that is one
// mapping or nothing but comments.
func parseRuleFile(source *yaml.Node) *yaml.Node {
	if source == nil || source.Tag != "!!str" {
		return nil
	}
	// The parser would take a comment that ends in CRLF for one with a blank line after it.
	lines := strings.ReplaceAll(source.Value, "\r\n", "\n")
	decoder, document := yaml.NewDecoder(strings.NewReader(lines)), new(yaml.Node)
	switch err := decoder.Decode(document); {
	case errors.Is(err, io.EOF):
		return &yaml.Node{Kind: yaml.DocumentNode, HeadComment: strings.TrimSpace(lines), Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	case err != nil || !is(yaml.MappingNode, document.Content[0]) || !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return nil
	}
	return document
}

// asList reads a list as rule files do: nothing is an empty one, and a lone value
// a list of one.
func asList(n *yaml.Node) *yaml.Node {
	switch {
	case is(yaml.SequenceNode, n):
		return n
	case n == nil || n.ShortTag() == "!!null":
		return &yaml.Node{Kind: yaml.SequenceNode}
	}
	return &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{n}}
}

// named holds the members of a mapping or the entries of a list.
type named struct {
	names        []string
	keys, values map[string]*yaml.Node
}

// index names a list's entries by their id, or else by their value.
func index(n *yaml.Node) named {
	all := named{keys: map[string]*yaml.Node{}, values: map[string]*yaml.Node{}}
	add := func(name string, key, value *yaml.Node) {
		// A draft may use a name twice. Both are kept, for saving to refuse.
		for first, count := name, 2; all.values[name] != nil; count++ {
			name = fmt.Sprintf("%s (%d)", first, count)
		}
		all.names, all.keys[name], all.values[name] = append(all.names, name), key, value
	}
	switch {
	case is(yaml.MappingNode, n):
		for pair := range slices.Chunk(n.Content, 2) {
			add(pair[0].Value, pair[0], pair[1])
		}
	case is(yaml.SequenceNode, n):
		for _, entry := range n.Content {
			if id := index(entry).values["id"]; id != nil && entry.Kind == yaml.MappingNode {
				add(id.Value, nil, entry)
			} else if name := *shown(entry); all.values[name] == nil {
				add(name, nil, entry)
			}
		}
	}
	return all
}

// sameValue disregards comments and the way in which a value is written.
func sameValue(a, b *yaml.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameValue)
}

// sameText compares comments and anchors too.
func sameText(a, b *yaml.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Value == b.Value && a.Anchor == b.Anchor && slices.EqualFunc(a.Content, b.Content, sameText) &&
		a.HeadComment == b.HeadComment && a.LineComment == b.LineComment && a.FootComment == b.FootComment
}

func text(n *yaml.Node) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(n) // what was parsed can be written
	return out.String()
}

// shown returns a value as a person is shown it.
func shown(n *yaml.Node) *string {
	switch {
	case n == nil:
		return nil
	case n.Kind == yaml.ScalarNode:
		return &n.Value
	}
	return new(strings.TrimSpace(text(n)))
}
