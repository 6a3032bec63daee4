package otlp

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/incident"
)

func TestWhatACollectorsAnswerMeans(t *testing.T) {
	incidents := []*incident.Incident{{ID: "a"}, {ID: "b"}, {ID: "c"}}
	for _, c := range []struct {
		status      int
		media, body string
		rejected    int
		refusal     error
	}{
		{status: 200},
		{status: 200, body: `{"partialSuccess":{"rejectedLogRecords":"2"}}`, rejected: 2},
		{status: 200, body: `{"partialSuccess":{"rejectedLogRecords":1}}`, rejected: 1},
		{status: 400, media: "application/json", rejected: 3},
		{status: 400, media: "text/plain", refusal: Refusal{400, 7 * time.Second}},
		{status: 401, refusal: Refusal{401, 7 * time.Second}},
		{status: 307, refusal: Refusal{307, 7 * time.Second}},
		{status: 413}, // for more than one record
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			if r.Header.Get("Authorization") != "Basic a=" || r.URL.Path != "/v1/logs" {
				t.Errorf("%s with %v", r.URL, r.Header)
			}
			if c.status == 413 && strings.Count(string(body), "log.record.uid") == 1 {
				return
			}
			w.Header()["Content-Type"], w.Header()["Retry-After"], w.Header()["Location"] = []string{c.media}, []string{"7"}, []string{"/elsewhere"}
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		client, err := New(Options{URL: server.URL + "/v1/logs", Headers: " authorization = Basic%20a= ,"})
		if err != nil {
			t.Fatal(err)
		}
		if rejected, err := client.Send(t.Context(), incidents); rejected != c.rejected || !errors.Is(err, c.refusal) {
			t.Errorf("%+v: %d, %v", c, rejected, err)
		}
		server.Close()
	}
}

func FuzzOptions(f *testing.F) {
	for _, seed := range []string{"SECRET", "a=SECRET%", "a b=SECRET", "a=SECRET%0d%0aHost: x", "=SECRET"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, headers string) {
		c, err := New(Options{URL: "http://user:SECRET@127.0.0.1/v1/logs?key=SECRET", Headers: headers})
		if err != nil {
			if strings.Contains(err.Error(), "SECRET") {
				t.Error(err)
			}
			return
		}
		for name, values := range c.header {
			if strings.ContainsAny(name+values[0], "\r\n") || strings.Contains(c.String(), "SECRET") {
				t.Errorf("%s: %q: %q", c, name, values)
			}
		}
	})
}
