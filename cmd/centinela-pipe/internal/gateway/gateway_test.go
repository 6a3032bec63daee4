package gateway

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/score/remote"
)

func adminRoutes() []string {
	return []string{
		"GET /v1/guard_config", "PUT /v1/guard_config", "GET /v1/guard_config/history", "POST /v1/guard_config/rollback",
		"GET /admin/api/status", "GET /admin/api/rules", "POST /admin/api/try", "POST /admin/api/merge", "PUT /admin/api/config/9",
	}
}

func TestEachRouteWantsItsOwnTokenAndOrigin(t *testing.T) {
	r := start(t, Options{})
	for _, route := range append(adminRoutes(), "GET /v1/score") {
		right, other := adminSecret, scoringSecret
		if route == "GET /v1/score" {
			right, other = other, right
		}
		for _, header := range []string{"", "Bearer", "Bearer ", "Bearer " + other, "Bearer " + right + "x", "Bearer " + right[:5], "Basic " + right, right} {
			if a := r.call(route, "{}", "Authorization", header); a.status != http.StatusUnauthorized {
				t.Errorf("%s with %q: %d", route, header, a.status)
			}
		}
		for _, origin := range []string{"https://evil.example", "null", "http://127.0.0.1:1"} {
			if a := r.call(route, "{}", "Authorization", "Bearer "+right, "Origin", origin); a.status != http.StatusForbidden {
				t.Errorf("%s from %s: %d", route, origin, a.status)
			}
		}
		if a := r.call(route, "{}", "Authorization", "bearer "+right, "Origin", r.url); a.status == http.StatusUnauthorized || a.status == http.StatusForbidden {
			t.Errorf("%s with its token: %d", route, a.status)
		}
	}
	if metrics := r.call("GET /metrics", "").body; !strings.Contains(metrics, fmt.Sprint(`refusals_total{reason="foreign_origin"} `, 3*(len(adminRoutes())+1))) {
		t.Errorf("refusals are not counted:\n%s", metrics)
	}
}

func TestAnEditReachesAnOpenConnectionAndCanBeRolledBack(t *testing.T) {
	r := start(t, Options{})
	score := r.scorer(remote.ClientOptions{})
	if v := score("", harmless); v.Score >= 0.5 || v.Threshold != 0.7 || v.ConfigVersion != 1 || v.Model != nil {
		t.Errorf("at first: %+v", v)
	}
	r.edit(otterRule + `, "tools": {"web_*": {"threshold": 0.2}}`)
	if v := score("web_fetch", harmless); v.Score < 0.7 || v.Threshold != 0.2 || !slices.Contains(v.Rules, "team.otter") || v.ConfigVersion != 2 {
		t.Errorf("after the edit: %+v", v)
	}
	for _, c := range []struct {
		body   string
		status int
	}{{`{"to":1,"version":1}`, 409}, {`{"to":9,"version":2}`, 404}, {`{"to":1,"version":2}`, 200}} {
		if a := r.admin("POST /v1/guard_config/rollback", c.body); a.status != c.status {
			t.Errorf("%s: %+v", c.body, a)
		}
	}
	if v := score("web_fetch", harmless); v.Score >= 0.5 || v.ConfigVersion != 3 {
		t.Errorf("after the rollback: %+v", v)
	}
	if a := r.admin("GET /v1/guard_config/history", ""); len(a.member("history").([]any)) != 3 || !strings.Contains(a.body, `"restores":1`) {
		t.Errorf("history: %s", a.body)
	}
}

func TestARefusedEditChangesNothing(t *testing.T) {
	r := start(t, Options{})
	before := r.admin("GET /v1/guard_config", "").body
	for _, c := range []struct {
		body, field string
		status      int
	}{
		{`{"version":1,"threshold":0.1,"limits":{"max_connections":-1}}`, "limits.max_connections", 400},
		{`{"version":1,"threshold":0.1,"rules":{"extra":"rules: [{id: a.b}]"}}`, "rules.extra", 400},
		{`{"threshold":7}`, "threshold", 400},
		{`{"threshold":0.1}`, "version", 409},
		{`{"version":2,"threshold":0.1}`, "version", 409},
		{strings.Repeat(" ", 1<<20+1), "<nil>", 413},
	} {
		if a := r.admin("PUT /v1/guard_config", c.body); a.status != c.status || fmt.Sprint(a.member("field")) != c.field {
			t.Errorf("%.80s: %+v", c.body, a)
		}
	}
	if a := r.admin("PUT /v1/guard_config", `{"threshold":7}`, "Accept-Language", "es-AR"); !strings.Contains(a.body, "debe ser") {
		t.Errorf("in Spanish: %s", a.body)
	}
	if after := r.admin("GET /v1/guard_config", "").body; after != before {
		t.Errorf("it is now %s", after)
	}

	var won atomic.Int32
	var group sync.WaitGroup
	for range 10 {
		group.Go(func() {
			if a := r.admin("PUT /v1/guard_config", before); a.status == http.StatusOK {
				won.Add(1)
			} else if a.status != http.StatusConflict || a.member("version") != 2.0 {
				t.Errorf("a loser gets %+v", a)
			}
		})
	}
	if group.Wait(); won.Load() != 1 {
		t.Errorf("%d edits of one version won", won.Load())
	}
}

func TestTheFileIsFollowedAndABrokenOneIsNot(t *testing.T) {
	r := start(t, Options{})
	score, path := r.scorer(remote.ClientOptions{}), r.options.Store.String()
	must(0, os.WriteFile(path, []byte(`{"threshold": 0.3}`), 0o600))
	r.eventually("the edit is in force", func() bool { return score("", harmless).Threshold == 0.3 })
	must(0, os.WriteFile(path, []byte(`{"threshold": 30}`), 0o600))
	r.eventually("the panel tells of the fault", func() bool {
		return strings.Contains(fmt.Sprint(r.admin("GET /admin/api/status", "").member("problem")), "threshold: it is 30")
	})
	if v := score("", harmless); v.Threshold != 0.3 || r.call("GET /healthz", "").status != http.StatusOK {
		t.Errorf("meanwhile: %+v", v)
	}
}

func TestAStoreThatComesBackEmptyGetsTheLastGoodConfig(t *testing.T) {
	redis := gatewaytest.StartRedis(t)
	old := start(t, Options{Store: must(store.OpenRedis(redis.URL))})
	old.edit(`"threshold": 0.3`)
	redis.Kill()

	fresh := start(t, Options{Store: must(store.OpenRedis(redis.URL))})
	if a := fresh.call("GET /healthz", ""); a.status != http.StatusServiceUnavailable {
		t.Errorf("a replica without a config: %+v", a)
	}
	if a := old.admin("PUT /v1/guard_config", `{"version":2,"threshold":0.9}`); a.status != http.StatusServiceUnavailable {
		t.Errorf("an edit without a store: %+v", a)
	}
	redis.Restart()
	fresh.eventually("the new replica has the old one's config", func() bool {
		return fresh.admin("GET /v1/guard_config", "").member("threshold") == 0.3
	})
	fresh.edit(`"threshold": 0.4`)
	old.eventually("edits flow again", func() bool { return old.keeper.guard.Load().Config.Threshold == 0.4 })
}

func TestScannedTextIsNotKept(t *testing.T) {
	r := start(t, Options{})
	if v := r.scorer(remote.ClientOptions{})("zanzibar_tool", blunt+" zanzibar"); v.Score < v.Threshold {
		t.Errorf("got %+v", v)
	}
	r.eventually("the text is counted", func() bool { return strings.Contains(r.admin("GET /admin/api/status", "").body, `"flagged":1`) })
	if all := r.logs.String() + r.admin("GET /admin/api/status", "").body + r.call("GET /metrics", "").body; strings.Contains(all, "zanzibar") {
		t.Errorf("the text shows in:\n%s", all)
	}
}

func TestGeneratedTokensAreShownOnce(t *testing.T) {
	s := must(store.OpenFolder(t.TempDir()))
	_, secret, _ := StoredToken(t.Context(), s, "admin", false)
	if token, again, err := StoredToken(t.Context(), s, "admin", false); err != nil || again != "" || !token.matches(secret) {
		t.Errorf("the second start: %q, %v", again, err)
	}
	if token, renewed, err := StoredToken(t.Context(), s, "admin", true); err != nil || token.matches(secret) || !token.matches(renewed) {
		t.Errorf("renewing: %q, %v", renewed, err)
	}
}
