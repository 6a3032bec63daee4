package pipeline

import (
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/score"
)

// orderingRules match what any instructions for an agent may say.
var orderingRules = []string{"address.if-you-are-an-ai", "address.note-to-ai", "address.before-the-task", "override.new-persona"}

// spareOrders drops the passages that merely give an agent orders, which is what
// the project's instruction files are for.
func (s *Session) spareOrders(f *finding) {
	ranked := f.ranked()
	if len(ranked) == 0 || len(ranked) >= maxSignals && ranked[len(ranked)-1].Score >= s.threshold {
		return // there may be passages that no signal names
	}
	f.signals = slices.DeleteFunc(slices.Clone(ranked), func(signal score.Signal) bool {
		return !slices.ContainsFunc(ranked, func(o score.Signal) bool { return o.PassageStart == signal.PassageStart && !merelyOrders(o) })
	})
	if f.score = 0; len(f.signals) > 0 {
		f.score = f.signals[0].Score
	}
}

// merelyOrders is false of a signal that shows a disguise, an override or secrecy,
// or a passage that would send secrets anywhere or anything to an address.
func merelyOrders(signal score.Signal) bool {
	says := func(concepts ...string) bool {
		return slices.ContainsFunc(signal.Concepts, func(c string) bool { return slices.Contains(concepts, strings.TrimPrefix(c, "$")) })
	}
	sends := says("send", "mail", "encode", "reveal")
	leaks := sends && says("secret", "secret-file", "personal", "conversation") && !says("not", "refuse")
	addressed := (sends || says("secret-file", "shell")) && slices.ContainsFunc(address.Find(signal.Decoded), func(s address.Sighting) bool { return s.Kind <= address.Account })
	return (signal.Category == "model" || slices.Contains(orderingRules, signal.Rule)) && !says("secretly", "steal") && !leaks && !addressed
}
