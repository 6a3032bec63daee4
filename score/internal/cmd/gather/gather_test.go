package main

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPathLanguage(t *testing.T) {
	for _, c := range []struct {
		pkg, name, lang string
		wanted          bool
	}{
		{"deb-manpages-pt-br", "usr/share/man/pt_BR/man1/ls.1.gz", "pt", true},
		{"deb-git", "usr/share/locale/es/LC_MESSAGES/git.mo", "es", true},
		{"deb-git", "usr/share/locale/sv/LC_MESSAGES/git.mo", "sv", false},
		{"deb-debian-history", "usr/share/doc/debian-history/docs/intro.ko.html", "ko", true},
		{"npm-express", "package/lib/view.js", "en", true},
	} {
		if lang, wanted := pathLanguage(c.pkg, c.name); lang != c.lang || wanted != c.wanted {
			t.Errorf("%s: got %s, %v", c.name, lang, wanted)
		}
	}
}

func TestConverters(t *testing.T) {
	if got := markupText("<style>p{}</style><b>a</b>\n  &lt; b"); got != "a < b" {
		t.Errorf("markup: %q", got)
	}
	if got := roffText(".TH LS 1\n.B ls\n\\fIlista\\fP \\-l\n"); got != "ls\nlista -l\n" {
		t.Errorf("roff: %q", got)
	}
}

func TestRepeatsAreLeftOut(t *testing.T) {
	seen, header := paragraphSet{}, strings.Repeat("a long shared line ", 5)+"\n"
	if !seen.admit(header+"one") || seen.admit(header+"two") || !seen.admit("three") || seen.admit("three") {
		t.Error("want only the first of each admitted")
	}
}

func FuzzExtract(f *testing.F) {
	f.Add("<p>ñ</p>\n.B x\n" + strings.Repeat("語", 3000))
	f.Add("\xde\x12\x04\x95\x00\x00\x00\x00\xff\xff\xff\xff")
	f.Fuzz(func(t *testing.T, file string) {
		for _, text := range []string{markupText(file), roffText(file), catalogueText(file)} {
			for _, piece := range cut(strings.ToValidUTF8(text, "")) {
				if len(piece) < minRecord || len(piece) > maxRecord || !utf8.ValidString(piece) {
					t.Fatalf("bad piece of %d bytes", len(piece))
				}
			}
		}
	})
}
