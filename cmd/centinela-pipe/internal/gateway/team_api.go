package gateway

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/incident"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/team"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

const defaultPage, maxPage = 100, 1000

func (g *Gateway) teamRoutes(mux *http.ServeMux) {
	mux.Handle("POST /v1/reports", g.sameOrigin(g.clientsOnly(g.report)))
	mux.Handle("GET /v1/false_alarms/accepted", g.sameOrigin(g.clientsOnly(g.acceptedAlarms)))
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		"GET /v1/incidents":            g.listIncidents,
		"GET /v1/clients":              g.listClients,
		"POST /v1/clients":             g.issueToken,
		"DELETE /v1/clients/{name}":    g.revokeToken,
		"GET /v1/false_alarms":         g.listAlarms,
		"PUT /v1/false_alarms/{id}":    g.acceptAlarm,
		"DELETE /v1/false_alarms/{id}": g.dismissAlarm,
	} {
		mux.Handle(pattern, g.sameOrigin(g.adminOnly(func(w http.ResponseWriter, r *http.Request) {
			if err := handle(w, r); err != nil {
				teamFailed(w, r, err)
			}
		})))
	}
}

// A fieldError is a fault in one parameter or member of a request.
type fieldError struct {
	field string
	error
}

func teamFailed(w http.ResponseWriter, r *http.Request, err error) {
	say := lang.Lang(language(r, "en"))
	switch invalid, isInvalid := errors.AsType[fieldError](err); {
	case isInvalid:
		fail(w, http.StatusBadRequest, problem{Code: "invalid", Field: invalid.field, Message: invalid.field + ": " + say.Error(invalid.error)})
	case errors.Is(err, team.ErrNotFound):
		fail(w, http.StatusNotFound, problem{Code: "not_found", Message: say.Error(err)})
	case errors.Is(err, team.ErrTaken), errors.Is(err, team.ErrFull):
		fail(w, http.StatusConflict, problem{Code: "conflict", Message: say.Error(err)})
	case r.Method != http.MethodGet:
		fail(w, http.StatusServiceUnavailable, problem{Code: "unconfirmed", Message: say.Say(
			"the store did not confirm the change, which may yet take effect: look again before you repeat it (%v)",
			"el almacén no ha confirmado el cambio, que aún podría aplicarse: compruébalo antes de repetirlo (%v)", err)})
	default:
		storeFailed(w, r, err)
	}
}

func (g *Gateway) listIncidents(w http.ResponseWriter, r *http.Request) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return fieldError{"query", err}
	}
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultPage)))
	if err != nil || limit < 1 || limit > maxPage {
		return fieldError{"limit", lang.Errorf("want a number from 1 to %d", "debe ser un número entre 1 y %d", maxPage)}
	}
	before, err := strconv.ParseInt(cmp.Or(query.Get("before"), "0"), 10, 64)
	if err != nil {
		return fieldError{"before", lang.Errorf(`want the "next" of the previous page`, `debe ser el "next" de la página anterior`)}
	}
	query.Del("limit")
	query.Del("before")
	filter, err := incident.ParseFilter(query, time.Now())
	if fault, ok := errors.AsType[incident.FilterError](err); ok {
		return fieldError{fault.Parameter, fault.Unwrap()}
	}
	found, next, err := g.team.Incidents(r.Context(), filter, before, limit)
	if err == nil {
		writeJSON(w, http.StatusOK, struct {
			Incidents []*incident.Incident `json:"incidents"`
			Next      int64                `json:"next,omitzero,string"`
			Retention store.Retention      `json:"retention"`
		}{found, next, g.team.Retention()})
	}
	return err
}

func (g *Gateway) listClients(w http.ResponseWriter, r *http.Request) error {
	clients, err := g.team.Clients(r.Context())
	if err == nil {
		writeJSON(w, http.StatusOK, map[string]any{"clients": clients})
	}
	return err
}

func (g *Gateway) issueToken(w http.ResponseWriter, r *http.Request) error {
	var request struct {
		Name string `json:"name"`
	}
	if !readJSON(w, r, &request, 4<<10) {
		return nil
	}
	client, token, err := g.team.Issue(r.Context(), strings.TrimSpace(request.Name))
	if errors.Is(err, team.ErrName) {
		return fieldError{"name", err}
	} else if err == nil {
		g.log.Info("a client's token was issued", "client", client.Name, "from", r.RemoteAddr)
		writeJSON(w, http.StatusCreated, map[string]any{"name": client.Name, "created": client.Created, "token": token})
	}
	return err
}

func (g *Gateway) revokeToken(w http.ResponseWriter, r *http.Request) error {
	err := g.team.Revoke(r.Context(), r.PathValue("name"))
	if err == nil {
		g.log.Info("a client's token was revoked", "client", r.PathValue("name"), "from", r.RemoteAddr)
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func (g *Gateway) listAlarms(w http.ResponseWriter, r *http.Request) error {
	alarms, err := g.team.FalseAlarms(r.Context())
	if err == nil {
		writeJSON(w, http.StatusOK, map[string]any{"false_alarms": alarms})
	}
	return err
}

func (g *Gateway) acceptAlarm(w http.ResponseWriter, r *http.Request) error {
	var request struct {
		Accepted *bool `json:"accepted"`
	}
	if !readJSON(w, r, &request, 4<<10) {
		return nil
	}
	if request.Accepted == nil {
		return fieldError{"accepted", lang.Errorf("want true or false", "debe ser true o false")}
	}
	alarm, err := g.team.Accept(r.Context(), r.PathValue("id"), *request.Accepted)
	if err == nil {
		g.log.Info("a false alarm was judged", "id", alarm.ID, "accepted", *request.Accepted, "from", r.RemoteAddr)
		writeJSON(w, http.StatusOK, alarm)
	}
	return err
}

func (g *Gateway) dismissAlarm(w http.ResponseWriter, r *http.Request) error {
	err := g.team.Dismiss(r.Context(), r.PathValue("id"))
	if err == nil {
		g.log.Info("a false alarm was dismissed", "id", r.PathValue("id"), "from", r.RemoteAddr)
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
