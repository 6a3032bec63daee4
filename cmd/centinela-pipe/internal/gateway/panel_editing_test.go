package gateway

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
)

const (
	extraField = `[data-field="rules.extra"]`
	allowField = `[data-field="rules.allow"]`
)

func teamRule(name, weight string) string {
	return "  - id: team." + name + "\n    weight: " + weight + "\n    sequence: [purple, " + name + "]\n"
}

func wantValue(t *testing.T, b *gatewaytest.Browser, selector, want string) {
	t.Helper()
	if got := b.Eval("document.querySelector(`" + selector + "`).value"); got != want {
		t.Errorf("%s holds %q, want %q", selector, got, want)
	}
}

// A meddler stands in for a proxy's handling of one change. pass sends it on to the
// gateway.
type meddler func(w http.ResponseWriter, pass func(http.ResponseWriter))

// meddle returns the address of a proxy before r, which gives each change of
// guard_config to the next meddler that is waiting, if any.
func meddle(r *replica) (string, chan<- meddler) {
	proxy, meddlers := httputil.NewSingleHostReverseProxy(must(url.Parse(r.url))), make(chan meddler, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		pass := func(w http.ResponseWriter) { proxy.ServeHTTP(w, request) }
		if len(meddlers) > 0 && (request.Method == http.MethodPut || strings.HasSuffix(request.URL.Path, "/rollback")) {
			(<-meddlers)(w, pass)
		} else {
			pass(w)
		}
	}))
	r.t.Cleanup(server.Close)
	return server.URL, meddlers
}

func twoEditors(t *testing.T, chromium *gatewaytest.Chromium) {
	r := start(t, Options{})
	a, b := signIn(chromium.NewBrowser(t), r.url), signIn(chromium.NewBrowser(t), r.url)
	for editor, own := range map[*gatewaytest.Browser][3]string{a: {"otter", "1", "threshold"}, b: {"heron", "2", "bias"}} {
		editor.Type(extraField, "rules:\n"+teamRule(own[0], "0.9"))
		editor.Type(allowField, "a harmless "+own[0])
		editor.Click(`#rules li:nth-child(` + own[1] + `) [type="checkbox"]`)
		editor.Type("#new-tool", "web_*")
		editor.Press("Enter")
		editor.Type(`[data-field="tools.web_*.`+own[2]+`"]`, "0.5")
	}
	a.Click("#save")
	a.See("#version", "version 2")
	b.Click("#save")
	b.See("#save-message", "Someone else")
	b.Click("#rebase")
	b.See("#save-message", "start from version 2")
	if pending := b.Text("#save-changes"); strings.Contains(pending, "−") || strings.Contains(pending, "otter") {
		t.Errorf("more than B's own changes are pending:\n%s", pending)
	}
	b.Click("#save")
	b.See("#version", "version 3")
	rules := r.keeper.guard.Load().Rules()
	r.inForce("id: team.otter", "id: team.heron", `"allow": [ "a harmless otter", "a harmless heron" ]`,
		`"disable": [ "`+rules[0].ID+`", "`+rules[1].ID+`" ]`, `"web_*": { "threshold": 0.5, "bias": 0.5 }`)
}

func aTrueConflict(t *testing.T, chromium *gatewaytest.Chromium) {
	r := start(t, Options{})
	extra := func(text string) string {
		return `"rules": {"extra": "rules:\n` + strings.ReplaceAll(text, "\n", `\n`) + `"}`
	}
	r.edit(extra(teamRule("otter", "0.5")))
	b := signIn(chromium.NewBrowser(t), r.url)
	b.Type("#threshold", "0.6")
	b.Type(extraField, "rules:\n"+teamRule("otter", "0.9"))
	r.edit(`"threshold": 0.4, ` + extra(teamRule("otter", "0.1")+teamRule("heron", "0.8")))
	b.Click("#save")
	b.Click("#rebase")
	b.See("#dialog fieldset:nth-of-type(1)", "Extra rules · team.otter.weight\nMine\n0.9\nTheirs\n0.1")
	b.See("#dialog fieldset:nth-of-type(2)", "Threshold\nMine\n0.6\nTheirs\n0.4")
	wantUsable(t, b)

	// Cancelling loses nothing, and no side wins by default.
	b.Press("Escape")
	b.Click("#rebase")
	b.Click("#dialog-yes")
	b.Click(`[name="conflict-0"][value="ours"]`)
	b.Click(`[name="conflict-1"][value="theirs"]`)
	b.Click("#dialog-yes")
	b.Click("#save")
	b.See("#version", "version 4")
	r.inForce(`"threshold": 0.4`, `team.otter\n weight: 0.9`, "team.heron")
}

func theLinesThatChanged(t *testing.T, chromium *gatewaytest.Chromium) {
	r := start(t, Options{})
	b := signIn(chromium.NewBrowser(t), r.url)
	const phrase = "a long phrase that is the same for its first thirty-two characters: "
	b.Type(extraField, "rules:\n"+teamRule("otter", "0.9")+teamRule("heron", "0.9"))
	b.Type(allowField, phrase+"one")
	b.Click("#save")
	b.See("#version", "version 2")
	b.Type(extraField, "rules:\n"+teamRule("otter", "0.9")+teamRule("heron", "0.4"))
	b.Type(allowField, phrase+"two")
	lines := func(old, new, oldWeight, newWeight string) string {
		return "Allowed phrases:\n− " + phrase + old + "\n+ " + phrase + new +
			"\nExtra rules:\n    - id: team.heron\n−     weight: " + oldWeight + "\n+     weight: " + newWeight
	}
	b.See("#save-changes", lines("one", "two", "0.9", "0.4"))
	b.Click("#save")
	b.See(`#history [data-version="3"]`, lines("one", "two", "0.9", "0.4"))

	// Restore says what it will do, waits for a yes, and keeps unsaved changes.
	b.Type("#threshold", "0.6")
	b.Click(`#history [data-version="2"] button`)
	b.See("#dialog", lines("two", "one", "0.4", "0.9"))
	b.Press("Enter") // on Cancel
	b.Await(`document.activeElement.matches('[data-version="2"] button')`)
	r.inForce(`"version": 3`)
	b.Press("Enter")
	b.Click("#dialog-yes")
	b.See("#save-message", "Version 2 is back in force, as version 4")
	b.Click("#save")
	b.See("#version", "version 5")
	r.inForce(phrase+"one", `"threshold": 0.6`)
}

func faultsInSpanish(t *testing.T, chromium *gatewaytest.Chromium) {
	r := start(t, Options{})
	b := signIn(chromium.NewBrowser(t), r.url)
	b.Click("#language")
	b.Type("#threshold", "0,55")
	b.Click(`[data-field="classifier.enabled"]`)
	b.See("#save-changes", "Umbral: 0,7 → 0,55\nUsar el clasificador integrado: sí → no")
	for _, c := range [][3]string{
		{allowField, "dos palabras\nnutria", `Frases permitidas: no se puede permitir "nutria": debe ser una frase de dos palabras o más`},
		{extraField, "rules:\n  - id: equipo.nutria", "Reglas adicionales: en su línea 2: la regla equipo.nutria no tiene peso"},
		{"#threshold", "7", "Umbral: es 7: debe ser un número entre 0 y 1"},
	} {
		b.Type(c[0], c[1])
		b.Click("#save")
		b.See("#save-message", c[2])
		b.Click("#discard")
	}
	must(0, os.WriteFile(r.options.Store.String(), []byte(`{"rules": {"disable": ["no.hay"]}}`), 0o600))
	b.See("#problem", `rules.disable: no existe la regla "no.hay"`)
}

func typingDuringASave(t *testing.T, chromium *gatewaytest.Chromium) {
	r := start(t, Options{})
	address, meddlers := meddle(r)
	b := signIn(chromium.NewBrowser(t), address)
	saveWhileTyping := func(selector, text string) {
		t.Helper()
		typed := make(chan struct{})
		defer close(typed)
		meddlers <- func(w http.ResponseWriter, pass func(http.ResponseWriter)) {
			<-typed
			pass(w)
		}
		b.Click("#save")
		b.Type(selector, text)
	}
	b.Type("#threshold", "0.6")
	saveWhileTyping(allowField, "half typed \n")
	b.See("#save-message", "Version 2 is in force. Unsaved changes:")
	b.See("#history", "v2")
	wantValue(t, b, allowField, "half typed \n")
	b.Await("document.activeElement.matches(`" + allowField + "`)")

	b.Click(`#views [value="json"]`)
	saveWhileTyping("#json", `{"threshold": 0.`)
	b.See("#save-message", "Version 3 is in force. Unsaved: the JSON")
	wantValue(t, b, "#json", `{"threshold": 0.`)
	r.inForce(`"threshold": 0.6`, `[ "half typed" ]`)
}

func theJSONView(t *testing.T, chromium *gatewaytest.Chromium) {
	r := start(t, Options{})
	r.edit(`"rules": {"allow": ["one two"]}, "tools": {"a": {"bias": 1}, "b": {"bias": 2}}`)
	b := signIn(chromium.NewBrowser(t), r.url)
	b.Click(`#views [value="json"]`)
	b.Type("#json", `{"rules": {}, "limits": {}}`)
	b.See("#save-message", "changes nothing")

	// What is announced is what happens, whatever the text says of its version.
	b.Type("#json", `{"rules": {}, "limits": {"max_connections": 5}, "tools": {"a": {"bias": 1, "skip_model": false}}}`)
	const want = "Tool b: Bias 2 → not set\nConnections: 1,024 → 5"
	if got := b.Text("#save-changes"); got != want {
		t.Errorf("announced:\n%s", got)
	}
	b.Click("#save")
	b.See("#save-message", "Saved. Version 3")
	b.See(`#history [data-version="3"]`, "panel\nin force\n"+want)
	b.Type("#json", `{"version": 1, "threshold": 0.5}`)
	b.Click("#save")
	b.See("#save-message", "Saved. Version 4")
	r.inForce(`[ "one two" ]`, `"threshold": 0.5`)
}

func lostReplies(t *testing.T, chromium *gatewaytest.Chromium) {
	r := start(t, Options{})
	address, meddlers := meddle(r)
	b := signIn(chromium.NewBrowser(t), address)
	loseReply := func(w http.ResponseWriter, pass func(http.ResponseWriter)) {
		pass(httptest.NewRecorder())
		w.WriteHeader(http.StatusGatewayTimeout)
	}
	b.Type("#threshold", "0.6")
	meddlers <- loseReply
	b.Click("#save")
	b.See("#save-message", "Saved. Version 2")

	// The next save comes before the page has found out.
	b.Eval(`Object.defineProperty(document, "hidden", {value: true, configurable: true})`)
	b.Type("#threshold", "0.5")
	meddlers <- loseReply
	b.Click("#save")
	b.Await(`/may or may not|Version 3/.test(document.querySelector("#save-message").textContent)`)
	b.Type("#threshold", "0.4")
	b.Click("#save")
	b.See("#save-message", "Saved. Version 4")
	b.Eval(`delete document.hidden`)

	// The request itself is lost.
	b.Type("#threshold", "0.3")
	meddlers <- func(w http.ResponseWriter, _ func(http.ResponseWriter)) { w.WriteHeader(http.StatusBadGateway) }
	b.Click("#save")
	b.See("#save-message", "may or may not be in force")
	b.Click("#save")
	b.See("#save-message", "Saved. Version 5")

	b.See("#history", "v5")
	meddlers <- loseReply
	b.Click(`#history [data-version="2"] button`)
	b.Click("#dialog-yes")
	b.See("#save-message", "Version 2 is back in force, as version 6")
	wantValue(t, b, "#threshold", "0.6")

	// What was lost is a refusal.
	b.Type("#threshold", "0.2")
	r.edit(`"threshold": 0.9`)
	b.See("#history", "v7")
	meddlers <- loseReply
	b.Click("#save")
	b.See("#save-message", "was not made")
}

func aStalledStore(t *testing.T, chromium *gatewaytest.Chromium) {
	relay := gatewaytest.StartRedis(t).Relay(t)
	r := start(t, Options{Store: must(store.OpenRedis(relay.URL))})
	b := signIn(chromium.NewBrowser(t), r.url)

	// Redis gets the change only after the gateway has given up on it.
	resume := relay.Stall("LPUSH")
	b.Type("#threshold", "0.6")
	b.Click("#save")
	b.See("#save-message", "may or may not be in force")
	if a := r.admin("PUT /v1/guard_config", `{"version":1,"threshold":0.1}`); a.status != http.StatusServiceUnavailable || a.member("error") != "unconfirmed" {
		t.Errorf("a change that was sent: %+v", a)
	}
	resume()
	r.inForce(`"version": 1,`)

	// Once it is known to have stalled, nothing is sent.
	resume = relay.Stall("")
	b.Click("#language")
	b.See("#problem", " no responde")
	if a := r.admin("PUT /v1/guard_config", `{"version":1,"threshold":0.1}`); a.status != http.StatusServiceUnavailable || a.member("error") != "store" {
		t.Errorf("a change that was not sent: %+v", a)
	}
	resume()
	b.See("#state", "En directo")
	b.Click("#save")
	b.See("#save-message", "Guardado. La versión 2")
}
