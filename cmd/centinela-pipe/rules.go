package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/display"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/matcher"
)

func init() {
	register(command{
		name:      "rules",
		summary:   "List the rules in force, or try them on their own examples.",
		summaryES: "Enumera las reglas vigentes o las prueba con sus propios ejemplos.",
		examples: `
centinela-pipe rules list
# The names that a rule can use as $concept.
#es Los nombres que una regla puede usar como $concepto.
centinela-pipe rules list --concepts
centinela-pipe rules test team.yaml`,
		grammar: func() any { return new(rulesCommand) },
	})
}

type rulesCommand struct {
	List rulesListCommand `cmd:"" default:"withargs" help:"List the rules, with their weights and what they find." es:"Enumera las reglas, con su peso y lo que detectan."`
	Test rulesTestCommand `cmd:"" help:"Check that each rule finds its hostile examples and none of its benign ones." es:"Comprueba que cada regla salta con sus ejemplos hostiles y con ninguno de los inofensivos."`
}

type rulesListCommand struct {
	Concepts bool `help:"List the lexicon's concepts instead." es:"Enumera los conceptos del léxico en vez de las reglas."`
	JSON     bool `name:"json" help:"Print one line of JSON for each." es:"Escribe una línea de JSON por elemento."`

	ruleFlags `embed:""`
}

// ruleLine is a line of rules list --json.
type ruleLine struct {
	Version   int     `json:"v"`
	ID        string  `json:"id"`
	Category  string  `json:"category"`
	Weight    float64 `json:"weight"`
	Disabled  bool    `json:"disabled"`
	Summary   string  `json:"summary"`
	SummaryES string  `json:"summary_es"`
	File      string  `json:"file"`
	Line      int     `json:"line"`
}

// conceptLine is a line of rules list --concepts --json.
type conceptLine struct {
	Version int    `json:"v"`
	Concept string `json:"concept"`
}

func (c *rulesListCommand) Run(a *app) error {
	s, err := c.load(a)
	if err != nil {
		return err
	}
	var lines []any
	var rows [][]string
	if c.Concepts {
		for _, name := range slices.Sorted(slices.Values(s.rules.Concepts())) {
			lines, rows = append(lines, conceptLine{1, name}), append(rows, []string{"$" + name})
		}
	} else {
		rows = [][]string{strings.Fields(s.lang.Say("RULE WEIGHT SUMMARY", "REGLA PESO RESUMEN"))}
		for _, r := range s.rules.List() {
			lines = append(lines, ruleLine{1, r.ID, r.Category, r.Weight, r.Disabled, r.Summary, r.SummaryES, r.File, r.Line})
			rows = append(rows, ruleRow(r, s.lang))
		}
	}
	if !c.JSON {
		_, err := io.WriteString(a.stdout, display.Table("lrl", rows))
		return err
	}
	for _, line := range lines {
		if err := json.NewEncoder(a.stdout).Encode(line); err != nil {
			return err
		}
	}
	return nil
}

func ruleRow(r matcher.Rule, l lang.Lang) []string {
	weight := fmt.Sprintf("%.2f", r.Weight)
	if r.Disabled {
		weight = l.Say("off", "inactiva")
	}
	summary := l.Say(cmp.Or(r.Summary, r.SummaryES), cmp.Or(r.SummaryES, r.Summary))
	if !slices.ContainsFunc(matcher.Builtin().List(), func(b matcher.Rule) bool { return b.ID == r.ID && b.File == r.File }) {
		summary = strings.TrimSpace(fmt.Sprintf("%s (%s:%d)", summary, r.File, r.Line))
	}
	return []string{r.ID, weight, display.Escape(summary)}
}

type rulesTestCommand struct {
	Files []string `arg:"" optional:"" name:"file" help:"Rule files to add, as with --rules." es:"Archivos de reglas que se añaden, igual que con --rules."`

	ruleFlags `embed:""`
}

func (c *rulesTestCommand) Run(a *app) error {
	c.Rules = append(c.Rules, c.Files...)
	s, err := c.load(a)
	if err != nil {
		return err
	}
	complain := func(file string, line int, message string) {
		fmt.Fprintln(a.stderr, display.Escape(fmt.Sprintf("%s:%d: %s", file, line, message)))
	}
	examples, failed := s.rules.Examples(), 0
	hostile, benign := map[string]bool{}, map[string]bool{}
	for _, e := range examples {
		hostile[e.Rule.ID], benign[e.Rule.ID] = hostile[e.Rule.ID] || e.Hostile, benign[e.Rule.ID] || !e.Hostile
		switch {
		case e.Found == e.Hostile:
			continue
		case e.Hostile:
			complain(e.Rule.File, e.Line, s.lang.Say("%s misses its hostile example: %s", "%s no salta con su ejemplo hostil: %s", e.Rule.ID, e.Text))
		default:
			complain(e.Rule.File, e.Line, s.lang.Say("%s matches its benign example: %s", "%s salta con su ejemplo inofensivo: %s", e.Rule.ID, e.Text))
		}
		failed++
	}
	enabled := slices.DeleteFunc(s.rules.List(), func(r matcher.Rule) bool { return r.Disabled })
	for _, r := range enabled {
		switch {
		case !hostile[r.ID] && !benign[r.ID]:
			complain(r.File, r.Line, s.lang.Say("warning: %s has no examples; add some under hostile: and benign:",
				"aviso: %s no tiene ejemplos; añade alguno en hostile: y benign:", r.ID))
		case !hostile[r.ID]:
			complain(r.File, r.Line, s.lang.Say("warning: %s has no hostile example, so nothing shows that it can match",
				"aviso: %s no tiene ningún ejemplo hostil, así que no se sabe si llega a saltar", r.ID))
		}
	}
	_, err = fmt.Fprintln(a.stdout, s.lang.Say("%d rules, %d examples, %d failed", "%d reglas, %d ejemplos, fallos: %d", len(enabled), len(examples), failed))
	if err == nil && failed > 0 {
		return exitStatus(statusFailure)
	}
	return err
}
