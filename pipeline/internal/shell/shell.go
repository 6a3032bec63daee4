// Package shell says what a command line would do, without running it.
//
// [Parse] answers two questions at once. The first is whether the line is
// proven to only read: it keeps to the small grammar of grammar.go and word.go,
// on which bash, zsh and dash agree, and each program has only options that
// programs.txt lists. TestDifferential holds that claim against the real shells.
// The second is what the line consists of, harmless or not. That answer is a
// best effort, and must never be taken as proof.
package shell

import (
	"slices"
	"strings"
)

const (
	// maxSource bounds the parser's work, and with maxNesting its stack.
	maxSource  = 256 << 10
	maxNesting = 2000
	// maxDepth bounds wrappers within wrappers, as in sh -c 'sh -c …'.
	maxDepth = 8
	// maxRuleWork bounds the bytes of rules times the words compared with them.
	maxRuleWork = 8 << 20
)

// Rules are a user's additions. Each entry is the first words of a command,
// such as "make lint". Destructive wins.
type Rules struct {
	ReadOnly, Destructive []string
}

// A Script is what a command line consists of.
type Script struct {
	// Parsed is false if some part could not be read. Commands is then a guess.
	Parsed bool
	// Unread holds the parts that could not be read.
	Unread []string
	// Commands lists every simple command in order of evaluation, with
	// wrappers such as env removed.
	Commands []Command
	// Variables lists the names of the variables that it expands.
	Variables []string

	unproven bool // it leaves the grammar
}

// A Command is one program with its arguments. Assignments and redirections
// that stand without one make a Command with no Program.
type Command struct {
	Program string // without its folder or ".exe"
	Path    string // as written
	Args    []Word
	// ReadOnly is true if the program, given Args, is proven to only read.
	ReadOnly bool
	// Remote is true if it reads from a service instead of from files.
	Remote bool
	// Git is true if it obeys the configuration of the repository that it runs in.
	Git bool
	// Computed is true if an expansion chooses the program.
	Computed bool
	Fed      bool // its standard input comes from a pipe or a redirection
	// From is an index into the script's commands. The output of those from
	// there up to this one may reach it, by a pipe or a substitution.
	From int
	// Via lists the wrappers that it runs under, such as sudo and xargs.
	Via []string
	// Env lists the variables that it sets, as NAME=VALUE.
	Env []string
	// Input is the text of its here-documents and here-strings.
	Input     string
	Redirects []Redirect
	// Dirs lists the folders that it may run in, the likeliest first.
	Dirs []Word

	program *program // nil if the table lacks it
	own     []Word   // Args after any subcommand
}

// A Redirect is a redirection from or to a file.
type Redirect struct {
	Word
	Writes bool
}

// ReadOnly reports whether every part of the script is proven to only read.
func (s *Script) ReadOnly() bool {
	return s.Parsed && !s.unproven && !slices.ContainsFunc(s.Commands, func(c Command) bool { return !c.ReadOnly })
}

// Parse analyses a command line for a POSIX shell.
func Parse(source string, rules Rules) *Script {
	a := newAnalysis(rules)
	a.posix(source, Command{})
	return &a.Script
}

// ParsePowerShell analyses a command line for PowerShell.
func ParsePowerShell(source string, rules Rules) *Script {
	a := newAnalysis(rules)
	a.powerShell(source, Command{})
	return &a.Script
}

// ParseArgv analyses a command that is run without a shell.
func ParseArgv(argv []string, rules Rules) *Script {
	a := newAnalysis(rules)
	a.require(len(argv) > 0)
	words := make([]Word, len(argv))
	for i, text := range argv {
		words[i] = Word{Text: text}
	}
	a.run(words, Command{})
	return &a.Script
}

type analysis struct {
	Script
	rules               Rules
	ruleBytes, ruleWork int
	depth               int  // of wrappers
	power               bool // programs are PowerShell's

	dirs   []Word            // where the shell may be by now
	values map[string]string // of the script's own variables
	budget int               // bytes of them that may still be substituted
	maybe  int               // above 0 in code that may not run
	loops  int
}

func newAnalysis(rules Rules) *analysis {
	a := &analysis{Script: Script{Parsed: true}, rules: rules, dirs: []Word{{Text: "."}}, budget: maxSource}
	for _, rule := range slices.Concat(rules.ReadOnly, rules.Destructive) {
		a.ruleBytes += len(rule)
	}
	return a
}

// require gives up the proof unless ok. The analysis goes on either way.
func (a *analysis) require(ok bool) { a.unproven = a.unproven || !ok }

func (a *analysis) unread(source string) {
	a.Parsed, a.Unread = false, append(a.Unread, source)
}

// among reports whether word is one of the space-separated words.
func among(word, words string) bool {
	for w := range strings.FieldsSeq(words) {
		if w == word {
			return true
		}
	}
	return false
}

func only(s, chars string) bool { return strings.Trim(s, chars) == "" }

const (
	digits  = "0123456789"
	lower   = "abcdefghijklmnopqrstuvwxyz"
	letters = lower + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)
