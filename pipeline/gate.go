package pipeline

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"centinela.example/centinela-pipe/pipeline/internal/gate"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

const (
	// questionLife is long because the human may be away from the desk.
	questionLife = 24 * time.Hour
	// approvalLife is how long an approved call has to come again.
	approvalLife = 10 * time.Minute
	// handOverLife is how long a call has to get from a hook to a proxy.
	handOverLife = 5 * time.Minute

	approvalDigits = 10
	shownFindings  = 8
)

// GateRules returns the names of the rules by which the gate asks in a turn that
// is not tainted, for [Options.RulesOff].
func GateRules() []string {
	var names []string
	for _, rule := range gate.Rules {
		names = append(names, rule.Name)
	}
	return names
}

// ProvenanceRules returns those of [GateRules] that [Options.NoProvenance] turns off.
func ProvenanceRules() []string {
	var names []string
	for _, rule := range gate.Rules {
		if rule.Provenance {
			names = append(names, rule.Name)
		}
	}
	return names
}

// Check decides whether a call needs a human's confirmation.
//
// A destructive call asks if the turn is tainted, if one of [GateRules] applies,
// if it holds a live marker, or if the session's state cannot be used. One that
// only reads passes, unless it takes a secret to a server. A call that touches
// the guard always asks.
func (s *Session) Check(c Call) Decision {
	d := Decision{ID: c.ID}
	if s.options.Disabled {
		return d
	}
	k := check{Session: s, call: c, read: s.readCall(c)}
	k.effects = gate.EffectsOf(k.read)
	k.grave = k.read.Destructive || k.read.Guarded || c.Doubt != ""
	if k.grave {
		s.settleAll()
	}
	if k.grave || k.effects != nil || c.awaited() {
		k.decide(&d)
	}
	return d
}

func (s *Session) readCall(c Call) gate.Call {
	return gate.Call{Action: s.judge(c), Dir: s.localDir(c.Dir), Home: s.policy().Home}
}

func (s *Session) memory(tx *state.Tx) *gate.Memory {
	return &gate.Memory{Tx: tx, Trusted: s.options.Policy.TrustedAddresses, Off: func(rule *gate.Rule) bool {
		return rule.Provenance && s.options.NoProvenance || slices.Contains(s.options.RulesOff, rule.Name)
	}}
}

// A check is one call on its way through the gate.
type check struct {
	*Session
	call    Call
	read    gate.Call
	effects *gate.Effects // nil if it has none
	args    string        // their digest, once it is needed
	grave   bool          // it may not pass without the state
	grounds
}

func (k *check) digest() string {
	if k.args == "" {
		k.args = policy.Digest(k.call.Args)
	}
	return k.args
}

// grounds are the reasons to ask about one call.
type grounds struct {
	taints        []state.Taint
	findings      []gate.Finding
	marker, guard bool
	doubt         string
	broken        error
}

func (g *grounds) none() bool {
	return len(g.taints) == 0 && len(g.findings) == 0 && !g.marker && !g.guard && g.doubt == "" && g.broken == nil
}

func (g *grounds) shown() []gate.Finding { return g.findings[:min(len(g.findings), shownFindings)] }

// coveredBy reports whether a yes to q, about the same call, answers all of g.
func (g *grounds) coveredBy(q *state.Question) bool {
	return g.broken == nil &&
		!slices.ContainsFunc(g.taints, func(t state.Taint) bool { return t.ID > q.Through }) &&
		!slices.ContainsFunc(g.shown(), func(f gate.Finding) bool {
			return !slices.ContainsFunc(q.Grants, func(grant state.Grant) bool { return grant.Key == grantsOf(f)[0].Key })
		})
}

// grantsOf returns what a question must hold of a finding.
func grantsOf(f gate.Finding) []state.Grant {
	if len(f.Grants) == 0 {
		return []state.Grant{{Key: f.Key}}
	}
	return f.Grants
}

func (k *check) decide(d *Decision) {
	var used *state.Question
	err := k.store.Update(func(tx *state.Tx) {
		m := k.memory(tx)
		if k.call.awaited() {
			supersede(tx, k.call.ID)
			m.Await(k.call.ID, gate.SourceOf(k.read))
		}
		if !k.grave && k.effects == nil {
			return
		}
		k.gather(m)
		dropExpired(tx)
		if !k.options.Observe && len(tx.Questions) > 0 {
			used = k.redeem(tx)
		}
		if used == nil && !k.none() {
			k.ask(d, m)
		}
		// What a call leads to is noted before the answer, which may never be reported.
		if k.effects != nil {
			m.Did(k.effects, used != nil || k.none())
		}
	})
	if err != nil && k.broken == nil && (k.grave || used != nil) {
		// Even a yes that was given counts only if using it up could be saved.
		k.broken, used = err, nil
		k.explain(d, nil)
	}
	switch {
	case used != nil:
		d.Approved = true
		k.auditAnswer(used, "used")
	case !k.none():
		d.Confirm, d.Observed = !k.options.Observe, k.options.Observe
		if d.Confirm {
			d.Hold = k.holdMessage(d)
		}
		k.auditQuestion(d)
	}
}

// gather finds the grounds for asking.
func (k *check) gather(m *gate.Memory) {
	m.Book() // which may add a taint
	if k.grave {
		m.Probe()
		k.grounds = grounds{guard: k.read.Guarded, doubt: k.call.Doubt, broken: m.Err}
	}
	if k.read.Destructive {
		k.taints = slices.Clone(m.Taints)
		k.grounds.marker = slices.ContainsFunc(k.read.Texts, func(text string) bool {
			return k.holdsMarker(text) || m.Marker != k.Session.marker && strings.Contains(strings.ToLower(text), m.Marker)
		})
	}
	if k.effects != nil {
		k.findings = m.Judge(k.effects)
	}
	if len(k.findings) > 0 {
		dismissed := k.falseAlarms(k.read.Dir)
		k.findings = slices.DeleteFunc(k.findings, func(f gate.Finding) bool { return slices.Contains(dismissed, uint64(f.Key)) })
	}
}

// redeem uses up a yes that was given to this very call, if it covers all the
// grounds, and returns its question.
func (k *check) redeem(tx *state.Tx) *state.Question {
	c, args := &k.call, k.digest()
	i := slices.IndexFunc(tx.Questions, func(q state.Question) bool {
		if q.Phase == state.Approved {
			return q.About(c.Tool, c.server(), args, k.dir(c.Dir))
		}
		// A host lets a call go on from its hook only after a yes.
		return c.Stage == Proxy && (q.Phase == state.Passed || q.Prompted) && sameCall(&q, c, args)
	})
	if i < 0 {
		return nil
	}
	q := tx.Questions[i]
	tx.Questions = slices.Delete(tx.Questions, i, i+1)
	tx.Changed()
	if !k.coveredBy(&q) {
		return nil
	}
	k.accept(tx, &q)
	if c.Stage == HookAsks || c.Stage == HookHolds {
		onward := q
		onward.Phase, onward.Expires, onward.Text = state.Passed, time.Now().Add(handOverLife), ""
		tx.AddQuestion(onward)
	}
	return &q
}

// sameCall reports whether a hook's question was about the call that has reached
// a proxy. Hosts prefix the server's name to the tool's, and replace characters
// that their models refuse.
func sameCall(q *state.Question, c *Call, args string) bool {
	plain := func(name string) string { return "_" + strings.Join(policy.SplitName(name), "_") + "_" }
	server, ok := strings.CutSuffix(plain(q.Tool), plain(c.Tool))
	if c.Tool == "read_resource" && strings.Contains(plain(q.Tool), "_read_mcp_resource_") {
		// The host's own tool takes the server's name beside the resource's.
		var resource struct {
			Server string `json:"server"`
			URI    string `json:"uri"`
		}
		_ = json.Unmarshal(c.Args, &resource) // if it fails, the digests differ
		resource.Server = c.Hints.Server
		hosts, _ := json.Marshal(resource)
		return q.Args == policy.Digest(hosts)
	}
	server = strings.TrimPrefix(server, "_mcp") + "_"
	return ok && q.Args == args && (server == "_" || !c.Hints.Named || server == plain(c.Hints.Server))
}

// ask words the question and, unless the session only observes, stores it with
// what a yes would cover.
func (k *check) ask(d *Decision, m *gate.Memory) {
	if k.options.Observe {
		k.explain(d, m)
		return
	}
	c := &k.call
	q := state.Question{
		Phase: state.Asked, Expires: time.Now().Add(questionLife), Prompted: c.Stage == HookAsks,
		CallID: c.ID[:min(len(c.ID), maxCallID)], Tool: c.Tool, Server: new(c.server()), Args: k.digest(), Dir: k.dir(c.Dir),
		Through: m.LastTaint, Clears: len(k.taints) > 0 && !k.options.WholeTurn,
	}
	for _, f := range k.shown() {
		q.Grants = append(q.Grants, grantsOf(f)...)
	}
	q.ID = replaceTwin(m.Tx, &q, c.ID == "" || c.Stage == HookHolds || c.Stage == Proxy)
	d.Approval = q.ID
	q.Passages = k.explain(d, m)
	q.Text = d.Question
	m.AddQuestion(q)
	if c.awaited() {
		m.Calls[len(m.Calls)-1].Asked = true
	}
	m.Changed()
}

// replaceTwin drops the earlier questions that q replaces, and returns its id. A
// held call that is tried again on the same grounds keeps its id, which the human
// may be typing at that moment.
func replaceTwin(tx *state.Tx, q *state.Question, held bool) string {
	id := state.RandomHex(approvalDigits)
	tx.Questions = slices.DeleteFunc(tx.Questions, func(old state.Question) bool {
		if old.Phase != state.Asked || !old.About(q.Tool, *q.Server, q.Args, q.Dir) {
			return false
		}
		if held && old.Through == q.Through && slices.Equal(old.Grants, q.Grants) {
			id = old.ID
			return true
		}
		// An earlier prompt must not vouch at a proxy for a call that had none.
		return old.Prompted
	})
	return id
}

// supersede parts the host's id from any earlier question, so that an answer to
// a later call of that id can never reach it.
func supersede(tx *state.Tx, callID string) {
	for i := range tx.Questions {
		if q := &tx.Questions[i]; q.CallID == callID && !q.Prompted {
			q.CallID = ""
			tx.Changed()
		}
	}
}

func dropExpired(tx *state.Tx) {
	before, now := len(tx.Questions)+len(tx.Alarms), time.Now()
	tx.Questions = slices.DeleteFunc(tx.Questions, func(q state.Question) bool { return now.After(q.Expires) })
	tx.Alarms = slices.DeleteFunc(tx.Alarms, func(a state.Alarm) bool { return now.Sub(a.Time) > questionLife })
	if len(tx.Questions)+len(tx.Alarms) != before {
		tx.Changed()
	}
}
