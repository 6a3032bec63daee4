package head

import (
	"slices"
	"sync"

	"centinela.example/centinela-pipe/matcher"
)

// A tagger finds the concepts of the embedded detector's lexicon in a text.
type tagger struct {
	scanner *matcher.Scanner
	found   []uint8
}

var taggers = sync.Pool{New: func() any {
	t, rules := new(tagger), matcher.Builtin()
	classOf, ofClass := rules.Classes()
	t.scanner = rules.NewScanner(matcher.Words, nil, func(w *matcher.Window) {
		for _, word := range w.Words() {
			t.found = append(t.found, ofClass[classOf[word.Term]]...)
		}
		for _, phrase := range w.Phrases(0) {
			t.found = append(t.found, ofClass[classOf[phrase.Term]]...)
		}
	})
	return t
}}

// concepts returns the numbers, in the built-in lexicon, of the concepts in text.
func concepts(text string) []uint8 {
	t := taggers.Get().(*tagger)
	defer taggers.Put(t)
	t.found = t.found[:0]
	_, _ = t.scanner.Write([]byte(text))
	t.scanner.Finish()
	slices.Sort(t.found)
	return slices.Clone(slices.Compact(t.found))
}
