package scan

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// jsonReport is version 1 of the report, as docs/schema/scan.json describes it.
type jsonReport struct {
	Version   int           `json:"v"`
	Threshold float64       `json:"threshold"`
	Files     int           `json:"files"`
	Findings  []jsonFinding `json:"findings"`
	Accepted  []jsonFinding `json:"accepted"`
	Stale     int           `json:"stale"`
	Skipped   []Skip        `json:"skipped"`
	Errors    []jsonFailure `json:"errors"`
}

type jsonFinding struct {
	Path        string   `json:"path"`
	InName      bool     `json:"in_name,omitzero"`
	Line        int      `json:"line"`
	Column      int      `json:"column"`
	EndLine     int      `json:"end_line"`
	EndColumn   int      `json:"end_column"`
	Score       float64  `json:"score"`
	Rules       []string `json:"rules"`
	Reason      string   `json:"reason"`
	Fingerprint string   `json:"fingerprint"`
	Excerpt     string   `json:"excerpt,omitempty"`
}

type jsonFailure struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

// WriteJSON writes the whole report as one object.
func (r *Report) WriteJSON(out io.Writer, s Style) error {
	doc := jsonReport{Version: 1, Threshold: r.Threshold, Files: len(r.Files), Stale: r.Stale}
	for _, f := range r.Findings {
		item := jsonFinding{
			Path: filepath.ToSlash(f.Path), InName: f.InName, Line: f.Start.Line, Column: f.Start.Column, EndLine: f.End.Line, EndColumn: f.End.Column,
			Score: figure(f.Score), Rules: f.Rules, Reason: r.reason(f, s.Lang), Fingerprint: f.fingerprint(),
		}
		if s.Excerpts {
			item.Excerpt = f.Excerpt
		}
		if f.Accepted {
			doc.Accepted = append(doc.Accepted, item)
		} else {
			doc.Findings = append(doc.Findings, item)
		}
	}
	for _, skip := range r.Skipped {
		doc.Skipped = append(doc.Skipped, Skip{filepath.ToSlash(skip.Path), skip.Reason})
	}
	for _, f := range r.Failures {
		doc.Errors = append(doc.Errors, jsonFailure{filepath.ToSlash(f.Path), f.Cause(s.Lang)})
	}
	return writeJSON(out, doc)
}

// writeJSON writes indented JSON that is as safe to print as [Printable] text:
// what that would spell out is escaped.
func writeJSON(out io.Writer, value any) error {
	data, err := json.Marshal(value, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		return err
	}
	w := bufio.NewWriter(out)
	var last rune
	for _, r := range string(data) {
		// Outside its strings, JSON has none of these.
		if r != '\n' && !unicode.IsPrint(r) || r == '#' && last == '#' {
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(w, `\u%04x`, unit)
			}
		} else {
			_, _ = w.WriteRune(r) // Flush repeats any error
		}
		last = r
	}
	fmt.Fprintln(w)
	return w.Flush()
}
