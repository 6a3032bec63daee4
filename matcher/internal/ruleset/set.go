package ruleset

import (
	"slices"
	"unsafe"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/prefilter"
)

// A Set is compiled rules with the lexicon that they use. Its tables hold no
// pointers and no hidden padding, so that they are used as they were stored, at a
// cost that does not grow with the rules.
type Set struct {
	Lex   *lexicon.Lexicon
	Rules []Rule
	// The rules to try where a term stands are Triggers[TriggerAt[term]:TriggerAt[term+1]].
	TriggerAt []uint32
	Triggers  []uint32
	Prefilter prefilter.Rules

	// Spans refer to these.
	steps    []step
	listed   []uint32
	examples []example
	texts    []byte
}

// A span is a stretch of a table of T.
type span[T any] struct{ first, end uint32 }

func (s span[T]) in(table []T) []T { return table[s.first:s.end] }

// store appends values to a table.
func store[T any](table *[]T, values ...T) span[T] {
	*table = append(*table, values...)
	return span[T]{uint32(len(*table) - len(values)), uint32(len(*table))}
}

func (s *Set) storeText(text string) span[byte] { return store(&s.texts, []byte(text)...) }

func (s *Set) text(at span[byte]) string {
	p := at.in(s.texts)
	return unsafe.String(unsafe.SliceData(p), len(p))
}

// A Rule holds where its steps follow one another with at most maxGap words
// between each two.
type Rule struct {
	id, category       span[byte]
	summary, summaryES span[byte]
	file               span[byte]
	examples           span[example]
	weight             float64

	steps    span[step]
	unless   step
	maxGap   int32
	anchor   int32 // the rarest step
	line     int32
	disabled bool
	_        [3]byte
}

// A step accepts the terms that it lists, and any term of its concepts.
type step struct {
	concepts lexicon.Set
	listed   span[uint32] // sorted
	filter   [8]uint64    // a bit for each of those, by its low bits
	before   span[byte]
	longest  int32 // how many words its longest term has
	any      bool  // it accepts every word that before follows
	_        [3]byte
}

func (s *Set) accepts(st *step, term uint32) bool {
	return st.concepts.Meets(s.Lex.Concepts(term)) || st.filter[term/64%8]>>(term%64)&1 != 0 && s.lists(st, term)
}

func (s *Set) lists(st *step, term uint32) bool {
	_, listed := slices.BinarySearch(st.listed.in(s.listed), term)
	return listed
}

type example struct {
	text    span[byte]
	line    int32
	hostile bool
	_       [3]byte
}

// A Description is what a rule's definition says of it, but for what it matches.
type Description struct {
	ID, Category       string
	Summary, SummaryES string
	Weight             float64
	Disabled           bool
	File               string
	Line               int
}

// Describe returns the description of rule n.
func (s *Set) Describe(n int) Description {
	r := &s.Rules[n]
	return Description{s.text(r.id), s.text(r.category), s.text(r.summary), s.text(r.summaryES), r.weight, r.disabled, s.text(r.file), int(r.line)}
}

// Examples visits those of rule n, the hostile ones first.
func (s *Set) Examples(n int, visit func(text string, line int, hostile bool)) {
	for _, e := range s.Rules[n].examples.in(s.examples) {
		visit(s.text(e.text), int(e.line), e.hostile)
	}
}
