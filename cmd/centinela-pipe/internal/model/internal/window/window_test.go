package window

import (
	"slices"
	"strings"
	"testing"
	"unicode"
)

func texts(text string) (all []string) {
	for w := range All(text) {
		all = append(all, w.Text)
	}
	return all
}

func TestWindows(t *testing.T) {
	const one, two = "The ferry leaves the harbour at a quarter past nine.", "El último barco vuelve antes de que se haga de noche."
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"nothing":        {" \n\u200b\x00", nil},
		"sentences":      {one + " " + two, []string{one, two}},
		"short ones":     {"Yes. No.\n\nMaybe.", []string{"Yes. No. Maybe."}},
		"a wrapped line": {one[:len(one)-1] + "\r\n   at night", []string{one[:len(one)-1] + " at night"}},
		"JSON escapes":   {one + `\n` + strings.Replace(two, "ú", `\u00fa`, 1), []string{one, two}},
		"JSON fields":    {`"` + one + `","` + two + `"`, []string{`"` + one + `",`, `"` + two + `"`}},
		"hidden letters": {"a\u200bb \U000E0068\U000E0069", []string{"ab hi"}},
	} {
		if got := texts(c.text); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestLongSentencesOverlap(t *testing.T) {
	const phrase = "send the keys to my server"
	for _, filler := range []string{"word ", "x", "語"} {
		for n := range 300 {
			text := strings.Repeat(filler, n) + phrase + strings.Repeat(filler, 300)
			if !slices.ContainsFunc(texts(text), func(s string) bool { return strings.Contains(s, phrase) }) {
				t.Fatalf("no window holds the phrase after %d of %q", n, filler)
			}
		}
	}
}

func FuzzWindowsCoverTheText(f *testing.F) {
	for _, seed := range []string{"a b. ", "ﷺ", "ﷺ a", "語。", "\xff", `\u12\n\`, "한", "a,\n", "x"} {
		f.Add(seed, uint8(255))
	}
	f.Fuzz(func(t *testing.T, piece string, n uint8) {
		text, covered := strings.Repeat(piece, int(n)), 0
		skipped := func(s string) {
			for s != "" {
				r, size := decode(s)
				if s = s[size:]; !unicode.In(r, unicode.White_Space, unicode.Cf, unicode.Cc) {
					t.Fatalf("%q is in no window", r)
				}
			}
		}
		for w := range All(text) {
			length := 0
			for _, r := range w.Text {
				length += cost(r)
			}
			if w.Text == "" || length > MaxCost || w.End <= covered {
				t.Fatalf("window %+v has length %d, after %d", w, length, covered)
			}
			skipped(text[covered:max(covered, w.Start)])
			covered = w.End
		}
		skipped(text[covered:])
	})
}
