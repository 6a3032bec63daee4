package gateway

import (
	"cmp"
	"net/http"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/guardconfig"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/merge"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/stats"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// The routes under /admin/api serve the embedded panel alone, and change with it.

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
		Problem      string            `json:"problem,omitzero"`
		Model        *modelStatus      `json:"model"`
		Stats        *stats.Summary    `json:"stats"`
		Descriptions map[string]string `json:"descriptions"`
	}{Version: guard.Config.Version, Connections: g.scoring.Connections(), Descriptions: map[string]string{}}
	if m := g.loadedModel(); m != nil {
		s.Model = &modelStatus{m.Name(), m.Ready(), m.Stats().Queued}
	}
	trouble := g.keeper.problem.Load()
	var err error
	if s.Stats, err = g.stats.Summary(r.Context(), time.Now()); err != nil {
		trouble = cmp.Or(trouble, &err)
	} else {
		for _, rule := range s.Stats.Rules {
			s.Descriptions[rule.Name] = describe(guard, rule.Name, language(r, "en"))
		}
	}
	if trouble != nil {
		s.Problem = lang.Lang(language(r, "en")).Error(*trouble)
	}
	writeJSON(w, http.StatusOK, s)
}

func (g *Gateway) rules(w http.ResponseWriter, r *http.Request) {
	type rule struct {
		ID      string  `json:"id"`
		Summary string  `json:"summary"`
		Weight  float64 `json:"weight"`
	}
	guard := g.current(r.Context())
	var list []rule
	for _, each := range guard.Rules() {
		list = append(list, rule{each.ID, guard.Describe(each.ID, language(r, "en")), each.Weight})
	}
	writeJSON(w, http.StatusOK, list)
}

// merge redoes an administrator's changes on the version that another has saved.
func (g *Gateway) merge(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Base   map[string]any `json:"base"`
		Ours   map[string]any `json:"ours"`
		Theirs map[string]any `json:"theirs"`
		Yield  []int          `json:"yield"`
	}
	if readJSON(w, r, &request, 3*guardconfig.MaxSize+4<<10) {
		config, conflicts := merge.Configs(request.Base, request.Ours, request.Theirs, request.Yield)
		writeJSON(w, http.StatusOK, map[string]any{"config": config, "conflicts": conflicts})
	}
}
