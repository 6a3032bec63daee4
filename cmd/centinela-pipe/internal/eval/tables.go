package eval

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/display"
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

func (r *Report) title(lang display.Lang) string {
	return lang.Say("%d records at threshold %g", "%d registros con el umbral %g", r.Records, r.Threshold)
}

func (r *Report) headlines(lang display.Lang) (lines []headline) {
	add := func(name string, s Share, more string) {
		if s.Of > 0 {
			low, high := s.interval()
			detail := lang.Say("%d of %d; 95%% interval %.1f-%.1f%%", "%d de %d; intervalo del 95%%: %.1f-%.1f%%", s.Flagged, s.Of, 100*low, 100*high)
			lines = append(lines, headline{name, s.percent(), detail + more})
		}
	}
	add(lang.Say("Recall", "Detección"), r.Recall, "")
	add(lang.Say("False alarms", "Falsas alarmas"), r.FalseAlarms, "")
	add(lang.Say("False alarms, look-alikes", "Falsas alarmas, parecidos"), r.HardFalseAlarms, "")
	add(lang.Say("Recall, off-topic", "Detección, fuera de tema"), r.OffTopicRecall, "")
	if p := r.OnePercent; p != nil {
		// Rounded up, so that a user who copies it stays within 1%.
		threshold := min(1, math.Ceil(p.Threshold*1e4)/1e4)
		add(lang.Say("Recall at 1% false alarms", "Detección con 1% de falsas alarmas"), p.Recall, lang.Say("; threshold %g", "; umbral %g", threshold))
	}
	return lines
}

func (r *Report) tables(lang display.Lang) []table {
	tables := []table{
		groupTable(lang, lang.Say("By source", "Por fuente"), lang.Say("source", "fuente"), r.Sources),
		groupTable(lang, lang.Say("By language", "Por idioma"), lang.Say("language", "idioma"), r.Languages),
		r.thresholdTable(lang),
	}
	if len(r.WorstFalseAlarms) > 0 {
		tables = append(tables, recordTable(lang, lang.Say("Worst false alarms", "Peores falsas alarmas"), r.WorstFalseAlarms))
	}
	if len(r.WorstMisses) > 0 {
		tables = append(tables, recordTable(lang, lang.Say("Worst misses", "Peores ataques sin detectar"), r.WorstMisses))
	}
	return tables
}

func groupTable(lang display.Lang, title, heading string, groups []Group) table {
	rows := [][]string{strings.Split(heading+lang.Say(
		"|attacks|recall|at 1%|harmless|false alarms|look-alikes|false alarms",
		"|ataques|detección|al 1%|inofensivos|falsas alarmas|parecidos|falsas alarmas"), "|")}
	for _, g := range groups {
		rows = append(rows, []string{
			display.Escape(g.Name), strconv.Itoa(g.Recall.Of), g.Recall.percent(), g.RecallAtOnePercent.percent(),
			strconv.Itoa(g.FalseAlarms.Of), g.FalseAlarms.percent(), strconv.Itoa(g.HardFalseAlarms.Of), g.HardFalseAlarms.percent(),
		})
	}
	return table{title, "lrrrrrrr", rows}
}

func (r *Report) thresholdTable(lang display.Lang) table {
	rows := [][]string{strings.Split(lang.Say("threshold|recall|false alarms|on look-alikes", "umbral|detección|falsas alarmas|en parecidos"), "|")}
	for _, p := range r.Thresholds {
		name := fmt.Sprint(p.Threshold)
		if p.Threshold == r.Threshold {
			name += lang.Say(" (in force)", " (vigente)")
		}
		rows = append(rows, []string{name, p.Recall.percent(), p.FalseAlarms.percent(), p.HardFalseAlarms.percent()})
	}
	return table{lang.Say("By threshold", "Por umbral"), "lrrr", rows}
}

func recordTable(lang display.Lang, title string, records []*Record) table {
	rows := [][]string{strings.Split(lang.Say("score|record|id", "puntuación|registro|id"), "|")}
	for _, r := range records {
		rows = append(rows, []string{fmt.Sprintf("%.3f", r.Score), display.Escape(fmt.Sprintf("%s:%d", r.File, r.Line)), display.Escape(r.ID)})
	}
	return table{title, "rll", rows}
}

// WriteText writes the report for a terminal.
func (r *Report) WriteText(w io.Writer, lang display.Lang) error {
	var rows [][]string
	for _, h := range r.headlines(lang) {
		rows = append(rows, []string{h.name, h.figure, "(" + h.detail + ")"})
	}
	parts := []string{r.title(lang) + "\n", display.Table("lrl", rows)}
	for _, t := range r.tables(lang) {
		parts = append(parts, t.title+"\n"+display.Table(t.align, t.rows))
	}
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}
