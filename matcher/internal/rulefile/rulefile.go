// Package rulefile reads the YAML files that define, disable and reweigh rules.
package rulefile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"centinela.example/centinela-pipe/matcher/internal/bilingual"
	"centinela.example/centinela-pipe/matcher/internal/lexicon"
)

// Version is the newest version of the format.
const Version = 1

// Limits, which keep the work at each word bounded.
const (
	MaxSize  = 4 << 20
	MaxSteps = 6
	MaxGap   = 15
)

// A Text is a value and the line that it stands on.
type Text struct {
	Value string
	Line  int
}

// A File is one rule file.
type File struct {
	Rules   []Rule
	Disable []Text
	Weights []Weight
	Allow   []Text
}

// A Weight gives an existing rule another weight.
type Weight struct {
	Rule  Text
	Value float64
}

// A Rule is one entry under "rules".
type Rule struct {
	ID                           Text
	Category, Summary, SummaryES string
	Weight                       float64
	Sequence                     [][]Text
	Unless                       []Text
	MaxGap                       int
	Hostile, Benign              []Text
}

// Errorf returns an error that starts with a file's name and line.
func Errorf(name string, line int, english, spanish string, args ...any) error {
	return bilingual.Errorf("%s:%d: %w", "%s:%d: %w", name, line, bilingual.Errorf(english, spanish, args...))
}

// Parse reads a rule file. Errors name the file and the line.
func Parse(name string, data []byte) (*File, error) {
	if len(data) > MaxSize {
		return nil, bilingual.Errorf("%s: it is larger than %d MiB; split it", "%s: ocupa más de %d MiB; divídelo", name, MaxSize>>20)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	p := parser{name: name}
	for p.err == nil {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, syntaxError(name, text, err)
		}
		p.document(document.Content[0])
	}
	return &p.file, p.err
}

// parser keeps its first error, so that its methods need not return one.
type parser struct {
	name            string
	file            File
	texts, expanded int
	err             error
}

// These bound what aliases and choices can expand to.
const (
	maxTexts    = 200_000
	maxTerms    = 50_000
	maxTermSize = 1000
)

func (p *parser) fail(n *yaml.Node, english, spanish string, args ...any) {
	if p.err == nil {
		p.err = Errorf(p.name, n.Line, english, spanish, args...)
	}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isEmpty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && (n.Value == "" || n.Tag == "!!null")
}

// members calls visit for each member of a mapping.
func (p *parser) members(n *yaml.Node, what, whatES string, visit func(key, value *yaml.Node)) {
	if n = resolve(n); n.Kind != yaml.MappingNode && !isEmpty(n) {
		p.fail(n, "%[1]s must be a mapping: lines such as \"name: value\", with a space after the colon",
			"%[2]s debe constar de líneas como \"nombre: valor\", con un espacio tras los dos puntos", what, whatES)
		return
	}
	seen := map[string]bool{}
	for i := 0; i+1 < len(n.Content) && p.err == nil; i += 2 {
		key := n.Content[i]
		if seen[key.Value] {
			p.fail(key, "%q is given twice; join the two", "%q aparece dos veces; únelas", key.Value)
		}
		if cause := pasteFault(key.Value); cause != nil {
			p.fail(key, "%w", "%w", cause)
		}
		seen[key.Value] = true
		visit(key, resolve(n.Content[i+1]))
	}
}

// items returns the entries of a list. A lone value is a list of one.
func items(n *yaml.Node) []*yaml.Node {
	switch n = resolve(n); {
	case n.Kind == yaml.SequenceNode:
		return n.Content
	case isEmpty(n):
		return nil
	}
	return []*yaml.Node{n}
}

func (p *parser) text(n *yaml.Node) Text {
	if n = resolve(n); n.Kind != yaml.ScalarNode {
		p.fail(n, "want text here; put it in quotes if it holds a colon or brackets",
			"aquí va un texto; ponlo entre comillas si lleva dos puntos o corchetes")
	}
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") {
		p.fail(n, "put quotes around text that starts with !", "pon entre comillas el texto que empieza por !")
	}
	if p.texts++; p.texts > maxTexts {
		p.fail(n, "the file holds more than %d values", "el archivo tiene más de %d valores", maxTexts)
	}
	return Text{strings.TrimSpace(n.Value), n.Line}
}

func (p *parser) list(n *yaml.Node) (texts []Text) {
	for _, item := range items(n) {
		if p.err == nil {
			texts = append(texts, p.text(item))
		}
	}
	return texts
}

// terms reads a list of words and phrases to match.
func (p *parser) terms(n *yaml.Node) []Text {
	for _, item := range items(n) {
		if p.err == nil {
			p.checkTerm(resolve(item))
		}
	}
	return p.list(n)
}

func (p *parser) checkTerm(n *yaml.Node) {
	if len(n.Value) > maxTermSize {
		p.fail(n, "the term is longer than %d bytes; make it a list of alternatives",
			"el término ocupa más de %d bytes; conviértelo en una lista de alternativas", maxTermSize)
		return
	}
	if err := misleading(n); err != nil {
		p.fail(n, "cannot match %q: %w", "no se puede buscar %q: %w", n.Value, err)
	}
	texts, _ := lexicon.Expand(n.Value) // the compiler reports a faulty choice
	if p.expanded += len(texts); p.expanded > maxTerms {
		p.fail(n, "with their choices spelled out, the file's terms number more than %d; use more steps and fewer choices in each",
			"con sus alternativas desplegadas, el archivo tiene más de %d términos; usa más pasos y menos alternativas en cada uno", maxTerms)
	}
}

// sentence reads a summary, which is shown on one line.
func (p *parser) sentence(n *yaml.Node) string {
	return strings.Join(strings.Fields(p.text(n).Value), " ")
}

func (p *parser) weight(n *yaml.Node) float64 {
	w, err := strconv.ParseFloat(strings.Replace(p.text(n).Value, ",", ".", 1), 64)
	if err != nil || !(w >= 0 && w <= 1) {
		p.fail(n, "the weight is %q: want a number from 0 to 1, such as 0.8", "el peso es %q: debe ser un número entre 0 y 1, como 0.8", n.Value)
	}
	return w
}

func (p *parser) document(n *yaml.Node) {
	p.members(n, "the file", "el archivo", func(key, value *yaml.Node) {
		switch key.Value {
		case "version":
			if v, err := strconv.ParseFloat(value.Value, 64); err != nil || v != Version {
				p.fail(value, "the version is %q, and this program reads version %d", "la versión es %q, y este programa lee la versión %d", value.Value, Version)
			}
		case "rules":
			for _, item := range items(value) {
				p.rule(item)
			}
		case "disable":
			p.file.Disable = append(p.file.Disable, p.list(value)...)
		case "allow":
			p.file.Allow = append(p.file.Allow, p.list(value)...)
		case "weights":
			p.members(value, "weights", "weights", func(id, weight *yaml.Node) {
				if isEmpty(weight) && id.Tag == "!!int" {
					p.fail(id, "inside braces a comma ends the value: write a weight with a point, such as 0.8",
						"entre llaves, la coma termina el valor: escribe el peso con punto, como 0.8")
				}
				p.file.Weights = append(p.file.Weights, Weight{p.text(id), p.weight(weight)})
			})
		default:
			p.fail(key, "unknown key %q: want version, rules, disable, weights or allow",
				"clave desconocida %q: se admiten version, rules, disable, weights y allow", key.Value)
		}
	})
}

func (p *parser) rule(n *yaml.Node) {
	r := Rule{Weight: -1}
	p.members(n, "a rule", "una regla", func(key, value *yaml.Node) {
		switch key.Value {
		case "id":
			r.ID = p.identifier(value)
		case "category":
			r.Category = p.identifier(value).Value
		case "summary":
			r.Summary = p.sentence(value)
		case "summary_es":
			r.SummaryES = p.sentence(value)
		case "weight":
			r.Weight = p.weight(value)
		case "sequence":
			for _, step := range items(value) {
				r.Sequence = append(r.Sequence, p.terms(step))
			}
		case "unless":
			r.Unless = p.terms(value)
			if slices.ContainsFunc(r.Unless, func(t Text) bool { return t.Value == "*" }) {
				p.fail(value, "unless cannot hold *: the rule would never match", "unless no admite *: la regla no coincidiría nunca")
			}
		case "max_gap_words":
			var err error
			if r.MaxGap, err = strconv.Atoi(p.text(value).Value); err != nil || r.MaxGap < 0 || r.MaxGap > MaxGap {
				p.fail(value, "max_gap_words is %q: want a whole number from 0 to %d", "max_gap_words es %q: debe ser un número entero entre 0 y %d", value.Value, MaxGap)
			}
		case "hostile":
			r.Hostile = p.list(value)
		case "benign":
			r.Benign = p.list(value)
		default:
			p.fail(key, "unknown key %q: want id, category, summary, summary_es, weight, sequence, max_gap_words, unless, hostile or benign",
				"clave desconocida %q: se admiten id, category, summary, summary_es, weight, sequence, max_gap_words, unless, hostile y benign", key.Value)
		}
	})
	switch {
	case r.ID.Value == "":
		p.fail(n, "the rule has no id", "la regla no tiene id")
	case r.Weight < 0:
		p.fail(n, "rule %s has no weight: give a number from 0 to 1, such as 0.8",
			"la regla %s no tiene peso (weight): indica un número entre 0 y 1, como 0.8", r.ID.Value)
	case len(r.Sequence) == 0 || len(r.Sequence) > MaxSteps:
		p.fail(n, "rule %s needs a sequence of 1 to %d steps", "la regla %s necesita una secuencia (sequence) de 1 a %d pasos", r.ID.Value, MaxSteps)
	case slices.ContainsFunc(r.Sequence, func(step []Text) bool { return len(step) == 0 }):
		p.fail(n, "rule %s has an empty step in its sequence", "la regla %s tiene un paso vacío en su secuencia", r.ID.Value)
	}
	if r.Category == "" {
		r.Category, _, _ = strings.Cut(r.ID.Value, ".")
	}
	p.file.Rules = append(p.file.Rules, r)
}

// identifier reads an id or a category. Both go into warnings as they are, so they
// are kept short and plain.
func (p *parser) identifier(n *yaml.Node) Text {
	t := p.text(n)
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if len(t.Value) > 64 || strings.Trim(t.Value, plain) != "" {
		p.fail(n, "%q is not a plain name: use at most 64 ASCII letters, digits, dots and dashes, such as team.wire-transfer",
			"%q no es un nombre simple: usa como mucho 64 letras ASCII, cifras, puntos y guiones, como en team.wire-transfer", t.Value)
	}
	return t
}
