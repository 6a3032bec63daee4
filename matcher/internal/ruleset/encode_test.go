package ruleset

import (
	"bytes"
	"testing"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
)

// FuzzDecode gets past the checksum, which Decode does not read.
func FuzzDecode(f *testing.F) {
	small := &Set{Lex: &lexicon.Lexicon{Names: []string{"ai", "user"}, Flags: []uint8{1, 2, 3}}, Rules: make([]Rule, 2), texts: []byte("some text")}
	encoded := small.Encode()
	for size := range len(encoded) + 1 {
		f.Add(encoded[:size])
	}
	for at := headerSize; at < len(encoded); at += alignment {
		huge := bytes.Clone(encoded)
		copy(huge[at:], "\xff\xff\xff\xff\xff\xff\xff\x7f")
		f.Add(huge)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		set, err := Decode(data)
		if err != nil {
			if bytes.Equal(data, encoded) {
				t.Fatal(err)
			}
			return
		}
		// Encoding reads every table to its end.
		if again := set.Encode(); len(again) != len(data) || !Intact(again) {
			t.Fatalf("%d bytes were decoded, and encode to %d", len(data), len(again))
		}
	})
}
