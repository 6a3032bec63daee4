// Package display puts untrusted text, tables and progress before a person.
package display

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"centinela.example/centinela-pipe/pipeline"
)

// Columns returns the width of the terminal that w writes to, or 0 if it writes
// to something else.
func Columns(w io.Writer) int {
	f, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(f.Fd())) {
		return 0
	}
	if columns, _, err := term.GetSize(int(f.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

// WantsColor reports whether w is a terminal on which colour is welcome.
func WantsColor(w io.Writer) bool {
	// Of Windows' consoles, only Windows Terminal takes colour codes unasked.
	if runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == "" {
		return false
	}
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && Columns(w) > 0
}

// Glyph returns how to show the start of text, and how many bytes that stands
// for. What [pipeline.Escape] spells out is shown as <U+200B> or, for a byte that
// is not UTF-8, <FF>: a report must tell it from an escape that the text itself
// holds. A long run of such characters is counted instead: <U+E0041 +35>.
func Glyph(text string) (glyph string, size int) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case r == utf8.RuneError && size == 1:
		return fmt.Sprintf("<%02X>", text[0]), 1
	case r == '\t':
		return "    ", 1
	case !unseen(r):
		return text[:size], size
	}
	const longRun = 4
	end := strings.IndexFunc(text, func(r rune) bool { return !unseen(r) || r == '\t' })
	if end < 0 {
		end = len(text)
	}
	if count := utf8.RuneCountInString(text[:end]); count >= longRun {
		return fmt.Sprintf("<%U +%d>", r, count-1), end
	}
	return fmt.Sprintf("<%U>", r), size
}

func unseen(r rune) bool {
	char := string(r)
	return pipeline.Escape(char) != char
}

// Escape returns text as one line that is safe to print. See [Glyph].
func Escape(text string) string {
	var out strings.Builder
	for text != "" {
		glyph, size := Glyph(text)
		out.WriteString(glyph)
		text = text[size:]
	}
	return out.String()
}

// Width returns how many columns of a terminal escaped text takes.
func Width(text string) (columns int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}

// Table lays out rows of escaped text in columns. Each byte of align says how
// its column is set: 'l' for left and 'r' for right.
func Table(align string, rows [][]string) string {
	widths := make([]int, len(align))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], Width(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-Width(cell))
			if align[i] == 'r' {
				cell, padding = padding, cell
			}
			line.WriteString(cell + padding + "  ")
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return out.String()
}
