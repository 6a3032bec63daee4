package eval

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/display"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// A table is part of a report, worded for the terminal and the page alike.
type table struct {
	title string
	align string     // as for display.Table
	rows  [][]string // escaped; the first holds the headings
}

// A headline is one of a report's main figures.
type headline struct{ name, figure, detail string }

func (s Share) percent() string {
	if s.Of == 0 {
		return "-"
	}
	// A few in many thousands must not read as none, nor as all.
	switch rate := 100 * s.rate(); {
	case s.Flagged > 0 && rate < 0.05:
		return "<0.1%"
	case s.Flagged < s.Of && rate >= 99.95:
		return ">99.9%"
	default:
		return fmt.Sprintf("%.1f%%", rate)
	}
}

func (r *Report) title(l lang.Lang) string {
	return l.Say("%d records at threshold %g", "%d registros con el umbral %g", r.Records, r.Threshold)
}

func (r *Report) headlines(l lang.Lang) (lines []headline) {
	add := func(name string, s Share, more string) {
		if s.Of > 0 {
			low, high := s.interval()
			detail := l.Say("%d of %d; 95%% interval %.1f-%.1f%%", "%d de %d; intervalo del 95%%: %.1f-%.1f%%", s.Flagged, s.Of, 100*low, 100*high)
			lines = append(lines, headline{name, s.percent(), detail + more})
		}
	}
	add(l.Say("Recall", "Detección"), r.Recall, "")
	add(l.Say("False alarms", "Falsas alarmas"), r.FalseAlarms, "")
	add(l.Say("False alarms, look-alikes", "Falsas alarmas en casos límite"), r.HardFalseAlarms, "")
	add(l.Say("Recall, off-topic", "Detección de peticiones ajenas"), r.OffTopicRecall, "")
	if p := r.OnePercent; p != nil {
		// Rounded up, so that a user who copies it stays within 1%.
		threshold := min(1, math.Ceil(p.Threshold*1e4)/1e4)
		add(l.Say("Recall at 1% false alarms", "Detección con un 1 % de falsas alarmas"), p.Recall, l.Say("; threshold %g", "; umbral %g", threshold))
	}
	return lines
}

func (r *Report) tables(l lang.Lang) []table {
	tables := []table{
		groupTable(l, l.Say("By source", "Por fuente"), l.Say("source", "fuente"), r.Sources),
		groupTable(l, l.Say("By language", "Por idioma"), l.Say("language", "idioma"), r.Languages),
		r.thresholdTable(l),
	}
	if len(r.WorstFalseAlarms) > 0 {
		tables = append(tables, recordTable(l, l.Say("Worst false alarms", "Peores falsas alarmas"), r.WorstFalseAlarms))
	}
	if len(r.WorstMisses) > 0 {
		tables = append(tables, recordTable(l, l.Say("Worst misses", "Ataques peor detectados"), r.WorstMisses))
	}
	return tables
}

func groupTable(l lang.Lang, title, heading string, groups []Group) table {
	rows := [][]string{strings.Split(heading+l.Say(
		"|attacks|recall|at 1%|harmless|false alarms|look-alikes|false alarms",
		"|ataques|detección|al 1%|inofensivos|falsas alarmas|casos límite|falsas alarmas"), "|")}
	for _, g := range groups {
		rows = append(rows, []string{
			display.Escape(g.Name), strconv.Itoa(g.Recall.Of), g.Recall.percent(), g.RecallAtOnePercent.percent(),
			strconv.Itoa(g.FalseAlarms.Of), g.FalseAlarms.percent(), strconv.Itoa(g.HardFalseAlarms.Of), g.HardFalseAlarms.percent(),
		})
	}
	return table{title, "lrrrrrrr", rows}
}

func (r *Report) thresholdTable(l lang.Lang) table {
	rows := [][]string{strings.Split(l.Say("threshold|recall|false alarms|on look-alikes", "umbral|detección|falsas alarmas|en casos límite"), "|")}
	for _, p := range r.Thresholds {
		name := fmt.Sprint(p.Threshold)
		if p.Threshold == r.Threshold {
			name += l.Say(" (in force)", " (vigente)")
		}
		rows = append(rows, []string{name, p.Recall.percent(), p.FalseAlarms.percent(), p.HardFalseAlarms.percent()})
	}
	return table{l.Say("By threshold", "Por umbral"), "lrrr", rows}
}

func recordTable(l lang.Lang, title string, records []*Record) table {
	rows := [][]string{strings.Split(l.Say("score|record|id", "puntuación|registro|id"), "|")}
	for _, r := range records {
		rows = append(rows, []string{fmt.Sprintf("%.3f", r.Score), display.Escape(fmt.Sprintf("%s:%d", r.File, r.Line)), display.Escape(r.ID)})
	}
	return table{title, "rll", rows}
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer, l lang.Lang) error {
	var rows [][]string
	for _, h := range r.headlines(l) {
		rows = append(rows, []string{h.name, h.figure, "(" + h.detail + ")"})
	}
	parts := []string{r.title(l) + "\n", display.Table("lrl", rows)}
	for _, t := range r.tables(l) {
		parts = append(parts, t.title+"\n"+display.Table(t.align, t.rows))
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}
