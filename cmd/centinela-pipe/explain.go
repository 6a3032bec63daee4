package main

import (
	"cmp"
	"fmt"
	"math"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/display"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/explain"
	"centinela.example/centinela-pipe/score"
)

func init() {
	register(command{
		name:      "explain",
		summary:   "Show a text with its suspicious spans marked, its disguises undone, and the reasons.",
		summaryES: "Muestra qué partes de un texto son sospechosas, qué esconden y por qué.",
		examples: `
centinela-pipe explain page.html
curl -s https://news.example | centinela-pipe explain
# Try a rule of your own on recorded frames.
#es Probar una regla propia con resultados ya grabados.
centinela-pipe explain --rules team.yaml results.ndjson.zst`,
		grammar: func() any { return new(explainCommand) },
	})
}

type explainCommand struct {
	Files []string `arg:"" optional:"" name:"file" help:"Plain text or frames, perhaps in gzip or zstd (default: standard input)." es:"Texto o resultados en NDJSON, que pueden ir en gzip o zstd (por defecto, la entrada estándar)."`

	Text  bool   `help:"Take each file as one text, even if its lines are JSON." es:"Trata cada archivo como un solo texto, aunque sus líneas sean JSON."`
	All   bool   `help:"Show all the text, and clean results too." es:"Muestra el texto entero, y también los resultados limpios."`
	Color string `enum:"auto,always,never" default:"auto" placeholder:"WHEN" help:"Highlight in colour: auto (on a terminal, unless NO_COLOR is set), always or never." es:"Resalta en color: auto (en una terminal, salvo que esté definida NO_COLOR), always o never."`

	scoringFlags `embed:""`
}

func (c *explainCommand) Run(a *app) error {
	s, err := c.load(a)
	if err != nil {
		return err
	}
	floor := max(min(s.threshold, explain.SignalFloor), math.SmallestNonzeroFloat64) // 0 would mean the default
	e := explain.Explainer{
		Scorer:    score.New(score.Options{Rules: s.rules, SignalFloor: floor}),
		Threshold: s.threshold,
		Lang:      s.lang,
		Color:     c.Color == "always" || c.Color == "auto" && display.WantsColor(a.stdout),
		Columns:   cmp.Or(display.Columns(a.stdout), 100),
		Whole:     c.Text,
		All:       c.All,
	}
	if len(c.Files) == 0 {
		c.Files = []string{"-"}
	}
	var failure error
	for _, path := range c.Files {
		if err := explainFile(a, &e, path); err != nil {
			failure = exitStatus(a.report(err))
		}
	}
	return failure
}

func explainFile(a *app, e *explain.Explainer, path string) error {
	name, in, err := a.openInput(path)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := e.Explain(a.stdout, name, in); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
