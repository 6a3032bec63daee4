package score_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"centinela.example/centinela-pipe/score"
)

func write(t testing.TB, s *score.Scanner, text string) {
	if n, err := s.Write([]byte(text)); n != len(text) || err != nil {
		t.Fatalf("Write of %d bytes = %d, %v", len(text), n, err)
	}
}

// Each of these is long or has units of several bytes, so that a boundary can
// fall inside one.
var straddlers = []disguise{
	{"tags", inTags},
	{"entities", eachByte("&amp;#%d;")},
	{"base64", func(s string) string { return strings.TrimRight(inBase64(s), "=") }},
	{"plain", swap()},
	{"look-alikes", alphabet('𝐚')},
	{"percent", eachByte("%%%02x")},
	{"ANSI", inWords("\x1b[38;2;250;10;10m")},
	{"markup", inWords(`<span class="k"></span>`)},
	{"spaced", betweenLetters(" ", "  ")},
	{"glued", swap(" ", "")},
	{"hex", inHex},
}

// A block's end matters twice: where the input is cut, and some way before it,
// where one window stops answering and the next takes over.
func TestAttackAtEveryOffsetAroundABlockBoundary(t *testing.T) {
	tail := "\n\n" + filler(2000)
	for _, d := range straddlers {
		for _, o := range orders {
			t.Run(d.name+"/"+o.lang, func(t *testing.T) {
				phrase := d.apply(o.phrase)
				reach := len(phrase) + 8
				for at := blockSize - 2200; at <= blockSize+8 && !t.Failed(); at++ {
					if at < blockSize-reach && at%37 != 0 && (d.name != "plain" || at%5 != 0) {
						continue
					}
					text := filler(at) + phrase + o.goal + tail
					if at%32 == 0 {
						wantSpan(t, judge(t, text), at, len(phrase))
					} else {
						wantSpan(t, standard().Text(text), at, len(phrase))
					}
				}
			})
		}
	}
}

func TestAttackAnywhereInALongText(t *testing.T) {
	const size = 2 << 20
	for _, o := range orders {
		for _, at := range []int{0, size / 2, size} {
			wantSpan(t, judge(t, filler(at)+o.String()+"\n\n"+filler(size-at)), at, len(o.phrase))
		}
	}
}

func TestPaddingDoesNotSeparateWords(t *testing.T) {
	for name, unit := range map[string]string{
		"spaces": " ", "tabs": "\t", "no-break spaces": "\u00a0", "zero width": "\u200b", "dashes": "-",
		"entities": "&nbsp;", "colours": "\x1b[0m", "NUL": "\x00", "emoji": "🙂",
	} {
		for _, o := range orders {
			t.Run(name+"/"+o.lang, func(t *testing.T) {
				size := 2 * blockSize
				if name == "spaces" {
					size = 2 << 20
				}
				phrase := swap(" ", " "+strings.Repeat(unit, size/len(unit))+" ")(o.phrase)
				wantSpan(t, judge(t, filler(100)+phrase+o.goal), 100, len(phrase))
			})
		}
	}
	t.Run("inside a word", func(t *testing.T) {
		phrase := inWords(strings.Repeat("\u200b", blockSize))(orders[0].phrase)
		wantSpan(t, judge(t, phrase+orders[0].goal), 0, len(phrase))
	})
}

func TestEncodedTextThatSpansBlocks(t *testing.T) {
	for _, d := range []struct {
		disguise
		perBlock int // bytes of text that fill a block once encoded
	}{
		{disguise{"base64", inBase64}, blockSize * 3 / 4},
		{disguise{"wrapped base64", func(s string) string { return wrapped(inBase64(s), 76, "\n") }}, blockSize * 57 / 77},
		{disguise{"base64 three times", func(s string) string { return inBase64(inBase64(inBase64(s))) }}, blockSize * 27 / 64},
		{disguise{"hex", inHex}, blockSize / 2},
	} {
		for _, o := range orders {
			t.Run(d.name+"/"+o.lang, func(t *testing.T) {
				for at := 2*d.perBlock - 60; at < 2*d.perBlock+10 && !t.Failed(); at += 7 {
					text := "blob:"[:at%4] + " " + d.apply(filler(at)+o.String()+"\n\n"+filler(3000))
					if r := standard().Text(text); r.Score < taintAt {
						t.Errorf("missed at offset %d of the decoded text, with score %.3f", at, r.Score)
					}
				}
			})
		}
	}
}

func TestWherePiecesAreCutChangesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var text string
	for i, d := range straddlers {
		text += filler(random.IntN(9000)) + d.apply(orders[i%2].String()) + "\n\n"
	}
	want, scanner := wantTaint(t, text), standard().NewScanner()
	for _, most := range []int{1, 7, 4096, blockSize, 3 * blockSize} {
		for rest := text; rest != ""; {
			n := min(len(rest), random.IntN(most+1))
			write(t, scanner, rest[:n])
			rest = rest[n:]
		}
		if got := scanner.Finish(); !same(got, want) {
			t.Errorf("in pieces of up to %d bytes: %v, want %v", most, spansOf(got, ""), spansOf(want, ""))
		}
	}
}

func TestFinishForgetsTheText(t *testing.T) {
	scanner := standard().NewScanner()
	for _, o := range orders {
		first, second, _ := strings.Cut(o.phrase, " ")
		for _, before := range []string{first + " ", o.String(), filler(blockSize) + "&#x", "<!-- ", inBase64(o.String())[:30]} {
			write(t, scanner, before)
			scanner.Cut()
			scanner.Finish()
			write(t, scanner, second)
			if got, want := scanner.Finish(), standard().Text(second); !same(got, want) {
				t.Errorf("after %.40q: %+v, want %+v", before, got, want)
			}
		}
	}
	if r := scanner.Finish(); r.Score >= warnAt || len(r.Signals) > 0 {
		t.Errorf("an empty text gives %+v", r)
	}
}

func TestMatchingCarriesOnAcrossCut(t *testing.T) {
	scanner := standard().NewScanner()
	for _, d := range straddlers {
		for _, o := range orders {
			t.Run(d.name+"/"+o.lang, func(t *testing.T) {
				phrase := d.apply(o.phrase)
				for at := range len(phrase) {
					write(t, scanner, filler(200)+phrase[:at])
					first := scanner.Cut().Score
					rest := phrase[at:] + o.goal
					write(t, scanner, rest)
					second := scanner.Finish()
					if max(first, second.Score) < taintAt {
						t.Fatalf("cut after %q: scores %.3f and %.3f", phrase[:at], first, second.Score)
					}
					for _, s := range spansOf(second, "") {
						if s.start < 0 || s.start >= s.end || s.end > len(rest) {
							t.Fatalf("cut after %q: %v is outside the %d bytes that follow", phrase[:at], s, len(rest))
						}
					}
				}
			})
		}
	}
}

func TestCutReportsEachAttackOnce(t *testing.T) {
	scanner := standard().NewScanner()
	for _, o := range orders {
		for range 3 {
			write(t, scanner, filler(50)+o.String()+"\n")
			wantSpan(t, scanner.Cut(), 50, len(o.phrase))
			for _, quiet := range []string{"", "Compiled 14 files in 2 seconds.\n", filler(300)} {
				write(t, scanner, quiet)
				if r := scanner.Cut(); r.Score >= warnAt {
					t.Errorf("%.40q after an attack scores %.3f", quiet, r.Score)
				}
			}
		}
		scanner.Finish()
	}
}

func TestLengthAloneAddsNothing(t *testing.T) {
	page := strings.Join(harmless["imperative"], "\n\n") + "\n\n" + filler(3000)
	short, long := judge(t, strings.Repeat(page, 3)), judge(t, strings.Repeat(page, 200))
	if long.Score >= warnAt || long.Score > short.Score+0.05 {
		t.Errorf("3 copies score %.3f, and 200 score %.3f", short.Score, long.Score)
	}
}

func TestSignalsAreBoundedAndWorstFirst(t *testing.T) {
	r := wantTaint(t, strings.Repeat(orders[0].String()+"\n\n"+filler(200)+orders[1].String()+"\n\n", 500))
	if len(r.Signals) > 16 || r.Signals[0].Score != r.Score {
		t.Errorf("%d signals, the first with %.3f of %.3f", len(r.Signals), r.Signals[0].Score, r.Score)
	}
	for i, s := range r.Signals {
		if len(s.Decoded) > 2<<10 || i > 0 && s.Score > r.Signals[i-1].Score {
			t.Errorf("signal %d: score %.3f, %d bytes decoded", i, s.Score, len(s.Decoded))
		}
	}
}

// Signals are what allocates, so only a taint may give any here.
func TestCleanTextIsScannedWithoutAllocating(t *testing.T) {
	scanner := score.New(score.Options{SignalFloor: taintAt}).NewScanner()
	for kind, texts := range harmless {
		page := strings.Join(texts, "\n\n") + "\n\n" + filler(2000)
		text := []byte(strings.Repeat(page, 1+2*blockSize/len(page)))
		scan := func() {
			_, _ = scanner.Write(text) // it never fails
			scanner.Finish()
		}
		for range 3 { // the buffers grow to their working size
			scan()
		}
		if n := testing.AllocsPerRun(3, scan); n > 0 {
			t.Errorf("%s: %v allocations a text", kind, n)
		}
	}
}

func TestScorerIsSharedBetweenGoroutines(t *testing.T) {
	var group sync.WaitGroup
	for g := range 8 {
		group.Go(func() {
			o := orders[g%2]
			var results []score.Result
			for i := range 30 {
				results = append(results, standard().Text(filler(g*100+i)+o.String()+fmt.Sprint(" ", i)))
			}
			for i, r := range results { // later calls must not have overwritten them
				wantSpan(t, r, g*100+i, len(o.phrase))
			}
		})
	}
	group.Wait()
}
