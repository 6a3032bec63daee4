package main

import (
	"fmt"
	"sync"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/display"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/scan"
)

func init() {
	register(command{
		name:      "scan",
		summary:   "Look for prompt injections in files and folders, before an agent reads them.",
		summaryES: "Busca inyecciones de instrucciones en archivos y carpetas antes de que los lea un agente.",
		examples: `
# The exit status is 3 if anything is found.
#es Si encuentra algo, termina con el código 3.
centinela-pipe scan . ~/Downloads/some-skill

# Accept today's findings, and from then on report only new ones.
#es Aceptar los hallazgos de hoy y, en adelante, avisar solo de los nuevos.
centinela-pipe scan --baseline .centinela-baseline.json --update-baseline .
centinela-pipe scan --baseline .centinela-baseline.json --format sarif . > scan.sarif`,
		grammar: func() any { return new(scanCommand) },
	})
}

type scanCommand struct {
	Paths []string `arg:"" name:"path" sep:"none" help:"Files, and folders to walk." es:"Archivos, y carpetas que se recorren enteras."`

	scoringFlags `embed:""`

	Exclude     []string `group:"Files" placeholder:"PATTERN" sep:"none" help:"Skip what matches, written as in .gitignore; may be repeated." es:"Omite lo que coincida con PATRÓN, escrito como en .gitignore; se puede repetir."`
	NoIgnore    bool     `group:"Files" help:"Also read what .gitignore names." es:"Lee también lo que figura en .gitignore."`
	FollowLinks bool     `group:"Files" help:"Also follow links that lead out of the paths." es:"Sigue también los enlaces que llevan fuera de las rutas indicadas."`
	Binary      bool     `group:"Files" help:"Also read binary files, for any plain text in them." es:"Lee también los archivos binarios, por si contienen texto."`

	Baseline       string `group:"Baseline" placeholder:"FILE" help:"Accept the findings that FILE lists." es:"Da por buenos los hallazgos que figuran en ARCHIVO."`
	UpdateBaseline bool   `group:"Baseline" help:"Accept all of this scan's findings, and save them in that file." es:"Acepta todos los hallazgos de este análisis y los guarda en ese archivo."`

	Format      string `group:"Output" enum:"text,json,sarif" default:"text" placeholder:"FORMAT" help:"text (the default), json or sarif." es:"text (por defecto), json o sarif."`
	Excerpts    *bool  `group:"Output" negatable:"" help:"Quote each passage, which no agent should then read (default: only as text on a terminal)." es:"Cita cada fragmento, así que ningún agente debería leer el informe (por defecto, solo con text y en una terminal)."`
	ShowSkipped bool   `group:"Output" help:"Name all that was skipped, not only the first few." es:"Enumera todo lo omitido, no solo los primeros archivos."`
}

func (c *scanCommand) Run(a *app) error {
	s, err := c.load(a)
	if err != nil {
		return err
	}
	var baseline *scan.Baseline
	if c.Baseline != "" {
		if baseline, err = scan.OpenBaseline(c.Baseline, c.UpdateBaseline); err != nil {
			return usagef("--baseline: %w", err)
		}
	} else if c.UpdateBaseline {
		return usage("--update-baseline needs --baseline FILE", "--update-baseline necesita --baseline ARCHIVO")
	}

	var progress scan.Progress
	stop := showProgress(a, &progress)
	report := scan.Run(c.Paths, scan.Options{
		Rules: s.rules, Threshold: s.threshold, Progress: &progress,
		Exclude: c.Exclude, NoIgnore: c.NoIgnore, FollowLinks: c.FollowLinks, Binary: c.Binary,
	})
	stop()
	for _, warning := range report.Warnings {
		fmt.Fprintf(a.stderr, "%s: %s\n", programName, scan.Printable(s.lang.Error(warning)))
	}
	for _, f := range report.Failures {
		fmt.Fprintf(a.stderr, "%s: %s\n", programName, scan.Printable(f.Path+": "+f.Cause(s.lang)))
	}

	if c.UpdateBaseline {
		if err := baseline.Update(report); err != nil {
			return fmt.Errorf("--update-baseline: %w", err)
		}
	} else if baseline != nil {
		baseline.Apply(report)
	}
	switch err := c.write(a, report); {
	case err != nil:
		return err
	case len(report.New()) > 0:
		return exitStatus(statusConfirm)
	case len(report.Failures) > 0:
		return exitStatus(statusFailure)
	}
	return nil
}

func (c *scanCommand) write(a *app, report *scan.Report) error {
	style := scan.Style{
		Lang: a.lang(), Version: programVersion(), AllSkipped: c.ShowSkipped,
		Excerpts: c.Format == "text" && display.Columns(a.stdout) > 0,
	}
	if c.Excerpts != nil {
		style.Excerpts = *c.Excerpts
	}
	switch c.Format {
	case "json":
		return report.WriteJSON(a.stdout, style)
	case "sarif":
		return report.WriteSARIF(a.stdout, style)
	}
	return report.WriteText(a.stdout, style)
}

// showProgress draws a bar on a terminal until stop is called.
func showProgress(a *app, p *scan.Progress) (stop func()) {
	bar := display.NewBar(a.stderr, display.Columns(a.stderr))
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		defer bar.Clear()
		for tick := time.Tick(120 * time.Millisecond); ; {
			bar.Show(p.Bytes.Load(), p.TotalBytes.Load(), a.say("%d of %d files", "%d de %d archivos", p.Files.Load(), p.Listed.Load()))
			select {
			case <-done:
				return
			case <-tick:
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}
