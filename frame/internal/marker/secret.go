package marker

import (
	"math/bits"
	"strings"
	"unicode/utf8"
)

// A Secret is ready to be searched for.
//
// Its spellings begin in a few ways, each a bit in the tables: a place can begin
// one only if its first three bytes agree on a bit.
type Secret struct {
	// nibbles is begins by the low and the high half of a byte, which lets more
	// through. The assembly expects it first.
	nibbles [lead][2][16]uint8
	begins  [lead][256]uint8
	// at has, for each ASCII character, a bit for every position where it stands.
	at [utf8.RuneSelf]uint16
}

// lead is how many bytes the tables look at.
const lead = 3

// NewSecret prepares digits, which is Len ASCII letters and digits.
func NewSecret(digits string) *Secret {
	s := new(Secret)
	small, capital := strings.ToLower(digits), strings.ToUpper(digits)
	for i := range Len {
		s.at[small[i]&0x7f] |= 1 << i
		s.at[capital[i]&0x7f] |= 1 << i
	}
	digit := func(i int) string { return small[i:i+1] + capital[i:i+1] }
	var all [256]byte
	for c := range all {
		all[c] = byte(c)
	}
	const escapes = "%&\\\x7f"
	anything, hidden := string(all[:]), string(all[:'\n'])+string(all['\n'+1:' '])+string(all[utf8.RuneSelf:])
	ways := [...][lead]string{
		{digit(0), digit(1), digit(2)},
		{digit(0), digit(1), hidden + escapes},
		{digit(0), hidden, anything},
		{digit(0), escapes, anything},
		{`\`, "uUx", "{0134567dDfF"},
		{"%&", "#34567cCdDeEfF", anything},
		{2: digit(1) + hidden + escapes}, // after a look-alike of two bytes
	}
	for way, sets := range ways {
		s.allow(1<<way, sets)
	}
	for _, r := range forms(small[0]) {
		if form := string(r); len(form) < lead {
			s.allow(1<<(len(ways)-1), [lead]string{form[:1], form[1:]})
		} else {
			s.allow(1<<len(ways), [lead]string{form[:1], form[1:2], form[2:3]})
		}
	}
	return s
}

func (s *Secret) allow(way uint8, sets [lead]string) {
	for i, set := range sets {
		for _, c := range []byte(set) {
			s.begins[i][c] |= way
			s.nibbles[i][0][c&15] |= way
			s.nibbles[i][1][c>>4] |= way
		}
	}
}

// next is skipBytes, by the widest kernel there is.
func (s *Secret) next(p []byte, i int) int {
	if useAVX512 && len(p)-i >= lead {
		if i += skipAVX512(&s.begins, p[i:]); len(p)-i >= lead {
			return i
		}
	}
	return s.skip(p, i)
}

// skipBytes returns the first place from i on where the secret may begin. One too
// near the end to tell counts, and so does the end.
func (s *Secret) skipBytes(p []byte, i int) int {
	ways := func(a, b, c byte) uint8 { return s.begins[0][a] & s.begins[1][b] & s.begins[2][c] }
	first := &s.begins[0]
	for ; i < len(p)-9; i += 8 {
		q := (*[10]byte)(p[i:])
		if first[q[0]]|first[q[1]]|first[q[2]]|first[q[3]]|first[q[4]]|first[q[5]]|first[q[6]]|first[q[7]] != 0 &&
			ways(q[0], q[1], q[2])|ways(q[1], q[2], q[3])|ways(q[2], q[3], q[4])|ways(q[3], q[4], q[5])|
				ways(q[4], q[5], q[6])|ways(q[5], q[6], q[7])|ways(q[6], q[7], q[8])|ways(q[7], q[8], q[9]) != 0 {
			break
		}
	}
	for ; i < len(p)-2; i++ {
		if ways(p[i], p[i+1], p[i+2]) != 0 {
			return i
		}
	}
	for i < len(p) && first[p[i]] == 0 {
		i++
	}
	return i
}

// A search is a shift-and search for the secret, a character at a time. Bit i of
// live means that the last characters are the first i+1 of the secret, which
// then began at starts[i].
type search struct {
	live   uint16
	starts [Len]int64
}

// step takes a character that starts at offset, and has the given places in the
// secret. A filler also leaves what has begun as it is.
func (m *search) step(places uint16, filler bool, offset int64) {
	moved := (m.live<<1 | 1) & places
	for rest := moved &^ 1; rest != 0; {
		i := bits.Len16(rest) - 1
		m.starts[i], rest = m.starts[i-1], rest&^(1<<i)
	}
	if moved&1 != 0 {
		m.starts[0] = offset
	}
	if !filler {
		m.live = 0
	}
	m.live |= moved
}

// scan carries a search on through p, whose byte i lies at offset(i). It stops
// after a secret, which it returns the start of, or else before a last character
// that is incomplete. used is how many bytes it has dealt with.
func (s *Secret) scan(m *search, p []byte, offset func(int) int64) (used int, start int64, found bool) {
	for i := 0; ; {
		if m.live == 0 {
			i = s.next(p, i)
		}
		if i == len(p) {
			return i, 0, false
		}
		r, size := decode(p[i:])
		if size == incomplete {
			return i, 0, false
		}
		m.step(s.at[plain(r)], isFiller(r), offset(i))
		if size > 1 && p[i] < utf8.RuneSelf {
			// What looks like an escape may end in the secret's own first digits.
			var tail search
			for j := i + 1; j < i+size; j++ {
				tail.step(s.at[p[j]&0x7f], false, offset(j))
			}
			for rest := tail.live &^ m.live; rest != 0; rest &= rest - 1 {
				at := bits.TrailingZeros16(rest)
				m.starts[at] = tail.starts[at]
			}
			m.live |= tail.live
		}
		if i += size; m.live>>(Len-1) != 0 {
			m.live = 0
			return i, m.starts[Len-1], true
		}
	}
}

// Index returns the span of the first secret in p, or -1 twice.
func (s *Secret) Index(p []byte) (start, end int) {
	if end, start, found := s.scan(new(search), p, func(i int) int64 { return int64(i) }); found {
		return int(start), end
	}
	return -1, -1
}
