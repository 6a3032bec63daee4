package scan

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/display"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// A Style says how to write a report.
type Style struct {
	Lang lang.Lang
	// Excerpts adds each passage's text, which only a person should read.
	Excerpts bool
	// AllSkipped names everything that was skipped, in text as in JSON and SARIF.
	AllSkipped bool
	Version    string // of the program
}

// WriteText writes the new findings, what was skipped, and a count.
func (r *Report) WriteText(out io.Writer, s Style) error {
	w, l := bufio.NewWriter(out), s.Lang
	fresh := r.New()
	for _, f := range fresh {
		fmt.Fprintf(w, "%s:%d:%d: %s [%s, %.3f]\n", Printable(f.Path), f.Start.Line, f.Start.Column, Printable(r.reason(f, l)), strings.Join(f.Rules, " "), figure(f.Score))
		if s.Excerpts && f.Excerpt != "" {
			fmt.Fprintf(w, "  | %s\n", Printable(f.Excerpt))
		}
	}
	if len(fresh) > 0 {
		fmt.Fprintln(w)
	}
	r.writeSkipped(w, s)

	counts := []string{l.Say("Findings: %d", "Hallazgos: %d", len(fresh))}
	if n := len(r.Findings) - len(fresh); n > 0 {
		counts = append(counts, l.Say("Accepted: %d", "Aceptados: %d", n))
	}
	counts = append(counts, l.Say("Files scanned: %d. Skipped: %d", "Archivos analizados: %d. Omitidos: %d", len(r.Files), len(r.Skipped)))
	if len(r.Failures) > 0 {
		counts = append(counts, l.Say("Unreadable: %d", "Ilegibles: %d", len(r.Failures)))
	}
	fmt.Fprintln(w, strings.Join(counts, ". ")+".")
	if r.Stale > 0 {
		fmt.Fprintln(w, l.Say("Entries of the baseline that match nothing now: %d. --update-baseline drops them.",
			"Hallazgos aceptados que ya no aparecen: %d. --update-baseline los quita de la lista.", r.Stale))
	}
	return w.Flush()
}

func (r *Report) writeSkipped(w io.Writer, s Style) {
	const few = 5
	byReason := slices.SortedStableFunc(slices.Values(r.Skipped), func(a, b Skip) int { return cmp.Compare(a.Reason, b.Reason) })
	for len(byReason) > 0 {
		why, n := byReason[0].Reason, 0
		fmt.Fprintln(w, s.Lang.Say("Skipped, %s:", "Sin analizar, %s:", why.describe(s.Lang)))
		for ; n < len(byReason) && byReason[n].Reason == why; n++ {
			if n < few || s.AllSkipped {
				fmt.Fprintf(w, "  %s\n", Printable(byReason[n].Path))
			}
		}
		if n > few && !s.AllSkipped {
			fmt.Fprintln(w, s.Lang.Say("  and %d more (--show-skipped names them)", "  y %d más (--show-skipped los enumera)", n-few))
		}
		byReason = byReason[n:]
	}
}

func (why Reason) describe(l lang.Lang) string {
	switch why {
	case Ignored:
		return l.Say("ignored by git (--no-ignore reads them)", "porque git los ignora (--no-ignore los incluye)")
	case Excluded:
		return l.Say("named by --exclude", "por --exclude")
	case GitData:
		return l.Say("git's own data", "por ser datos internos de git")
	case Binary:
		return l.Say("binary (--binary reads them)", "por ser binarios (--binary los incluye)")
	case Document:
		return l.Say("PDF, Office or zip (extract their text and scan that)", "por ser PDF, Office o zip (extrae su texto y analízalo)")
	case Link:
		return l.Say("links that are broken or lead outside (--follow-links follows them)", "por ser enlaces rotos o que llevan fuera (--follow-links los sigue)")
	}
	return l.Say("devices, sockets or named pipes", "por ser dispositivos, sockets o tuberías")
}

// reason says in a sentence why a finding is one.
func (r *Report) reason(f Finding, l lang.Lang) string {
	if f.InName {
		return l.Say("In the name: ", "En el nombre: ") + r.describe(f.Rules[0], l)
	}
	return r.describe(f.Rules[0], l)
}

func (r *Report) describe(rule string, l lang.Lang) string {
	if rule == overflowRule {
		return l.Say("Holds more findings than can be listed, so no baseline can accept it: clean it, or leave it out with --exclude.",
			"Tiene más hallazgos de los que se pueden enumerar, así que no se puede aceptar: límpialo o déjalo fuera con --exclude.")
	}
	return cmp.Or(r.scorer.Describe(rule, string(l)), l.Say("Matches the rule %s.", "Coincide con la regla %s.", rule))
}

// Cause says why the file could not be read, without repeating its name.
func (f Failure) Cause(l lang.Lang) string {
	if e, ok := errors.AsType[*fs.PathError](f.Err); ok {
		return l.Error(e.Err)
	}
	return l.Error(f.Err)
}

// figure cuts a score to three decimals. Rounding could carry it past a threshold.
func figure(score float64) float64 { return math.Floor(score*1000+1e-9) / 1000 }

// Printable returns untrusted text as one line that neither a terminal nor the
// log of a CI service takes for a command.
func Printable(text string) string {
	text = display.Escape(text)
	if strings.HasPrefix(strings.TrimLeft(text, " "), "::") {
		text = strings.Replace(text, ":", "<U+003A>", 1)
	}
	for _, command := range []string{"##[", "##vso[", "##teamcity["} {
		text = strings.ReplaceAll(text, command, strings.TrimSuffix(command, "[")+"<U+005B>")
	}
	return text
}
