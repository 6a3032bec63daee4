package simd

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func FuzzKernelsAgree(f *testing.F) {
	f.Add([]byte(""))
	f.Add(bytes.Repeat([]byte("a "), 200))
	f.Add(bytes.Repeat([]byte("Th3 qu1ck ZORRO, ñandú; supercalifragilistic\x00\x7f\xff@[`{/:"), 9))
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{31, 32, 63, 64, 65, 128, 5000} {
		text := make([]byte, size)
		for i := range text {
			text[i] = byte(random.Uint32())
		}
		f.Add(text)
	}
	set := NewSet(func(b byte) bool { return b%3 != 2 })
	f.Fuzz(func(t *testing.T, text []byte) {
		masks := set.Mark(nil, text)
		portable := make([]uint64, len(text)/64)
		markPortable(portable, text, set)
		if !slices.Equal(masks[:len(portable)], portable) {
			t.Fatal("masks differ")
		}
		var want []uint32
		for i := 0; i <= len(text); i++ {
			if (i < len(text) && set.Has(text[i])) != (len(want)%2 == 1) {
				want = append(want, uint32(i))
			}
		}
		found := Edges(nil, masks)
		slow := make([]uint32, len(text)+1)
		if !slices.Equal(found, want) || !slices.Equal(slow[:edgesPortable(slow, masks)], want) {
			t.Fatalf("edges are %v, want %v", found, want)
		}

		folded, plain := make([]byte, len(text)+Padding), make([]byte, len(text)+Padding)
		Skeleton(folded, text)
		skeletonPortable(plain, text)
		if !bytes.Equal(folded, plain) {
			t.Fatalf("skeletons differ: %q, %q", folded, plain)
		}

		text = append(slices.Clip(text), make([]byte, Padding)...)
		table := &Table{Shifts: make([]uint32, Buckets), Slots: make([]Word, 64)}
		for i := 0; i < len(want); i += 4 {
			hash := Hash(text, folded, want[i], want[i+1])
			table.Shifts[hash>>BucketShift] = uint32(i)
			*table.Slot(hash) = Word{hash, uint32(i + 1)}
		}
		words := make([]Word, len(want)/2)
		lookupPortable(words, text, folded, want, table)
		if got := table.Lookup(nil, text, folded, want); !slices.Equal(got, words) {
			t.Fatalf("words are %v, want %v", got, words)
		}
	})
}

func TestHashIgnoresWhatFollowsTheWord(t *testing.T) {
	for n := uint32(1); n <= 20; n++ {
		word := "abcdefghijklmnopqrst"[:n]
		alone, among := []byte(word+"        "), []byte("x "+word+",another")
		if Hash(alone, alone, 0, n) != Hash(among, among, 2, 2+n) {
			t.Errorf("%q hashes differently in another place", word)
		}
	}
}
