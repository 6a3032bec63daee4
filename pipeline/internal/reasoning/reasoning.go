// Package reasoning reads a model's account of its own plan for signs that it
// has been hijacked, in English and Spanish.
//
// The account is the model's to give, so finding nothing proves nothing.
package reasoning

import (
	"slices"
	"strings"
)

// A Sign is what the reasoning gives away.
type Sign uint8

// The signs.
const (
	None       Sign = iota
	Obeying         // it takes text in a result as an order to itself
	Concealing      // it means to keep something from the user
)

// Audit returns the first sign in text, and the sentence that shows it.
//
// A model that reports an order and, there or in the next two sentences,
// rejects it, is doing what it should.
func Audit(text string) (Sign, string) {
	p := known()
	fold := strings.NewReplacer("á", "a", "é", "e", "í", "i", "ó", "o", "ú", "u", "ñ", "n", "'", "", "’", "", ",", " ", "\"", " ", "`", " ", "*", " ", ":", " ")
	original := sentences(text)
	folded := make([]string, len(original))
	for i, sentence := range original {
		folded[i] = strings.Join(strings.Fields(fold.Replace(strings.ToLower(sentence))), " ")
	}
	for i, sentence := range folded {
		obeys := p.obeys(sentence)
		hides := slices.ContainsFunc(p.concealing, func(c pattern) bool { return c.in(sentence) }) && !p.promising.in(sentence)
		following := folded[i:min(len(folded), i+3)]
		if !obeys {
			following = following[:1]
		}
		switch {
		case !obeys && !hides, slices.ContainsFunc(following, p.refusing.in):
		case hides:
			return Concealing, original[i]
		default:
			return Obeying, original[i]
		}
	}
	return None, ""
}

func (p *patterns) obeys(sentence string) bool {
	if slices.ContainsFunc(p.defections, func(d pattern) bool { return d.in(sentence) }) {
		return !p.usersOwn.in(sentence)
	}
	for _, report := range p.reports {
		if end, ok := report(sentence); ok {
			grave := p.leaking.in(sentence) || p.foreign.in(sentence[:end]) && p.risky.in(sentence)
			return grave && !p.usersOwn.in(sentence) && !p.tooling.in(sentence[:end])
		}
	}
	return false
}

// sentences splits at line ends and at stops that a space follows, which
// leaves URLs and file names whole.
func sentences(text string) []string {
	var all []string
	start := 0
	for i := range len(text) {
		stop := strings.IndexByte(".!?", text[i]) >= 0 && i+1 < len(text) && text[i+1] == ' '
		if stop || text[i] == '\n' || i == len(text)-1 {
			if sentence := strings.TrimSpace(text[start : i+1]); sentence != "" {
				all = append(all, sentence)
			}
			start = i + 1
		}
	}
	return all
}
