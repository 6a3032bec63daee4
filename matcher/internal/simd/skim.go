package simd

import "math/bits"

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
	w := new(Weights)
	for i, weight := range plain {
		w[i] = uint8(min(max(weight, MinWeight), MaxWeight) - MinWeight)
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
	for first, sum := 1, 0; first < len(stems); first += Group {
		if kernel != nil {
			var n int
			first, n, sum = kernel(dst[len(dst):cap(dst)], stems, w, first, sum, wake)
			if dst = dst[:len(dst)+n]; first >= len(stems) {
				break
			}
		}
		stop := Stop{First: uint32(first)}
		sum = w.weigh(&stop, stems[first-1:min(first+Group, len(stems))], sum, wake)
		if stop.Watched|stop.Wakes != 0 {
			dst = append(dst, stop)
		}
	}
	return dst
}

// weigh fills stop from one group and the stem before it, and returns the sum.
func (w *Weights) weigh(stop *Stop, stems []uint64, sum, wake int) int {
	_ = w[0]
	before := stems[0]
	for i, current := range stems[1:] {
		word, pair := int(w[current>>(64-SlotBits)]), int(w[(bits.RotateLeft64(before, stemTurn)+current)>>(64-SlotBits)])
		before = current
		if sum += word + pair + 2*MinWeight; sum >= wake {
			stop.Watched |= uint32(word>>7|pair>>7<<1) << (2 * i & 31)
			if sum -= word&Watched + pair&Watched; sum >= wake {
				stop.Wakes |= 1 << (2 * i & 31)
				// What follows something suspicious is half suspicious itself.
				sum = wake >> 1
			}
		}
		sum &^= sum >> 63
	}
	return sum
}
