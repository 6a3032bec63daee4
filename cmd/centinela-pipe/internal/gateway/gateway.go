// Package gateway is the scoring server: the WebSocket endpoint, guard_config and
// its API, conversations over HTTP, the admin panel, health and metrics.
// docs/gateway.md and docs/service.md are its manual.
//
// A replica's only state is a copy of what its store holds. It logs no scanned
// text, and stores none but the excerpts in a conversation's session and those
// that clients choose to report.
package gateway

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/otlp"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/stats"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/team"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model"
	"centinela.example/centinela-pipe/score"
	"centinela.example/centinela-pipe/score/remote"
)

const (
	// syncInterval is how often a replica reads the config and adds its counts.
	// Polling has no subscription to lose while the store is away.
	syncInterval = 250 * time.Millisecond
	syncTimeout  = 3 * time.Second
	// shutdownGrace is how long open requests get to finish.
	shutdownGrace = 3 * time.Second
)

// Options configure a [Gateway].
type Options struct {
	Store                    store.Store
	ScoringToken, AdminToken Token
	// Conversations is nil if they are off.
	Conversations *Conversations
	// ModelName, if set, keeps the gateway unready until [Gateway.SetModel].
	ModelName string
	// Retention bounds the incidents. Zero means [team.DefaultRetention].
	Retention store.Retention
	// Collector, if set, gets every incident.
	Collector *otlp.Client
	// TLS is nil for plain HTTP.
	TLS *tls.Config
	Log *slog.Logger
}

// A Gateway is one replica.
type Gateway struct {
	options  Options
	log      *slog.Logger
	keeper   *keeper
	signOuts *signOuts
	stats    *stats.Recorder
	scoring  *remote.Server

	conversations *conversations // nil if they are off

	team                *team.Team
	incidents, exported atomic.Int64
	exportFailing       atomic.Bool

	model    atomic.Pointer[Model]
	held     atomic.Int64 // bytes of text kept for the model
	stopping atomic.Bool
	// refusalLog keeps a flood of refusals from becoming a flood of log lines.
	refusalLog *rate.Limiter
}

// New returns a gateway, which has no config until Load or Serve.
func New(o Options) *Gateway {
	g := &Gateway{
		options: o, log: o.Log, keeper: &keeper{store: o.Store, log: o.Log},
		signOuts: &signOuts{store: o.Store, log: o.Log, known: store.SignOuts{}},
		stats:    stats.NewRecorder(o.Store), refusalLog: rate.NewLimiter(1, 10),
	}
	g.scoring = remote.NewServer(backend{g})
	g.team = team.New(store.TeamOf(o.Store), cmp.Or(o.Retention, team.DefaultRetention))
	if o.Conversations != nil {
		g.conversations = newConversations(g, *o.Conversations)
	}
	if o.ModelName != "" {
		g.SetModel(loadingModel(o.ModelName))
	}
	return g
}

// Load reads guard_config from the store, and gives an empty store the defaults.
func (g *Gateway) Load(ctx context.Context) error {
	if err := g.keeper.follow(ctx); err != nil {
		return err
	}
	if err := g.team.Sync(ctx); err != nil || g.conversations == nil {
		return err
	}
	return g.conversations.Sessions.Sync(ctx)
}

// SetModel gives the gateway its language model.
func (g *Gateway) SetModel(m Model) { g.model.Store(&m) }

func (g *Gateway) loadedModel() Model {
	if m := g.model.Load(); m != nil {
		return *m
	}
	return nil
}

// loadingModel stands for a model that is not there yet, and reads nothing.
type loadingModel string

func (m loadingModel) Name() string     { return string(m) }
func (loadingModel) Ready() bool        { return false }
func (loadingModel) Stats() model.Stats { return model.Stats{} }

func (loadingModel) Score(_ context.Context, text string, local score.Result) model.Result {
	result := model.Result{Joint: local.Score}
	if text != "" {
		result.Unseen = []model.Range{{End: int64(len(text))}}
	}
	return result
}

// notReady says why the gateway cannot score in full, or returns "".
func (g *Gateway) notReady() string {
	switch m := g.loadedModel(); {
	case g.stopping.Load():
		return "the gateway is shutting down"
	case g.keeper.guard.Load() == nil:
		return "guard_config has not been read from the store yet"
	case m != nil && !m.Ready():
		return "the model is loading"
	}
	return ""
}

func (g *Gateway) refused(code string, attributes ...any) {
	g.stats.Refused(code)
	if g.refusalLog.Allow() {
		g.log.Warn("refused", append([]any{"reason", code}, attributes...)...)
	}
}

// Serve answers on listener until ctx ends, and then shuts down gracefully.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           g.Handler(),
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       30 * time.Second,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(g.log.Handler(), slog.LevelDebug),
	}
	if g.options.TLS != nil {
		listener = tls.NewListener(listener, g.options.TLS)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var (
		group sync.WaitGroup
		err   error
	)
	group.Go(func() {
		keepInStep(ctx, func(step context.Context) {
			_ = g.keeper.refresh(step)          // it logs
			_ = g.signOuts.sync(step)           // it logs
			_ = g.stats.Flush(step, time.Now()) // it keeps the counts for next time
		})
	})
	group.Go(func() { g.followTeam(ctx) })
	if g.options.Collector != nil {
		group.Go(func() { g.export(ctx) })
	}
	if g.conversations != nil {
		// Apart, since counting a folder's sessions takes a while. An outage is the keeper's to log.
		group.Go(func() { keepInStep(ctx, func(step context.Context) { _ = g.conversations.Sessions.Sync(step) }) })
	}
	group.Go(func() {
		defer stop()
		if err = server.Serve(listener); errors.Is(err, http.ErrServerClosed) {
			err = nil
		}
	})
	<-ctx.Done()

	g.stopping.Store(true)
	g.log.Info("shutting down")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	group.Go(func() {
		if server.Shutdown(grace) != nil {
			_ = server.Close()
		}
	})
	_ = g.scoring.Shutdown(grace) // late clients are dropped, and send their texts elsewhere
	group.Wait()

	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if err := g.stats.Flush(last, time.Now()); err != nil {
		g.log.Warn("the latest counts were not stored", "error", err)
	}
	if g.conversations != nil && g.conversations.Sessions.Sync(last) != nil {
		g.log.Warn("the store is down: taints that came meanwhile end with this replica")
	}
	return err
}

// keepInStep repeats an exchange with the store until ctx ends.
func keepInStep(ctx context.Context, exchange func(step context.Context)) {
	ticker := time.NewTicker(syncInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Not cut short by ctx: counts whose fate is unknown would be added twice.
		step, cancel := context.WithTimeout(context.WithoutCancel(ctx), syncTimeout)
		exchange(step)
		cancel()
	}
}
