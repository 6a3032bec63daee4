package matcher_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/matcher"
)

// sieved returns a function that gives the hits in a text with no sieve, and with one
// that never wakes.
func sieved(rules *matcher.Rules) func(text string) (all, found []string) {
	var hits []string
	visit := func(w *matcher.Window) {
		for _, m := range w.Matches() {
			start, end := w.Span(m.First, m.End)
			hits = append(hits, fmt.Sprint(m.Rule.ID, " ", start, end))
		}
	}
	scan := func(s *matcher.Scanner, text string) []string {
		hits = nil
		_, _ = s.Write([]byte(text))
		s.Finish()
		return hits
	}
	slots, _, wake := matcher.SieveLimits()
	whole, sieve := rules.NewScanner(matcher.Words, nil, visit), rules.NewScanner(matcher.Words, rules.NewSieve(make([]int8, slots), wake), visit)
	return func(text string) (all, found []string) { return scan(whole, text), scan(sieve, text) }
}

func TestSieveMissesNoneOfManyRules(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	terms := strings.Split("the,and,to,of,your,all,table,tables,internationally,internationalise,previous,password,ignore,"+
		"the table,all of your tables,ignore the password,@home,año,таблица,表", ",")
	pick := func() string { return terms[random.IntN(len(terms))] }
	for _, count := range []int{1, 2, 3, 5, 8, 150} {
		var sequences [][][]string
		source := "version: 1\nrules:\n"
		for i := range count {
			steps := make([][]string, 2+random.IntN(4))
			for j := range steps {
				if steps[j] = []string{pick(), pick()}; j > 1 && random.IntN(6) == 0 {
					steps[j] = []string{"*"}
				}
			}
			random.Shuffle(len(steps), func(a, b int) { steps[a], steps[b] = steps[b], steps[a] })
			sequence, _ := json.Marshal(steps)
			source += fmt.Sprintf("- {id: many.rule-%d, summary: S., weight: 0.1, max_gap_words: %d, sequence: %s}\n", i, random.IntN(4), sequence)
			sequences = append(sequences, steps)
		}
		rules, err := matcher.Compile(file(source))
		if err != nil {
			t.Fatal(err)
		}
		scan, hits := sieved(rules), 0
		for range 400 {
			text := strings.Repeat("zzz ", random.IntN(2)*80)
			for _, step := range sequences[random.IntN(count)] {
				text += strings.ReplaceAll(step[random.IntN(len(step))], "*", "zzz") + " " + strings.Repeat("zzz ", max(0, random.IntN(7)-3))
			}
			text += strings.Repeat("zzz ", random.IntN(2)*80)
			all, found := scan(text)
			if hits += len(all); !slices.Equal(all, found) {
				t.Fatalf("in %q the sieve found %v, want %v; the rules are\n%s", text, found, all, source)
			}
		}
		if hits < 20 {
			t.Errorf("%d rules had only %d hits to find", count, hits)
		}
	}
}

func TestSieveFindsMisspellingsInEveryStep(t *testing.T) {
	rules, err := matcher.Compile(file(`version: 1
rules:
  - {id: typos.three, summary: S., weight: 0.1, max_gap_words: 1, sequence: [[reveal], [previous], [credentials], [today]]}
  - {id: typos.plain, summary: S., weight: 0.1, sequence: [[all], [tablecloths]]}
`))
	if err != nil {
		t.Fatal(err)
	}
	scan, padding := sieved(rules), strings.Repeat(" zzz ", 80)
	for _, text := range []string{
		"revael previous credentials today", "reveal prevxious credentials today", "reveal previous crxdentials today",
		"reveal previous credentails today", "rxveal pxrevious credentials 7oday", "reveal previous 12credentials today",
		"4ll 7ablecloths",
	} {
		if all, found := scan(padding + text + padding); len(all) != 1 || !slices.Equal(all, found) {
			t.Errorf("in %q the sieve found %v, and reading it all %v", text, found, all)
		}
	}
}
