package gate

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"

	"centinela.example/centinela-pipe/pipeline/internal/address"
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
	g.Watcher, g.Prefilter = (*watcher)(&g.found), prefilter()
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

var prefilter = sync.OnceValue(func() *address.Prefilter {
	return address.NewPrefilter(watchedPrograms+" "+secretCues+" one-time", tokenPrefixes, secretEndings)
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

// commandWords is how many operands identify a command, and commandFields how
// many words are read for them.
const commandWords, commandFields = 3, 8

// command notes each beginning of a command line, since in a sentence nothing
// marks where it ends. Options count by their letters, so that "-rf", "-f -r" and
// "--recursive --force" are one.
func (w *watcher) command(program string, rest []byte) {
	if i := bytes.IndexAny(rest, "\n\r`;|&)<"); i >= 0 {
		rest = rest[:i]
	}
	rest, _, _ = bytes.Cut(rest, []byte(`\n`))
	words, operands := make([]string, 0, commandFields), 0
	for field := range strings.FieldsSeq(string(rest)) {
		word := strings.Trim(field, `"'\`)
		if trimmed := strings.TrimRight(word, `.,/"'\`); trimmed != "" {
			word = trimmed
		}
		if word == "" {
			continue
		}
		if words = append(words, tilde(strings.ReplaceAll(word, `"`, ""))); word[0] != '-' {
			operands++
		}
		if operands == commandWords || len(words) == commandFields {
			break
		}
	}
	if len(words) == 0 || !mayBeRisky(program, words[:min(len(words), commandWords)]) {
		return
	}
	if len(w.commands) >= maxCommands {
		w.moreCommands = true
		return
	}
	var letters uint64
	parts := append(make([]string, 0, 2+commandWords), "", program)
	for i, word := range words {
		if word[0] != '-' {
			parts = append(parts, word)
		} else if letters |= optionLetters(word); i+1 < len(words) && words[i+1][0] == '-' {
			continue
		}
		parts[0] = strconv.FormatUint(letters, 36)
		w.commands = append(w.commands, command{program, keyOf("command", parts...), i == len(words)-1})
	}
}

// optionLetters returns the set of a short option's letters, or of a long one's first.
func optionLetters(option string) (set uint64) {
	name := strings.TrimLeft(option, "-")
	if len(option)-len(name) > 1 || len(name) > 4 {
		name = name[:min(len(name), 1)]
	}
	for _, c := range []byte(name) {
		set |= 1 << ((c | 0x20) & 63)
	}
	return set
}
