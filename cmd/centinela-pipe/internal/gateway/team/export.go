package team

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/incident"
)

const (
	// exportBatch keeps a request of the largest incidents to a few megabytes.
	exportBatch = 200
	// ExportTimeout bounds one call of [Exporter.Next], within its lease.
	ExportTimeout = 15 * time.Second
	exportLease   = ExportTimeout + 5*time.Second
)

// An Exporter passes each incident on at least once, and twice only after a
// failure. The store keeps how far the replicas have got, and they take turns.
type Exporter struct {
	team     *Team
	name     string // of this replica
	progress *document[progress]
}

type progress struct {
	Position int64     `json:"position"`
	Holder   string    `json:"holder,omitempty"`
	Until    time.Time `json:"until,omitzero"`
}

var errNotOurs = errors.New("another replica is exporting")

// Exporter returns this replica's.
func (t *Team) Exporter() *Exporter {
	return &Exporter{t, rand.Text(), newDocument[progress](t.store, "export")}
}

// Next gives send the oldest incidents that have not been sent, unless another
// replica is doing so, and returns how many that were.
func (e *Exporter) Next(ctx context.Context, send func(context.Context, []*incident.Incident) error) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, ExportTimeout)
	defer cancel()
	from, err := e.progress.refresh(ctx)
	if err != nil {
		return 0, err
	}
	entries, err := e.team.store.After(ctx, from.Position, exportBatch)
	if err != nil || len(entries) == 0 {
		return 0, err
	}
	if _, err = e.progress.change(ctx, func(p *progress) error {
		if p.Position != from.Position || p.Holder != e.name && time.Now().Before(p.Until) {
			return errNotOurs
		}
		p.Holder, p.Until = e.name, time.Now().UTC().Add(exportLease)
		return nil
	}); errors.Is(err, errNotOurs) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	var incidents []*incident.Incident
	for _, entry := range entries {
		if i := open(entry); i != nil {
			incidents = append(incidents, i)
		}
	}
	sendErr := send(ctx, incidents)

	// What was sent is noted even if the gateway is stopping.
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	_, err = e.progress.change(ctx, func(p *progress) error {
		if sendErr == nil {
			p.Position = max(p.Position, entries[len(entries)-1].Position)
		}
		if p.Holder == e.name {
			p.Holder, p.Until = "", time.Time{}
		}
		return nil
	})
	if sendErr != nil {
		return 0, sendErr
	}
	return len(incidents), err
}
