package ruleset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"unsafe"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/rulefile"
)

// The built-in rules are compiled ahead of time, because a hook starts a
// process for every tool call. Their tables are stored as they lie in memory,
// and are used where they lie in the executable: a general codec would cost a
// tenth of a hook's time. The encoding is private to one build.

const alignment = 8

// A codec either writes the values that it is shown or fills them in, so that
// one walk over a set serves both ways.
type codec struct {
	data    []byte
	reading bool
}

func (c *codec) word(n *uint64) {
	if c.reading {
		*n, c.data = binary.NativeEndian.Uint64(c.data), c.data[8:]
	} else {
		c.data = binary.NativeEndian.AppendUint64(c.data, *n)
	}
}

func (c *codec) number(n *int) {
	wide := uint64(*n)
	c.word(&wide)
	*n = int(wide)
}

func (c *codec) flag(b *bool) {
	n := 0
	if *b {
		n = 1
	}
	c.number(&n)
	*b = n != 0
}

// table codes a slice of values that hold no pointers.
func table[S ~[]T, T any](c *codec, s *S) {
	count := len(*s)
	c.number(&count)
	size := count * int(unsafe.Sizeof((*s)[0]))
	padding := -size & (alignment - 1)
	switch {
	case count == 0:
	case c.reading:
		*s, c.data = unsafe.Slice((*T)(unsafe.Pointer(&c.data[0])), count), c.data[size+padding:]
	default:
		c.data = append(append(c.data, unsafe.Slice((*byte)(unsafe.Pointer(&(*s)[0])), size)...), make([]byte, padding)...)
	}
}

func (c *codec) text(s *string) {
	p := []byte(*s)
	table(c, &p)
	*s = unsafe.String(unsafe.SliceData(p), len(p))
}

func list[T any](c *codec, s *[]T, each func(*T)) {
	count := len(*s)
	if c.number(&count); c.reading && count > 0 {
		*s = make([]T, count)
	}
	for i := range *s {
		each(&(*s)[i])
	}
}

func (c *codec) set(s *Set) {
	l, a := s.Lex, &s.Lex.Automaton
	c.number(&s.Prefilter.Reach)
	list(c, &l.Names, c.text)
	list(c, &s.Rules, c.rule)
	for _, numbers := range []*[]uint32{
		&s.Prefilter.Triggers.Shifts, &s.Prefilter.Allowed, &s.Prefilter.Bloom,
		&s.TriggerAt, &s.Triggers, &l.Words.Shifts, (*[]uint32)(&l.Pairs), &a.Root, &a.Next, &l.PhraseWords, &l.Splits,
	} {
		table(c, numbers)
	}
	table(c, &s.Prefilter.Triggers.Slots)
	table(c, &s.Prefilter.Buckets)
	table(c, &s.Prefilter.KeyPieces)
	table(c, &l.Words.Slots)
	table(c, &l.Lengths)
	table(c, &l.Starts)
	table(c, &l.KeyStarts)
	table(c, &l.Flags)
	table(c, &l.SetOf)
	table(c, &l.Sets)
	table(c, &l.Phrases)
	table(c, &a.Edges)
	table(c, &a.States)
	table(c, &l.Size)
	table(c, &l.Stems)
	table(c, &l.Respellings)
}

func (c *codec) rule(r *Rule) {
	for _, s := range []*string{&r.ID, &r.Category, &r.Summary, &r.SummaryES, &r.File} {
		c.text(s)
	}
	for _, n := range []*int{&r.MaxGap, &r.Anchor, &r.Line} {
		c.number(n)
	}
	weight := math.Float64bits(r.Weight)
	c.word(&weight)
	r.Weight = math.Float64frombits(weight)
	c.flag(&r.Disabled)
	list(c, &r.Steps, c.step)
	c.step(&r.Unless)
	for _, examples := range []*[]rulefile.Text{&r.Hostile, &r.Benign} {
		list(c, examples, func(t *rulefile.Text) {
			c.text(&t.Value)
			c.number(&t.Line)
		})
	}
}

func (c *codec) step(s *Step) {
	for i := range s.Concepts {
		c.word(&s.Concepts[i])
	}
	for i := range s.Filter {
		c.word(&s.Filter[i])
	}
	table(c, &s.Terms)
	c.number(&s.Longest)
	c.flag(&s.Any)
	c.text(&s.Before)
}

// Encode returns the set in the form that [Decode] reads.
func (s *Set) Encode() []byte {
	c := codec{data: binary.NativeEndian.AppendUint64(nil, 1)}
	c.set(s)
	return c.data
}

// ErrByteOrder reports that a set was encoded for another kind of processor.
var ErrByteOrder = errors.New("the rules were compiled for another byte order")

// Decode reads what [Set.Encode] wrote. It trusts data, and keeps it.
func Decode(data []byte) (*Set, error) {
	if binary.NativeEndian.Uint64(data) != 1 {
		return nil, ErrByteOrder
	}
	if uintptr(unsafe.Pointer(&data[0]))%alignment != 0 {
		data = bytes.Clone(data)
	}
	s, c := &Set{Lex: new(lexicon.Lexicon)}, codec{data: data[8:], reading: true}
	c.set(s)
	return s, nil
}
