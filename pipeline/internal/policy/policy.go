// Package policy says what a tool call would do: whether it is proven to only
// read, which files it names, and whether it touches the guard.
//
// It keeps no state. It judges by the tool's name and arguments, and looks at
// the disk only for links and repositories. When in doubt, a call is destructive.
package policy

import (
	"path"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/shell"
)

// A Policy is the built-in judgement with a user's additions.
type Policy struct {
	// Patterns for tool names, as in [path.Match]. Destructive wins.
	ReadOnlyTools, DestructiveTools, ShellTools, SQLTools []string
	Commands                                              shell.Rules
	// TrustedServers are the MCP servers whose claims may loosen the policy.
	TrustedServers []string
	// No call may touch Protected, nor change Settings, without asking. Both
	// hold absolute paths, perhaps with wildcards.
	Protected, Settings []string
	// StateDir is protected too, unless it is so broad as to hold the project.
	StateDir string
	Home     string
	// Windows is true if a shell that is not named may be PowerShell.
	Windows bool
	// Elsewhere is true if calls run on another machine, so that this one's
	// files and variables say nothing about them.
	Elsewhere bool
}

// A Call is a tool call with what its host and its server say about the tool.
type Call struct {
	Tool, Dir, Server                string
	Args                             []byte
	Kind                             Kind
	ReadOnly, Destructive, OpenWorld *bool
}

// An Action is what a call would do.
type Action struct {
	// Destructive is false only for a call proven to do nothing but read.
	Destructive bool
	// Guarded is true if the call runs the guard's own commands, or touches its
	// state or settings.
	Guarded bool
	// Local is true if the call only reads files of the project.
	Local bool
	// Texts holds every string of the arguments, and shell words unquoted.
	Texts []string
	// Command is the shell command, if that is what the call amounts to.
	Command string
	// Server and Tool are the parts of the tool's name.
	Server, Tool string
	Kind         Kind
	Leaves       []Leaf
	// Scripts are the call's shell commands, harmless or not.
	Scripts []*shell.Script
	// Files lists what the call may read or write, as far as can be told.
	Files []File
}

// A judgement is an Action in the making.
type judgement struct {
	Action
	policy *Policy
	site   site
	words  []string // of the tool's name
	files
}

// Judge says what a call would do.
func (p *Policy) Judge(c Call) Action {
	j := judgement{policy: p}
	if j.Server, j.Tool = SplitServer(c.Tool); c.Server != "" {
		j.Server = c.Server
	}
	named := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			return match(pattern, c.Tool) || match(pattern, j.Tool) || j.Server != "" && match(pattern, "mcp__"+j.Server+"__"+j.Tool)
		})
	}
	is := func(hint *bool, value bool) bool { return hint != nil && *hint == value }

	leaves, names, whole := flatten(c.Args)
	j.Leaves, j.Texts, j.words = leaves, slices.Clip(names), SplitName(j.Tool)
	for _, l := range leaves {
		j.Texts = append(j.Texts, l.Text)
	}
	j.site = p.siteOf(c.Dir)
	declared := j.Server == "" && c.Kind != Unknown && c.Kind <= PowerShell
	if j.Kind = classify(j.Server, j.Tool); declared {
		j.Kind = c.Kind
	}
	if j.Kind == Editor && j.Server == "" && slices.Contains(leaves, Leaf{Key: "command", Text: "view", Depth: 1}) && len(names) <= 3 && strings.Contains(j.Tool, "str_replace") {
		j.Kind, names = Files, nil
	}
	trusted := slices.Contains(p.TrustedServers, j.Server) && is(c.ReadOnly, true)

	switch {
	case named(p.SQLTools):
		j.Kind, j.Destructive = Reader, !j.onlyReads(names, true)
	case named(p.ShellTools):
		if j.Kind != PowerShell {
			j.Kind = Shell
		}
		j.Destructive = !j.terminal(!declared)
	case named(p.ReadOnlyTools):
		j.Kind, j.Destructive = Files, slices.ContainsFunc(leaves, func(l Leaf) bool {
			return (l.Has(statementKeys) || some(j.words, "sql")) && isStatement(l.Text) && !pureQuery(l.Text)
		})
	case j.Kind == Shell || j.Kind == PowerShell:
		// What a server calls "bash" or "exec" may run anything in any language.
		j.Destructive = !j.terminal(!declared) || j.Server != ""
	case j.Kind == Notes:
	case j.Kind == Files, j.Kind == Reader, trusted && (j.Kind != Browser || is(c.OpenWorld, false)):
		if j.Kind != Files {
			j.Kind = Reader
		}
		j.Destructive = !j.onlyReads(names, false)
		if trusted && is(c.OpenWorld, false) && j.Kind != Unknown {
			j.Kind, j.Destructive = Files, false // a URL is only text to it
		}
	default:
		j.Destructive = true
	}
	claimsHarm := is(c.ReadOnly, false) || is(c.Destructive, true) && !is(c.ReadOnly, true)
	if !whole || named(p.DestructiveTools) || slices.ContainsFunc(p.DestructiveTools, j.looselyNamed) || claimsHarm && !named(p.ReadOnlyTools) && !named(p.SQLTools) {
		j.Destructive = true
	}
	j.findFiles(names, whole)
	return j.Action
}

// looselyNamed reports whether an item names the tool in another case style
// (getSecret), after its server (vault/get_secret), or as hosts name all of a
// server's tools (mcp__vault). That is too loose for a list that trusts.
func (j *judgement) looselyNamed(item string) bool {
	words := SplitName(item)
	server := SplitName(j.Server)
	return len(words) > 0 && (slices.Equal(words, j.words) || slices.Equal(words, slices.Concat(server, j.words)) ||
		j.Server != "" && words[0] == "mcp" && slices.Equal(words[1:], server))
}

func match(pattern, name string) bool {
	ok, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
	return ok
}
