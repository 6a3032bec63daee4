package gateway

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/guardconfig"
	"centinela.example/centinela-pipe/frame"
	"centinela.example/centinela-pipe/pipeline"
	"centinela.example/centinela-pipe/score/remote"
)

// A stretch is consecutive lines whose results have one profile of guard_config.
type stretch struct {
	profile *guardconfig.Profile
	lines   []byte
	// before is the number of lines before it, if it begins with JSON.
	before int
}

// stretches cuts a body where the profile changes. The first has the base
// profile, and may be empty. Tools are named by the agent's own program, so their
// overrides apply in full.
func stretches(guard *guardconfig.Guard, body []byte) ([]stretch, error) {
	if len(guard.Config.Tools) == 0 {
		return []stretch{{profile: guard.Base(), lines: body}}, nil
	}
	unused := strings.Repeat("0", 16)
	parser, err := frame.NewParser(frame.Markers{Secret: unused, Defused: unused})
	if err != nil {
		return nil, err
	}
	all := []stretch{{profile: guard.Base()}}
	start, end, offset, number, ended := 0, 0, 0, 0, 0
	for text := range bytes.Lines(body) {
		offset, number = offset+len(text), number+1
		if !frame.ValidUTF8(text) {
			text = frame.AppendValid(nil, text) // as the pipe will
		}
		line, profile := frame.LineOf(text), guard.Base()
		f, err := parser.Parse(line, io.Discard)
		switch {
		case err != nil:
			return nil, err
		case f.Kind == frame.Blank:
			continue
		case f.IsJSON():
			profile = guard.For(string(parser.Field(line, &f, frame.FieldTool)), true)
		}
		if last := &all[len(all)-1]; profile != last.profile && !isEncoded(body[end:]) {
			last.lines, start = body[start:end], end
			next := stretch{profile: profile}
			if f.IsJSON() {
				next.before = ended
			}
			all = append(all, next)
		}
		end, ended = offset, number
	}
	all[len(all)-1].lines = body[start:]
	return all, nil
}

// converse runs a body through its session. All that a session remembers is
// stored, so each stretch can join it with settings of its own.
func (q *request) converse(body []byte) (reply []byte, err error) {
	all, err := stretches(q.guard, body)
	if err != nil {
		return nil, err
	}
	// A client that hangs up must not leave its lines half done.
	ctx := context.WithoutCancel(q.http.Context())
	for i, s := range all {
		o := q.options
		o.Scorer, o.Threshold = s.profile.Scanners.Scorer(), &s.profile.Threshold
		pipe := pipeline.PipeOptions{Host: true, Questions: true, MaxFrame: q.guard.Config.Limits.TextBytes}
		if s.profile.UseModel && q.gateway.loadedModel() != nil {
			o.Remote = modelOpinion{q, s.profile}
			o.RemoteWait = time.Duration(q.guard.Config.Model.TimeoutMS)*time.Millisecond + 5*time.Second
		} else {
			o.OnReport = q.counter(s)
		}
		lines := s.lines
		if s.before > 0 { // blank lines keep the numbers in notices those of the body
			lines = append(bytes.Repeat([]byte{'\n'}, s.before), lines...)
		}
		output, err := pipeline.Exchange(ctx, o, lines, pipe)
		switch {
		case err != nil && !errors.Is(err, pipeline.ErrWithheld):
			return nil, err
		case i == 0:
			reply = output
		case o.Disabled:
			reply = append(reply, output[s.before:]...)
		default: // the session event comes once
			_, rest, _ := bytes.Cut(output, []byte{'\n'})
			reply = append(reply, rest...)
		}
	}
	return reply, nil
}

// counter adds a stretch's results to the metrics and the panel.
func (q *request) counter(s stretch) func(pipeline.Report) {
	size, last := int64(len(s.lines)), time.Now()
	return func(r pipeline.Report) {
		v, now := remote.Verdict{Score: r.Score, Embedded: r.Score, Threshold: s.profile.Threshold, Rules: r.Rules}, time.Now()
		q.gateway.stats.Scored(&v, size, now.Sub(last))
		size, last = 0, now
	}
}

// modelOpinion is the gateway's own scoring, with its model, as a session's remote.
type modelOpinion struct {
	*request
	profile *guardconfig.Profile
}

func (m modelOpinion) Open() pipeline.RemoteText {
	return modelText{m.gateway.openAs(m.guard, m.profile, remote.Request{})}
}

type modelText struct{ *reading }

func (t modelText) Send(_ string, done func(pipeline.RemoteScore, error)) {
	t.Finish(context.Background(), func(v remote.Verdict) { done(RemoteScore(&v), nil) })
}

// RemoteScore returns a verdict as a session takes it.
func RemoteScore(v *remote.Verdict) pipeline.RemoteScore {
	score := pipeline.RemoteScore{Score: v.Score, Threshold: v.Threshold, Rules: v.Rules}
	for _, span := range v.Unseen {
		score.Unseen += span[1] - span[0]
	}
	return score
}
