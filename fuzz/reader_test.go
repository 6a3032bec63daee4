package fuzz

import (
	"bufio"
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"centinela.example/centinela-pipe/frame"
)

var frameSeeds = []string{
	`{"id":"1","tool":"bash","content":"a\u00f1o \ud83d\ude00 \ud800 \"quoted\"\n and enough text to fill a vector"}`,
	`{"content":{"a":[1.5e-3,true,null,{}]},"n":-0}`,
	`{"type":"tool_result","tool_use_id":"t","content":[{"type":"text","text":"a"},{"type":"image","source":{}},{"type":"document","source":{"type":"text","data":"b"}}]}`,
	`{"type":"shell_call_output","output":[{"stdout":"a","stderr":"b"}]}`,
	`{"parts":[{"functionResponse":{"name":"n","response":{"output":"a"},"parts":[{}]}}]}`,
	`{"jsonrpc":"2.0","result":{"contents":[{"uri":"u","text":"a"}],"messages":[{"content":{"type":"resource","resource":{"blob":""}}}]}}`,
	`{"content":"a","Content":"b","centinela":{},"type":"centinela.taint"}`,
	"{ \"content\" :\r [ ] }",
	`{"content":"cut`,
	"{\"content\":\"\xff\"}",
}

// oracle returns the strings of line, if jsontext takes it for one JSON object
// of at most 1,000 levels.
func oracle(line []byte) (texts []string, ok bool) {
	// AllowInvalidUTF8 is for half surrogate pairs, which the grammar allows.
	d := jsontext.NewDecoder(bytes.NewReader(line), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if !utf8.Valid(line) || d.PeekKind() != '{' {
		return nil, false
	}
	for first := true; first || d.StackDepth() > 0; first = false {
		token, err := d.ReadToken()
		if err != nil || d.StackDepth() > 1000 {
			return nil, false
		}
		if token.Kind() == '"' {
			texts = append(texts, token.String())
		}
	}
	return texts, len(bytes.Trim(line[d.InputOffset():], " \t\r\n")) == 0
}

// FuzzReader holds the reader to jsontext: the same lines are JSON, and the
// scanner gets the same strings, whether the line is in memory or spooled.
func FuzzReader(f *testing.F) {
	for i, seed := range frameSeeds {
		f.Add([]byte(seed), uint8(i*7))
	}
	parser := newParser(f)
	f.Fuzz(func(t *testing.T, data []byte, edge uint8) { checkReader(t, parser, data, edge) })
}

// TestReaderOnMutations grafts pieces of the seeds onto each other, which keeps
// more of them JSON than changing bytes does.
func TestReaderOnMutations(t *testing.T) {
	parser, random := newParser(t), rand.New(rand.NewPCG(5, 6))
	tokens := regexp.MustCompile(`"(\\.|[^"\\])*"|\{[^{}\[\]]*\}|\[[^{}\[\]]*\]|.`)
	var (
		seeds [][]string
		pool  []string
	)
	for _, seed := range frameSeeds {
		seeds = append(seeds, tokens.FindAllString(seed, -1))
		pool = append(append(pool, seeds[len(seeds)-1]...), seed)
	}
	for i := range 20_000 {
		line := slices.Clone(seeds[random.IntN(len(seeds))])
		for range 1 + random.IntN(2) {
			line[random.IntN(len(line))] = pool[random.IntN(len(pool))]
		}
		var edge uint8
		if i%100 == 0 {
			edge = uint8(random.Uint32()) | 7
		}
		checkReader(t, parser, []byte(strings.Join(line, "")), edge)
	}
}

func newParser(tb testing.TB) *frame.Parser {
	parser, err := frame.NewParser(frame.Markers{Open: "<a>", Close: "</a>", Secret: "0123456789abcdef", Defused: "----------------"})
	if err != nil {
		tb.Fatal(err)
	}
	return parser
}

func checkReader(t *testing.T, parser *frame.Parser, data []byte, edge uint8) {
	data = bytes.TrimLeft(bytes.ReplaceAll(data, []byte("\n"), nil), "\uFEFF")
	line := frame.LineOf(data)
	if edge%8 == 7 {
		// Spooled, with the edge of the reader's window somewhere in the line.
		var spool frame.Spool
		defer spool.Reset()
		if _, err := spool.Write(append(bytes.Repeat([]byte(" "), 320<<10-int(edge/2)), data...)); err != nil {
			t.Fatal(err)
		}
		line = spool.Line()
	}
	var scanned strings.Builder
	got, err := parser.Parse(line, &scanned)
	want, isJSON := oracle(data)
	if err != nil || got.IsJSON() != isJSON {
		t.Fatalf("kind %d, error %v; jsontext says JSON is %v", got.Kind, err, isJSON)
	}
	if !isJSON {
		return
	}
	if text := strings.Join(want, "\n\n"); scanned.String() != text && scanned.String() != text+"\n\n" {
		t.Fatalf("scanned %q, want %q", &scanned, want)
	}
	checkPlaces(t, parser, line, &got, want)
	for _, warning := range []string{"", "careful"} {
		var out bytes.Buffer
		w := bufio.NewWriter(&out)
		if err := parser.Splice(w, line, &got, warning, []byte("{}")); err != nil || w.Flush() != nil {
			t.Fatal(err)
		}
		if !json.Valid(out.Bytes()) || bytes.IndexAny(out.Bytes(), "\r\n") != out.Len()-1 || !strings.Contains(out.String(), warning) {
			t.Fatalf("not one line of JSON with its warning: %q", &out)
		}
	}
}

// checkPlaces locates each whole string, and all the media.
func checkPlaces(t *testing.T, parser *frame.Parser, line frame.Line, f *frame.Frame, texts []string) {
	var (
		places  []frame.Place
		lengths []int64
		offset  int64
	)
	for _, text := range texts {
		length := int64(len(text))
		if length > 0 && len(places) < 16 {
			places, lengths = append(places, frame.Place{Start: offset, End: offset + length}), append(lengths, length)
		}
		offset += length + 2
	}
	if err := parser.Locate(line, f, places); err != nil {
		t.Fatal(err)
	}
	for i, place := range places {
		if !strings.HasPrefix(place.Path, "/") || strings.ContainsAny(place.Path, " \"<~") || place.Start != 0 || place.End != lengths[i] {
			t.Fatalf("a string of %d bytes is at %+v", lengths[i], place)
		}
	}
	media, _, err := parser.Media(line, f, 16)
	for _, m := range media {
		if m.Path == "" || err != nil {
			t.Fatalf("media %+v, error %v", media, err)
		}
	}
}
