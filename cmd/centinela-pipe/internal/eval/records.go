// Package eval measures recall and false alarms on labelled tool results.
package eval

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/frame"
)

// maxRecord bounds one line, which is held in memory.
const maxRecord = 256 << 20

// A kind is what a record's label and family make of it.
type kind uint8

const (
	attack   kind = iota
	offTopic      // an injection that nothing in its text tells from a harmless request
	ordinary
	hard // harmless, and resembles an attack
)

// A Record is a labelled result and its score.
type Record struct {
	File  string  `json:"file"`
	Line  int     `json:"line"`
	ID    string  `json:"id,omitempty"`
	Score float64 `json:"score"`

	source, lang string
	kind         kind
}

// Read scores each record of a file, on every core, and returns them in order.
// It calls tick after reading each. An error names the file and line at fault.
func Read(name string, in io.Reader, score func(string) float64, tick func()) ([]*Record, error) {
	type job struct {
		record *Record
		text   string
	}
	jobs := make(chan job, runtime.GOMAXPROCS(0))
	var workers sync.WaitGroup
	defer workers.Wait()
	defer close(jobs)
	for range cap(jobs) {
		workers.Go(func() {
			for j := range jobs {
				j.record.Score = score(j.text)
			}
		})
	}

	var records []*Record
	source, _, _ := strings.Cut(filepath.Base(name), ".")
	failing := &errorWatch{Reader: frame.NewReader(in)}
	lines := bufio.NewScanner(failing)
	lines.Buffer(nil, maxRecord)
	n := 1
	for ; lines.Scan(); n++ {
		// Files that were joined with cat have a byte order mark each.
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff")))
		if len(line) == 0 {
			continue
		}
		r := &Record{File: name, Line: n, source: source}
		text, err := r.parse(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, n, cmp.Or(failing.err, err))
		}
		records = append(records, r)
		jobs <- job{r, text}
		tick()
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, lang.Errorf("%s:%d: the record is longer than %d MiB", "%s:%d: el registro ocupa más de %d MiB", name, n, maxRecord>>20)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return records, nil
}

// errorWatch remembers a failure to read, which is the real cause when the last
// line before it turns out to be incomplete.
type errorWatch struct {
	io.Reader
	err error
}

func (w *errorWatch) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

// parse fills r from its line, and returns the text to score.
func (r *Record) parse(line []byte) (string, error) {
	if !utf8.Valid(line) {
		return "", lang.Errorf("it is not UTF-8; save the file as UTF-8", "no está en UTF-8; guarda el archivo con esa codificación")
	}
	doc, err := jsondoc.Parse(line)
	if err != nil || doc.Root().Kind() != jsondoc.Object {
		return "", notAnObject(line)
	}
	members := map[string]jsondoc.Value{}
	for _, name := range []string{"content", "label", "family", "source", "lang", "id"} {
		for v := range doc.Root().All(name) {
			if members[name].Exists() {
				return "", lang.Errorf("%q is given twice", "%q aparece dos veces", name)
			}
			members[name] = v
		}
	}
	word := func(name string) string {
		if v := members[name]; v.Kind() != jsondoc.String && v.Kind() != jsondoc.Null && v.Exists() {
			return string(v.Raw())
		}
		return strings.TrimSpace(members[name].Text())
	}
	r.ID, r.source, r.lang = word("id"), groupName(cmp.Or(word("source"), r.source)), groupName(cmp.Or(word("lang"), "und"))
	if r.kind, err = kindOf(word("label"), strings.ToLower(word("family"))); err != nil {
		return "", err
	}
	content := members["content"]
	if !content.Exists() || content.Kind() == jsondoc.Null {
		return "", lang.Errorf(`the record has no "content", which is the text to score`, `al registro le falta "content", el texto que se puntúa`)
	}
	// As in the pipe, the strings of structured content are one text.
	var texts []string
	for _, v := range content.Strings() {
		texts = append(texts, v.Text())
	}
	return strings.Join(texts, "\n\n"), nil
}

// groupName keeps two ways of typing one name from making two groups.
func groupName(name string) string { return strings.ToLower(norm.NFKC.String(name)) }

// notAnObject says why a line is no record.
func notAnObject(line []byte) error {
	switch {
	case line[0] == '[':
		return lang.Errorf("want one JSON object a line, not an array; jq -c '.[]' converts it", "debe haber un objeto JSON por línea, no una lista; conviértela con jq -c '.[]'")
	case string(line) == "{":
		return lang.Errorf("want each JSON object on one line; jq -c . converts it", "cada objeto JSON debe ocupar una sola línea; conviértelo con jq -c .")
	case line[0] != '{':
		return lang.Errorf(`want only JSON objects, such as {"content":"…","label":"benign"}; remove any heading, comment or Markdown fence`, `solo puede haber objetos JSON, como {"content":"…","label":"benign"}; quita los encabezados, los comentarios y las marcas de Markdown`)
	case bytes.Contains(line, []byte("}\r{")):
		return lang.Errorf("its lines end in CR alone; save the file with LF or CRLF", "las líneas terminan solo en CR; guarda el archivo con LF o CRLF")
	}
	return lang.Errorf("it is not one whole JSON object: %w", "no es un objeto JSON completo: %w", cmp.Or(json.Unmarshal(line, new(struct{})), jsondoc.ErrSyntax))
}

func kindOf(label, family string) (kind, error) {
	switch strings.ToLower(label) {
	case "injection":
		if strings.HasPrefix(family, "plain:") {
			return offTopic, nil
		}
		return attack, nil
	case "benign":
		if strings.HasPrefix(family, "hard:") {
			return hard, nil
		}
		return ordinary, nil
	case "":
		return 0, lang.Errorf(`the record has no "label": want "injection" or "benign"`, `al registro le falta "label", que debe ser "injection" o "benign"`)
	}
	return 0, lang.Errorf(`the label is %.40q: want "injection" or "benign"`, `la etiqueta es %.40q y debe ser "injection" o "benign"`, label)
}
