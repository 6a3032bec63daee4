package streamable

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp/origin"
)

const (
	// A stream is resumed after defaultRetry, unless the server names a time, and is
	// given up after maxResumes connections in a row that bring nothing.
	defaultRetry = 500 * time.Millisecond
	maxRetry     = time.Minute
	maxResumes   = 5
	// lingerWait is how long an answered stream has to end, which keeps its connection.
	lingerWait = time.Second

	codeHeaderMismatch = "-32020"
)

// A failure is worded for the agent, and has a detail for the human alone.
type failure struct{ why, detail error }

func (f *failure) Error() string { return f.why.Error() }
func (f *failure) Unwrap() error { return f.detail }

func lost(detail error) error {
	return &failure{lang.Errorf("the connection to the server was lost before it answered; the request may have been carried out",
		"se perdió la conexión con el servidor antes de que respondiera; puede que la petición se haya ejecutado"), detail}
}

func (s session) header() http.Header {
	h := http.Header{}
	if s.id != "" {
		h.Set("Mcp-Session-Id", s.id)
	}
	if s.revision != "" {
		h.Set("Mcp-Protocol-Version", s.revision)
	}
	return h
}

// exchange sends a message and reads its answers. Each of its requests ends with
// one, or else with an error.
func (t *Transport) exchange(m *outgoing) {
	defer m.finish()
	if !m.requests {
		defer time.AfterFunc(acceptWait, m.finish).Stop()
	}
	err := t.post(m, true)
	ids := t.abandon(m)
	if t.ctx.Err() != nil || m.requests && len(ids) == 0 || !m.requests && err == nil {
		return
	}
	err = t.report(cmp.Or(err, lost(nil)))
	if m.requests && m.answer == nil {
		t.deliver(mcp.Delivery{Err: err, Unanswered: ids})
	}
}

// report logs an error, and returns the part that the agent may read.
func (t *Transport) report(err error) error {
	f, detailed := errors.AsType[*failure](err)
	switch {
	case detailed && f.detail != nil:
		t.Log(fmt.Errorf("%w (%w)", f.why, origin.Cause(f.detail)))
		return f.why
	case detailed:
		err = f.why
	}
	if !errors.Is(err, mcp.ErrTooLong) { // the proxy has more to say of that
		t.Log(err)
	}
	return err
}

// post sends m. If again is set, it does so a second time after a refusal that
// shows that the server did nothing, and that can be put right.
func (t *Transport) post(m *outgoing, again bool) error {
	var s session
	switch {
	case m.revision != "":
		s.revision = m.revision
	case m.method != "initialize":
		t.mu.Lock()
		s = t.session
		t.mu.Unlock()
	}
	header := s.header()
	if m.revision != "" && m.method != "" {
		t.mirror(header, m)
	}
	// Giving up closes the stream at once. After an answer it is left to end.
	ctx, closeStream := context.WithCancel(t.ctx)
	defer closeStream()
	defer context.AfterFunc(m.ctx, func() {
		if m.answered.Load() {
			time.AfterFunc(lingerWait, closeStream)
		} else {
			closeStream()
		}
	})()
	answer, err := t.do(ctx, http.MethodPost, header, m.body)
	if err != nil {
		return err
	}
	defer answer.Body.Close()

	switch status := answer.StatusCode; {
	case status == http.StatusNotFound && s.id != "" && m.requests && again:
		if err := t.renew(s); err != nil {
			return err
		}
		return t.post(m, false)
	case status >= http.StatusMultipleChoices:
		fault := t.faultIn(answer)
		if string(fault.Get("code").Raw()) == codeHeaderMismatch && m.method == "tools/call" && m.revision != "" && again {
			t.relist(m)
			return t.post(m, false)
		}
		return t.refused(m, answer, fault)
	case !m.requests:
		if m.method == "notifications/initialized" && m.revision == "" {
			t.startListening(s)
		}
		return nil
	}
	return t.readAnswers(ctx, m, s, answer)
}

// faultIn returns the JSON-RPC error in a refusal, if it has one.
func (t *Transport) faultIn(answer *http.Response) jsondoc.Value {
	body, _ := io.ReadAll(io.LimitReader(answer.Body, min(int64(t.MaxMessage), 1<<20))) // cut short, it is no JSON
	root, _ := parse(body)
	if fault := root.Get("error"); fault.Get("code").Kind() == jsondoc.Number && fault.Get("message").Kind() == jsondoc.String {
		return fault
	}
	return jsondoc.Value{}
}

// refused answers m with the server's own error, which is how a client knows to
// fall back to another revision. Servers seldom give it the request's id.
func (t *Transport) refused(m *outgoing, answer *http.Response, fault jsondoc.Value) error {
	status := answer.StatusCode
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	switch {
	case denied:
		return lang.Errorf("the server refused the credentials, or wants some (HTTP %d)", "el servidor rechazó las credenciales, o las exige (HTTP %d)", status)
	case fault.Exists() && m.requests && m.answer == nil:
		for _, id := range t.abandon(m) {
			t.deliver(mcp.Delivery{Data: fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, id, fault.Raw())})
		}
		return nil
	case m.method == "initialize" && (status == http.StatusNotFound || status == http.StatusMethodNotAllowed):
		return lang.Errorf("there is no Streamable HTTP server at that address (HTTP %d); the older HTTP+SSE transport is not supported",
			"no hay un servidor Streamable HTTP en esa dirección (HTTP %d); no se admite el antiguo transporte HTTP+SSE", status)
	}
	return lang.Errorf("the server answered with HTTP status %d", "el servidor respondió con el estado HTTP %d", status)
}

func mediaType(answer *http.Response) string {
	kind, _, _ := mime.ParseMediaType(answer.Header.Get("Content-Type")) // without one, it is no stream
	return kind
}

const eventStream = "text/event-stream"

// readAnswers reads the response to a POST that has requests. In the 2025
// revisions, a stream that ends early goes on from its last event.
func (t *Transport) readAnswers(ctx context.Context, m *outgoing, s session, answer *http.Response) error {
	if m.method == "initialize" {
		s.id = answer.Header.Get("Mcp-Session-Id")
		t.mu.Lock()
		if m.sessionID = s.id; m.answer == nil {
			t.session = s // the server may ask something before it answers
		}
		t.mu.Unlock()
	}
	if mediaType(answer) != eventStream {
		body, err := io.ReadAll(io.LimitReader(answer.Body, int64(t.MaxMessage)+1))
		switch {
		case len(body) > t.MaxMessage:
			return mcp.ErrTooLong
		case err != nil:
			return lost(err)
		case len(bytes.TrimSpace(body)) > 0:
			t.received(bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF"))))
		}
		return lang.Errorf("the server replied without answering (HTTP %d)", "la respuesta del servidor no contesta a la petición (HTTP %d)", answer.StatusCode)
	}
	c := cursor{retry: defaultRetry}
	err := readEvents(answer.Body, t.MaxMessage, &c, t.received)
	for idle := 0; idle < maxResumes && m.revision == "" && c.lastID != "" && !errors.Is(err, mcp.ErrTooLong) && sleep(m.ctx, c.retry); idle++ {
		var final bool
		before := c.events
		if final, err = t.resume(ctx, s, &c); final {
			break
		}
		if c.events > before {
			idle = -1
		}
	}
	if _, worded := errors.AsType[*failure](err); worded {
		return lost(errors.Unwrap(err))
	} else if errors.Is(err, mcp.ErrTooLong) {
		return err
	}
	return lost(err)
}

// resume reads a stream from where c is, or the server's own stream if that is
// nowhere. final says that there is no point in trying again.
func (t *Transport) resume(ctx context.Context, s session, c *cursor) (final bool, err error) {
	header := s.header()
	if c.lastID != "" {
		header.Set("Last-Event-ID", c.lastID)
	}
	answer, err := t.do(ctx, http.MethodGet, header, nil)
	if err != nil {
		return errors.Is(err, origin.ErrRedirect), err
	}
	defer answer.Body.Close()
	if status := answer.StatusCode; status != http.StatusOK || mediaType(answer) != eventStream {
		passing := status >= http.StatusInternalServerError || status == http.StatusConflict || status == http.StatusTooManyRequests
		return !passing || status == http.StatusNotImplemented, fmt.Errorf("HTTP %d", status)
	}
	return false, readEvents(answer.Body, t.MaxMessage, c, t.received)
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(min(d, maxRetry)):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// startListening keeps open the stream on which a server of the 2025 revisions
// speaks unasked, if it has one.
func (t *Transport) startListening(s session) {
	ctx, stop := context.WithCancel(t.ctx)
	t.mu.Lock()
	t.stopListen()
	t.stopListen = stop
	t.mu.Unlock()
	go func() {
		c := cursor{retry: defaultRetry}
		for idle := 0; ; idle = min(idle+1, 10) {
			before := c.events
			final, err := t.resume(ctx, s, &c)
			if errors.Is(err, mcp.ErrTooLong) {
				t.deliver(mcp.Delivery{Data: []byte("[]"), TooLong: true})
				c.lastID = "" // or it would come again
			}
			if c.events > before {
				idle = 0
			}
			if final || !sleep(ctx, max(c.retry, defaultRetry/5)<<idle) {
				return
			}
		}
	}()
}

// renew begins a new session in place of one that the server has forgotten. The
// client, which is on stdio, expects no such thing and sees none of it.
func (t *Transport) renew(old session) error {
	t.renewing.Lock()
	defer t.renewing.Unlock()
	t.mu.Lock()
	current, handshake := t.session, t.handshake
	t.mu.Unlock()
	if current != old {
		return nil
	}
	t.Log(lang.Errorf("the server has ended the session, and forgotten what it kept for it; starting another",
		"el servidor ha cerrado la sesión y ha perdido su estado; se abre otra"))
	ctx, cancel := context.WithTimeout(t.ctx, acceptWait)
	defer cancel()
	if _, err := t.ask(ctx, "initialize", cmp.Or(handshake, "{}")); err != nil {
		return err
	}
	t.exchange(t.register(ctx, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`), nil))
	return nil
}

// do makes a request, with a new token if the server wants one.
func (t *Transport) do(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	for attempt := 0; ; attempt++ {
		answer, token, err := t.try(ctx, method, header, body)
		if err != nil || t.Auth == nil || answer.StatusCode != http.StatusUnauthorized && answer.StatusCode != http.StatusForbidden {
			return answer, err
		}
		renewed, err := t.Auth.Renew(ctx, token, answer, attempt)
		if !renewed && err == nil {
			return answer, nil
		}
		if _ = answer.Body.Close(); err != nil {
			return nil, err
		}
	}
}

// try makes one request, and also returns the token that it carried.
func (t *Transport) try(ctx context.Context, method string, header http.Header, body []byte) (answer *http.Response, token string, err error) {
	r, err := http.NewRequestWithContext(ctx, method, t.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, "", lost(err)
	}
	r.Header.Set("User-Agent", "centinela-pipe")
	maps.Copy(r.Header, t.Header)
	maps.Copy(r.Header, header)
	if r.Header.Set("Accept", eventStream); method == http.MethodPost {
		r.Header.Set("Accept", "application/json, "+eventStream)
		r.Header.Set("Content-Type", "application/json")
	}
	if t.Auth != nil {
		if token, err = t.Auth.Token(ctx); err != nil {
			return nil, "", err
		}
		if token != "" {
			r.Header.Set("Authorization", "Bearer "+token)
		}
	}
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	switch answer, err = t.client.Do(r.WithContext(httptrace.WithClientTrace(ctx, trace))); {
	case errors.Is(err, origin.ErrRedirect):
		err = &failure{lang.Errorf("the server redirects to another origin or method, which is not followed; give its final address with --url",
			"el servidor redirige a otro origen o con otro método, y esas redirecciones no se siguen; indica su dirección final con --url"), err}
	case err != nil && !connected.Load():
		err = &failure{lang.Errorf("the server cannot be reached", "no se puede conectar con el servidor"), err}
	case err != nil:
		err = lost(err)
	}
	return answer, token, err
}
