package scan

import (
	"bufio"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"centinela.example/centinela-pipe/score"
)

// Wherever a passage lies, and wherever the buffer ends, its position and lines
// are those that splitting the whole text gives.
func FuzzLocate(f *testing.F) {
	f.Add("one\n\n  dos  años\r\nthree and a long, long line\nfour", uint16(7), uint16(14))
	f.Add("a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl\n", uint16(20), uint16(2))
	f.Fuzz(func(t *testing.T, text string, at, size uint16) {
		start, end := int(at), int(at)+int(size)
		if size == 0 || end > len(text) || !utf8.ValidString(text[:start]) || !utf8.ValidString(text[start:end]) || !utf8.ValidString(text[end:]) || len(text) > maxLineText/2 {
			t.Skip()
		}
		signal := score.Signal{Start: int64(start), End: int64(end), PassageStart: int64(start), PassageEnd: int64(end)}
		got := findingsOf([]score.Signal{signal}, newCursor(bufio.NewReaderSize(strings.NewReader(text), 16), '\n'))[0]

		position := func(offset int) Position {
			lines := strings.Split(text[:offset], "\n")
			return Position{len(lines), 1 + utf8.RuneCountInString(lines[len(lines)-1])}
		}
		if got.Start != position(start) || got.End != position(end) {
			t.Errorf("got %v to %v, want %v to %v", got.Start, got.End, position(start), position(end))
		}
		var want []string
		for _, l := range strings.Split(text, "\n")[position(start).Line-1 : 1+strings.Count(text[:end-1], "\n")] {
			if words := strings.Fields(l); len(words) > 0 {
				want = append(want, strings.Join(words, " "))
			}
		}
		if len(want) < maxLines-1 && !slices.EqualFunc(got.lines, want, func(l line, text string) bool { return l.text == text }) {
			t.Errorf("got %q, want %q", got.lines, want)
		}
	})
}
