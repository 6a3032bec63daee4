package display

import (
	"strings"
	"testing"
	"unicode"
)

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"año 東京 🙂":                            "año 東京 🙂",
		"\x1b[2Jx\ry\n":                       "<U+001B>[2Jx<U+000D>y<U+000A>",
		"a\u202eb\u009bc\u3164d\ufe0f":        "a<U+202E>b<U+009B>c<U+3164>d<U+FE0F>",
		"a\xff\xc3":                           "a<FF><C3>",
		strings.Repeat("\U000e0041", 9) + "!": "<U+E0041 +8>!",
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
	for r := range rune(0x10000) {
		if got := Escape(string(r)); strings.ContainsFunc(got, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("%U is shown as %q", r, got)
		}
	}
}

func TestTableAlignsWideAndCombiningCharacters(t *testing.T) {
	got := Table("lr", [][]string{{"東京", "1"}, {"e\u0301", "100"}})
	if want := "東京    1\ne\u0301     100\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestBar(t *testing.T) {
	var out strings.Builder
	bar := NewBar(&out, 21)
	bar.Show(1, 2, "7 records")
	bar.Clear()
	bar.Show(1, 0, "8 records")
	if want := "\r[#####-----]  50%  7" + "\r                    \r" + "\r8 records           "; out.String() != want {
		t.Errorf("got %q, want %q", &out, want)
	}

	out.Reset()
	bar = NewBar(&out, Columns(&out))
	bar.Show(1, 2, "7 records")
	if bar.Clear(); out.Len() > 0 {
		t.Errorf("drew %q on what is not a terminal", &out)
	}
}
