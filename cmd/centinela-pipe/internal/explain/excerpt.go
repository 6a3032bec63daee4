package explain

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/display"
)

// How much of a text is shown, in bytes unless the name says lines.
const (
	shortText    = 2000 // a text up to this long is shown whole
	contextLines = 2
	contextSize  = 240  // bounds the context where lines are long
	longPassage  = 1200 // of a longer passage, such as a run of base64, only the ends are shown
)

// A style is the parameters of a terminal's colour code.
type style string

const (
	stylePlain   style = ""
	styleRule    style = "1;31"
	stylePassage style = "33"
	styleClean   style = "32"
	styleTitle   style = "1"
	styleGutter  style = "2"
)

func (e *Explainer) paint(s style, text string) string {
	if !e.Color || s == stylePlain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// A span is the bytes of a text from start up to end.
type span struct{ start, end int }

// A view is a text and what to mark in it.
type view struct {
	text      string
	shown     span
	firstLine int    // the number of the line at shown.start, or 0 for no numbers
	passages  []span // in order, and apart
	matches   []span
}

func (v view) lineOf(at int) int {
	return v.firstLine + strings.Count(v.text[v.shown.start:max(at, v.shown.start)], "\n")
}

func (v view) styleOf(s span) style {
	meets := func(o span) bool { return o.start < s.end && s.start < o.end }
	switch {
	case slices.ContainsFunc(v.matches, meets):
		return styleRule
	case slices.ContainsFunc(v.passages, meets):
		return stylePassage
	}
	return stylePlain
}

// stretches returns the parts of a long text that are worth showing, in order.
func (v view) stretches() (parts []span) {
	add := func(start, end int) {
		start, end = v.snap(start), v.snap(end)
		if n := len(parts); n > 0 && start <= parts[n-1].end {
			parts[n-1].end = max(parts[n-1].end, end)
		} else {
			parts = append(parts, span{start, end})
		}
	}
	if len(v.passages) == 0 {
		add(v.shown.start, v.after(v.shown.start))
	}
	for _, p := range v.passages {
		start := v.before(p.start)
		if p.end-p.start > longPassage {
			add(start, p.start+contextSize)
			start = p.end - contextSize
		}
		add(start, v.after(p.end))
	}
	return parts
}

// snap moves back to the start of a character.
func (v view) snap(at int) int {
	for i := at; i > max(at-utf8.UTFMax, v.shown.start) && i < len(v.text); i-- {
		if utf8.RuneStart(v.text[i]) {
			return i
		}
	}
	return at
}

// before returns where the context of a passage that starts at at begins.
func (v view) before(at int) int {
	limit := max(v.shown.start, at-contextSize)
	lines := strings.SplitAfter(v.text[limit:max(at, limit)], "\n")
	for i, line := range lines[:len(lines)-1] {
		// The first line is incomplete, unless the text starts with it.
		if i < len(lines)-1-contextLines || i == 0 && limit > v.shown.start {
			limit += len(line)
		}
	}
	return limit
}

// after returns where the context of a passage that ends at at stops.
func (v view) after(at int) int {
	limit := min(v.shown.end, at+contextSize)
	lines := strings.SplitAfter(v.text[min(at, limit):limit], "\n")
	for i, line := range lines[1:] {
		if i >= contextLines || i == len(lines)-2 && limit < v.shown.end {
			limit -= len(line)
		}
	}
	return limit
}

// excerpt writes the text behind a gutter. Without colour, each marked row has
// another under it, with ^ below a rule's match and ~ below the rest of a passage.
func (e *Explainer) excerpt(w io.Writer, v view) {
	parts := []span{v.shown}
	if !e.All && v.shown.end-v.shown.start > shortText {
		parts = v.stretches()
	}
	p := printer{Explainer: e, w: w, view: v, digits: len(strconv.Itoa(v.lineOf(v.shown.end)))}
	done := v.shown.start
	for _, part := range parts {
		p.skip(part.start - done)
		at, number := part.start, v.lineOf(part.start)
		for line := range strings.Lines(v.text[part.start:part.end]) {
			content := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
			if v.firstLine > 0 {
				p.line(strconv.Itoa(number), span{at, at + len(content)})
			} else if content != "" { // blank lines are what separates a frame's strings
				p.line("", span{at, at + len(content)})
			}
			at, number = at+len(line), number+1
		}
		done = part.end
	}
	p.skip(v.shown.end - done)
	fmt.Fprintln(w)
}

type printer struct {
	*Explainer
	view
	w      io.Writer
	digits int
}

// A cell is one glyph as it will be printed.
type cell struct {
	glyph string
	width int
	style style
}

func (p printer) skip(size int) {
	if size > 0 {
		fmt.Fprintln(p.w, p.paint(styleGutter, fmt.Sprintf("%*s : ", p.digits+2, "")+
			p.Lang.Say("%d bytes left out; --all shows them", "%d bytes omitidos; --all los muestra", size)))
	}
}

// line writes one line of the text, in as many rows as it takes.
func (p printer) line(number string, s span) {
	wrap(p.view, s, p.Columns-p.digits-len("   | "), func(cells []cell) {
		p.row(number, cells)
		number = ""
	})
}

// wrap divides a span of v into rows of at most room columns.
func wrap(v view, s span, room int, row func([]cell)) {
	var cells []cell
	used := 0
	for at := s.start; at < s.end; {
		glyph, size := display.Glyph(v.text[at:s.end])
		c := cell{glyph, display.Width(glyph), v.styleOf(span{at, at + size})}
		for len(cells) > 0 && used+c.width > max(room, 20) {
			end := wrapAt(cells)
			row(cells[:end])
			for _, done := range cells[:end] {
				used -= done.width
			}
			cells = slices.Delete(cells, 0, end)
		}
		cells, used, at = append(cells, c), used+c.width, at+size
	}
	row(cells)
}

// wrapAt returns how many cells stay on a full row: up to a space, if one is near the end.
func wrapAt(cells []cell) int {
	for end := len(cells); end > len(cells)*2/3; end-- {
		if cells[end-1].glyph == " " {
			return end
		}
	}
	return len(cells)
}

func (p printer) row(number string, cells []cell) {
	var text, marks strings.Builder
	for len(cells) > 0 {
		var run strings.Builder
		style, mark := cells[0].style, " "
		switch style {
		case styleRule:
			mark = "^"
		case stylePassage:
			mark = "~"
		}
		for ; len(cells) > 0 && cells[0].style == style; cells = cells[1:] {
			run.WriteString(cells[0].glyph)
			marks.WriteString(strings.Repeat(mark, cells[0].width))
		}
		text.WriteString(p.paint(style, run.String()))
	}
	gutter := p.paint(styleGutter, fmt.Sprintf("%*s |", p.digits+2, number))
	fmt.Fprintln(p.w, strings.TrimRight(gutter+" "+text.String(), " "))
	// The marks have a gutter of their own, so that no text can imitate them.
	if under := strings.TrimRight(marks.String(), " "); under != "" && !p.Color {
		fmt.Fprintf(p.w, "%*s : %s\n", p.digits+2, "", under)
	}
}
