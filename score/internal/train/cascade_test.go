package train

import (
	"testing"

	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score/internal/model"
	"centinela.example/centinela-pipe/score/internal/passage"
)

func TestTheCascadeLosesNoWarning(t *testing.T) {
	m := model.Embedded()
	var full, short float64
	var cut, warned, lost int
	read := passages(m, matcher.Builtin(), func(_ *matcher.Window, _ *passage.Reader, e *model.Evidence) {
		a, b := m.LogOdds(e.Features), m.Cascade(e.Features, e.Shift)
		if full, short = max(full, model.Probability(a+e.Shift)), max(short, model.Probability(b+e.Shift)); a != b {
			cut++
		}
	})
	for _, r := range sample(t, 3) {
		full, short = 0, 0
		if read(r.Content); full >= 0.5 && r.Hostile() {
			if warned++; short < 0.5 {
				lost++
			}
		}
	}
	if cut == 0 || warned == 0 || lost > 0 {
		t.Errorf("it cuts %d passages short, and loses %d of %d warnings: lower the exits", cut, lost, warned)
	}
}
