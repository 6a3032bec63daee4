package gateway

import (
	"context"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/guardconfig"
	"centinela.example/centinela-pipe/pipeline"
	"centinela.example/centinela-pipe/score"
	"centinela.example/centinela-pipe/score/remote"
)

// maxTry is the room for the text in a request to try one.
const maxTry = 1 << 20

// A trial takes one text through a pipe whose gateway is this one, so that it
// gets the very score that a client would. The text is neither counted nor kept.
type trial struct {
	Text string `json:"text"`
	Tool string `json:"tool"`
	// Vouched says that the agent's own program names the tool, as in a hook.
	Vouched bool `json:"vouched"`
	// Draft, if set, is a guard_config to use instead of the one in force.
	Draft string `json:"draft"`

	gateway *Gateway
	guard   *guardconfig.Guard
	ctx     context.Context

	verdict remote.Verdict
	signals []score.Signal
}

func (g *Gateway) try(w http.ResponseWriter, r *http.Request) {
	t := &trial{gateway: g, ctx: r.Context()}
	if !readJSON(w, r, t, maxTry+2*guardconfig.MaxSize) {
		return
	}
	t.guard = g.current(r.Context())
	if t.Draft != "" {
		draft, err := guardconfig.Parse([]byte(t.Draft), t.guard.Config)
		if err == nil {
			t.guard, err = guardconfig.Compile(draft)
		}
		if err != nil {
			g.answerChange(w, r, nil, err)
			return
		}
	}
	report, err := t.run()
	if err != nil {
		fail(w, http.StatusInternalServerError, problem{Code: "internal", Message: err.Error()})
		return
	}

	type span struct {
		Rule    string  `json:"rule"`
		Summary string  `json:"summary"`
		Score   float64 `json:"score"`
		Start   int64   `json:"start"`
		End     int64   `json:"end"`
	}
	var spans []span
	for _, s := range t.signals {
		spans = append(spans, span{s.Rule, describe(t.guard, s.Rule, language(r, "en")), s.Score, s.Start, s.End})
	}
	v := t.verdict
	writeJSON(w, http.StatusOK, map[string]any{
		"score": v.Score, "threshold": v.Threshold, "embedded_score": v.Embedded, "model_score": v.Model,
		"unseen": v.Unseen, "spans": spans, "pipe_score": round(report.Score), "pipe_verdict": report.Verdict,
	})
}

// run returns the report of a pipe with the default settings.
func (t *trial) run() (report pipeline.Report, err error) {
	t.verdict.Threshold = t.guard.For(t.Tool, t.Vouched).Threshold // a pipe sends no empty text
	frame, err := json.Marshal(struct {
		Tool    string `json:"tool"`
		Content string `json:"content"`
	}{t.Tool, t.Text}, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		options := pipeline.Options{Remote: t, OnReport: func(r pipeline.Report) { report = r }}
		_, err = pipeline.Exchange(t.ctx, options, append(frame, '\n'), pipeline.PipeOptions{})
	}
	return report, err
}

func (t *trial) Open() pipeline.RemoteText { return &trialText{trial: t} }

// A trialText waits for Send, which brings the name of the tool.
type trialText struct {
	strings.Builder
	trial *trial
}

func (*trialText) Abort() {}

func (text *trialText) Send(tool string, done func(pipeline.RemoteScore, error)) {
	t := text.trial
	reading := t.gateway.open(t.guard, remote.Request{Tool: tool, Vouched: t.Vouched})
	_, _ = reading.Write([]byte(text.String())) // it never fails
	t.verdict, t.signals = reading.judge(t.ctx, reading.endScan())
	done(RemoteScore(&t.verdict), nil)
}
