package ruleset

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"unsafe"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
)

// The built-in rules are compiled ahead of time, because a hook starts a
// process for every tool call. Their tables are stored as they lie in memory,
// so loading one is a copy. The encoding is private to one build.

// A table is a slice of pointer-free values.
type table interface {
	bytes() []byte
	resize(size int)
}

type slice[T any] struct{ p *[]T }

func of[T any](p *[]T) table { return slice[T]{p} }

func (s slice[T]) width() int { return int(unsafe.Sizeof((*s.p)[0])) }

func (s slice[T]) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(*s.p))), len(*s.p)*s.width())
}

func (s slice[T]) resize(size int) { *s.p = make([]T, size/s.width()) }

func (s *Set) tables() []table {
	l, a := s.Lex, &s.Lex.Automaton
	return []table{
		of(&s.TriggerAt), of(&s.Triggers), of(&l.Words.Shifts), of(&l.Words.Slots), of(&l.Lengths), of(&l.Flags), of(&l.Size),
		of(&l.SetOf), of(&l.Sets), of(&l.Phrases), of(&l.PhraseWords), of(&l.Splits), of(&a.Edges), of(&a.States), of(&a.Next), of(&a.Pairs),
	}
}

// header is the part of a set that holds strings.
type header struct {
	Names []string
	Rules []Rule
}

// Encode returns the set in the form that [Decode] reads.
func (s *Set) Encode() ([]byte, error) {
	out := binary.NativeEndian.AppendUint32(nil, 1)
	for _, t := range s.tables() {
		out = append(binary.NativeEndian.AppendUint32(out, uint32(len(t.bytes()))), t.bytes()...)
	}
	buffer := bytes.NewBuffer(out)
	err := gob.NewEncoder(buffer).Encode(header{s.Lex.Names, s.Rules})
	return buffer.Bytes(), err
}

// ErrByteOrder reports that a set was encoded for another kind of processor.
var ErrByteOrder = errors.New("the rules were compiled for another byte order")

// Decode reads what [Set.Encode] wrote. It trusts data.
func Decode(data []byte) (*Set, error) {
	if binary.NativeEndian.Uint32(data) != 1 {
		return nil, ErrByteOrder
	}
	data = data[4:]
	s := &Set{Lex: new(lexicon.Lexicon)}
	for _, t := range s.tables() {
		t.resize(int(binary.NativeEndian.Uint32(data)))
		data = data[4+copy(t.bytes(), data[4:]):]
	}
	var h header
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&h)
	s.Lex.Names, s.Rules = h.Names, h.Rules
	return s, err
}
