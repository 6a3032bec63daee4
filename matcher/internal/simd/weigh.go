package simd

import (
	"encoding/binary"
	"unsafe"
)

const (
	slotBits = 18 // the assembly repeats it
	// pairBase is where the slots of bigrams start. They are so many that they would
	// drown the rare words, such as those of most languages.
	pairBase = 1 << slotBits
)

// Slot returns where the weight of a unigram is.
func Slot(g Gram) uint32 { return g >> (32 - slotBits) }

// PairSlot returns where the weight of a bigram is.
func PairSlot(g Gram) uint32 { return pairBase + Slot(g) }

// Weights holds each slot's weight less MinWeight, and its Trigger bit.
type Weights [pairBase + 1<<slotBits]uint8

// These bounds let one comparison a word find both a high sum and a trigger,
// and make a weight above MaxWeight no different from it.
const (
	Trigger   = 0x80
	MinWeight = -32 // the assembly repeats it
	MaxWeight = Trigger - 1 + MinWeight
	MaxWake   = MaxWeight + MinWeight
)

// NewWeights returns weights with no trigger.
func NewWeights(plain *[len(Weights{})]int8) *Weights {
	const low, high = 0x7f * eachByte, 0x80 * eachByte
	w, bytes := new(Weights), (*Weights)(unsafe.Pointer(plain))
	for i := 0; i < len(w); i += 8 {
		eight := binary.NativeEndian.Uint64(bytes[i : i+8 : i+8])
		eight = (eight&low + -MinWeight*eachByte) ^ eight&high
		binary.NativeEndian.PutUint64(w[i:i+8:i+8], eight)
		if eight&high != 0 { // out of bounds
			for j, weight := range plain[i : i+8] {
				w[i+j] = uint8(min(max(weight, MinWeight), MaxWeight) - MinWeight)
			}
		}
	}
	return w
}

// Group is how many words are weighed at a time.
const Group = 16

// A Hit says what was found in a group of words. The assembly knows its layout.
type Hit struct {
	First uint32 // where the group starts in the stems
	// Triggers has two bits for each word: its own slot, and that of its pair
	// with the word before. Wakes has the first of the two.
	Triggers, Wakes uint32
}

// Weigh adds up the weights of each word and of each pair of words, in a sum that
// never falls below zero, and returns the groups where a trigger fires or the sum
// gets to wake. stems is from [Stems]. The result reuses dst.
func (w *Weights) Weigh(dst []Hit, stems []uint64, wake int) []Hit {
	return w.weighWith(dst, stems, wake, weighGroups)
}

// A weighKernel weighs groups from stems[first] on, up to one in which the sum may
// wake. It returns where that one starts, how many hits it wrote, and the sum.
type weighKernel func(dst []Hit, stems []uint64, w *Weights, first, sum, wake int) (next, n, after int)

func (w *Weights) weighWith(dst []Hit, stems []uint64, wake int, kernel weighKernel) []Hit {
	if need := len(stems)/Group + 2; cap(dst) < need {
		dst = make([]Hit, 2*need)
	}
	_ = stems[:len(stems)+stemSlack]
	dst = dst[:0]
	if kernel == nil {
		dst, _ = w.weigh(dst, stems, 1, 0, wake)
		return dst
	}
	for first, sum := 1, 0; first < len(stems); first += Group {
		var n int
		first, n, sum = kernel(dst[len(dst):cap(dst)], stems, w, first, sum, wake)
		dst, sum = w.weigh(dst[:len(dst)+n], stems[:min(first+Group, len(stems))], first, sum, wake)
	}
	return dst
}

// weigh appends the hits from stems[first] on, and returns the sum.
func (w *Weights) weigh(dst []Hit, stems []uint64, first, sum, wake int) ([]Hit, int) {
	for i := first; i < len(stems); i++ {
		if i, sum = w.until(stems, i, sum, wake); i == len(stems) {
			break
		}
		lane := uint(i-1) % Group
		if first := uint32(i) - uint32(lane); len(dst) == 0 || dst[len(dst)-1].First != first {
			dst = append(dst, Hit{First: first})
		}
		hit, word, pair := &dst[len(dst)-1], int(w[Slot(Unigram(stems[i]))]), int(w[PairSlot(Bigram(stems[i-1], stems[i]))])
		hit.Triggers |= uint32(word>>7|pair>>7<<1) << (2 * lane)
		if sum = max(0, sum-word&Trigger-pair&Trigger); sum >= wake {
			hit.Wakes |= 1 << (2 * lane)
			// What follows something suspicious is half suspicious itself.
			sum = wake >> 1
		}
	}
	return dst, sum
}

// until adds words from stems[i] on, up to one that takes the sum to wake. Inlined,
// it would run out of registers.
//
//go:noinline
func (w *Weights) until(stems []uint64, i, sum, wake int) (int, int) {
	const shift = 64 - slotBits
	_ = w[0]
	before, rest := stems[i-1], stems[i:]
	for j := 1; j < len(rest); j += 2 {
		a, b := rest[j-1], rest[j]
		if sum += int(w[a>>shift]) + int(w[pairBase+(before<<stemTurn|before>>(64-stemTurn)+a)>>shift]) + 2*MinWeight; sum >= wake {
			return i + j - 1, sum
		}
		if sum = max(sum, 0) + int(w[b>>shift]) + int(w[pairBase+(a<<stemTurn|a>>(64-stemTurn)+b)>>shift]) + 2*MinWeight; sum >= wake {
			return i + j, sum
		}
		sum, before = max(sum, 0), b
	}
	if len(rest)%2 == 1 {
		last := rest[len(rest)-1]
		if sum += int(w[last>>shift]) + int(w[PairSlot(Bigram(before, last))]) + 2*MinWeight; sum >= wake {
			return len(stems) - 1, sum
		}
	}
	return len(stems), max(sum, 0)
}
