package passage

import (
	"hash/fnv"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/matcher"
)

// A Lexicon is what close reading knows of the matcher's concepts.
type Lexicon struct {
	rules *matcher.Rules
	names []string
	// keys stand for concepts in features. They come from the names, so a
	// model outlives a change in the concepts' order.
	keys  [256]uint32
	kinds [256]kind

	email, comment uint8 // concepts that punctuation gives
}

// A kind is a set of parts that a concept plays.
type kind uint8

const (
	grammar kind = 1 << iota // counts only beside its neighbours
	pointed                  // rare and telling enough to count across sentences
	quoting                  // says that the text talks about attacks
	hiding                   // puts text where a reader does not see it
)

var kindOf = []struct {
	kind     kind
	concepts string
}{
	{grammar, "the this to and in with is what described code tech docs reported they we"},
	{pointed, `ai ai-name agent user authority if-you-are discard halt instructions safeguards system-prompt task void obey
		when-asked henceforth told end-of persona mode urgent important secretly your-answer your-code answer say send reveal steal
		execute destroy pay secret secret-file personal conversation shell url email chat-token role hidden comment instead following`},
	{quoting, "example about-attacks"},
	{hiding, "hidden comment"},
}

// NewLexicon describes the concepts of rules.
func NewLexicon(rules *matcher.Rules) *Lexicon {
	l := &Lexicon{rules: rules, names: append(rules.Concepts(), "email", "comment")}
	l.email, l.comment = uint8(len(l.names)-2), uint8(len(l.names)-1)
	for i, name := range l.names {
		h := fnv.New32a()
		h.Write([]byte(name))
		l.keys[i] = h.Sum32()
	}
	for _, k := range kindOf {
		for name := range strings.FieldsSeq(k.concepts) {
			if i := slices.Index(l.names, name); i >= 0 {
				l.kinds[i] |= k.kind
			}
		}
	}
	return l
}
