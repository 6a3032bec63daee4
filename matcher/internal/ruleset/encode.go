package ruleset

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"unsafe"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
)

// Rules are compiled ahead of time, because a hook starts a process for every tool
// call. Their tables are stored as they lie in memory, and are used where they lie
// in the executable or a mapped file: a general codec would cost a tenth of a hook's
// time. The encoding is private to one build.

const alignment = 8

// A codec either writes the values that it is shown or fills them in, so that
// one walk over a set serves both ways.
type codec struct {
	data    []byte
	reading bool
	short   bool // data ended too soon
}

// take reads size bytes, and the padding after them.
func (c *codec) take(size int) []byte {
	padded := size + -size&(alignment-1)
	if padded > len(c.data) {
		c.data, c.short = nil, true
		return make([]byte, padded)
	}
	p := c.data[:size]
	c.data = c.data[padded:]
	return p
}

func (c *codec) put(p []byte) {
	c.data = append(append(c.data, p...), make([]byte, -len(p)&(alignment-1))...)
}

func (c *codec) word(n *uint64) {
	if c.reading {
		*n = binary.NativeEndian.Uint64(c.take(8))
	} else {
		c.data = binary.NativeEndian.AppendUint64(c.data, *n)
	}
}

func (c *codec) number(n *int) {
	wide := uint64(*n)
	if c.word(&wide); c.reading {
		*n = int(wide)
	}
}

// count codes how many values follow, each of at least size bytes.
func (c *codec) count(n, size int) int {
	wide := uint64(n)
	if c.word(&wide); c.reading && wide > uint64(len(c.data)/size) {
		c.data, c.short = nil, true
		return 0
	}
	return int(wide)
}

// table codes a slice of values that hold no pointers.
func table[S ~[]T, T any](c *codec, s *S) {
	size := int(unsafe.Sizeof((*s)[0]))
	switch count := c.count(len(*s), size); {
	case count == 0:
	case c.reading:
		*s = unsafe.Slice((*T)(unsafe.Pointer(&c.take(count * size)[0])), count)
	default:
		c.put(unsafe.Slice((*byte)(unsafe.Pointer(&(*s)[0])), count*size))
	}
}

func (c *codec) text(s *string) {
	p := []byte(*s)
	if table(c, &p); c.reading {
		*s = unsafe.String(unsafe.SliceData(p), len(p))
	}
}

func list[T any](c *codec, s *[]T, each func(*T)) {
	if count := c.count(len(*s), alignment); c.reading && count > 0 {
		*s = make([]T, count)
	}
	for i := 0; i < len(*s) && !c.short; i++ {
		each(&(*s)[i])
	}
}

func (c *codec) set(s *Set) {
	l, a := s.Lex, &s.Lex.Automaton
	c.number(&s.Prefilter.Reach)
	list(c, &l.Names, c.text)
	table(c, &s.Rules)
	table(c, &s.steps)
	table(c, &s.listed)
	table(c, &s.examples)
	table(c, &s.texts)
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

// An encoding starts with three words: a 1, which shows the byte order, the length
// of what follows them, and its checksum.
const headerSize = 3 * 8

func header(body []byte) []byte {
	var c codec
	for _, n := range []uint64{1, uint64(len(body)), uint64(crc32.ChecksumIEEE(body))} {
		c.word(&n)
	}
	return c.data
}

// Encode returns the set in the form that [Decode] reads. It only reads s.
func (s *Set) Encode() []byte {
	c := codec{data: make([]byte, headerSize)}
	c.set(s)
	copy(c.data, header(c.data[headerSize:]))
	return c.data
}

// Stamp returns the few bytes that tell an encoding from others.
func Stamp(data []byte) []byte { return data[:headerSize:headerSize] }

// Intact reports whether data is as [Set.Encode] returned it. It reads all of it,
// which [Decode] does not.
func Intact(data []byte) bool {
	return len(data) >= headerSize && bytes.Equal(Stamp(data), header(data[headerSize:]))
}

var (
	// ErrByteOrder reports that a set was encoded for another kind of processor.
	ErrByteOrder = errors.New("the rules were compiled for another byte order")
	// ErrDamaged reports that data is no encoded set.
	ErrDamaged = errors.New("the compiled rules are damaged")
)

// Decode reads what [Set.Encode] wrote, and keeps data. It checks that each table
// lies within data, and trusts what the tables hold.
func Decode(data []byte) (*Set, error) {
	if len(data) < headerSize {
		return nil, ErrDamaged
	}
	if binary.NativeEndian.Uint64(data) != 1 {
		return nil, ErrByteOrder
	}
	if uintptr(unsafe.Pointer(&data[0]))%alignment != 0 {
		data = bytes.Clone(data)
	}
	s, c := &Set{Lex: new(lexicon.Lexicon)}, codec{data: data[headerSize:], reading: true}
	if c.set(s); c.short || len(c.data) > 0 {
		return nil, ErrDamaged
	}
	return s, nil
}
