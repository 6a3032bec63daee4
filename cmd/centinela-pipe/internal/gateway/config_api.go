package gateway

import (
	"context"
	"errors"
	"net/http"
	"strconv"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/guardconfig"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// current returns the newest guard that this replica can get. It asks the
// store first, so that a client reads its own edit through any replica.
func (g *Gateway) current(ctx context.Context) *guardconfig.Guard {
	if g.keeper.problem.Load() == nil {
		_ = g.keeper.refresh(ctx) // logged, and the last good config stands
	}
	return g.keeper.guard.Load()
}

func (g *Gateway) getConfig(w http.ResponseWriter, r *http.Request) {
	writeBody(w, http.StatusOK, "application/json", g.current(r.Context()).Config.JSON())
}

// putConfig takes the version that is being edited from the body or, on the
// panel's route, from the path: the panel sends JSON as it was typed.
func (g *Gateway) putConfig(w http.ResponseWriter, r *http.Request) {
	body, ok := readBody(w, r, guardconfig.MaxSize)
	if !ok {
		return
	}
	base := g.current(r.Context()).Config
	c, err := guardconfig.Parse(body, base)
	if err != nil {
		g.answerChange(w, r, nil, err)
		return
	}
	source := store.SourceAPI
	if version := r.PathValue("version"); version != "" {
		source = store.SourcePanel
		c.Version, _ = strconv.ParseInt(version, 10, 64) // 0 is never the current one
	}
	revision := store.NewRevision(c, c.Version+1, source)
	// Members left out were taken from base, so the edit must be one of base.
	if c.Version == base.Version {
		err = g.keeper.change(r.Context(), revision)
	} else if _, err = guardconfig.Compile(c); err == nil {
		err = store.ErrConflict
	}
	g.answerChange(w, r, revision, err)
}

func (g *Gateway) rollBack(w http.ResponseWriter, r *http.Request) {
	var request struct {
		To      int64 `json:"to"`
		Version int64 `json:"version"`
	}
	if readJSON(w, r, &request, 4<<10) {
		revision, err := g.keeper.rollBack(r.Context(), request.To, request.Version)
		g.answerChange(w, r, revision, err)
	}
}

func (g *Gateway) answerChange(w http.ResponseWriter, r *http.Request, revision *store.Revision, err error) {
	invalid, isInvalid := errors.AsType[*guardconfig.Error](err)
	l := lang.Lang(language(r, "en"))
	switch {
	case err == nil:
		g.log.Info("guard_config changed", "version", revision.Version(), "from", r.RemoteAddr)
		writeBody(w, http.StatusOK, "application/json", revision.Config.JSON())
	case isInvalid:
		fail(w, http.StatusBadRequest, problem{Code: "invalid", Field: invalid.Field, Message: l.Error(invalid)})
	case errors.Is(err, store.ErrConflict):
		fail(w, http.StatusConflict, problem{
			Code: "conflict", Field: "version", Version: g.current(r.Context()).Config.Version,
			Message: l.Say("version: it is missing or not the current one; GET guard_config again and repeat the edit",
				"version: falta o no es la actual; vuelve a pedir guard_config con GET y repite el cambio"),
		})
	case errors.Is(err, errNoSuchVersion):
		fail(w, http.StatusNotFound, problem{Code: "not_found", Field: "to", Message: "to: " + l.Error(err)})
	case errors.Is(err, store.ErrUnconfirmed):
		g.log.Warn("a change of guard_config was not confirmed", "from", r.RemoteAddr, "error", err)
		fail(w, http.StatusServiceUnavailable, problem{Code: "unconfirmed", Message: l.Error(err)})
	default:
		storeFailed(w, r, err)
	}
}

func storeFailed(w http.ResponseWriter, r *http.Request, err error) {
	fail(w, http.StatusServiceUnavailable, problem{Code: "store", Message: lang.Lang(language(r, "en")).Error(err)})
}

func (g *Gateway) history(w http.ResponseWriter, r *http.Request) {
	history, err := g.options.Store.History(r.Context())
	if err != nil {
		storeFailed(w, r, err)
		return
	}
	writeJSON(w, http.StatusOK, map[string]any{"history": history})
}
