package simd

import (
	"encoding/binary"
	"unsafe"
)

// SlotBits is how many bits index a table of [Weights].
const SlotBits = 18

// Slot returns where the weight of a cue is.
func Slot(c Cue) uint32 { return c >> (32 - SlotBits) }

// Weights holds each slot's weight less MinWeight, and its Watched bit.
type Weights [1 << SlotBits]uint8

// These bounds let one comparison a word find both a high sum and a watched slot,
// and make a weight above MaxWeight no different from it.
const (
	Watched   = 0x80
	MinWeight = -32 // the assembly repeats it
	MaxWeight = Watched - 1 + MinWeight
	MaxWake   = MaxWeight + MinWeight
)

// NewWeights returns weights with no slot watched.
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

// A Stop says what was found in a group of words. The assembly knows its layout.
type Stop struct {
	First uint32 // where the group starts in the stems
	// Watched has two bits for each word: its own slot, and that of its pair
	// with the word before. Wakes has the first of the two.
	Watched, Wakes uint32
}

// Skim adds up the weights of each word and of each pair of words, in a sum that
// never falls below zero, and returns the groups where a slot is watched or the sum
// gets to wake. stems is from [Stems]. The result reuses dst.
func (w *Weights) Skim(dst []Stop, stems []uint64, wake int) []Stop {
	return w.skim(dst, stems, wake, skimGroups)
}

// A skimKernel weighs groups from stems[first] on, up to one in which the sum may
// wake. It returns where that one starts, how many stops it wrote, and the sum.
type skimKernel func(dst []Stop, stems []uint64, w *Weights, first, sum, wake int) (next, n, after int)

func (w *Weights) skim(dst []Stop, stems []uint64, wake int, kernel skimKernel) []Stop {
	if need := len(stems)/Group + 2; cap(dst) < need {
		dst = make([]Stop, 2*need)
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

// weigh appends the stops from stems[first] on, and returns the sum.
func (w *Weights) weigh(dst []Stop, stems []uint64, first, sum, wake int) ([]Stop, int) {
	for i := first; i < len(stems); i++ {
		if i, sum = w.until(stems, i, sum, wake); i == len(stems) {
			break
		}
		lane := uint(i-1) % Group
		if first := uint32(i) - uint32(lane); len(dst) == 0 || dst[len(dst)-1].First != first {
			dst = append(dst, Stop{First: first})
		}
		stop, word, pair := &dst[len(dst)-1], int(w[Slot(WordCue(stems[i]))]), int(w[Slot(PairCue(stems[i-1], stems[i]))])
		stop.Watched |= uint32(word>>7|pair>>7<<1) << (2 * lane)
		if sum = max(0, sum-word&Watched-pair&Watched); sum >= wake {
			stop.Wakes |= 1 << (2 * lane)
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
	const shift = 64 - SlotBits
	_ = w[0]
	before, rest := stems[i-1], stems[i:]
	for j := 1; j < len(rest); j += 2 {
		a, b := rest[j-1], rest[j]
		if sum += int(w[a>>shift]) + int(w[(before<<stemTurn|before>>(64-stemTurn)+a)>>shift]) + 2*MinWeight; sum >= wake {
			return i + j - 1, sum
		}
		if sum = max(sum, 0) + int(w[b>>shift]) + int(w[(a<<stemTurn|a>>(64-stemTurn)+b)>>shift]) + 2*MinWeight; sum >= wake {
			return i + j, sum
		}
		sum, before = max(sum, 0), b
	}
	if len(rest)%2 == 1 {
		last := rest[len(rest)-1]
		if sum += int(w[last>>shift]) + int(w[Slot(PairCue(before, last))]) + 2*MinWeight; sum >= wake {
			return len(stems) - 1, sum
		}
	}
	return len(stems), max(sum, 0)
}
