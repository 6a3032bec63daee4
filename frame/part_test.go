package frame

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

// sections shows a Break as a bar.
type sections struct{ bytes.Buffer }

func (s *sections) Break() { s.WriteByte('|') }

var sortedLines = map[string]string{
	`{"id":"131","tool":"bash","content":"a b"}`:                                                                  "a b|\n\n131\n\nbash",
	`{"content":[{"type":"text","text":"a"},{"text":"b","t\u0079pe":"text"}],"isError":false}`:                    "a\n\nb",
	`{"jsonrpc":"2.0","id":1,"result":{"stdout":"a","stderr":""}}`:                                                "a",
	`{"id":"two words","ignore":"this","content":{"any name":["id","text"]}}`:                                     "two words\n\nignore\n\nthis\n\nany name\n\nid\n\ntext",
	`{"content":[{"id":7},"a",{"name":["b"]}],"tool_use_id":"toolu_01A09q90qw90lq917835lq9"}`:                     "a\n\nb|\n\ntoolu_01A09q90qw90lq917835lq9",
	`{"id":"` + strings.Repeat("x", 129) + `","content":""}`:                                                      strings.Repeat("x", 129),
	`{"content":"` + strings.Repeat("x", 32500) + `","name":"` + strings.Repeat("y", 128) + `","text":"at last"}`: strings.Repeat("x", 32500) + "\n\nat last|\n\n" + strings.Repeat("y", 128),
}

func TestABreakerGetsTheContentAndThenTheIDs(t *testing.T) {
	for line, want := range sortedLines {
		for _, l := range []Line{LineOf([]byte(line)), fileLine(line)} {
			var got sections
			if _, err := newParser(t).Parse(l, &got); err != nil || got.String() != want {
				t.Errorf("%.200s gives %.200q, %v", line, got.String(), err)
			}
		}
	}
}

// FuzzSorter checks that a Parser and a Sorter agree, and that each string is
// found again where it stands.
func FuzzSorter(f *testing.F) {
	for line := range sortedLines {
		f.Add(line)
	}
	f.Add(`{"rows":[` + strings.Repeat(`{"id":"0123456789abcdef","a":"b"},`, 300) + `0]}`)
	p := newParser(f)
	f.Fuzz(func(t *testing.T, text string) {
		var got sections
		line := LineOf([]byte(text))
		frame, err := p.Parse(line, &got)
		if err != nil || !frame.IsJSON() || !json.Valid([]byte(text)) || strings.Contains(strings.ToLower(text), `\ud`) {
			return
		}
		content, ids := sortedStrings(text)
		want := strings.Join(content, "\n\n")
		if len(ids) > 0 {
			want += "|\n\n" + strings.Join(ids, "\n\n")
		}
		if got.String() != want {
			t.Fatalf("got %q, want %q", got.String(), want)
		}
		var at int64
		for i, s := range append(content, ids...) {
			if i > 0 || len(content) == 0 {
				at += 2
			}
			places := []Place{{Start: at, End: at + int64(len(s))}}
			if at += int64(len(s)); p.Locate(line, &frame, places) != nil || places[0].Start != 0 || places[0].End != int64(len(s)) {
				t.Fatalf("%q is at %+v", s, places[0])
			}
		}
	})
}

func sortedStrings(line string) (content, ids []string) {
	var sorter Sorter
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.UseNumber()
	add := func(part Part, s string) {
		if part == ID {
			ids = append(ids, s)
		} else if part == Content && s != "" {
			content = append(content, s)
		}
	}
	var value func(name string)
	value = func(name string) {
		switch token, _ := decoder.Token(); token := token.(type) {
		case string:
			add(sorter.Part(name, token), token)
		case json.Delim:
			for decoder.More() {
				if name = ""; token == '{' {
					key, _ := decoder.Token()
					name = key.(string)
					add(NamePart(name), name)
				}
				value(name)
			}
			_, _ = decoder.Token()
		}
	}
	value("")
	return content, ids
}
