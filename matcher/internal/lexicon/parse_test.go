package lexicon_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
)

func TestExpand(t *testing.T) {
	for pattern, want := range map[string][]string{
		"vault":                      {"vault"},
		"olvid(a|e) (la|)":           {"olvida la", "olvida ", "olvide la", "olvide "},
		"call(x) (now|later)":        {"call(x) now", "call(x) later"},
		"smile :) (":                 {"smile :) ("},
		"a|b":                        {"a|b"},
		"(a|b":                       nil,
		"((a|b)|c)":                  nil,
		strings.Repeat("(a|b)", 200): nil,
	} {
		if got, err := lexicon.Expand(pattern); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("Expand(%q) = %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	for _, seed := range []string{"vault", "olvid(a|e) (la|)", "f(x)", "(a|(b|c))", "(|", ")("} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		texts, err := lexicon.Expand(pattern)
		if err != nil {
			return
		}
		if len(texts) == 0 || len(texts) > 2000 {
			t.Fatalf("%d texts", len(texts))
		}
		if !strings.Contains(pattern, "|") && !slices.Equal(texts, []string{pattern}) {
			t.Fatalf("a pattern without choices gives %q", texts)
		}
		for _, text := range texts {
			if !isSubsequence(text, pattern) {
				t.Fatalf("%q is not made from the pattern", text)
			}
		}
	})
}

func isSubsequence(part, whole string) bool {
	for _, b := range []byte(part) {
		at := strings.IndexByte(whole, b)
		if at < 0 {
			return false
		}
		whole = whole[at+1:]
	}
	return true
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		"# fruit\n[fruit]\nquince(s|), medlar jam,\r\n<sloe>, ^damson:\n[key words]\nquince, medlar",
		"quince", "[fruit]\n...", "[fruit]\n(a|b", "[]\nx", "[果]\n榅桲, айва",
	} {
		f.Add(seed)
	}
	located := regexp.MustCompile(`^words\.txt:[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, text string) {
		b := lexicon.NewBuilder(nil)
		if err := b.Read("words.txt", text); err != nil {
			if !located.MatchString(err.Error()) {
				t.Fatalf("no file and line in %q", err)
			}
			return
		}
		for i, name := range b.Finish().Names {
			if !strings.Contains(text, "["+name+"]") {
				t.Fatalf("concept %d, %q, is not in the list", i, name)
			}
		}
	})
}
