package marker

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode"
	"unicode/utf16"

	"centinela.example/centinela-pipe/frame/internal/window"
)

func TestSecretIsFoundAtEveryOffset(t *testing.T) {
	s := NewSecret("0a0a0aBc0a9f2c41")
	for size := Len; size < 200; size++ {
		text := bytes.Repeat([]byte("0a c4"), 60)[:size]
		if got, _ := s.Index(text); got != -1 {
			t.Fatalf("found at %d of %q", got, text)
		}
		for at := 0; at+Len <= size; at++ {
			text := bytes.Clone(text)
			copy(text[at:], "0A0a0AbC0a9F2c41")
			if start, end := s.Index(text); start != at || end != at+Len {
				t.Fatalf("found at %d to %d of %q, want %d", start, end, text, at)
			}
		}
	}
}

func TestEveryFormCanBeginASecret(t *testing.T) {
	const rest = "123456789abcdef"
	secrets := map[byte]*Secret{}
	for r := range rune(0xE1000) {
		c := lower(plain(r))
		if c-'0' >= 10 && c-'a' >= 26 {
			continue
		}
		if secrets[c] == nil {
			secrets[c] = NewSecret(string(c) + rest)
		}
		for _, spell := range spellings {
			if text := strings.Repeat(" ", 40) + spell(r) + rest + strings.Repeat(" ", 40); !holds(secrets[c], text) {
				t.Errorf("%U is missed in %q", r, text)
			}
		}
	}
}

func holds(s *Secret, text string) bool {
	start, _ := s.Index([]byte(text))
	return start >= 0
}

func format(verb string) func(rune) string {
	return func(r rune) string { return fmt.Sprintf(verb, r) }
}

var spellings = []func(rune) string{
	format("%c"), format(`\u{%x}`), format(`\U%08X`), format("&#%d;"), format("&#X%04x;"),
	func(r rune) (s string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			s += fmt.Sprintf(`\u%04x`, unit)
		}
		return s
	},
	func(r rune) (s string) {
		for _, c := range []byte(string(r)) {
			s += fmt.Sprintf("%%%02X", c)
		}
		return s
	},
}

// disguise spells a secret at random.
func disguise(random *rand.Rand, secret string) string {
	pick := func(n int) int { return random.IntN(n) }
	spell := func(r rune) string { return spellings[pick(len(spellings))*pick(2)](r) }
	var b strings.Builder
	for i, c := range []byte(secret) {
		for i > 0 && pick(4) == 0 {
			fillers := []string{spell([]rune("\u200b\u00ad\ufeff\u3164\u0301\t\x00")[pick(7)]), "\x1b[1;31m", "&shy;", strings.Repeat("\u2060", 300)}
			b.WriteString(fillers[pick(len(fillers))])
		}
		variants := []string{spell(rune(c)), spell(unicode.ToUpper(rune(c))), spell(forms(c)[pick(2)]), fmt.Sprintf(`\x%x`, c)}
		b.WriteString(variants[pick(len(variants))])
	}
	return b.String()
}

func TestDisguisesAreFoundWhereverTheTextIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		digits := fmt.Sprintf("%016x", random.Uint64())
		s := NewSecret(digits)
		// Each of these could swallow the secret's first digits.
		before := strings.Repeat("-", random.IntN(70)) + []string{"", "%", `\u00`, `\x`, "&", "&#", "\x1b[", digits[:5] + " "}[random.IntN(8)]
		hidden := disguise(random, digits)
		text := before + hidden + " and so on"
		if start, end := s.Index([]byte(text)); start != len(before) || end != len(before+hidden) {
			t.Fatalf("%s in %q: %d to %d", digits, text, start, end)
		}
		checkAgreement(t, s, text, 1+random.IntN(50))
		if short := before + " " + disguise(random, digits[:Len-1]) + " " + digits[Len-1:]; holds(s, short) {
			t.Fatalf("%s is found in %q", digits, short)
		}
	}
}

// checkAgreement holds a Finder that gets pieces, and a Cursor, to Index.
func checkAgreement(t *testing.T, s *Secret, text string, piece int) {
	t.Helper()
	start, end := s.Index([]byte(text))
	f := Finder{Secret: s}
	for rest := []byte(text); len(rest) > 0; rest = rest[min(piece, len(rest)):] {
		f.Feed(rest[:min(piece, len(rest))], true)
	}
	if (f.End > 0) != (end > 0) || end > 0 && (f.Start != int64(start) || f.End != int64(end)) {
		t.Fatalf("%q in pieces of %d: %d to %d, want %d to %d", text, piece, f.Start, f.End, start, end)
	}
	quoted, _ := json.Marshal(text)
	var c Cursor
	c.Open(s, window.Source{Mem: quoted, Size: int64(len(quoted))}, 0, true)
	var rest []byte
	done := int64(0)
	for from, to, ok := c.Next(); ok; from, to, ok = c.Next() {
		rest, done = append(append(rest, quoted[done:from]...), '*'), to
	}
	var defused string
	if err := json.Unmarshal(append(rest, quoted[done:]...), &defused); err != nil || holds(s, defused) {
		t.Fatalf("%s became %q: %v", quoted, defused, err)
	}
}

func FuzzFinder(f *testing.F) {
	const digits = "9f2c41d07be3a655"
	f.Add(`%9f2c\u0034&#49;d07be3`+"\u200b\x1b[0ma655", uint8(3))
	f.Add(`\\u0039f2c41d07be3a65\ud835\udfd3 `+digits, uint8(0))
	s := NewSecret(digits)
	f.Fuzz(func(t *testing.T, text string, piece uint8) {
		checkAgreement(t, s, text, 1+int(piece))
		if !holds(s, text+digits) {
			t.Fatalf("%q hides what follows it", text)
		}
	})
}

// BenchmarkIndex searches prose for secrets that begin with each digit in turn.
func BenchmarkIndex(b *testing.B) {
	text, err := os.ReadFile("../../../docs/pipe.md")
	if err != nil {
		b.Fatal(err)
	}
	var secrets [16]*Secret
	for i := range secrets {
		secrets[i] = NewSecret(fmt.Sprintf("%xd2c41d07be3a650", i))
	}
	b.SetBytes(int64(len(text)))
	for i := 0; b.Loop(); i++ {
		secrets[i%len(secrets)].Index(text)
	}
}

func FuzzKernelsAgree(f *testing.F) {
	for size := range 140 {
		f.Add([]byte(strings.Repeat("plain ", 30)[:size]+"9é %9 \\u0 ９ 9f2"), uint8(size))
	}
	s := NewSecret("9f2c41d07be3a655")
	f.Fuzz(func(t *testing.T, text []byte, cut uint8) {
		text = text[:len(text)-min(len(text), int(cut%8))]
		for i := range len(text) + 1 {
			if want := s.skipBytes(text, i); s.next(text, i) != want || s.skip(text, i) != want {
				t.Fatalf("from %d in %q the kernels give %d and %d, want %d", i, text, s.next(text, i), s.skip(text, i), want)
			}
		}
	})
}
