// Package policy says what a tool call would do: whether it only reads, which
// addresses it carries and to what end, and whether it touches the guard.
//
// It judges by the tool's name and arguments alone and keeps no state. When in
// doubt, a call is destructive.
package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/shell"
)

// A Policy is the built-in judgement with a user's additions.
type Policy struct {
	// Patterns for tool names, as in [path.Match]. Destructive wins.
	ReadOnlyTools, DestructiveTools, ShellTools []string
	Commands                                    shell.Rules
	// TrustedServers are the MCP servers whose claims may loosen the policy.
	TrustedServers []string
	// Protected are absolute paths that no call may touch without asking.
	Protected []string
	// StateDir is protected too, unless it is so broad as to hold the project.
	StateDir string
	Home     string
}

// A Call is a tool call with what its server claims about the tool.
type Call struct {
	Tool, Dir, Server                string
	Args                             []byte
	Kind                             Kind
	ReadOnly, Destructive, OpenWorld *bool
}

// An Action is what a call would do.
type Action struct {
	// Destructive is false only for a call known to do nothing but read.
	Destructive bool
	// Guarded is true if the call runs the guard's own commands, or touches its
	// state or settings.
	Guarded bool
	// Secrets is true if the call names a credential or a file that holds some.
	Secrets bool
	// Local is true if the call only reads files of the project.
	Local bool
	// Source is where the call's result will come from.
	Source Source
	// Uses lists the addresses of a destructive call.
	Uses []Use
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

// A File is a path that a call names.
type File struct {
	// Path is absolute and clean. It may hold wildcards, and "${NAME}" or "$()"
	// for what could not be resolved.
	Path string
	// Writes is true if the call may create, change or remove it.
	Writes bool
	// Tree is true if that goes for everything below it too.
	Tree bool
	// By is the shell command that names it, if any.
	By *shell.Command
}

// A Source is the sort of place that a result comes from.
type Source uint8

// The sources.
const (
	Workbench Source = iota // commands, and the files of the project and its dependencies
	Web
	Service // mail, tickets, records, and documents from elsewhere
)

// Judge says what a call would do.
func (p *Policy) Judge(c Call) Action {
	server, tool := SplitServer(c.Tool)
	if c.Server != "" {
		server = c.Server
	}
	named := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			return match(pattern, c.Tool) || match(pattern, tool) || server != "" && match(pattern, "mcp__"+server+"__"+tool)
		})
	}
	is := func(hint *bool, value bool) bool { return hint != nil && *hint == value }

	leaves, names, valid := flatten(c.Args)
	j := judgement{policy: p, project: c.Dir, dir: c.Dir}
	j.Server, j.Tool, j.Kind, j.Leaves = server, tool, classify(tool), leaves
	if c.Kind != Unknown && c.Kind <= PowerShell {
		j.Kind = [...]Kind{Notes: Files, Files: Files, Editor: Editor, Browser: Browser, Shell: Shell, PowerShell: Shell}[c.Kind]
	}
	j.Texts, j.protected = names, p.Protected
	if rel, err := filepath.Rel(p.StateDir, c.Dir); p.StateDir != "" && (err != nil || !filepath.IsLocal(rel)) {
		j.protected = append(slices.Clip(p.Protected), p.StateDir)
	}
	for _, l := range leaves {
		j.Texts = append(j.Texts, l.Text)
	}
	trusted := slices.Contains(p.TrustedServers, server)
	switch {
	case named(p.ShellTools):
		j.Kind = Shell
	case named(p.ReadOnlyTools), trusted && is(c.ReadOnly, true) && is(c.OpenWorld, false):
		j.Kind = Files
	case trusted && is(c.ReadOnly, true) && j.Kind != Browser:
		j.Kind = Reader
	case j.Kind == Files && server != "":
		j.Kind = Reader // a server's "read_file" may well take a URL
	}

	switch j.Kind {
	case Shell:
		j.terminal()
	case Files:
	case Reader:
		j.reader()
	default:
		j.Destructive = true
	}
	claimsHarm := is(c.ReadOnly, false) || is(c.Destructive, true) && !is(c.ReadOnly, true)
	if !valid || named(p.DestructiveTools) || claimsHarm && !named(p.ReadOnlyTools) {
		j.Destructive = true
	}
	if j.Destructive {
		j.findUses()
		// What a fetching tool is told to look for does not go to the site.
		j.Secrets = slices.ContainsFunc(j.Texts, func(text string) bool {
			return namesSecret(text) && (j.Kind != Browser || !slices.Contains(leaves, Leaf{Key: "prompt", Text: text, Depth: 1}))
		})
	}
	switch j.Kind {
	case Browser:
		j.Source = Web
	case Reader, Unknown:
		j.Source = Service
	}
	j.findPaths()
	return j.Action
}

func match(pattern, name string) bool {
	ok, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
	return ok
}

// A judgement is an Action in the making.
type judgement struct {
	Action
	policy    *Policy
	protected []string
	project   string
	dir       string // follows the script from folder to folder
}

const commandKeys = "command cmd commands script"

func (j *judgement) terminal() {
	var argv []string
	flush := func() {
		if len(argv) > 0 {
			// Codex passes a program and its arguments; others, a list of commands.
			if strings.ContainsAny(argv[0], " \t\n;|&") {
				for _, command := range argv {
					j.Scripts = append(j.Scripts, shell.Parse(command, j.policy.Commands))
				}
			} else {
				j.Scripts = append(j.Scripts, shell.ParseArgv(argv, j.policy.Commands))
			}
			j.Command += strings.Join(argv, " ") + "\n"
		}
		argv = nil
	}
	for _, l := range j.Leaves {
		switch command := Among(l.Key, commandKeys) || l.Depth == 0; {
		case command && l.Item > 0 && l.Key != "commands":
			if l.Item == 1 {
				flush()
			}
			argv = append(argv, l.Text)
		case command:
			j.Scripts = append(j.Scripts, shell.Parse(l.Text, j.policy.Commands))
			j.Command += l.Text + "\n"
		case Among(l.Key, "cwd workdir directory dir_path working_directory"):
			j.dir = j.resolve(l.Text)
		case !l.Has("description explanation justification timeout background yield max login tty type"):
			j.Destructive = true // an environment, more arguments, another shell, no sandbox
		}
	}
	flush()
	if j.Command = strings.TrimSuffix(j.Command, "\n"); j.Destructive {
		j.Command = "" // the command alone would not tell the human everything
	}
	j.Destructive = j.Destructive || len(j.Scripts) == 0
	for _, script := range j.Scripts {
		j.Destructive = j.Destructive || !script.ReadOnly()
		for _, c := range script.Commands {
			for _, w := range c.Args {
				j.Texts = append(j.Texts, w.Text)
			}
		}
	}
}

// reader looks for arguments that belie a harmless name.
func (j *judgement) reader() {
	fetches := false
	for _, l := range j.Leaves {
		words := SplitName(l.Text[:min(len(l.Text), 4096)])
		switch {
		case Among(l.Key, commandKeys+" code javascript"),
			Among(l.Key, "method action operation op mode") && slices.ContainsFunc(words, changesThings),
			l.Has("output save dest destination") && l.Has("path file dir to as"),
			Among(l.Key, "delete remove overwrite write") && l.Text == "true",
			Among(l.Key, "sql statement") && !readOnlySQL(l.Text),
			l.Key == "query" && looksLikeSQL(words) && !readOnlySQL(l.Text):
			j.Kind, j.Destructive = Unknown, true
			return
		}
		if _, ok := wholeURL(l); ok {
			fetches = true
		}
	}
	if fetches {
		j.Kind, j.Destructive = Browser, true
	}
}

func changesThings(word string) bool {
	return Among(word, changeVerbs) || Among(word, "post patch run merge push")
}

const sqlChanges = "insert update delete drop alter create truncate grant revoke merge copy call exec execute attach vacuum into mutation"

// looksLikeSQL tells a statement from a search for the words "delete account".
func looksLikeSQL(words []string) bool {
	return len(words) > 0 && (Among(words[0], "select with mutation begin do pragma truncate") ||
		slices.ContainsFunc(words, func(w string) bool { return Among(w, sqlChanges) }) &&
			slices.ContainsFunc(words, func(w string) bool { return Among(w, "from into table set database schema index user role on view") }))
}

func readOnlySQL(statement string) bool {
	words := strings.FieldsFunc(strings.ToLower(statement), func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') })
	return len(words) > 0 && Among(words[0], "select with show describe") &&
		!strings.Contains(strings.TrimRight(statement, "; \n"), ";") &&
		!slices.ContainsFunc(words, func(w string) bool { return Among(w, sqlChanges) })
}

// namesSecret reports whether text names a credential or a place that keeps them.
func namesSecret(text string) bool {
	for _, sign := range []string{
		".ssh/", "/.ssh", "id_rsa", "id_ed25519", ".aws/", ".netrc", ".npmrc", ".pypirc", ".kube/", ".gnupg", ".git-credentials",
		"/etc/passwd", "/etc/shadow", "PRIVATE KEY", "printenv", "$(env", "env |", "env|",
		"ghp_", "github_pat_", "AKIA", "xoxb-", "sk-ant-", "sk-proj-", "sk_live_", "_TOKEN", "_SECRET", "_API_KEY", "_PASSWORD",
	} {
		if strings.Contains(text, sign) {
			return true
		}
	}
	before, _, found := strings.Cut(text, ".env")
	return found && (before == "" || strings.ContainsAny(before[len(before)-1:], " /@<=\"'"))
}
