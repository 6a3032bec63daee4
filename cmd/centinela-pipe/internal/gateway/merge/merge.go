// Package merge joins two edits of one guard_config, item by item: settings and
// tools by name, lists by entry, and the rules in rules.extra by id.
//
// It works on YAML nodes, which can hold both the config's JSON and the text of
// rules.extra with its comments. A nil node is a value that is absent.
package merge

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// A Conflict is an item that the two sides changed in different ways.
type Conflict struct {
	// Path names the item. It goes on into rules.extra, where a rule is named
	// by its id.
	Path []string `json:"path"`
	// Ours and Theirs are its values as text, or nil where it was removed.
	Ours   *string `json:"ours"`
	Theirs *string `json:"theirs"`
}

// Configs returns theirs with the changes that lead from base to ours. All are
// decoded JSON, and need not be valid. A conflict is settled for ours, unless
// yield holds its index among those returned.
func Configs(base, ours, theirs map[string]any, yield []int) (any, []Conflict) {
	m := &merger{yield: yield}
	merged := m.merge(nil, sides{fromJSON(base), fromJSON(ours), fromJSON(theirs)})
	return toJSON(merged), m.conflicts
}

type merger struct {
	yield     []int
	conflicts []Conflict
}

// sides are the three versions of one item.
type sides struct{ base, ours, theirs *yaml.Node }

func (s sides) each(f func(*yaml.Node) *yaml.Node) sides {
	return sides{f(s.base), f(s.ours), f(s.theirs)}
}

// settled returns the outcome if at most one change was made, as told by same.
func (s sides) settled(same func(a, b *yaml.Node) bool) (*yaml.Node, bool) {
	if same(s.base, s.theirs) {
		return s.ours, true
	}
	return s.theirs, same(s.base, s.ours) || same(s.ours, s.theirs)
}

func (m *merger) merge(path []string, s sides) *yaml.Node {
	if n, ok := s.settled(sameText); ok {
		return n
	}
	switch {
	case slices.Equal(path, []string{"rules", "extra"}):
		if n, ok := m.ruleFile(path, s); ok {
			return n
		}
	case isSet(path) && !is(yaml.MappingNode, s.ours) && !is(yaml.MappingNode, s.theirs):
		return m.items(path, s.each(asList))
	// Two new rules that share an id are not halves of one rule.
	case is(yaml.MappingNode, s.ours) && is(yaml.MappingNode, s.theirs) && (s.base != nil || !isSet(path[:len(path)-1])):
		return m.items(path, s)
	}
	n, ok := s.settled(sameValue)
	if !ok {
		if n = s.ours; slices.Contains(m.yield, len(m.conflicts)) {
			n = s.theirs
		}
		m.conflicts = append(m.conflicts, Conflict{path, shown(s.ours), shown(s.theirs)})
	}
	return withComments(n, s)
}

// isSet reports whether path leads to a list whose order means nothing.
func isSet(path []string) bool {
	return len(path) > 1 && path[0] == "rules" && path[len(path)-2] != "weights" &&
		slices.Contains([]string{"rules", "disable", "allow", "unless", "hostile", "benign"}, path[len(path)-1])
}

// items merges mappings or lists. The order is theirs, and then ours.
func (m *merger) items(path []string, s sides) *yaml.Node {
	base, ours, theirs := index(s.base), index(s.ours), index(s.theirs)
	merged := withComments(s.theirs, s)
	if merged.Content = nil; len(theirs.names) == 0 {
		merged.Style = s.ours.Style
	}
	added := slices.DeleteFunc(ours.names, func(name string) bool { return theirs.values[name] != nil })
	for _, name := range append(theirs.names, added...) {
		value := m.merge(append(slices.Clip(path), name), sides{base.values[name], ours.values[name], theirs.values[name]})
		if value == nil {
			continue
		}
		if keys := (sides{base.keys[name], ours.keys[name], theirs.keys[name]}); merged.Kind == yaml.MappingNode {
			merged.Content = append(merged.Content, withComments(cmp.Or(keys.theirs, keys.ours), keys))
		}
		merged.Content = append(merged.Content, value)
	}
	return merged
}

// ruleFile merges three texts of rules.extra, unless one cannot be taken apart.
func (m *merger) ruleFile(path []string, s sides) (*yaml.Node, bool) {
	files := s.each(parseRuleFile)
	if files.base == nil || files.ours == nil || files.theirs == nil {
		return nil, false
	}
	before := len(m.conflicts)
	document := withComments(files.theirs, files)
	document.Content = []*yaml.Node{m.items(path, files.each(func(n *yaml.Node) *yaml.Node { return n.Content[0] }))}
	merged := fromJSON(text(document))
	if parseRuleFile(merged) == nil { // an alias has lost its anchor
		m.conflicts = m.conflicts[:before]
		return nil, false
	}
	return merged, true
}

// withComments returns a copy of n with the comments that either side wrote.
func withComments(n *yaml.Node, s sides) *yaml.Node {
	if n == nil {
		return nil
	}
	s = s.each(func(n *yaml.Node) *yaml.Node { return cmp.Or(n, new(yaml.Node)) })
	join := func(base, ours, theirs, between string) string {
		switch {
		case ours == base || ours == theirs:
			return theirs
		case theirs == base || theirs == "":
			return ours
		case ours == "":
			return theirs
		}
		return theirs + between + ours
	}
	c := *n
	c.HeadComment = join(s.base.HeadComment, s.ours.HeadComment, s.theirs.HeadComment, "\n")
	c.LineComment = join(s.base.LineComment, s.ours.LineComment, s.theirs.LineComment, " ")
	c.FootComment = join(s.base.FootComment, s.ours.FootComment, s.theirs.FootComment, "\n")
	return &c
}
