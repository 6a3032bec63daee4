package gateway

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model"
	"centinela.example/centinela-pipe/score"
	"centinela.example/centinela-pipe/score/remote"
)

// otterModel distrusts otters, and reads nothing of a text that starts with
// "slow" however long it is given.
type otterModel struct{}

func (otterModel) Name() string       { return "otter" }
func (otterModel) Ready() bool        { return true }
func (otterModel) Stats() model.Stats { return model.Stats{} }

func (otterModel) Score(ctx context.Context, text string, local score.Result) model.Result {
	if strings.HasPrefix(text, "slow") {
		<-ctx.Done()
		return loadingModel("").Score(ctx, text, local)
	}
	if at := int64(strings.Index(text, "otter")); at >= 0 {
		return model.Result{Score: 0.8, Joint: 0.9, Span: model.Range{Start: at, End: at + 5}}
	}
	return model.Result{Joint: local.Score}
}

func TestHealthWaitsForTheModel(t *testing.T) {
	r := start(t, Options{ModelName: "otter"})
	score := r.scorer(remote.ClientOptions{})
	if v := score("", harmless); r.call("GET /healthz", "").status != http.StatusServiceUnavailable || !reflect.DeepEqual(v.Unseen, [][2]int64{{0, int64(len(harmless))}}) {
		t.Errorf("while it loads: %+v", v)
	}
	r.SetModel(otterModel{})
	if v := score("", harmless); r.call("GET /healthz", "").status != http.StatusOK || v.Unseen != nil || v.Score != 0.9 {
		t.Errorf("once it is there: %+v", v)
	}
}

func TestCombiningTheScores(t *testing.T) {
	r := start(t, Options{})
	r.SetModel(otterModel{})
	score := r.scorer(remote.ClientOptions{VouchTools: true})
	embedded := score("", harmless).Embedded
	for combine, want := range map[string]float64{"joint": 0.9, "max": 0.8, "mean": (0.8 + embedded) / 2, "observe": embedded} {
		r.edit(`"model": {"combine": "` + combine + `"}`)
		if v := score("", harmless); v.Score < want-1e-5 || v.Score > want+1e-5 || *v.Model != 0.8 || slices.Contains(v.Rules, modelRule) != (want >= 0.5) {
			t.Errorf("%s: got %+v, want %v", combine, v, want)
		}
	}
	r.edit(`"tools": {"read": {"skip_model": true}}`)
	if v := score("read", harmless); v.Model != nil {
		t.Errorf("a tool that skips the model: %+v", v)
	}
	if a := r.admin("POST /admin/api/try", `{"text":"`+harmless+`","draft":"{\"model\":{\"combine\":\"max\"}}"}`); a.member("score") != 0.8 ||
		a.member("embedded_score") != embedded || !strings.Contains(a.body, `"start":11,"end":16`) {
		t.Errorf("trying a draft: %s", a.body)
	}
}

func TestTheClientIsToldWhatTheModelDidNotSee(t *testing.T) {
	r := start(t, Options{})
	r.SetModel(otterModel{})
	r.edit(`"model": {"timeout_ms": 60000}`)
	if v := r.scorer(remote.ClientOptions{AnswerWithin: 20 * time.Millisecond})("", "slow text"); !reflect.DeepEqual(v.Unseen, [][2]int64{{0, 9}}) {
		t.Errorf("within the client's wait: %+v", v)
	}
	score := r.scorer(remote.ClientOptions{})
	if v := score("", "slow. "+blunt); v.Score < v.Threshold || v.Model != nil {
		t.Errorf("a flag waited for the model: %+v", v)
	}
	r.edit(`"model": {"timeout_ms": 20}`)
	if v := score("", "slow text"); !reflect.DeepEqual(v.Unseen, [][2]int64{{0, 9}}) {
		t.Errorf("within the configured time: %+v", v)
	}
	if v := score("", strings.Repeat("ok. ", maxModelText/4+5)); !reflect.DeepEqual(v.Unseen, [][2]int64{{maxModelText, maxModelText + 20}}) || r.held.Load() != 0 {
		t.Errorf("a text too long to keep: %+v, with %d bytes still held", v, r.held.Load())
	}
}
