package gateway

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
)

const markup = `<img src=x onerror="document.title='run'"><script>document.title='run'</script>`

type reportLine = map[string]any

// reportAs sends audit lines as the client that holds token.
func (r *replica) reportAs(token string, lines ...reportLine) {
	r.t.Helper()
	var body []byte
	for _, line := range lines {
		line["v"], line["id"], line["time"] = 1, fmt.Sprintf("%x", NewToken(fmt.Sprint(line)))[:32], time.Now().UTC()
		body = append(append(body, must(json.Marshal(line))...), '\n')
	}
	if a := r.as(token, "POST /v1/reports", string(body)); a.member("stored") != float64(len(lines)) {
		r.t.Fatalf("reporting: %+v", a)
	}
}

func awaitRows(b *gatewaytest.Browser, list string, count int) {
	b.Await(fmt.Sprintf(`document.querySelector(%q).children.length == %d`, list, count))
}

func wantOnlyText(t *testing.T, b *gatewaytest.Browser) {
	t.Helper()
	if b.Eval(`document.title != "run" && !document.querySelector(':is(main, dialog) :is(img, script, a:not([href^="#"]))')`) != true {
		t.Error("a client's text has become markup or a link")
	}
}

func theIncidents(t *testing.T, chromium *gatewaytest.Chromium) {
	replicas, address := balanced(t)
	b := signIn(chromium.NewBrowser(t), address)
	b.Click(`#pages [href="#incidents"]`)
	b.See("#incidents-empty", "report: true")

	token := replicas[0].issue("laptop-7")
	replicas[0].reportAs(token,
		reportLine{"type": "detection", "user": "dev1", "machine": "lap-7", "project": "/srv/shop", "agent": "claude", "tool": "WebFetch",
			"origin": "https://docs.example/setup", "verdict": "taint", "score": 0.987, "rules": []string{"team.otter"}},
		reportLine{"type": "answer", "user": "dev1", "answer": "refused"})
	odd := "a&q=#\u202e" + strings.Repeat("w", 60)
	replicas[1].reportAs(scoringSecret,
		reportLine{"type": "guard_off", "user": "dev2", "by": "THEUS_NO_GUARD"},
		reportLine{"type": "detection", "verdict": "warn", "user": odd, "project": markup, "origin": "javascript:alert(1)", "excerpt": markup})
	b.Open(address+"/admin?again#incidents", 1280)
	awaitRows(b, "#incident-list", 4)
	for _, text := range []string{
		"Taint 0.98 · WebFetch · https://docs.example/setup", "dev1 @ lap-7 token laptop-7", "/srv/shop · claude", "Action refused", "Guard off", "dev2 shared token", markup,
	} {
		b.See("#incident-list", text)
	}
	wantOnlyText(t, b)
	wantUsable(t, b)

	// Filters add up, and can be taken off one by one or by going back.
	b.Click(`#incident-list [data-filter="client"]`)
	awaitRows(b, "#incident-list", 2)
	b.Type("#incident-search", "DOCS.example")
	b.Press("Enter")
	awaitRows(b, "#incident-list", 1)
	b.Type("#incident-search", "nothing like it")
	b.Press("Enter")
	b.See("#incident-count", "No incident matches")
	b.Eval(`history.back()`)
	awaitRows(b, "#incident-list", 1)
	wantValue(t, b, "#incident-search", "DOCS.example")
	b.Click("#incident-clear")
	awaitRows(b, "#incident-list", 4)
	b.Click(`#incident-list [data-filter="user"]`)
	b.See("#incident-filters", "User: a&q=#")
	awaitRows(b, "#incident-list", 1)
	b.Click("#incident-filters button")
	b.Eval(`(menu => (menu.value = "guard_off", menu.dispatchEvent(new Event("change"))))(document.querySelector("#incident-type"))`)
	b.Await(`location.hash == "#incidents?type=guard_off"`)
	b.Click("#language")
	b.See("#incident-list", "Protección apagada")
	awaitRows(b, "#incident-list", 1)
}

func manyIncidents(t *testing.T, chromium *gatewaytest.Chromium) {
	r := start(t, Options{})
	var lines []reportLine
	for i := range 130 {
		lines = append(lines, reportLine{"type": "detection", "verdict": "warn", "user": fmt.Sprint("dev", i)})
	}
	r.reportAs(scoringSecret, lines...)
	b := signIn(chromium.NewBrowser(t), r.url)
	b.Click(`#pages [href="#incidents"]`)
	b.See("#incident-count", "The newest 100")
	b.Click("#incident-older")
	b.See("#incident-count", "Incidents: 130")

	// A new line takes away neither the older ones nor what is being read.
	b.Click("#incident-list li:nth-child(2) summary")
	r.reportAs(scoringSecret, reportLine{"type": "cleared", "user": "latecomer"})
	b.See("#incident-list li:first-child", "latecomer")
	b.See("#incident-count", "Incidents: 131")
	b.Await(`document.activeElement.matches("li:nth-child(3) details[open] summary")`)
}

func clientTokens(t *testing.T, chromium *gatewaytest.Chromium) {
	r := start(t, Options{})
	b := signIn(chromium.NewBrowser(t), r.url)
	b.Click(`#pages [href="#clients"]`)
	b.See("#clients-empty", "No client")
	b.Type("#client-name", markup)
	b.Press("Enter")
	b.See("#clients-outcome", "Name: ")

	// All by keyboard.
	b.Type("#client-name", " dev+1@laptop ")
	b.Press("Enter")
	b.See("#secret", "Token of dev+1@laptop")
	b.See("#client-list", "never used")
	token := fmt.Sprint(b.Eval(`document.activeElement.value`))
	r.reportAs(token, reportLine{"type": "cleared"})
	wantUsable(t, b)
	b.Press("Tab")
	b.Press("Tab")
	b.Press("Enter")
	awaitNoTrace(b, token)

	b.Type("#client-name", "dev+1@laptop")
	b.Press("Enter")
	b.Await(`document.querySelector("#client-name").ariaInvalid == "true"`)

	b.Click("#client-list button")
	b.See("#dialog", "Revoke the token of dev+1@laptop?")
	b.Press("Tab")
	b.Press("Enter")
	b.See("#client-list", "Revoked")
	b.Await(`document.activeElement.matches("#client-list li")`)
	if a := r.as(token, "POST /v1/reports", ""); a.status != http.StatusUnauthorized {
		t.Errorf("the revoked token: %+v", a)
	}
	wantOnlyText(t, b)
}

func falseAlarms(t *testing.T, chromium *gatewaytest.Chromium) {
	r := start(t, Options{})
	b := signIn(chromium.NewBrowser(t), r.url)
	b.Click(`#pages [href="#alarms"]`)
	b.See("#alarms-empty", "Nobody")
	mark := func(user, key, text string) {
		r.reportAs(scoringSecret, reportLine{"type": "answer", "answer": "false-alarm", "kind": "taint", "keys": []string{key}, "user": user, "excerpt": text})
	}
	acceptedForClients := func() bool {
		return strings.Contains(r.as(scoringSecret, "GET /v1/false_alarms/accepted", "").body, "00000000000000ab")
	}
	mark("dev1", "00000000000000cd", "")
	mark("dev2", "00000000000000ab", markup)
	mark("dev3", "00000000000000ab", markup)
	b.Open(r.url+"/admin?again#alarms", 1280)
	for _, text := range []string{markup, "dev2", "dev3"} {
		b.See("#alarm-list > :first-child", text)
	}
	b.See("#alarm-list > :last-child", "sends no content")
	wantUsable(t, b)

	b.Click(`#alarm-list [value="accept"]`)
	b.See("#dialog", markup)
	wantOnlyText(t, b)
	if acceptedForClients() {
		t.Error("accepted before the yes")
	}
	b.Click("#dialog-yes")
	b.See("#alarm-list > :first-child", "Accepted")
	r.eventually("clients get it", acceptedForClients)
	b.Click(`#alarm-list [value="withdraw"]`)
	b.See("#alarm-list > :first-child", "Pending")
	r.eventually("clients no longer get it", func() bool { return !acceptedForClients() })

	b.Click("#language")
	b.See("#alarm-list", "Pendiente")
	b.Click(`#alarm-list > :last-child [value="dismiss"]`)
	b.Click("#dialog-yes")
	b.See("#alarms-outcome", "Descartada")
	awaitRows(b, "#alarm-list", 1)
}

func listsWithoutAStore(t *testing.T, chromium *gatewaytest.Chromium) {
	redis := gatewaytest.StartRedis(t)
	r := start(t, Options{Store: must(store.OpenRedis(redis.URL))})
	b := signIn(chromium.NewBrowser(t), r.url)
	b.Click("#language")
	redis.Kill()
	for _, page := range []string{"incidents", "alarms", "clients"} {
		b.Click(`#pages [href="#` + page + `"]`)
		b.See("#"+page+"-error", " no responde")
		if shown := b.Text("#" + page + "-empty"); shown != "" {
			t.Errorf("a list that could not be read says %q", shown)
		}
	}
	b.Type("#client-name", "laptop-7")
	b.Press("Enter")
	b.See("#clients-outcome", "No se recibió ningún token")
	redis.Restart()
	b.See("#clients-empty", "Ningún cliente")
	b.Await(`document.querySelector("#clients-error").hidden`)
}
