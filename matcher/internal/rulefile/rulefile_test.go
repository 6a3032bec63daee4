package rulefile_test

import (
	"regexp"
	"testing"

	"centinela.example/centinela-pipe/matcher/internal/rulefile"
)

// FuzzRuleFile in package fuzz goes on to compile and run the rules. This one
// stops at the parser, and so tries many more files.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"version: 1\nrules:\n  - id: t.a\n    weight: 0,8\n    sequence:\n      - [open, \"abr(e|a)\"]\n      - '*'\n    max_gap_words: 2\n    unless: never\n    hostile: [x]\n",
		"disable: &d [t.a]\nallow: *d\n---\nweights: {t.a: 1}", "rules: &r [*r]", "\xff\xfer\x00:\x00", "rules:\n\t- id", "allow: [*x, !y z]",
	} {
		f.Add([]byte(seed))
	}
	located := regexp.MustCompile(`^rules\.yaml:[1-9]\d*: `)
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := rulefile.Parse("rules.yaml", data)
		if err != nil {
			if !located.MatchString(err.Error()) {
				t.Fatalf("no file and line in %q", err)
			}
			return
		}
		for _, r := range file.Rules {
			steps := len(r.Sequence)
			if r.ID.Value == "" || !(r.Weight >= 0 && r.Weight <= 1) || steps == 0 || steps > rulefile.MaxSteps || r.MaxGap < 0 || r.MaxGap > rulefile.MaxGap {
				t.Fatalf("accepted %+v", r)
			}
		}
	})
}
