package display

import (
	"fmt"
	"io"
	"strings"
	"time"
)

// A Bar shows on one line of a terminal how far some work has come. It is not
// safe for concurrent use.
type Bar struct {
	out     io.Writer
	columns int
	drawn   time.Time
}

// NewBar returns a bar of at most the given width. With a width of 0, as
// [Columns] gives for a file or a pipe, it draws nothing.
func NewBar(out io.Writer, columns int) *Bar {
	// Filling the last column makes some terminals start a new line.
	return &Bar{out: out, columns: min(columns-1, 72)}
}

// Show redraws the bar, at most ten times a second. If total is not known, and
// so 0, it shows the label alone. The label must be in ASCII.
func (b *Bar) Show(done, total int64, label string) {
	if b.columns <= 0 || time.Since(b.drawn) < 100*time.Millisecond {
		return
	}
	b.drawn = time.Now()
	if total > 0 {
		share, cells := min(float64(done)/float64(total), 1), b.columns/2
		full := int(share * float64(cells))
		label = fmt.Sprintf("[%s%s] %3.0f%%  %s", strings.Repeat("#", full), strings.Repeat("-", cells-full), 100*share, label)
	}
	fmt.Fprintf(b.out, "\r%-*.*s", b.columns, b.columns, label)
}

// Clear erases the bar, so that other output can take its line.
func (b *Bar) Clear() {
	if !b.drawn.IsZero() {
		fmt.Fprintf(b.out, "\r%*s\r", b.columns, "")
		b.drawn = time.Time{}
	}
}
