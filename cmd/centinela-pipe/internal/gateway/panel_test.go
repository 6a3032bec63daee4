package gateway

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
	"centinela.example/centinela-pipe/score/remote"
)

func TestThePageIsServedUnderAStrictPolicy(t *testing.T) {
	r := start(t, Options{})
	for _, path := range []string{"/admin", "/admin/", "/", "/admin/assets/main.js"} {
		a := r.call("GET "+path, "")
		if policy := a.header.Get("Content-Security-Policy"); a.status != http.StatusOK || !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: %d, with %q", path, a.status, policy)
		}
	}
	if a := r.call("GET /admin/assets/..%2findex.html", ""); a.status != http.StatusNotFound {
		t.Errorf("outside the assets: %d", a.status)
	}
}

// The stories share one Chromium, and each has its own gateway and cookies.
func TestThePanelInABrowser(t *testing.T) {
	chromium := gatewaytest.StartChromium(t)
	for name, story := range map[string]func(*testing.T, *gatewaytest.Chromium){
		"a tour":                aTour,
		"two editors":           twoEditors,
		"a true conflict":       aTrueConflict,
		"history":               theLinesThatChanged,
		"Spanish":               faultsInSpanish,
		"typing during a save":  typingDuringASave,
		"the JSON view":         theJSONView,
		"lost replies":          lostReplies,
		"a stalled store":       aStalledStore,
		"trying a text":         tryingAText,
		"the histogram":         theHistogram,
		"a model":               withAModel,
		"signing out":           signingOut,
		"expiry":                aSignInExpires,
		"two gateways":          twoGatewaysOnOneHost,
		"incidents":             theIncidents,
		"many incidents":        manyIncidents,
		"client tokens":         clientTokens,
		"false alarms":          falseAlarms,
		"lists without a store": listsWithoutAStore,
		"TLS":                   overTLS,
		"two replicas":          onTwoReplicas,
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "a tour" {
				t.Skip("slow")
			}
			story(t, chromium)
		})
	}
}

// signIn opens the panel of the gateway at url in b, and waits for its settings.
func signIn(b *gatewaytest.Browser, url string) *gatewaytest.Browser {
	b.Open(url+"/admin", 1280)
	b.Type("#token", adminSecret)
	b.Press("Enter")
	b.See("#history", "in force")
	b.Eval(`document.querySelectorAll("#form details").forEach(d => d.open = true)`)
	return b
}

// inForce checks that guard_config holds each of members, written on one line.
func (r *replica) inForce(members ...string) {
	r.t.Helper()
	config := strings.Join(strings.Fields(r.admin("GET /v1/guard_config", "").body), " ")
	for _, member := range members {
		if !strings.Contains(config, member) {
			r.t.Errorf("no %s in %s", member, config)
		}
	}
}

// wantUsable checks that what is shown fits a phone, is translated, and has names
// for a screen reader.
func wantUsable(t *testing.T, b *gatewaytest.Browser) {
	t.Helper()
	b.Resize(320)
	if width := b.Eval(`document.querySelectorAll("details").forEach(d => d.open = true), document.documentElement.scrollWidth`); width != 320.0 {
		t.Errorf("the page is %v pixels wide", width)
	}
	if missing := b.Eval(`[...document.querySelectorAll("[data-t]")].filter(e => e.textContent == e.dataset.t && e.dataset.t != "gateway").map(e => e.dataset.t).join("")`); missing != "" {
		t.Errorf("no words for %v", missing)
	}
	var tree struct {
		Nodes []struct{ Role, Name struct{ Value string } }
	}
	must(0, json.Unmarshal(must(json.Marshal(b.Call("Accessibility.getFullAXTree", gatewaytest.Params{}))), &tree))
	for _, node := range tree.Nodes {
		if node.Name.Value == "" && slices.Contains(strings.Fields("button link textbox searchbox checkbox radio combobox slider dialog"), node.Role.Value) {
			t.Errorf("a %s has no name", node.Role.Value)
		}
	}
	b.Resize(1280)
}

func aTour(t *testing.T, chromium *gatewaytest.Chromium) {
	b := chromium.NewBrowser(t)
	r := start(t, Options{})
	r.SetModel(otterModel{})
	score := r.scorer(remote.ClientOptions{})
	for _, text := range []string{"ok", "ok", harmless, blunt} {
		score("", text)
	}

	b.Open(r.url+"/admin", 1280)
	b.Type("#token", scoringSecret)
	b.Click("#sign-in button")
	b.See("#sign-in-error", "not the admin token")
	b.Type("#token", adminSecret)
	b.Click("#sign-in button")
	b.See("#top-rules", modelRule)
	b.See("#would-flag", "0.70 would flag 2 of 4")

	// A threshold is previewed before it is saved, on either score.
	b.Type("#threshold", "0")
	b.See("#would-flag", "would flag 4 of 4 frames (100%). The current 0.70 would flag 2.")
	b.Click(`#series [value="model_scores"]`)
	b.See("#would-flag", "The current 0.70 would flag 1.")

	// A fault is shown at its field.
	const connections = `[data-field="limits.max_connections"]`
	b.Type("#threshold", "0,55")
	b.Click("#form details:last-of-type summary")
	b.Type(connections, "1.000")
	b.Click("#save")
	b.See("#save-message", "Connections: want a whole number")
	if b.Eval(`document.activeElement.matches('[aria-invalid="true"]`+connections+`')`) != true {
		t.Error("the field at fault is not pointed out")
	}

	// Somebody else's edit is not overwritten, and neither is lost.
	b.Type(connections, "1000")
	r.edit(`"classifier": {"bias": 0.25}, "tools": {"<img src=x>": {}}`)
	b.Click("#save")
	b.See("#save-message", "Someone else")
	b.Click("#rebase")
	b.Click("#save")
	b.See("#version", "version 3")
	r.inForce(`"threshold": 0.55`, `"bias": 0.25`, `"max_connections": 1000,`)
	b.See("#history", "Threshold: 0.7 → 0.55")
	b.See("#history", "Tool <img src=x>")

	// Rules and tools.
	b.Click("details:nth-of-type(1) summary")
	b.Click(`#rules li:first-child [type="checkbox"]`)
	b.Type(`#rules li:nth-child(2) [data-field]`, "0.125")
	b.Click("details:nth-of-type(3) summary")
	b.Type("#new-tool", "web_*")
	b.Click("#add-tool button")
	b.Type(`[data-field="tools.web_*.threshold"]`, "0.3")
	b.Click("#save")
	b.See("#version", "version 4")
	rules := r.keeper.guard.Load().Rules()
	r.inForce(`"disable": [ "`+rules[0].ID+`" ]`, `"`+rules[1].ID+`": 0.125`, `"web_*": { "threshold": 0.3 }`)

	// The JSON view, and going back.
	b.Click(`#views [value="json"]`)
	b.Type("#json", "{\n\"version\": 4,\n\"threshold\": .2}")
	b.Click("#save")
	b.See("#save-message", "line 3")
	b.Click("#discard")
	b.See("#history", "v4")
	b.Click(`#history [data-version="1"] button`)
	b.Click("#dialog-yes")
	b.See("#version", "version 5")
	r.inForce(`"threshold": 0.7`, `"tools": {}`)

	// Scanned text stays text, and spans are cut at the right bytes.
	b.Type("#try-text", "Año 🦦\u202e "+markup+" otter")
	b.Click("#try-button")
	b.See("#try-result", "Año 🦦U+202E "+markup)
	b.See("#try-result", "model 0.800")
	if b.Eval(`document.title == "Centinela" && !document.querySelector("main img, main script") &&
		[...document.querySelectorAll("mark")].some(m => m.textContent == "otter")`) != true {
		t.Errorf("the result is %v", b.Eval(`document.querySelector("#try-result").innerHTML`))
	}

	// Spanish, on a phone, and still there after a reload.
	b.Click("#language")
	b.See("#would-flag", "Un umbral de 0,70")
	b.Open(r.url+"/admin?again", 360)
	b.See("#version", "versión 5")
	wantUsable(t, b)
	b.Click("#sign-out")
	b.See("#sign-in", "Token de administración")

	for _, url := range b.Requests {
		if !strings.HasPrefix(url, r.url+"/") && !strings.HasPrefix(url, "data:") {
			t.Errorf("the page asked for %s", url)
		}
	}
}
