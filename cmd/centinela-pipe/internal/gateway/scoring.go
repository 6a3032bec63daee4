package gateway

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/guardconfig"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model"
	"centinela.example/centinela-pipe/score"
	"centinela.example/centinela-pipe/score/remote"
)

// A Model is a language model that gives a second score. [*model.Model] is one.
type Model interface {
	Name() string
	Ready() bool
	Stats() model.Stats
	Score(ctx context.Context, text string, local score.Result) model.Result
}

const (
	// The model needs a text in memory. It is given up to maxModelText of one
	// text and maxModelHeld of all, which is hours of work for it; the rest is
	// reported as unseen.
	maxModelText = 8 << 20
	maxModelHeld = 64 << 20
	// maxModelWait bounds the time that a client can ask for.
	maxModelWait = 10 * time.Minute
	// maxUnseen is the number of ranges that a verdict may hold.
	maxUnseen = 64

	modelRule = "model.transformer"
)

// backend is the gateway as the protocol's server sees it.
type backend struct{ *Gateway }

func (b backend) Limits() remote.Limits { return remote.Limits(b.keeper.guard.Load().Config.Limits) }

func (b backend) Open(r remote.Request) remote.Reading { return b.open(b.keeper.guard.Load(), r) }

func (b backend) Refused(why remote.Failure) { b.refused(string(why)) }

// A reading is one text being scored, under one version of guard_config.
type reading struct {
	gateway *Gateway
	config  *guardconfig.Config
	profile *guardconfig.Profile
	request remote.Request
	began   time.Time

	scanner *score.Scanner // nil once the text has ended
	size    int64
	model   Model           // nil if no model is to read the text
	kept    strings.Builder // the start of the text, for the model
}

func (g *Gateway) open(guard *guardconfig.Guard, request remote.Request) *reading {
	return g.openAs(guard, guard.For(request.Tool, request.Vouched), request)
}

func (g *Gateway) openAs(guard *guardconfig.Guard, profile *guardconfig.Profile, request remote.Request) *reading {
	r := &reading{gateway: g, config: &guard.Config, profile: profile, request: request, began: time.Now(), scanner: profile.Scanners.Get()}
	if profile.UseModel {
		r.model = g.loadedModel()
	}
	return r
}

func (r *reading) Write(p []byte) (int, error) {
	if r.model != nil && int64(r.kept.Len()) == r.size {
		keep := p[:min(len(p), maxModelText-r.kept.Len())]
		if r.gateway.held.Add(int64(len(keep))) <= maxModelHeld {
			r.kept.Write(keep)
		} else {
			r.gateway.held.Add(-int64(len(keep)))
		}
	}
	r.size += int64(len(p))
	return r.scanner.Write(p)
}

func (r *reading) Abort() {
	r.endScan()
	r.release()
}

// endScan returns the embedded detector's result and frees its scanner.
func (r *reading) endScan() score.Result {
	result := r.scanner.Finish()
	result.Signals = slices.Clone(result.Signals)
	r.profile.Scanners.Put(r.scanner)
	r.scanner = nil
	return result
}

func (r *reading) release() {
	r.gateway.held.Add(-int64(r.kept.Len()))
	r.kept.Reset()
}

func (r *reading) Finish(ctx context.Context, done func(remote.Verdict)) {
	local := r.endScan()
	// A client that does not wait gets a flag at once: the model could only
	// delay it, perhaps until after the next decision.
	if r.request.Wait == 0 && local.Score >= r.profile.Threshold {
		r.model = nil
	}
	answer := func() {
		v, _ := r.judge(ctx, local)
		r.gateway.stats.Scored(&v, r.size, time.Since(r.began))
		if v.Score >= v.Threshold {
			r.gateway.log.Debug("flagged", "score", v.Score, "rules", v.Rules, "bytes", r.size)
		}
		done(v)
	}
	if r.model == nil {
		answer()
	} else {
		go answer()
	}
}

// judge asks the model, if there is one to ask, and gives the verdict with the
// signals behind it.
func (r *reading) judge(ctx context.Context, local score.Result) (remote.Verdict, []score.Signal) {
	defer r.release()
	v := remote.Verdict{Score: local.Score, Embedded: round(local.Score), Threshold: r.profile.Threshold, ConfigVersion: r.config.Version}
	signals := local.Signals
	if r.model != nil {
		result := r.askModel(ctx, local)
		v.Score, v.Model = r.config.Model.Combine.Apply(local.Score, result), new(round(result.Score))
		v.Unseen = r.unseen(result.Unseen)
		if v.Score > local.Score && v.Score >= min(0.5, v.Threshold) {
			signal := score.Signal{Rule: modelRule, Category: "model", Score: v.Score, Start: result.Span.Start, End: result.Span.End}
			signals = append([]score.Signal{signal}, signals...)
		}
	}
	v.Score = round(v.Score)
	for _, s := range signals {
		if !slices.Contains(v.Rules, s.Rule) {
			v.Rules = append(v.Rules, s.Rule)
		}
	}
	return v, signals
}

// round keeps six decimals, so that a client compares with the threshold the
// very number that the gateway did.
func round(score float64) float64 { return math.Round(score*1e6) / 1e6 }

func (r *reading) askModel(ctx context.Context, local score.Result) model.Result {
	wait := min(r.request.Wait, maxModelWait)
	if wait == 0 {
		wait = time.Duration(r.config.Model.TimeoutMS) * time.Millisecond
	}
	ctx, cancel := context.WithDeadline(ctx, r.began.Add(wait))
	defer cancel()
	text := r.kept.String()
	local.Signals = slices.DeleteFunc(slices.Clone(local.Signals), func(s score.Signal) bool {
		return max(s.End, s.PassageEnd) > int64(len(text))
	})
	return r.model.Score(ctx, text, local)
}

// unseen adds what was not kept for the model to what it did not read.
func (r *reading) unseen(ranges []model.Range) (spans [][2]int64) {
	if kept := int64(r.kept.Len()); kept < r.size {
		ranges = append(slices.Clip(ranges), model.Range{Start: kept, End: r.size})
	}
	for _, next := range ranges {
		if last := len(spans) - 1; last >= 0 && (next.Start <= spans[last][1] || len(spans) == maxUnseen) {
			spans[last][1] = max(spans[last][1], next.End)
		} else {
			spans = append(spans, [2]int64{next.Start, next.End})
		}
	}
	return spans
}
