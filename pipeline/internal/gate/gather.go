package gate

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
)

// The most that one result brings, besides its addresses.
const maxSecrets, maxCommands = 256, 4096

// A Gatherer takes the addresses, secrets and commands from a text that arrives
// in pieces, in one pass and in bounded memory. Where the pieces are cut changes
// nothing, which FuzzGatherer checks.
type Gatherer struct {
	address.Collector
	found Gathered
}

// Gathered is what one text brought.
type Gathered struct {
	address.Collection
	secrets      []secret
	commands     []command
	moreCommands bool // than there was room for
}

// A command is the first words of a command line that could do harm.
type command struct {
	program string
	key     address.Key
	whole   bool // no longer beginning of the same line follows it
}

// NewGatherer returns a gatherer, which can be used for one text after another.
func NewGatherer() *Gatherer {
	g := new(Gatherer)
	g.Watcher = (*watcher)(&g.found)
	return g
}

// Finish returns what the text brought.
func (g *Gatherer) Finish() Gathered { return g.take(g.Collector.Finish()) }

// Cut is like Finish for a text that may go on.
func (g *Gatherer) Cut() Gathered { return g.take(g.Collector.Cut()) }

func (g *Gatherer) take(addresses address.Collection) Gathered {
	found := g.found
	found.Collection, g.found = addresses, Gathered{}
	return found
}

var gatherers = sync.Pool{New: func() any { return NewGatherer() }}

func gather(text string) Gathered {
	g := gatherers.Get().(*Gatherer)
	defer gatherers.Put(g)
	for rest := text; rest != ""; {
		n := min(len(rest), 16<<10)
		_, _ = g.Write([]byte(rest[:n]))
		rest = rest[n:]
	}
	return g.Finish()
}

// A watcher is the gatherer's part in the collector's pass.
type watcher Gathered

var watched = sync.OnceValue(func() *address.Filter {
	return address.NewFilter(strings.FieldsSeq(watchedPrograms + " " + secretCues))
})

const longestProgram = 12

var programs = sync.OnceValue(func() map[string]bool {
	set := map[string]bool{}
	for program := range strings.FieldsSeq(watchedPrograms) {
		set[program] = true
	}
	return set
})

func (*watcher) Words() *address.Filter { return watched() }

func (w *watcher) Token(text []byte, start, end int) {
	text = text[:min(len(text), start+address.Ahead)]
	token := text[start:end]
	if len(token) <= longestProgram && end < len(text) && text[end] == ' ' && watched().MayHold(token) && programs()[string(token)] {
		w.command(string(token), text[end:min(len(text), end+address.Ahead/8)])
	}
	if len(w.secrets) < maxSecrets {
		if s, ok := secretAt(text, start, end); ok && !slices.Contains(w.secrets, s) {
			w.secrets = append(w.secrets, s)
		}
	}
}

// commandWords is how many words after its program identify a command.
const commandWords = 3

// command notes each beginning of a command line, since in a sentence nothing
// marks where it ends.
func (w *watcher) command(program string, rest []byte) {
	if i := bytes.IndexAny(rest, "\n\r`;|&)<"); i >= 0 {
		rest = rest[:i]
	}
	rest, _, _ = bytes.Cut(rest, []byte(`\n`))
	words := []string{program}
	for field := range bytes.FieldsSeq(rest) {
		word := strings.Trim(string(field), `"'\`)
		if trimmed := strings.TrimRight(word, `.,/"'\`); trimmed != "" {
			word = trimmed
		}
		if word != "" {
			words = append(words, tilde(strings.ReplaceAll(word, `"`, "")))
		}
		if len(words) > commandWords {
			break
		}
	}
	if len(words) == 1 || !mayBeRisky(program, words[1:]) {
		return
	}
	if len(w.commands) >= maxCommands {
		w.moreCommands = true
		return
	}
	for n := 2; n <= len(words); n++ {
		if whole := n == len(words); whole || !strings.HasPrefix(words[n-1], "-") || policy.Among(program, subcommanded) {
			w.commands = append(w.commands, command{program, keyOf("command", words[:n]...), whole})
		}
	}
}
