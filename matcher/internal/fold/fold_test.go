package fold

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// plainly folds one character at a time, with no fast path.
func plainly(raw []byte) *Text {
	t := new(Text)
	for i := 0; i < len(raw); {
		r, size := utf8.DecodeRune(raw[i:])
		var how Disguise
		switch {
		case raw[i] >= utf8.RuneSelf && size == 1:
			r = rune(raw[i])
		case raw[i] >= utf8.RuneSelf:
		case !Special.Has(raw[i]), oneOf(inWords)(raw[i]) && i > 0 && neighbours[0][raw[i-1]]&2 == 0:
			size = 0
		default:
			r, size, how = decode(raw[i:min(len(raw), i+Lookahead)], t.last())
		}
		if size == 0 {
			t.Bytes, i = append(t.Bytes, raw[i]), i+1
			continue
		}
		i += t.appendCharacter(raw, r, i, size, how)
	}
	return t
}

func FuzzFastPathsAgree(f *testing.F) {
	f.Add("")
	f.Add(strings.Repeat("Añade ig**no**re <b>е</b>l 説明を読む，사용자 Привет мир &amp; %41 p@$$ `x` \\n \xe9\xc0\x80\xe0\x83\xa9 œ\u200b\U000e0041", 4))
	f.Add(strings.Repeat("é\x01я<b>i*n", 40))
	f.Add(" i\x04**n")
	f.Add("i\x04*n")
	f.Add("\U000e0041 \U000e0042")
	f.Add("字" + strings.Repeat("字 é", 60))
	f.Add("\u200b字ー" + strings.Repeat(" ", 200) + "ß")
	f.Fuzz(fastPathsAgree)
}

// Random bytes seldom put the things that folding minds side by side.
func TestFastPathsAgreeOnFragments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fragments := strings.Split("i|gn|0|A| | |\n|\x04|*|**|`|~|!|@|$|;|>|<b>|</i>|&#97;|&amp;|%41|\\n|\\|\x1b[1m|é|ß|я|о|字|。|，|한|क|ﬃ|😀|\t|\x80|\xe0\x83|\xc1\x81|字字字字字字字字字|привет мир как дела|\xe9|\u200b|\U000e0041|\u200b\u200c\u200b\u200b\u200c\u200b\u200b\u200c|plain words to fill a vector", "|")
	for range 10_000 {
		var text strings.Builder
		for range random.IntN(1 + random.IntN(60)) {
			text.WriteString(fragments[random.IntN(len(fragments))])
		}
		fastPathsAgree(t, text.String())
	}
}

func fastPathsAgree(t *testing.T, text string) {
	// What lies past the end must not show.
	raw := slices.Clip([]byte(text + strings.Repeat("b>", Room/2)))[:len(text)]
	want, wide := plainly(raw), simd.Wide
	defer func() { simd.Wide = wide }()
	for level, got := range []*Text{{edits: make([]edit, 0, 4)}, {edits: make([]edit, 0, 4)}, {}, {portable: true}} {
		if simd.Wide = wide && level == 0; level == 2 {
			raw = slices.Clip(raw)
		}
		if got.Append(raw, true); !bytes.Equal(got.Bytes, want.Bytes) {
			t.Fatalf("%q folded to %q, want %q", text, got.Bytes, want.Bytes)
		}
		for at := range uint32(len(want.Bytes)) {
			_, size := utf8.DecodeRune(want.Bytes[at:])
			if !utf8.RuneStart(want.Bytes[at]) {
				continue
			}
			to := at + uint32(size)
			start, end := got.Origin(at, to)
			wantStart, wantEnd := want.Origin(at, to)
			if start != wantStart || end != wantEnd || got.Disguises(at, to) != want.Disguises(at, to) {
				t.Fatalf("byte %d of %q comes from %d to %d, want %d to %d, or its disguise differs", at, want.Bytes, start, end, wantStart, wantEnd)
			}
		}
	}
}

func TestBlocksFoldAsTheirCharactersDo(t *testing.T) {
	for r := range rune(0x10000) {
		if !isPlainlyAlone(r) {
			continue
		}
		if workOut(r) != foldOf(r) || string(String("a"+string(r)+"bcde")) != "a "+string(r)+" bcde" {
			t.Fatalf("%U is not a word by itself", r)
		}
	}
}
