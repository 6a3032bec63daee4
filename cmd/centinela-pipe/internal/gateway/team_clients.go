package gateway

import (
	"bufio"
	"bytes"
	"errors"
	"net"
	"net/http"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/incident"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/team"
)

// maxReport is the size of the largest report.
const maxReport = 1 << 20

// A clientHandler is given the name of the request's token, or "" for the shared one.
type clientHandler func(w http.ResponseWriter, r *http.Request, client string)

// clientsOnly admits the scoring token and the clients' own.
func (g *Gateway) clientsOnly(next clientHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if g.options.ScoringToken.borneBy(r) {
			next(w, r, "")
			return
		}
		switch name, err := g.team.Identify(r.Context(), bearer(r)); {
		case errors.Is(err, team.ErrNotLoaded):
			notReady(w, err.Error())
		case err != nil:
			g.unauthorized(w, r, scoringHint)
		default:
			revocable := &revocableWriter{ResponseWriter: w, team: g.team, token: bearer(r), stop: func() {}}
			defer func() { revocable.stop() }()
			next(revocable, r, name)
		}
	}
}

// A revocableWriter closes the WebSocket that it becomes once its token is revoked.
type revocableWriter struct {
	http.ResponseWriter
	team  *team.Team
	token string
	stop  func()
}

func (w *revocableWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffered, err := http.NewResponseController(w.ResponseWriter).Hijack()
	if err == nil {
		w.stop = w.team.Watch(w.token, func() { _ = conn.Close() })
	}
	return conn, buffered, err
}

// report takes audit lines. One that cannot be read is counted and passed over:
// refusing the report would hold up the client's queue for good.
func (g *Gateway) report(w http.ResponseWriter, r *http.Request, client string) {
	body, ok := readBody(w, r, maxReport)
	if !ok {
		return
	}
	var incidents []*incident.Incident
	lines := 0
	for line := range bytes.Lines(body) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if lines++; lines > team.MaxReport {
			fail(w, http.StatusRequestEntityTooLarge, problem{Code: "too_large", Message: "the report has over 500 lines"})
			return
		}
		if i, err := incident.Parse(line); err == nil {
			incidents = append(incidents, i)
		}
	}
	sender := client
	if sender == "" {
		host, _, _ := net.SplitHostPort(r.RemoteAddr)
		sender = "[" + host + "]" // as no name is spelled
	}
	if !g.team.Admit(sender, lines) {
		g.refused("rate_limited", "client", sender, "route", r.Pattern)
		w.Header().Set("Retry-After", "10")
		fail(w, http.StatusTooManyRequests, problem{Code: "rate_limited", Message: "too many reports: send these again later"})
		return
	}
	stored, err := g.team.Record(r.Context(), client, incidents)
	if err != nil {
		g.log.Debug("a report was not stored", "error", err) // an outage is the keeper's to log
		notReady(w, "the store is down: send these again later")
		return
	}
	if g.incidents.Add(int64(stored)); lines > len(incidents) {
		g.refused("invalid_report", "client", sender, "lines", lines-len(incidents))
	}
	writeJSON(w, http.StatusOK, map[string]int{"stored": stored, "invalid": lines - len(incidents)})
}

func (g *Gateway) acceptedAlarms(w http.ResponseWriter, r *http.Request, _ string) {
	if keys, err := g.team.AcceptedKeys(r.Context()); err != nil {
		notReady(w, "the store is down")
	} else {
		writeJSON(w, http.StatusOK, map[string]any{"v": 1, "keys": keys})
	}
}
