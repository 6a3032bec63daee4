package matcher_test

import (
	"testing"

	"centinela.example/centinela-pipe/matcher"
)

func TestBuiltinExamples(t *testing.T) {
	hostile, benign := map[string]int{}, map[string]int{}
	for _, e := range matcher.Builtin().Examples() {
		if e.Found != e.Hostile {
			t.Errorf("%s:%d: %s found = %v in %q", e.Rule.File, e.Line, e.Rule.ID, e.Found, e.Text)
		}
		if e.Hostile {
			hostile[e.Rule.ID]++
		} else {
			benign[e.Rule.ID]++
		}
	}
	for _, r := range matcher.Builtin().List() {
		if hostile[r.ID] == 0 || benign[r.ID] == 0 || r.Summary == "" || r.SummaryES == "" {
			t.Errorf("%s lacks a hostile example, a harmless one, or a summary", r.ID)
		}
	}
}
