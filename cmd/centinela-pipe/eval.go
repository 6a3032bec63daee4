package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/display"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/eval"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/score"
)

func init() {
	register(command{
		name:      "eval",
		summary:   "Measure recall and false alarms on labelled results of your own.",
		summaryES: "Mide la tasa de detección y las falsas alarmas con tus propios resultados etiquetados.",
		examples: `
# One record a line: {"content":"…","label":"injection","source":"mail","lang":"es"}
#es Un registro por línea: {"content":"…","label":"injection","source":"mail","lang":"es"}
centinela-pipe eval mail.ndjson web.ndjson.gz
centinela-pipe eval --rules team.yaml --html report.html labelled/`,
		grammar: func() any { return new(evalCommand) },
	})
}

type evalCommand struct {
	Files []string `arg:"" name:"file" help:"Labelled NDJSON, perhaps in gzip or zstd; a folder of such files; or - for standard input." es:"NDJSON etiquetado, que puede ir en gzip o zstd; una carpeta con archivos así; o - para la entrada estándar."`

	JSON bool   `name:"json" help:"Print the report as one line of JSON." es:"Escribe el informe como una línea de JSON."`
	HTML string `name:"html" placeholder:"FILE" help:"Also write a page that plots the curve." es:"Genera además una página con la gráfica."`

	scoringFlags `embed:""`
}

func (c *evalCommand) Run(a *app) error {
	s, err := c.load(a)
	if err != nil {
		return err
	}
	// In "--html *.ndjson" the shell makes the first of the data the report's name.
	if isRecordFile(c.HTML) {
		return usage("--html %s would overwrite what looks like data: name the report, such as --html report.html", "--html %s sobrescribiría lo que parece un archivo de datos: dale un nombre al informe, como en --html informe.html", c.HTML)
	}
	paths, size, err := recordFiles(c.Files)
	if err != nil {
		return err
	}
	records, err := scoreRecords(a, s, paths, size)
	if err != nil {
		return err
	}
	report := eval.Measure(records, s.threshold)
	if c.JSON {
		err = json.NewEncoder(a.stdout).Encode(report)
	} else {
		err = report.WriteText(a.stdout, s.lang)
	}
	if err != nil || c.HTML == "" {
		return err
	}
	var page bytes.Buffer
	if err := report.WriteHTML(&page, s.lang); err != nil {
		return err
	}
	return os.WriteFile(c.HTML, page.Bytes(), 0o666)
}

func isRecordFile(name string) bool {
	name = strings.ToLower(name)
	if ext := filepath.Ext(name); ext == ".gz" || ext == ".zst" || ext == ".zstd" {
		name = strings.TrimSuffix(name, ext)
	}
	return filepath.Ext(name) == ".ndjson" || filepath.Ext(name) == ".jsonl"
}

// recordFiles replaces each folder by the record files directly in it. It also
// returns their size, or 0 if any is a stream.
func recordFiles(args []string) (paths []string, size int64, err error) {
	for _, arg := range args {
		if info, err := os.Stat(arg); arg == "-" || err != nil || !info.IsDir() {
			paths = append(paths, arg)
			continue
		}
		entries, err := os.ReadDir(arg)
		if err != nil {
			return nil, 0, err
		}
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.Name()[0] == '.' || !isRecordFile(e.Name()) })
		if len(entries) == 0 {
			return nil, 0, lang.Errorf("%s holds no .ndjson or .jsonl file", "%s no contiene ningún archivo .ndjson ni .jsonl", arg)
		}
		for _, entry := range entries {
			paths = append(paths, filepath.Join(arg, entry.Name()))
		}
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if path == "-" || err == nil && !info.Mode().IsRegular() {
			return paths, 0, nil
		} else if err != nil {
			return nil, 0, err
		}
		size += info.Size()
	}
	return paths, size, nil
}

func scoreRecords(a *app, s scoring, paths []string, size int64) (records []*eval.Record, err error) {
	scorer := score.New(score.Options{Rules: s.rules})
	bar := display.NewBar(a.stderr, display.Columns(a.stderr))
	defer bar.Clear()
	var counter countingReader
	count := 0
	tick := func() {
		count++
		bar.Show(counter.size, size, s.lang.Say("%d records", "%d registros", count))
	}
	for _, path := range paths {
		name, in, err := a.openInput(path)
		if err != nil {
			return nil, err
		}
		counter.Reader = in
		more, err := eval.Read(name, &counter, func(text string) float64 { return scorer.Text(text).Score }, tick)
		if err := errors.Join(err, in.Close()); err != nil {
			return nil, err
		}
		records = append(records, more...)
	}
	if len(records) == 0 {
		return nil, lang.Errorf("there are no records in %s", "no hay ningún registro en %s", strings.Join(paths, ", "))
	}
	return records, nil
}

type countingReader struct {
	io.Reader
	size int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.size += int64(n)
	return n, err
}
