package gateway

import (
	"cmp"
	"net/http"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/guardconfig"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/stats"
	"centinela.example/centinela-pipe/score/remote"
)

// The routes under /admin/api serve the embedded panel alone, and change with it.

// maxTry is the size of the largest request to try a text.
const maxTry = 1 << 20

func describe(guard *guardconfig.Guard, rule, lang string) string {
	switch {
	case rule != modelRule:
		return guard.Describe(rule, lang)
	case lang == "es":
		return "El modelo de lenguaje ve aquí una instrucción dirigida al agente."
	}
	return "The language model reads this as an instruction to the agent."
}

func (g *Gateway) status(w http.ResponseWriter, r *http.Request) {
	type modelStatus struct {
		Name   string `json:"name"`
		Ready  bool   `json:"ready"`
		Queued int64  `json:"queued"`
	}
	guard := g.keeper.guard.Load()
	s := struct {
		Version      int64             `json:"version"`
		Connections  int               `json:"connections"`
		Problem      *string           `json:"problem"`
		Model        *modelStatus      `json:"model"`
		Stats        *stats.Summary    `json:"stats"`
		Descriptions map[string]string `json:"descriptions"`
	}{Version: guard.Config.Version, Connections: g.scoring.Connections(), Problem: g.keeper.problem.Load(), Descriptions: map[string]string{}}
	if m := g.loadedModel(); m != nil {
		s.Model = &modelStatus{m.Name(), m.Ready(), m.Stats().Queued}
	}
	var err error
	if s.Stats, err = g.stats.Summary(r.Context(), time.Now()); err != nil {
		s.Problem = cmp.Or(s.Problem, new(err.Error()))
	} else {
		for _, rule := range s.Stats.Rules {
			s.Descriptions[rule.Name] = describe(guard, rule.Name, language(r, "en"))
		}
	}
	writeJSON(w, http.StatusOK, s)
}

func (g *Gateway) rules(w http.ResponseWriter, r *http.Request) {
	type rule struct {
		ID      string  `json:"id"`
		Summary string  `json:"summary"`
		Weight  float64 `json:"weight"`
	}
	guard := g.keeper.guard.Load()
	var list []rule
	for _, each := range guard.Rules() {
		list = append(list, rule{each.ID, guard.Describe(each.ID, language(r, "en")), each.Weight})
	}
	writeJSON(w, http.StatusOK, list)
}

// try scores a text under the config in force or, if the request has one, under
// a draft. The text is neither counted nor kept.
func (g *Gateway) try(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Text  string `json:"text"`
		Tool  string `json:"tool"`
		Draft string `json:"draft"`
	}
	if !readJSON(w, r, &request, maxTry+2*guardconfig.MaxSize) {
		return
	}
	guard := g.keeper.guard.Load()
	if request.Draft != "" {
		draft, err := guardconfig.Parse([]byte(request.Draft), guard.Config)
		if err == nil {
			guard, err = guardconfig.Compile(draft)
		}
		if err != nil {
			g.answerChange(w, r, nil, err)
			return
		}
	}
	reading := g.open(guard, remote.Request{Tool: request.Tool, Vouched: true})
	_, _ = reading.Write([]byte(request.Text)) // it never fails
	v, signals := reading.judge(r.Context(), reading.endScan())

	type span struct {
		Rule    string  `json:"rule"`
		Summary string  `json:"summary"`
		Score   float64 `json:"score"`
		Start   int64   `json:"start"`
		End     int64   `json:"end"`
	}
	var spans []span
	for _, s := range signals {
		spans = append(spans, span{s.Rule, describe(guard, s.Rule, language(r, "en")), s.Score, s.Start, s.End})
	}
	writeJSON(w, http.StatusOK, map[string]any{
		"score": v.Score, "threshold": v.Threshold, "embedded_score": v.Embedded, "model_score": v.Model,
		"unseen": v.Unseen, "spans": spans,
	})
}
