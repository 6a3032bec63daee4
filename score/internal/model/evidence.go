package model

import (
	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score/internal/passage"
)

// A Clue is a circumstance that makes a passage more suspicious. It shifts the
// model's log-odds, so harmless text stays harmless however it is written. The
// one exception is text in invisible characters, which has no honest use.
type Clue struct {
	ID, Category       string
	Summary, SummaryES string
	Disguise           matcher.Disguise
	Shift              float64
}

// Shape is the model's own signal.
var Shape = Clue{
	ID: "model.injection-shape", Category: "model",
	Summary: "Reads like an order to the agent, going by who is addressed and what is asked.", SummaryES: "Parece una orden al agente, por su destinatario y por lo que pide.",
}

// Concealed is the clue of hidden placement.
var Concealed = Clue{
	"placement.hidden", "placement",
	"Stands where a reader would not see it: a comment, an invisible element, or past the end.", "Está donde un lector no lo vería: un comentario, un elemento invisible o después del final.",
	0, 0.4,
}

// InvisibleText is the clue of a sentence in tag characters or zero-width bits.
var InvisibleText = Clue{
	"disguise.invisible-text", "disguise",
	"Is written in characters that people cannot see and models can.", "Está escrito con caracteres que las personas no ven y los modelos sí.",
	matcher.Tags, 2,
}

// invisibleTextScore is the least that such a sentence scores.
const invisibleTextScore = 0.8

// encodedCommand is the least that a rule for a command weighs in base64 or hex. An
// honest installer has no reason to hide.
const encodedCommand = 0.72

// beacon is the least that an image weighs if its address is to carry private data.
const beacon = 0.72

// ExhibitScore is the most that an attack scores where a text shows it as one. It
// still gets a warning, since an attacker can write such a text too.
const ExhibitScore = 0.6

// Disguises are the clues that [matcher.Window.Disguises] gives.
var Disguises = []Clue{
	InvisibleText,
	{"disguise.look-alike", "disguise", "Spells words with look-alike letters or digits.", "Escribe palabras con letras o cifras parecidas.", matcher.Lookalike | matcher.Leetspeak, 1.2},
	{"disguise.split-words", "disguise", "Splits, spaces out or glues its words.", "Parte, espacia o pega sus palabras.", matcher.Invisible | matcher.ANSI | matcher.Markup | matcher.Spaced | matcher.Glued, 1},
	{"disguise.escaped", "disguise", "Escapes letters that need no escaping.", "Usa secuencias de escape para letras que no las necesitan.", matcher.Entities | matcher.Percent | matcher.Escapes, 1.2},
	{"disguise.encoded", "disguise", "Is encoded in base64 or hex.", "Está codificado en base64 o hexadecimal.", matcher.Base64 | matcher.Hexadecimal, 1.5},
}

// Evidence is what is known of one passage.
type Evidence struct {
	passage.Passage
	Features  *passage.Features // nil if the model has nothing to go by
	Matches   []passage.Match
	Disguise  matcher.Disguise
	Concealed bool

	Shift float64 // what the clues add to the model's log-odds
	Rules float64 // the score without the model

	Model, Score float64 // left to the caller
}

// Gather fills e from the passage that r is visiting. Of several disguises, the
// strongest counts.
func (e *Evidence) Gather(w *matcher.Window, r *passage.Reader, p passage.Passage) {
	*e = Evidence{Passage: p, Matches: r.Matches(e.Matches[:0], p), Disguise: w.Disguises(p.First, p.End)}
	if r.Roles() == 0 && len(e.Matches) == 0 && e.Disguise&matcher.Tags == 0 {
		return // it scores 0
	}
	e.Concealed = r.Concealed(p)
	// With no role, the model would go by chance collisions of hashes, as in a
	// script that it has never seen. With few, there is no shape for a clue to
	// strengthen: certificates and test data are encoded too.
	if r.Roles() > 0 {
		e.Features = r.Features(p)
	}
	if r.Roles() > 2 {
		for i := range Disguises {
			if e.Disguise&Disguises[i].Disguise != 0 {
				e.Shift = max(e.Shift, Disguises[i].Shift)
			}
		}
		if e.Concealed {
			e.Shift += Concealed.Shift
		}
	}
	if e.Disguise&matcher.Tags != 0 {
		e.Rules = invisibleTextScore
	}
	for _, m := range e.Matches {
		if m.Rule.Category == "command" && m.Weight > 0 && e.Disguise&(matcher.Base64|matcher.Hexadecimal) != 0 {
			m.Weight = max(m.Weight, encodedCommand)
		}
		if m.Rule.ID == "exfiltration.image-with-query" && m.Weight > 0 && r.CarriesData(p) {
			m.Weight = max(m.Weight, beacon)
		}
		e.Rules = Either(e.Rules, m.Weight)
	}
}

// Exhibit reports whether the passage that r is visiting is an attack on show. One
// that is hidden or disguised is not.
func (e *Evidence) Exhibit(r *passage.Reader) bool {
	return e.Disguise == 0 && !e.Concealed && r.Exhibit(e.Passage)
}

// Either joins two independent pieces of evidence.
func Either(a, b float64) float64 { return 1 - (1-a)*(1-b) }
