package pipeline

import (
	"encoding/json"
	"io"

	"centinela.example/centinela-pipe/pipeline/internal/stream"
)

// pipeGuard is a session as a stream sees it.
type pipeGuard struct {
	session         *Session
	host, questions bool
}

func (g *pipeGuard) NewReading() stream.Reading {
	return &pipeReading{reading: g.session.newReading(g.host), host: g.host}
}

func (g *pipeGuard) Withheld() *stream.Report {
	summary := "A result could not be delivered, and was not scanned."
	if g.session.spanish() {
		summary = "Un resultado no se pudo entregar y no se analizó."
	}
	report := g.session.Taint(Cause{Source: "withheld", Summary: summary})
	return &stream.Report{Seq: report.Seq, Events: encodeEvents(report.Events)}
}

func (g *pipeGuard) Settle() { g.session.settleLast() }

func (g *pipeGuard) Vouch() io.WriteCloser {
	if g.session.options.Name == "" {
		return nil // no other process will meet these markers
	}
	return &sealWriter{session: g.session}
}

// pipeReading queues a reading's findings until it is their turn.
type pipeReading struct {
	*reading
	host     bool
	queue    []finding
	recorded int
	report   stream.Report

	open bool // there is a text that has not been finished
}

func (r *pipeReading) Write(p []byte) (int, error) {
	r.open = true
	return r.reading.Write(p)
}

func (r *pipeReading) Discard() {
	if r.open {
		r.discard()
		r.open = false
	}
}

func (r *pipeReading) Finish(origin stream.Origin, leaked, more bool) {
	var tool string
	if r.wantsTool() {
		tool = origin.Tool()
	}
	if r.open = more; more {
		r.queue = append(r.queue, r.cut(tool))
	} else {
		r.queue = append(r.queue, r.finish(tool))
	}
	f := &r.queue[len(r.queue)-1]
	if f.leaked = leaked; f.flagged() {
		f.tool = origin.Tool()
	}
	if r.host {
		f.callID = origin.CallID()
	}
}

func (r *pipeReading) Record() *stream.Report {
	if r.recorded == 0 && len(r.queue) > 1 && r.gatherer != nil && !r.host {
		r.session.rememberTogether(r.queue)
	}
	f := &r.queue[r.recorded]
	report := r.session.record(f)
	if onReport := r.session.options.OnReport; onReport != nil {
		onReport(report)
	}
	r.report = stream.Report{
		Seq: report.Seq, Verdict: string(report.Verdict), Score: shortScore(report.Score),
		Acknowledged: report.Acknowledged, Warning: report.Warning, Alert: report.Alert,
		Events: encodeEvents(report.Events), Signals: r.report.Signals[:0],
	}
	if report.GatewayScore != nil {
		r.report.GatewayScore = new(shortScore(*report.GatewayScore))
	}
	for _, s := range f.signals {
		r.report.Signals = append(r.report.Signals, stream.Signal{Rule: s.Rule, Category: s.Category, Start: s.Start, End: s.End})
	}
	if r.recorded++; r.recorded == len(r.queue) {
		clear(r.queue)
		r.queue, r.recorded = r.queue[:0], 0
	}
	return &r.report
}

func encodeEvents(events []Event) (lines [][]byte) {
	for _, e := range events {
		lines = append(lines, encodeEvent(e))
	}
	return lines
}

func encodeEvent(e Event) []byte {
	line, _ := json.Marshal(e) // it holds only strings and finite numbers
	return line
}
