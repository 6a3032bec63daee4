package gateway

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/incident"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/team"
)

// twoReplicas runs test on a pair that shares each kind of store.
func twoReplicas(t *testing.T, test func(t *testing.T, a, b *replica)) {
	t.Run("folder", func(t *testing.T) {
		dir := t.TempDir()
		test(t, start(t, Options{Store: must(store.OpenFolder(dir))}), start(t, Options{Store: must(store.OpenFolder(dir))}))
	})
	t.Run("redis", func(t *testing.T) {
		url := gatewaytest.StartRedis(t).URL
		test(t, start(t, Options{Store: must(store.OpenRedis(url))}), start(t, Options{Store: must(store.OpenRedis(url))}))
	})
}

func (a answer) want(t *testing.T, status int) answer {
	t.Helper()
	if a.status != status {
		t.Fatalf("got %d, want %d: %s", a.status, status, a.body)
	}
	return a
}

func (r *replica) issue(name string) string {
	r.t.Helper()
	return r.admin("POST /v1/clients", `{"name":"`+name+`"}`).want(r.t, http.StatusCreated).member("token").(string)
}

func (r *replica) as(token, route, body string) answer {
	return r.call(route, body, "Authorization", "Bearer "+token)
}

func auditLine(id, members string) string {
	return fmt.Sprintf(`{"v":1,"id":%q,"time":%q,%s}`+"\n", id, time.Now().Format(time.RFC3339), members)
}

func (r *replica) incidentPage(query string) (page struct {
	Incidents []incident.Incident
	Next      string
}) {
	r.t.Helper()
	must(0, json.Unmarshal([]byte(r.admin("GET /v1/incidents?"+query, "").want(r.t, http.StatusOK).body), &page))
	return page
}

func (r *replica) incidentIDs(query string) string {
	var ids []string
	for _, i := range r.incidentPage(query).Incidents {
		ids = append(ids, i.ID)
	}
	return strings.Join(ids, " ")
}

func TestAClientsTokenHoldsOnEveryReplicaUntilRevoked(t *testing.T) {
	twoReplicas(t, func(t *testing.T, a, b *replica) {
		dial := func(token string) (*websocket.Conn, error) {
			ws, _, err := websocket.Dial(t.Context(), b.url+"/v1/score", &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + token}}})
			if err == nil {
				t.Cleanup(func() { _ = ws.CloseNow() })
				_, _, err = ws.Read(t.Context()) // its hello
			}
			return ws, err
		}
		token, other := a.issue("josé@lap-7"), a.issue("ci")
		ws, kept := must(dial(token)), must(dial(other))
		b.admin("POST /v1/clients", `{"name":"CI"}`).want(t, http.StatusConflict)
		b.admin("POST /v1/clients", `{"name":".."}`).want(t, http.StatusBadRequest)
		for _, route := range []string{"GET /v1/clients", "POST /v1/clients", "GET /v1/incidents", "GET /v1/false_alarms", "PUT /v1/false_alarms/a", "GET /v1/guard_config"} {
			b.as(token, route, "{}").want(t, http.StatusUnauthorized)
		}
		b.as(adminSecret, "POST /v1/reports", "").want(t, http.StatusUnauthorized)
		if list := b.admin("GET /v1/clients", "").body; strings.Count(list, "last_seen") != 2 || strings.Contains(list+a.logs.String(), token) {
			t.Errorf("the list is %s", list)
		}

		a.admin("DELETE /v1/clients/josé@lap-7", "").want(t, http.StatusNoContent)
		a.admin("DELETE /v1/clients/nobody", "").want(t, http.StatusNotFound)
		if _, _, err := ws.Read(t.Context()); err == nil {
			t.Error("the connection outlived its token")
		}
		must(0, kept.Write(t.Context(), websocket.MessageText, []byte(`{"type":"score","id":1,"text":"ok"}`)))
		if _, _, err := kept.Read(t.Context()); err != nil {
			t.Errorf("another client was cut off: %v", err)
		}
		must(dial(a.issue("josé@lap-7")))
		must(dial(scoringSecret))
		b.as(token, "POST /v1/reports", "").want(t, http.StatusUnauthorized)
	})
}

func TestIncidentsAreNamedFilteredAndPaged(t *testing.T) {
	twoReplicas(t, func(t *testing.T, a, b *replica) {
		token := a.issue("ana-laptop")
		report := auditLine("1", `"type":"detection","user":"Ana","verdict":"taint","rules":["override.x"],"origin":"docs.example/setup","client":"boss"`) +
			"{cut short\n\n" + auditLine("2", `"type":"question","user":"ana","reasons":[{"kind":"taint","rules":["override.x"]}]`)
		if got := a.as(token, "POST /v1/reports", report).body; got != `{"invalid":1,"stored":2}`+"\n" {
			t.Errorf("the receipt is %s", got)
		}
		if got := b.as(token, "POST /v1/reports", report).member("stored"); got != 0.0 {
			t.Errorf("stored %v again", got)
		}
		b.as(scoringSecret, "POST /v1/reports", `{"v":1,"id":"1","time":"2020-01-01T00:00:00Z","type":"guard_off","client":"ana-laptop"}`)
		for query, want := range map[string]string{
			"": "1 2 1", "user=ANA": "2 1", "client=ana-laptop&type=detection": "1", "client=boss": "", "rule=override.x": "2 1", "q=SETUP": "1",
			"since=24h&verdict=": "2 1", "until=2021-01-01": "1", "since=2021-01-01T00:00:00+02:00": "2 1", "since=7d&limit=1": "2",
		} {
			if got := b.incidentIDs(query); got != want {
				t.Errorf("%q gives %q, want %q", query, got, want)
			}
		}
		first := a.incidentPage("limit=2")
		if last := b.incidentPage("limit=1&before=" + first.Next); first.Incidents[0].Client != "" || last.Next != "" ||
			last.Incidents[0].Client != "ana-laptop" || time.Since(last.Incidents[0].Received) > time.Hour {
			t.Errorf("%+v and then %+v", first, last)
		}
		for query, field := range map[string]string{"usr=ana": "usr", "since=ayer": "since", "limit=0": "limit", "before=x": "before", "user=a&user=b": "user"} {
			if got := a.admin("GET /v1/incidents?"+query, "").want(t, http.StatusBadRequest).member("field"); got != field {
				t.Errorf("%s blames %v", query, got)
			}
		}
	})
}

func TestAFloodOfReportsSlowsOnlyItsSender(t *testing.T) {
	r := start(t, Options{})
	flood, token := strings.Repeat(auditLine("1", `"type":"detection"`), team.MaxReport), r.issue("flood")
	r.as(token, "POST /v1/reports", flood+flood).want(t, http.StatusRequestEntityTooLarge)
	r.eventually("it is refused", func() bool { return r.as(token, "POST /v1/reports", flood).status == http.StatusTooManyRequests })
	r.as(r.issue("other"), "POST /v1/reports", flood).want(t, http.StatusOK)
}

func TestAFalseAlarmReachesClientsOnlyOnceAccepted(t *testing.T) {
	twoReplicas(t, func(t *testing.T, a, b *replica) {
		const mark = `"type":"answer","answer":"false-alarm","kind":"taint",`
		ana := auditLine("1", mark+`"user":"ana","keys":["00000000000000ab","00000000000000aa"]`)
		a.as(a.issue("ana"), "POST /v1/reports", ana+ana)
		b.as(scoringSecret, "POST /v1/reports", auditLine("2", mark+`"user":"bea","excerpt":"the text","keys":["00000000000000aa","00000000000000ab"]`)+
			auditLine("3", mark+`"keys":["not a key"]`))
		var list struct {
			Alarms []team.FalseAlarm `json:"false_alarms"`
		}
		must(0, json.Unmarshal([]byte(a.admin("GET /v1/false_alarms", "").body), &list))
		if len(list.Alarms) != 1 || list.Alarms[0].Text != "the text" || len(list.Alarms[0].Marks) != 2 || list.Alarms[0].Marks[1].Client != "ana" {
			t.Fatalf("%+v", list)
		}
		route := " /v1/false_alarms/" + list.Alarms[0].ID
		for _, step := range [][3]string{
			{"PUT", `{"accepted":false}`, ""}, {"PUT", `{"accepted":true}`, `"00000000000000aa","00000000000000ab"`}, {"PUT", `{"accepted":false}`, ""},
			{"PUT", `{"accepted":true}`, `"00000000000000aa","00000000000000ab"`}, {"DELETE", "", ""},
		} {
			a.admin(step[0]+route, step[1])
			if got := b.as(scoringSecret, "GET /v1/false_alarms/accepted", "").body; got != `{"keys":[`+step[2]+`],"v":1}`+"\n" {
				t.Errorf("after %v: %s", step, got)
			}
		}
		a.admin("PUT"+route, `{"accepted":true}`).want(t, http.StatusNotFound)
		a.admin("PUT"+route, `{}`).want(t, http.StatusBadRequest)
	})
}

func TestTokensOutliveTheStore(t *testing.T) {
	redis := gatewaytest.StartRedis(t)
	old := start(t, Options{Store: must(store.OpenRedis(redis.URL))})
	live, revoked := old.issue("live"), old.issue("revoked")
	old.admin("DELETE /v1/clients/revoked", "").want(t, http.StatusNoContent)
	redis.Kill()
	fresh := start(t, Options{Store: must(store.OpenRedis(redis.URL))})
	// Neither is a 401, after which a client would stop trying.
	for _, r := range []*replica{old, fresh} {
		r.as(live, "POST /v1/reports", auditLine("1", `"type":"detection"`)).want(t, http.StatusServiceUnavailable)
	}
	old.as(revoked, "POST /v1/reports", "").want(t, http.StatusUnauthorized)
	if code := old.admin("POST /v1/clients", `{"name":"new"}`).member("error"); code != "unconfirmed" {
		t.Errorf("a change gives %v", code)
	}
	redis.Restart()
	fresh.eventually("the token works", func() bool { return fresh.as(live, "POST /v1/reports", "").status == http.StatusOK })
	fresh.as(revoked, "POST /v1/reports", "").want(t, http.StatusUnauthorized)
}

func TestTheOldestIncidentsMakeRoom(t *testing.T) {
	r := start(t, Options{Retention: store.Retention{Days: 1, Max: 3}})
	for id := range 5 {
		r.as(scoringSecret, "POST /v1/reports", auditLine(fmt.Sprint(id), `"type":"detection"`))
	}
	if got := strings.Fields(r.incidentIDs("")); !slices.Equal(got, []string{"4", "3", "2"}) {
		t.Errorf("kept %v", got)
	}
}

func TestTheTeamsRoutesAreAsDescribed(t *testing.T) {
	r := start(t, Options{})
	issued := r.admin("POST /v1/clients", `{"name":"ana"}`)
	wantDescribed(t, "/v1/clients", "POST", issued)
	token := issued.member("token").(string)
	wantDescribed(t, "/v1/reports", "POST", r.as(token, "POST /v1/reports", auditLine("1", `"type":"answer","answer":"false-alarm","keys":["00000000000000ab"]`)))
	id := r.admin("GET /v1/false_alarms", "").member("false_alarms").([]any)[0].(map[string]any)["id"].(string)
	wantDescribed(t, "/v1/false_alarms/{id}", "PUT", r.admin("PUT /v1/false_alarms/"+id, `{"accepted":true}`))
	wantDescribed(t, "/v1/false_alarms/accepted", "GET", r.as(token, "GET /v1/false_alarms/accepted", ""))
	for _, route := range []string{"/v1/incidents", "/v1/clients", "/v1/false_alarms"} {
		wantDescribed(t, route, "GET", r.admin("GET "+route, ""))
	}
	wantDescribed(t, "/v1/false_alarms/{id}", "DELETE", r.admin("DELETE /v1/false_alarms/"+id, ""))
	wantDescribed(t, "/v1/clients/{name}", "DELETE", r.admin("DELETE /v1/clients/ana", ""))
}
