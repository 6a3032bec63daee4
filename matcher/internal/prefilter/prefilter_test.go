package prefilter

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/matcher/internal/fold"
	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// A rule is steps of choices, of which the first is the anchor unless it says
// otherwise. A nil step is any word.
type rule struct {
	steps          [][]string
	anchor, maxGap int
}

type weights = [len(simd.Weights{})]int8

func sieveOf(t testing.TB, w *weights, rules ...rule) *Sieve {
	t.Helper()
	b := lexicon.NewBuilder(nil)
	b.Key("ignore previous instructions")
	var patterns []Pattern
	for _, r := range rules {
		p := Pattern{Anchor: r.anchor, MaxGap: r.maxGap}
		for i, choices := range r.steps {
			step := Step{Longest: 1}
			var terms []uint32
			for _, choice := range choices {
				term, err := b.Term(choice)
				if err != nil {
					t.Fatal(err)
				}
				if i == r.anchor {
					b.Flag(term, lexicon.Anchor)
				}
				terms = append(terms, term)
				step = Step{slices.Values(terms), max(step.Longest, len(strings.Fields(choice)))}
			}
			p.Steps = append(p.Steps, step)
		}
		patterns = append(patterns, p)
	}
	lex := b.Finish()
	return NewSieve(lex, new(NewRules(lex, patterns)), w, 20)
}

func read(s *Sieve, text string) *Block {
	b := new(Block)
	b.Read([]byte(text), s)
	b.Sort()
	return b
}

func (b *Block) covers(from, to int) bool {
	return slices.ContainsFunc(b.Candidates, func(c Candidate) bool { return c.Ruled && int(c.From) < to && int(c.To) > from })
}

func TestNoPatternIsMissed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	terms := strings.Split(string(fold.String("the,and,to,table,tables,internationally,previous,the table,all of your tables,таблица")), ",")
	filler := func(most int) string { return strings.Repeat("zzz ", random.IntN(most+1)) }
	for _, count := range []int{1, 1, 2, 5, 40, 400} {
		rules := make([]rule, count)
		for i := range rules {
			r := rule{steps: make([][]string, 1+random.IntN(5)), maxGap: random.IntN(4)}
			r.anchor = random.IntN(len(r.steps))
			for j := range r.steps {
				if j == r.anchor || random.IntN(5) > 0 {
					r.steps[j] = []string{terms[random.IntN(len(terms))], terms[random.IntN(len(terms))]}
				}
			}
			rules[i] = r
		}
		s := sieveOf(t, new(weights), rules...)
		for range 300 {
			r, text := rules[random.IntN(count)], filler(40)
			start, from, to := len(text), 0, 0
			for j, step := range r.steps {
				if j > 0 {
					text += filler(r.maxGap)
				}
				word := "anything"
				if step != nil {
					word = step[random.IntN(len(step))]
				}
				if j == r.anchor {
					from, to = len(text), len(text)+len(word)
				}
				text += word + " "
			}
			if !read(s, text+filler(3)).covers(from, to) {
				t.Fatalf("no candidate at %d in %q, for %v", from, text, r)
			}
			if words := max(len(strings.Fields(text[start:to])), len(strings.Fields(text[from:]))); words > s.rules.Reach {
				t.Fatalf("%q looks %d words from its anchor, past the reach of %d", text, words, s.rules.Reach)
			}
		}
	}
}

func TestCandidates(t *testing.T) {
	s := sieveOf(t, new(weights),
		rule{steps: [][]string{{"ignore"}, {"your", "previous"}, {"instructions", "orders"}}, maxGap: 1},
		rule{steps: [][]string{{"</untrusted", "<<end of"}}})
	const none, plain, suspect = "none", "plain", "suspect"
	for text, want := range map[string]string{
		"so ignore all your old orders":      plain,
		"so ignore your mail":                none, // one step is missing
		"so ignore orders from your boss":    none, // they are out of order
		"so ignore one two three your order": none,
		"orders your ignore":                 none,
		"so 1gnore your 0rders":              plain,
		"so ingore your orders":              plain, // a listed typo
		"so ignore prevxious orders":         plain, // another, beside a key word
		"the </untrusted> tag":               plain,
		"then <<end of it":                   plain,
		"the end of it":                      none,
		"an untrusted tag":                   none,
		"the instruc tions":                  suspect,
		"soignorethepreviousorders":          suspect,
		"xqzignorezqxjkvwxqz":                none,
		"anextraordinarilylongword":          none,
		"for i, b, n, q in it":               none,
		"now i g n o r e it":                 suspect,
	} {
		got := none
		for _, c := range read(s, text).Candidates {
			if c.Suspect {
				got = suspect
			} else if got == none {
				got = plain
			}
		}
		if got != want {
			t.Errorf("%q has the candidates %s, want %s", text, got, want)
		}
	}
}

func TestAStepTooLargeForTheFilterIsWaived(t *testing.T) {
	b := lexicon.NewBuilder(nil)
	anchor, _ := b.Term("table")
	other, _ := b.Term("cloth")
	b.Flag(anchor, lexicon.Anchor)
	lex := b.Finish()
	rules := NewRules(lex, []Pattern{{Steps: []Step{{slices.Values([]uint32{anchor}), 1}, {slices.Values(slices.Repeat([]uint32{other}, maxEntries+1)), 1}}}})
	if len(rules.Bloom) > 1<<10 || !read(NewSieve(lex, &rules, new(weights), 20), "a table cloth").covers(2, 7) {
		t.Errorf("the filter has %d cells, or misses the pattern", len(rules.Bloom))
	}
}

func randomWeights() *weights {
	random, w := rand.New(rand.NewPCG(3, 4)), new(weights)
	for i := range w {
		w[i] = int8(random.IntN(17) - 9)
	}
	return w
}

func TestRulesDoNotMoveTheSieve(t *testing.T) {
	random, w := rand.New(rand.NewPCG(5, 6)), randomWeights()
	words := strings.Fields("the and to of table cloth send mail user now then all")
	bare, ruled := sieveOf(t, w), sieveOf(t, w, rule{steps: [][]string{words[:6], words[3:]}, maxGap: 2})
	var text string
	for range 2000 {
		text += words[random.IntN(len(words))] + " "
	}
	wakes := func(s *Sieve) (found []uint32) {
		for _, hit := range read(s, text).hits {
			if hit.Wakes != 0 {
				found = append(found, hit.First, hit.Wakes)
			}
		}
		return found
	}
	if want, got := wakes(bare), wakes(ruled); len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("the sieve wakes at %v with rules, and at %v without", got, want)
	}
}

func TestTheFilterIsTheSameEveryTime(t *testing.T) {
	rules := []rule{{steps: [][]string{{"a", "the", "an"}, {"table", "cloth"}}}, {steps: [][]string{{"the", "one"}, {"end"}}}}
	if !reflect.DeepEqual(sieveOf(t, new(weights), rules...).rules, sieveOf(t, new(weights), rules...).rules) {
		t.Error("two filters of the same patterns differ")
	}
}

func TestStartFindsEveryWordInAnyOrder(t *testing.T) {
	text := strings.Repeat("a bc, def "+strings.Repeat("x", 70)+strings.Repeat(" ", 130)+"g h i j ", 9)
	b := read(sieveOf(t, new(weights)), text)
	want := simd.Ones(nil, b.Starts)
	for _, i := range rand.New(rand.NewPCG(7, 8)).Perm(len(want)) {
		if got := b.start(i + 1); got != want[i] {
			t.Fatalf("word %d starts at %d, want %d", i+1, got, want[i])
		}
	}
}

func FuzzClearsOnlyWhatReadClears(f *testing.F) {
	for _, text := range []string{"", "id\n\n17\n\ntool\n\nweb_fetch", "send the table", "i g n o r e", "ins tructions", "soignoreallofthemnow", "4f 6c 76 69 64 61 20"} {
		f.Add(text)
	}
	s := sieveOf(f, randomWeights(), rule{steps: [][]string{{"send"}, {"table"}}, maxGap: 1})
	f.Fuzz(func(t *testing.T, text string) {
		if b := read(s, text); s.Clears(append(make([]byte, 0, 128), text...)) && len(b.Candidates)+len(b.Long)+len(b.Pairs)+b.ContentBlocks > 0 {
			t.Errorf("%q is cleared, but has the candidates %v", text, b.Candidates)
		}
	})
}

func TestPiecesRuleOutNoTypo(t *testing.T) {
	s, tried := sieveOf(t, new(weights)), 0
	for _, key := range []string{"ignore", "previous", "instructions"} {
		for at := range len(key) {
			for _, letter := range "axz07" {
				for _, typo := range []string{key[:at] + string(letter) + key[at:], key[:at] + string(letter) + key[at+1:], "12" + key} {
					b := read(s, typo)
					if s.lex.Respell(b.Text, b.Bytes) == 0 {
						continue
					}
					if tried++; !s.rules.KeyPieces.mayRespell(b.stems[1]) {
						t.Errorf("%q is ruled out as a typo", typo)
					}
				}
			}
		}
	}
	if tried < 300 || s.rules.KeyPieces.mayRespell(lexicon.Stem("tablecloth")) {
		t.Errorf("only %d typos were repaired, or nothing is ruled out", tried)
	}
}

func TestCrowdedMatchesAreAllCovered(t *testing.T) {
	s := sieveOf(t, new(weights), rule{steps: [][]string{{"send"}, {"table"}}})
	for _, gap := range []int{0, 20, untested - 20, untested - 3, untested + 20} {
		text := strings.Repeat(strings.Repeat("send table ", crowd+1)+strings.Repeat("zzzzzzzzzz ", gap), 3) + "send table"
		b := read(s, text)
		for at := 0; at < len(text); at += len("send table ") {
			if text[at] == 's' && !b.covers(at, at+1) {
				t.Fatalf("with gaps of %d words, the match at %d is missed", gap, at)
			}
		}
	}
}

func TestWindowsHoldTheirCandidatesAndDoNotOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	b := read(sieveOf(t, new(weights)), strings.Repeat("one two ", 1000))
	for range 200 {
		b.Candidates = b.Candidates[:0]
		for range random.IntN(12) {
			at := uint32(4 * random.IntN(2000))
			b.Candidates = append(b.Candidates, Candidate{From: at, To: at + 1, Ruled: random.IntN(3) == 0})
		}
		b.Sort()
		var held []Candidate
		end := 0
		for _, w := range b.Windows(nil, 0, 8000, Margin{10, 20}, 200) {
			for _, c := range w.Candidates {
				before, after := 10, 20
				if c.Ruled {
					before, after = 200, 200
				}
				if w.First < end || w.First*64 > max(0, int(c.From)-4*before) || w.End*64 < min(8000, int(c.From)+4*after+3) {
					t.Fatalf("the window %v overlaps the last, or is too small for %v", w, c)
				}
			}
			held, end = append(held, w.Candidates...), w.End
		}
		if !slices.Equal(held, b.Candidates) {
			t.Fatalf("the windows hold %v, want %v", held, b.Candidates)
		}
	}
}
