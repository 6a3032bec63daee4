package gateway

import (
	"context"
	"errors"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/incident"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/otlp"
)

// A failing export is tried again after a pause that doubles between these.
const minExportPause, maxExportPause = time.Second, 30 * time.Second

// followTeam keeps the clients and false alarms in step with the store until ctx ends.
func (g *Gateway) followTeam(ctx context.Context) {
	failing := false
	keepInStep(ctx, func(step context.Context) {
		err := g.team.Sync(step)
		if err != nil && !failing {
			g.log.Warn("cannot follow the clients and false alarms; the last that were read stay in force", "error", err)
		}
		failing = err != nil
	})
}

// export sends incidents to the collector until ctx ends.
func (g *Gateway) export(ctx context.Context) {
	collector, exporter := g.options.Collector, g.team.Exporter()
	defer collector.Close()
	send := func(ctx context.Context, incidents []*incident.Incident) error {
		rejected, err := collector.Send(ctx, incidents)
		if err != nil {
			return err
		}
		if g.exported.Add(int64(len(incidents) - rejected)); rejected > 0 {
			g.log.Error("the collector has rejected incidents, which are not sent again", "collector", collector.String(), "incidents", rejected)
		}
		return nil
	}
	for pause, backoff := time.Duration(0), minExportPause; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		sent, err := exporter.Next(ctx, send)
		if ctx.Err() != nil {
			return
		}
		switch wasFailing := g.exportFailing.Swap(err != nil); {
		case err != nil && !wasFailing:
			g.log.Warn("cannot export incidents; they wait in the store", "collector", collector.String(), "error", err)
		case err == nil && wasFailing:
			g.log.Info("incidents are exported again", "collector", collector.String())
		}
		switch refusal, _ := errors.AsType[otlp.Refusal](err); {
		case err != nil:
			pause, backoff = max(backoff, min(refusal.RetryAfter, 10*maxExportPause)), min(2*backoff, maxExportPause)
		case sent > 0:
			pause, backoff = 0, minExportPause
		default:
			pause, backoff = minExportPause, minExportPause
		}
	}
}
