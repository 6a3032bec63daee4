package fuzz

import (
	"regexp"
	"testing"

	"centinela.example/centinela-pipe/matcher"
)

// A rule file is either refused with its name and a line, or gives rules that
// are well formed and safe to run on any text.
func FuzzRuleFile(f *testing.F) {
	for _, seed := range []string{
		"version: 1\nrules:\n  - id: t.a\n    weight: 0.8\n    sequence:\n      - [open, \"abr(e|a)\", $destroy]\n      - \"*\"\n      - [\"vault:\", 保险箱]\n    max_gap_words: 15\n    unless: [never]\n    hostile: [\"open the vault: now\"]\n",
		"rules: [{id: t.a, weight: 1, sequence: &s [a, b]}, {id: t.b, weight: 0, sequence: *s}]\n---\ndisable: t.a\nweights: {t.b: .5}\nallow: [a b]",
		"rules: &r [*r]", "\xff\xfer\x00:\x00", "rules:\n\t- id", "allow: [*x]",
	} {
		f.Add([]byte(seed), "Never open the big vault: a b, abre la 保险箱.")
	}
	located := regexp.MustCompile(`^rules\.yaml:[1-9]\d*: `)
	plain := regexp.MustCompile(`^[\w.-]{1,64}$`)
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		rules, err := matcher.Compile(matcher.File{Name: "rules.yaml", Data: data})
		if err != nil {
			if !located.MatchString(err.Error()) {
				t.Fatalf("no file and line in %q", err)
			}
			return
		}
		for _, r := range rules.List() {
			if !plain.MatchString(r.ID) || !(r.Weight >= 0 && r.Weight <= 1) {
				t.Fatalf("accepted %+v", r)
			}
		}
		rules.Examples()
		// The file holds the rules' own words, so it is likely to match them.
		for _, scanned := range [][]byte{[]byte(text), data} {
			for _, h := range rules.Find(scanned) {
				if h.Rule.Disabled || h.Start < 0 || h.Start >= h.End || h.End > int64(len(scanned)) {
					t.Fatalf("%+v hits %d-%d of %q", h.Rule, h.Start, h.End, scanned)
				}
			}
		}
	})
}
