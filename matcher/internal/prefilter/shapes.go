package prefilter

import "math/bits"

// minRow is how many lone characters a row has from where it shows in the masks.
const minRow = 3

// findShapes fills b.Starts, and finds what shows in the lengths of words alone.
func (b *Block) findShapes() {
	b.Starts, b.shaped = b.Shapes(b.Starts, b.shaped)
	done := uint32(0)
	for i := nonzero(b.shaped, 0); i < len(b.shaped); i = nonzero(b.shaped, i+1) {
		shaped := b.shaped[i]
		// The second and third bytes of each word tell the three shapes apart.
		second, third := b.Masks[i]>>1, b.Masks[i]>>2
		if i+1 < len(b.Masks) {
			second, third = second|b.Masks[i+1]<<63, third|b.Masks[i+1]<<62
		}
		b.addLong(i, shaped&second&third)
		if pairs := shaped & second &^ third; pairs != 0 {
			b.Pairs = append(b.Pairs, uint32(i*64+bits.TrailingZeros64(pairs)))
		}
		done = b.addRows(i, shaped&^second, done)
	}
}

// nonzero returns the first of masks from i on that is not zero, or len(masks).
func nonzero(masks []uint64, i int) int {
	for ; i >= 0 && i < len(masks)-3; i += 4 {
		if four := (*[4]uint64)(masks[i : i+4 : i+4]); four[0]|four[1]|four[2]|four[3] != 0 {
			break
		}
	}
	for i < len(masks) && masks[i] == 0 {
		i++
	}
	return i
}

func (b *Block) addLong(mask int, starts uint64) {
	for ; starts != 0; starts &= starts - 1 {
		if from := uint32(mask*64 + bits.TrailingZeros64(starts)); b.Text[from] < 0x80 {
			b.Long = append(b.Long, from, b.wordEnd(from))
		}
	}
}

// addRows suspects the rows of lone letters at these bits, and returns where the
// last ends. Those before done have been tried.
func (b *Block) addRows(mask int, lones uint64, done uint32) uint32 {
	for ; lones != 0; lones &= lones - 1 {
		from := uint32(mask*64 + bits.TrailingZeros64(lones))
		if from < done {
			continue
		}
		var seen uint32 // of the letters
		count := 0
		for done = from; int(done) < len(b.Text) && (b.Bytes[done] == 0 || b.Bytes[done+1] == 0); done++ {
			if b.Bytes[done] != 0 {
				count++
				if b.Text[done] > '9' {
					seen |= 1 << (b.Bytes[done] & 31)
				}
			}
		}
		if count >= minRow && bits.OnesCount32(seen) >= 2 {
			b.Suspect(from, done)
		}
	}
	return done
}
