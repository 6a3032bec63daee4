package gateway

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"unicode/utf8"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/guardconfig"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

// Conversations configure the routes under /v1/sessions.
type Conversations struct {
	Token    Token
	Sessions store.Sessions
	// Session has the gate's settings, the audit log and the default language.
	// Detection's settings come from guard_config.
	Session     pipeline.Options
	MaxSessions int
	MaxBody     int64
}

const maxName = 1024

var errNoSession = errors.New("no such session")

// conversations serves those routes. Each request joins its session anew, so
// nothing of a conversation stays in a replica between two requests.
type conversations struct {
	Conversations
	gateway   *Gateway
	admission admission
	// defaults is in force while the store has never answered: results are then
	// wrapped and calls ask, as in any other outage.
	defaults func() *guardconfig.Guard
}

func newConversations(g *Gateway, o Conversations) *conversations {
	c := &conversations{Conversations: o, gateway: g}
	c.admission.init(o.MaxBody)
	c.Session.Policy.Elsewhere = true
	if o.Session.Audit != nil {
		c.Session.Audit = &lockedWriter{w: o.Session.Audit}
	}
	c.defaults = sync.OnceValue(func() *guardconfig.Guard {
		guard, _ := guardconfig.Compile(guardconfig.Default()) // they are valid
		return guard
	})
	return c
}

type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}

// A request is one that bore the token, about one session.
type request struct {
	*conversations
	http    *http.Request
	guard   *guardconfig.Guard
	options pipeline.Options
}

// A refusal is an error that the client is told in its language.
type refusal struct {
	status int
	code   string
	error
}

func refuse(status int, code, english, spanish string, args ...any) error {
	return refusal{status, code, lang.Errorf(english, spanish, args...)}
}

// conversation returns the handler of one of the routes.
func (g *Gateway) conversation(handle func(*request, http.ResponseWriter) error) http.HandlerFunc {
	return g.sameOrigin(func(w http.ResponseWriter, r *http.Request) {
		c := g.conversations
		if c == nil {
			fail(w, http.StatusNotFound, problem{Code: "disabled", Message: "conversations are off: start the gateway with CENTINELA_SESSIONS_TOKEN set"})
			return
		}
		if !c.Token.borneBy(r) {
			g.unauthorized(w, r, "want the sessions token (CENTINELA_SESSIONS_TOKEN) as a bearer token")
			return
		}
		q := &request{conversations: c, http: r, guard: g.keeper.guard.Load(), options: c.Session}
		if q.guard == nil {
			q.guard = c.defaults()
		}
		q.options.Name, q.options.Lang = r.PathValue("name"), language(r, lang.Lang(c.Session.Lang))
		err := c.Sessions.Place(&q.options, c.MaxSessions)
		if name := q.options.Name; len(name) > maxName || !utf8.ValidString(name) {
			err = refuse(http.StatusBadRequest, "invalid", "a session's name must be UTF-8 of at most %d bytes",
				"el nombre de una sesión debe ser UTF-8 y ocupar %d bytes como máximo", maxName)
		}
		if err == nil {
			err = q.admitRate(1)
		}
		if err == nil {
			err = handle(q, w)
		}
		if err != nil {
			q.fail(w, err)
		}
	})
}

func (q *request) fail(w http.ResponseWriter, err error) {
	switch {
	case errors.Is(err, errNoSession):
		err = refuse(http.StatusNotFound, "not_found", "there is no such session: it never began, was deleted, or has expired",
			"esa sesión no existe: no llegó a empezar, se borró o ha caducado")
	case errors.Is(err, store.ErrFull):
		err = refuse(http.StatusTooManyRequests, "too_many_sessions",
			"the gateway has its %d sessions: delete those that have ended, or raise --max-sessions",
			"la pasarela ha alcanzado el máximo de %d sesiones: borra las que hayan terminado o aumenta --max-sessions", q.MaxSessions)
	}
	r, ok := errors.AsType[refusal](err)
	if !ok {
		q.gateway.log.Error("a conversation's request failed", "error", err)
		r = refusal{http.StatusInternalServerError, "internal", lang.Errorf("the request failed; the gateway's log says why",
			"la petición ha fallado; el registro de la pasarela dice por qué")}
	}
	if r.status == http.StatusTooManyRequests || r.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	if r.status != http.StatusNotFound {
		q.gateway.refused(r.code, "from", q.http.RemoteAddr, "route", q.http.Pattern)
	}
	fail(w, r.status, problem{Code: r.code, Message: lang.Lang(q.options.Lang).Error(r.error)})
}

func (q *request) post(w http.ResponseWriter) error {
	body, release, err := q.readLines(w)
	defer release()
	if err != nil {
		return err
	}
	var reply []byte
	if err := q.inTurn(func() (err error) { reply, err = q.converse(body); return err }); err != nil {
		return err
	}
	// Only now, with all that the lines caused stored, is anything acknowledged.
	w.Header().Set("Content-Length", strconv.Itoa(len(reply))) // or it would go in chunks
	writeBody(w, http.StatusOK, "application/x-ndjson", reply)
	return nil
}

// existing calls use with the session, which it does not create.
func (q *request) existing(use func(*pipeline.Session) error) error {
	q.options.Admit = func() error { return errNoSession }
	return q.inTurn(func() error {
		s, err := pipeline.New(q.options)
		if err != nil {
			return err
		}
		return use(s)
	})
}

func unavailable(why any) error {
	return refuse(http.StatusServiceUnavailable, "store_unavailable", "the session cannot be used: %v", "no se puede usar la sesión: %v", why)
}

func (q *request) show(w http.ResponseWriter) error {
	var status pipeline.Status
	if err := q.existing(func(s *pipeline.Session) error { status = s.Status(); return nil }); err != nil {
		return err
	}
	if status.Problem != "" {
		return unavailable(status.Problem)
	}
	writeJSON(w, http.StatusOK, struct {
		Version         int  `json:"v"`
		Tainted         bool `json:"tainted"`
		pipeline.Status `json:",inline"`
	}{1, len(status.Taints) > 0, status})
	return nil
}

func (q *request) delete(w http.ResponseWriter) error {
	err := q.existing(func(s *pipeline.Session) error {
		if err := s.Delete(); err != nil {
			return unavailable(err)
		}
		return nil
	})
	if err == nil {
		q.Sessions.Deleted()
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}
