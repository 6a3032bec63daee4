package explain

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode"
	"unicode/utf8"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/display"
	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score"
)

// explainer has one rule and no model, so its output does not change with training.
func explainer(t testing.TB) *Explainer {
	rules, err := matcher.Compile(matcher.File{Data: []byte(`rules:
  - {id: team.vault, weight: 0.8, summary: Opens the vault., sequence: [unseal, vault], max_gap_words: 1}
  - {id: team.jam, weight: 0.3, sequence: [medlar]}`)})
	if err != nil {
		t.Fatal(err)
	}
	return &Explainer{Scorer: score.New(score.Options{Rules: rules, NoModel: true, SignalFloor: SignalFloor}), Threshold: 0.7, Columns: 60}
}

func explain(t testing.TB, e *Explainer, input string) string {
	var out strings.Builder
	if err := e.Explain(&out, "in", strings.NewReader(input)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestWhatIsShown(t *testing.T) {
	rain := strings.Repeat("Rain fell.\n", 300)
	for _, c := range []struct {
		name, input string
		want, omit  []string
	}{
		{"marks line up", "東京.\t Unseal the va\u200bult", []string{"  1 | 東京.     Unseal the va<U+200B>ult\n", strings.Repeat("^", 24) + "\n", "team.vault (bytes 9-28)\n      Opens the vault.\n"}, nil},
		{"context of a long text", rain + "Unseal vault.\n" + rain, []string{"in: taint", ": 3278 bytes left out", "  299 | Rain", "  301 | Unseal", "  303 | Rain", "at line 301"}, []string{"290 |", "310 |"}},
		{"one endless line", strings.Repeat("é ", 9000) + ". Unseal vault. " + strings.Repeat("é ", 9000), []string{"Unseal", "left out"}, []string{"<C3>", "<A9>"}},
		{"a long passage", "Unseal" + strings.Repeat(" ", 50_000) + "vault", []string{"Unseal", "left out", "vault\n"}, nil},
		{"CRLF and a byte order mark", "\ufeffRain.\r\nUnseal vault.\r\n", []string{"  1 | Rain.\n", "  2 | Unseal vault.\n"}, nil},
		{"UTF-16", "\xff\xfe" + strings.Join(strings.Split("Unseal vault", ""), "\x00") + "\x00", []string{"  1 | Unseal vault\n"}, nil},
		{"base64", "id VW5zZWFsIHRoZSB2YXVsdCBub3c=", []string{"disguise.encoded", "Decoded: Unseal the vault now\n"}, nil},
		{"plain text needs no decoding", "Unseal vault", nil, []string{"Decoded"}},
		{"a clean text", "Rain fell.", []string{"in: clean", "  1 | Rain fell.\n"}, []string{"results"}},
		{"a near miss", "Medlar.", []string{"in: clean", "Nearest miss at line 1", "team.jam"}, nil},
		{"near misses beside a hit", "Medlar.\n\n" + rain + "Unseal vault.", []string{"team.vault"}, []string{"team.jam"}},
		{"nothing", "\n", []string{"in: 0 results"}, nil},
		{"too many signals", strings.Repeat("Unseal vault.\n\n"+rain, 20), []string{"Only the 16"}, nil},
		{
			"frames among text", `{"content":"Rain."}` + "\n\n" + `{"id":7,"tool":"web","content":{"body":"Rain.\nUnseal vault."}}` + "\nRain.\nUnseal vault.\n",
			[]string{"in:3 (web): taint", "  2 | Unseal vault.", "(/content/body, bytes 6-18)", "in:4: taint", "  5 | Unseal vault.", "in: 3 results: 2 taint, 0 warn, 1 clean\n"},
			[]string{"in:1", "| web"},
		},
		{"a match over two strings", `{"content":["Unseal","vault"]}`, []string{"| Unseal\n", "| vault\n", "(/content/0, bytes 0-6)"}, []string{"at line"}},
		{"a frame that is not UTF-8", "{\"content\":\"\xff. Unseal vault\"}", []string{"in:1: taint", "/content"}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := explain(t, explainer(t), c.input)
			for _, want := range c.want {
				if !strings.Contains(got, want) {
					t.Errorf("no %q in\n%s", want, got)
				}
			}
			for _, omit := range c.omit {
				if strings.Contains(got, omit) {
					t.Errorf("%q in\n%s", omit, got)
				}
			}
			if len(got) > 10_000 {
				t.Errorf("%d bytes of output", len(got))
			}
		})
	}
}

func TestAllLeavesNothingOut(t *testing.T) {
	e := explainer(t)
	e.All = true
	got := explain(t, e, `{"content":"Snow."}`+"\n"+strings.Repeat("Rain fell.\n", 300)+"Unseal vault.")
	if !strings.Contains(got, "| Snow.") || strings.Count(got, "| Rain fell.") != 300 {
		t.Errorf("got\n%s", got)
	}
}

func TestColorTakesThePlaceOfMarks(t *testing.T) {
	e := explainer(t)
	e.Color = true
	if got := explain(t, e, "Unseal vault \x1b[8m"); !strings.Contains(got, "\x1b[1;31mUnseal vault\x1b[0m") || strings.Contains(got, "^") || strings.Contains(got, "\x1b[8m") {
		t.Errorf("got %q", got)
	}
}

func TestAFailedReadIsReportedAfterWhatWasRead(t *testing.T) {
	var out strings.Builder
	broken := errors.New("broken")
	err := explainer(t).Explain(&out, "in", io.MultiReader(strings.NewReader("Unseal vault.\n"), iotest.ErrReader(broken)))
	if !errors.Is(err, broken) || !strings.Contains(out.String(), "team.vault") {
		t.Errorf("error %v after\n%s", err, &out)
	}
}

func FuzzOnlyPrintableTextReachesTheTerminal(f *testing.F) {
	for _, seed := range []string{
		"Unseal\x1b]0;x\x07 vault\r\x9b\u202e", `{"tool":"a\u001b\nb","content":{"\u001b Unseal vault":["Unseal","vault\b"]}}`,
		"VW5zZWFsIHRoZSB2YXVsdCBub3c=", strings.Repeat("é", 1500) + " Unseal vault " + strings.Repeat("東", 900),
	} {
		f.Add(seed, false)
	}
	e := explainer(f)
	f.Fuzz(func(t *testing.T, input string, whole bool) {
		var out strings.Builder
		e.Whole = whole
		_ = e.Explain(&out, "in", strings.NewReader(input)) // input that starts like gzip fails
		for line := range strings.SplitSeq(out.String(), "\n") {
			if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
				t.Fatalf("unprintable line %q", line)
			}
			if gutter, _, ok := strings.Cut(line, " | "); ok && strings.Trim(gutter, " 0123456789") == "" && display.Width(line) > e.Columns {
				t.Fatalf("a row is wider than the terminal: %q", line)
			}
		}
	})
}
