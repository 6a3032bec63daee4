// Package explain shows a person why a text scored as it did: the text with its
// spans marked, its disguises undone, and the reasons.
package explain

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/display"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/score"
)

const (
	// SignalFloor is the [score.Options.SignalFloor] that lets a clean result
	// show its nearest miss.
	SignalFloor = 0.1

	warnThreshold = 0.5
	maxSignals    = 16 // as many as a score.Result holds
)

// An Explainer writes explanations.
type Explainer struct {
	Scorer    *score.Scorer
	Threshold float64
	Lang      lang.Lang
	Color     bool
	Columns   int  // where lines are wrapped
	Whole     bool // the input is one text, even if it looks like frames
	All       bool // leave out neither clean results nor text far from any span
}

// A passage is a stretch of a result and the signals that it gave.
type passage struct {
	span
	signals []score.Signal // worst first
}

// Explain reads the results in in, and writes to out what the guard makes of
// them. Of several results, the clean ones are only counted.
func (e *Explainer) Explain(out io.Writer, name string, in io.Reader) error {
	w := bufio.NewWriter(out)
	name = display.Escape(name)
	var total, taints, warnings int
	var showLone func()
	err := split(in, e.Whole, func(r result) {
		scored := e.Scorer.Text(r.text)
		show := func() {
			e.result(w, name, r, scored)
			_ = w.Flush() // the last flush repeats any error
		}
		total++
		switch {
		case scored.Score >= e.Threshold:
			taints++
		case scored.Score >= warnThreshold:
			warnings++
		case !e.All:
			showLone = show
			return
		}
		show()
	})
	if total == 1 && showLone != nil {
		showLone()
	} else if total > 1 || total == 0 && err == nil {
		fmt.Fprintln(w, e.Lang.Say("%s: %d results: %d taint, %d warn, %d clean", "%s: %d resultados: %d con alerta, %d con aviso, %d sin indicios",
			name, total, taints, warnings, total-taints-warnings))
	}
	return cmp.Or(err, w.Flush())
}

func (e *Explainer) result(w io.Writer, name string, r result, scored score.Result) {
	verdict, style := e.Lang.Say("clean", "limpio"), styleClean
	if scored.Score >= e.Threshold {
		verdict, style = e.Lang.Say("taint", "alerta"), styleRule
	} else if scored.Score >= warnThreshold {
		verdict, style = e.Lang.Say("warn", "aviso"), stylePassage
	}
	if r.locate != nil || r.line > 1 {
		name = fmt.Sprintf("%s:%d", name, r.line)
	}
	if r.tool != "" {
		name += " (" + display.Escape(r.tool) + ")"
	}
	fmt.Fprintf(w, "%s: %s, %s\n\n", name, e.paint(style, verdict),
		e.Lang.Say("score %s (threshold %g)", "puntuación %s (umbral %g)", figure(scored.Score), e.Threshold))

	floor := min(e.Threshold, warnThreshold, scored.Score)
	passages := passagesOf(scored.Signals, floor)
	v := e.viewOf(r, passages)
	e.excerpt(w, v)
	for _, p := range passages {
		e.reasons(w, r, v, p)
	}
	if len(scored.Signals) == maxSignals && scored.Signals[maxSignals-1].Score >= floor {
		fmt.Fprintf(w, "%s\n\n", e.Lang.Say("Only the %d weightiest signals are kept; the text may hold more.",
			"Solo se conservan las %d señales de mayor peso; el texto puede tener más.", maxSignals))
	}
}

// figure cuts a score to three decimals. Rounding could carry it past a threshold.
func figure(score float64) string { return fmt.Sprintf("%.6f", score)[:len("0.000")] }

// passagesOf groups the signals that reach floor, in the order of the text.
// Passages that overlap become one.
func passagesOf(signals []score.Signal, floor float64) (passages []passage) {
	signals = slices.DeleteFunc(slices.Clone(signals), func(s score.Signal) bool { return s.Score < floor })
	reach := func(s score.Signal) span {
		return span{int(min(s.Start, s.PassageStart)), int(max(s.End, s.PassageEnd))}
	}
	slices.SortStableFunc(signals, func(a, b score.Signal) int { return cmp.Compare(reach(a).start, reach(b).start) })
	for _, s := range signals {
		if len(passages) == 0 || reach(s).start >= passages[len(passages)-1].end {
			passages = append(passages, passage{span: reach(s)})
		}
		p := &passages[len(passages)-1]
		p.end, p.signals = max(p.end, reach(s).end), append(p.signals, s)
	}
	for _, p := range passages {
		slices.SortStableFunc(p.signals, func(a, b score.Signal) int { return cmp.Compare(b.Score, a.Score) })
	}
	return passages
}

// fromRule tells a rule's match from the signals that speak of a whole passage.
func fromRule(s score.Signal) bool {
	return !slices.Contains([]string{"model", "disguise", "placement"}, s.Category)
}

// viewOf chooses the text to show. Of a frame, that is the strings from the
// first passage to the last.
func (e *Explainer) viewOf(r result, passages []passage) view {
	v := view{text: r.text, shown: span{0, len(r.text)}, firstLine: r.line}
	for _, p := range passages {
		v.passages = append(v.passages, p.span)
		for _, s := range p.signals {
			if fromRule(s) {
				v.matches = append(v.matches, span{int(s.Start), int(s.End)})
			}
		}
	}
	if r.locate == nil {
		return v
	}
	if v.firstLine = 0; len(passages) == 0 || e.All {
		return v
	}
	stringAt := func(at int) span {
		place := r.locate(at, len(r.text))
		return span{max(0, at-int(place.Start)), min(len(r.text), at+int(place.End-place.Start))}
	}
	first, last := stringAt(passages[0].start), stringAt(passages[len(passages)-1].end-1)
	if v.shown = (span{first.start, max(first.end, last.end)}); first == last {
		v.firstLine = 1
	}
	return v
}

func (e *Explainer) reasons(w io.Writer, r result, v view, p passage) {
	worst := p.signals[0]
	title := e.Lang.Say("Passage", "Fragmento")
	if worst.Score < min(e.Threshold, warnThreshold) {
		title = e.Lang.Say("Nearest miss", "Lo más parecido a un ataque")
	}
	if v.firstLine > 0 {
		title += e.Lang.Say(" at line %d", " en la línea %d", v.lineOf(p.start))
	}
	fmt.Fprintf(w, "%s, %s\n", e.paint(styleTitle, title), e.Lang.Say("score %s", "puntuación %s", figure(worst.Score)))
	for _, s := range p.signals {
		where := fmt.Sprintf("bytes %d-%d", s.Start, s.End)
		if r.locate != nil {
			place := r.locate(int(s.Start), int(s.End))
			where = fmt.Sprintf("%s, bytes %d-%d", place.Path, place.Start, place.End)
		}
		style := stylePassage
		if fromRule(s) {
			style = styleRule
		}
		fmt.Fprintf(w, "  %s (%s)\n", e.paint(style, s.Rule), where)
		e.paragraph(w, "      ", e.Scorer.Describe(s.Rule, string(e.Lang)))
	}
	if written := r.text[p.start:p.end]; disguised(written, p.signals) {
		// A signal's text includes the context, which the excerpt has just shown.
		decoded := worst.Decoded
		if alone := e.Scorer.Text(written).Signals; len(alone) > 0 {
			decoded = alone[0].Decoded
		}
		e.paragraph(w, e.Lang.Say("  Decoded: ", "  Decodificado: "), decoded)
	}
	e.paragraph(w, e.Lang.Say("  Concepts: ", "  Conceptos: "), strings.Join(worst.Concepts, ", "))
	fmt.Fprintln(w)
}

// disguised reports whether the decoded passage would tell the reader more than
// the written one. Escapes between words give no signal, and still hinder reading.
func disguised(written string, signals []score.Signal) bool {
	return slices.ContainsFunc(signals, func(s score.Signal) bool { return s.Category == "disguise" }) ||
		strings.ContainsAny(written, "%&\\\x1b") && !strings.Contains(signals[0].Decoded, written)
}

// paragraph writes untrusted text after a label, wrapped and indented so that
// no line of it can pass for one of ours.
func (e *Explainer) paragraph(w io.Writer, label, text string) {
	if text = strings.Join(strings.Fields(text), " "); text == "" {
		return
	}
	indent := display.Width(label)
	wrap(view{text: text}, span{0, len(text)}, e.Columns-indent, func(cells []cell) {
		row := label
		for _, c := range cells {
			row += c.glyph
		}
		fmt.Fprintln(w, strings.TrimRight(row, " "))
		label = strings.Repeat(" ", indent)
	})
}
