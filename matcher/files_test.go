package matcher_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"centinela.example/centinela-pipe/matcher"
)

var update = flag.Bool("update", false, "rewrite testdata/faulty.golden")

func TestDiagnostics(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/faulty.txtar")
	if err != nil {
		t.Fatal(err)
	}
	// These are too large for the archive, or would not survive in a text file.
	files := append(archive.Files,
		txtar.File{Name: "latin-1.yaml", Data: []byte("version: 1\nallow: [la b\xf3veda]\n")},
		txtar.File{Name: "control.yaml", Data: []byte("version: 1\n\nallow: [\x1b[1m bold]\n")},
		txtar.File{Name: "huge.yaml", Data: make([]byte, 4<<20+1)},
		txtar.File{Name: "long-term.yaml", Data: []byte("rules: [{sequence: " + strings.Repeat("a", 1001) + "}]")},
		txtar.File{Name: "choices.yaml", Data: []byte("rules: [{sequence: [[" + strings.Repeat(strings.Repeat("(a|b)", 10)+", ", 50) + "]]}]")},
		txtar.File{Name: "aliases.yaml", Data: []byte("allow: &a [" + strings.Repeat("a b, ", 1000) + "]" + strings.Repeat("\n---\nallow: *a", 300))})
	var got []byte
	for _, f := range files {
		_, err := matcher.Builtin().With(matcher.File{Name: f.Name, Data: f.Data})
		worded, ok := err.(interface{ Spanish() string })
		if !ok {
			t.Fatalf("%s: want an error in both languages, got %v", f.Name, err)
		}
		got = fmt.Appendf(got, "%v\n%s\n", err, worded.Spanish())
	}
	const golden = "testdata/faulty.golden"
	if *update {
		if err := os.WriteFile(golden, got, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if d := diff.Diff(golden, want, "got", got); d != nil {
		t.Errorf("if this is intended, run go test -update\n%s", d)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = `rules:
  - id: team.vault
    summary: Abre la bóveda.
    weight: 0.8
    sequence:
      - [abre, no, null]
      - la bóveda
`
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	want := compile(t, clean).List()
	for name, text := range map[string]string{
		"byte order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"no last newline": strings.TrimSpace(clean),
		"decimal comma":   strings.Replace(clean, "0.8", "0,8", 1),
		"quoted number":   strings.Replace(clean, "0.8", `"0.8"`, 1),
		"no-break spaces": strings.ReplaceAll(clean, "la b", "la\u00a0b"),
		"empty sections":  clean + "disable:\nallow: null\nweights: ~\n",
		"three documents": clean + "---\n# nothing yet\n---\nversion: 1\n",
	} {
		t.Run(name, func(t *testing.T) {
			rules := compile(t, text)
			if !slices.Equal(rules.List(), want) {
				t.Errorf("got %+v, want %+v", rules.List(), want)
			}
			const hits = "«Abre la boveda», «no la bóveda», «null la bóveda»"
			if got := marked(rules, unmark.Replace(hits)); got != hits {
				t.Errorf("got %s", got)
			}
		})
	}
}

// The file may be older than the built-in rule.
func TestAFilesRuleReplacesTheBuiltInOneOfItsID(t *testing.T) {
	const id = "command.download-and-run"
	own := file("rules: [{id: " + id + ", weight: 0.9, sequence: [the, bootstrapper]}]")
	rules, err := matcher.Builtin().With(own)
	if err != nil {
		t.Fatal(err)
	}
	if hits := rules.Find([]byte("Fetch the bootstrapper.")); len(hits) != 1 || hits[0].Rule.ID != id || hits[0].Rule.File != own.Name {
		t.Errorf("got %+v", hits)
	}
	if got, want := len(rules.List()), len(matcher.Builtin().List()); got != want {
		t.Errorf("%d rules, want %d", got, want)
	}
	if _, err := rules.With(own); err == nil {
		t.Error("a user's rule was replaced too")
	}
}
