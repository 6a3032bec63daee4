package simd

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// atEachLevel runs check with AVX-512, if the processor has it, and without.
func atEachLevel(check func()) {
	if Wide {
		check()
		Wide = false
		defer func() { Wide = true }()
	}
	check()
}

func FuzzKernelsAgree(f *testing.F) {
	f.Add([]byte(""))
	f.Add(bytes.Repeat([]byte("a "), 200))
	f.Add(bytes.Repeat([]byte("Th3 qu1ck ZORRO, ñandú; supercalifragilistic\x00\x7f\xff@[`{/:"), 9))
	f.Add(bytes.Repeat([]byte("4f 6c 76 69 64 61 20 a - b - c - d, anextraordinarilylongword "), 20))
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{31, 32, 63, 64, 65, 128, 5000} {
		text := make([]byte, size)
		for i := range text {
			text[i] = byte(random.Uint32())
		}
		f.Add(text)
	}
	var prose []byte
	for range 2000 {
		prose = fmt.Appendf(prose, "%x ", random.Uint64()>>random.IntN(64))
	}
	f.Add(prose)
	// Short and long words meet every edge of a block, a mask and a group.
	fragments := strings.Split("a|b|7|4f|ab|é|word|NINEBYTES|sixteen1234bytes| | | | | - |$|\x04|*|`|{|@", "|")
	for range 100 {
		var text []byte
		for some := fragments[random.IntN(len(fragments)/2):]; random.IntN(300) > 0; {
			text = append(text, some[random.IntN(len(some))]...)
		}
		f.Add(text)
	}
	weights := new(Weights)
	for i := range weights {
		if weights[i] = uint8(random.IntN(20) - 10 - MinWeight); random.IntN(200) == 0 {
			weights[i] = uint8(random.Uint32())
		}
	}
	set := NewSet(func(b byte) bool { return b%3 != 2 })
	sieve := NewWeakSet(func(b byte) bool { return b%3 == 0 }, func(b byte) bool { return b%3 == 1 })
	sifted := func(s *Set, text []byte) []uint64 {
		masks := make([]uint64, len(text)/64)
		markPortable(masks, text, s)
		return masks
	}
	check := func(t *testing.T, text []byte) {
		masks := set.Mark(nil, text)
		portable := make([]uint64, len(text)/64)
		markPortable(portable, text, set)
		if !slices.Equal(masks[:len(portable)], portable) {
			t.Fatal("masks differ")
		}
		for _, sifted := range [][]uint64{sieve.Mark(nil, text), sifted(sieve, text)} {
			for i, b := range text[:min(len(text), len(sifted)*64)] {
				optional := b < 0x80 && b%3 == 1 && i > 0 && text[i-1] < '0' && text[i-1] != '$'
				if marked := sifted[i/64]>>(i%64)&1 != 0; marked != set.Has(b) && (marked || !optional) {
					t.Fatalf("byte %d is marked wrongly", i)
				}
			}
		}
		var want []uint32
		for i := 0; i <= len(text); i++ {
			if (i < len(text) && set.Has(text[i])) != (len(want)%2 == 1) {
				want = append(want, uint32(i))
			}
		}
		found := Edges(nil, masks, 0, len(masks))
		slow := make([]uint32, len(text)+1)
		if !slices.Equal(found, want) || !slices.Equal(slow[:edgesPortable(slow, masks, 0)], want) {
			t.Fatalf("edges are %v, want %v", found, want)
		}

		// What lies past the end of a text must not show.
		text = append(slices.Clip(text), bytes.Repeat([]byte("x"), len(text)%2*64)...)[:len(text)]
		var normalized Normalized
		normalized.Fill(text)
		folded, plain := normalized.Bytes, make([]byte, len(text))
		normalizePortable(plain, portable, text)
		if whole := len(portable) * 64; !bytes.Equal(folded[:whole], plain[:whole]) || !slices.Equal(normalized.Masks, NewSet(InWord).Mark(nil, text)) ||
			!slices.Equal(normalized.Masks[:len(portable)], portable) {
			t.Fatalf("normal forms differ: %q, %q", folded, plain)
		}

		starts, shaped := normalized.Shapes(nil, nil)
		slowStarts, slowShaped := make([]uint64, len(starts)), make([]uint64, len(starts))
		shapesPortable(slowStarts, slowShaped, normalized.padded)
		if !slices.Equal(starts, slowStarts) || !slices.Equal(shaped, slowShaped) {
			t.Fatalf("shapes differ: %x, %x", shaped, slowShaped)
		}

		stems, slowStems := Stems(nil, folded, starts), make([]uint64, len(starts)*32+stemSlack)
		if !slices.Equal(stems[1:], slowStems[:stemsPortable(slowStems, folded, starts)]) {
			t.Fatal("stems differ")
		}
		for i, at := range Ones(nil, starts) {
			if stems[i+1] != Stem(folded[at:]) {
				t.Fatalf("the stem at %d differs when hashed alone", at)
			}
		}
		for _, wake := range []int{1, 30, MaxWake} {
			if fast, slowly := weights.Weigh(nil, stems, wake), weights.weighWith(nil, stems, wake, nil); !slices.Equal(fast, slowly) {
				t.Fatalf("hits are %v, want %v", fast, slowly)
			}
		}

		table := &Table{Shifts: make([]uint32, Buckets), Slots: make([]Word, 64)}
		for i := 0; i < len(want); i += 4 {
			hash := Hash(folded, want[i], want[i+1])
			table.Shifts[hash>>BucketShift] = uint32(i)
			*table.Slot(hash) = Word{hash, uint32(i%100 + 1)}
		}
		words := make([]Word, len(want)/2)
		lookupPortable(words, folded, want, table)
		if got := table.Lookup(nil, folded, want); !slices.Equal(got, words) {
			t.Fatalf("words are %v, want %v", got, words)
		}

		pairs, flags := NewPairs(), bytes.Repeat([]byte{0, 0xff, 2, 5, 0x44}, 21)
		for i, w := range words {
			if w.Hash != Hash(folded, want[2*i], want[2*i+1]) || w.Term != table.Term(w.Hash) || w != table.Leading(folded[want[2*i]:], int(want[2*i+1]-want[2*i])) {
				t.Fatalf("word %d differs when looked up alone", i)
			}
			if i > 0 && w.Hash%3 == 0 {
				pairs.Add(words[i-1].Term, w.Term, Joins<<(w.Hash>>8%2))
			}
		}
		notes := make([]byte, len(words))
		notesPortable(notes, words, want, flags, pairs, 0)
		if got := pairs.Notes(nil, words, want, flags); !bytes.Equal(got, notes) {
			t.Fatalf("notes are %v, want %v", got, notes)
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) { atEachLevel(func() { check(t, text) }) })
}

// A kernel may add in narrow lanes, which long falls and steep rises would overflow.
func TestWeighAgreesOnExtremeWeights(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, some := range [][]uint8{{0, 0, 0, 94, Trigger}, {0, 0, 0, 0, 0, 63, Trigger | 63}, {0, 0, 127, 0xff}, {31, 33, 34, Trigger | 32}} {
		weights, stems := new(Weights), make([]uint64, 20_000, 20_000+stemSlack)
		for i := range weights {
			weights[i] = some[random.IntN(len(some))]
		}
		for i := range stems {
			stems[i] = random.Uint64()
		}
		for _, wake := range []int{1, 31, MaxWake} {
			if !slices.Equal(weights.Weigh(nil, stems, wake), weights.weighWith(nil, stems, wake, nil)) {
				t.Errorf("hits differ with weights of %v, waking at %d", some, wake)
			}
		}
	}
}

func TestHashIgnoresWhatFollowsTheWord(t *testing.T) {
	for n := uint32(1); n <= 20; n++ {
		word := "abcdefghijklmnopqrst"[:n]
		alone, among := []byte(word+"        "), []byte("x "+word+",another")
		if Hash(alone, 0, n) != Hash(among, 2, 2+n) {
			t.Errorf("%q hashes differently in another place", word)
		}
	}
}

func TestNewWeightsKeepsToTheBounds(t *testing.T) {
	var plain [len(Weights{})]int8
	for i := range 256 {
		plain[i*9] = int8(i)
	}
	for i, got := range NewWeights(&plain) {
		if want := min(max(int(plain[i]), MinWeight), MaxWeight); int(got)+MinWeight != want {
			t.Fatalf("%d is kept as %d, want %d", plain[i], int(got)+MinWeight, want)
		}
	}
}
