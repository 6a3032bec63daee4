package jsonstr

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

// decodeAll drives unquote to its end through a destination of the given size.
func decodeAll(t *testing.T, src []byte, room int, vector bool) (text []byte, read int, stop Stop) {
	const guard = "untouched"
	dst := append(make([]byte, room), guard...)
	for stop = Full; stop == Full; {
		var d, s int
		d, s, stop = unquote(dst[:room], src[read:], vector)
		text, read = append(text, dst[:d]...), read+s
	}
	if string(dst[room:]) != guard {
		t.Fatalf("%q: wrote past the destination", src)
	}
	return text, read, stop
}

// atEachLevel runs check with AVX-512, if the processor has it, and without.
func atEachLevel(check func()) {
	if useAVX512 {
		check()
		useAVX512 = false
		defer func() { useAVX512 = true }()
	}
	check()
}

func checkKernels(t *testing.T, src []byte, room int) {
	atEachLevel(func() { checkLevel(t, src, room) })
}

func checkLevel(t *testing.T, src []byte, room int) {
	text, read, stop := decodeAll(t, src, room, false)
	if text2, read2, stop2 := decodeAll(t, src, room, useVectors); !bytes.Equal(text, text2) || read != read2 || stop != stop2 {
		t.Fatalf("%q: Go gives %q, %d, %d; the vector kernel %q, %d, %d", src, text, read, stop, text2, read2, stop2)
	}
	valid := utf8.Valid(src)
	if Valid(src) != valid {
		t.Fatalf("Valid(%q) = %v", src, !valid)
	}
	var want string
	err := json.NewDecoder(strings.NewReader(`"` + string(src))).Decode(&want)
	if (err == nil) != (stop == Closed) || err == nil && valid && want != string(text) {
		t.Fatalf("%q: got %q and stop %d; encoding/json gives %q, %v", src, text, stop, want, err)
	}
	repaired := AppendRepaired(nil, src)
	quoted := append(AppendEscaped([]byte{'"'}, repaired), '"')
	if err := json.Unmarshal(quoted, &want); err != nil || want != string([]rune(string(src))) {
		t.Fatalf("%q escapes to %s: %v", src, quoted, err)
	}
}

func TestKernelsAgree(t *testing.T) {
	good := []string{"a", "plain words ", `\n`, `\\`, `\"`, `\/`, `\b`, `\f`, `\r`, `\t`, `\u00f1`, `\ud83d\ude00`, `\ud83d`, `\uDE00`, "ñ", "数", "😀", "n", "u", "\x7f"}
	bad := []string{`"`, `\`, `\x`, `\u12`, "\n", "\x00", "\\\n", "\xff", "\xc3", "\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe0\x80\x80", "\xc0\xaf", "\xf0\x9f\x98"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var src []byte
		for range random.IntN(60) {
			if random.IntN(60) == 0 {
				src = append(src, bad[random.IntN(len(bad))]...)
			}
			src = append(src, good[random.IntN(len(good))]...)
		}
		checkKernels(t, append(src, `"}`[:random.IntN(3)]...), Room+random.IntN(200))
	}
}

func TestEveryBytePairAtABlockEdge(t *testing.T) {
	for _, at := range []int{15, 31, 62, 63} {
		for _, continuations := range []string{"", "\x80", "\x80\x80"} {
			src := bytes.Repeat([]byte{'a'}, 70)
			copy(src[at+2:], continuations)
			for pair := range 1 << 16 {
				src[at], src[at+1] = byte(pair>>8), byte(pair)
				atEachLevel(func() {
					if cut := src[:at+1+len(continuations)]; Valid(src) != utf8.Valid(src) || Valid(cut) != utf8.Valid(cut) {
						t.Fatalf("Valid is wrong for %q, or for %q", src, cut)
					}
				})
			}
		}
		for c := range 256 {
			checkKernels(t, []byte(strings.Repeat("a", at)+`\`+string([]byte{byte(c)})+strings.Repeat("a", 40)+`"`), 200)
		}
	}
}

func FuzzKernelsAgree(f *testing.F) {
	f.Add([]byte(strings.Repeat(`línea \"uno\"\n\\\ud83d\ude00 `, 4)+`"`), uint8(90))
	f.Fuzz(func(t *testing.T, src []byte, room uint8) { checkKernels(t, src, Room+int(room)) })
}

func BenchmarkUnquote(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	var src []byte
	for len(src) < 256<<10 {
		src = append(src, "the words of an ordinary line of some text"[:random.IntN(40)]...)
		src = append(src, []string{`\n`, `\"`, `\t`}[random.IntN(3)]...)
	}
	dst := make([]byte, len(src)+Room)
	for name, vector := range map[string]bool{"go": false, "default": useVectors} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(src)))
			for b.Loop() {
				unquote(dst, src, vector)
			}
		})
	}
}
