package pipeline

// A Verdict is the judgement of one result.
type Verdict string

// The verdicts.
const (
	Clean Verdict = "clean"
	Warn  Verdict = "warn"  // it gets a warning
	Taint Verdict = "taint" // and the next destructive action asks
)

// A Report says what the session made of one result. None of it repeats the
// result's text, so all of it may be shown to the agent.
type Report struct {
	// Seq numbers the results that this Session value has seen, from 1; but
	// see [Exchange].
	Seq     int64
	Verdict Verdict
	Score   float64
	// GatewayScore is the remote score, if one came in time.
	GatewayScore *float64
	// Acknowledged is true if the score reached the threshold but the human has
	// already let these passages pass. The verdict is then [Warn].
	Acknowledged bool
	// Wrapped is true if the session had wrapped the result before, as when
	// it passes through a proxy and then a hook.
	Wrapped bool
	// Local is true if the result is a read of the project's own files.
	Local bool
	// Rules lists the ids behind the verdict, the weightiest first.
	Rules []string
	// Signals says where they matched. Only [Session.Inspect] sets it.
	Signals []Signal
	// Warning is a line for the agent and Alert one for the human. Both are
	// empty for a clean result.
	Warning, Alert string
	// Events are to be delivered before the result is.
	Events []Event
}

// A Signal is one piece of evidence, at byte offsets into one text of a result.
type Signal struct {
	Rule     string `json:"rule"`
	Category string `json:"category"`
	Path     string `json:"path"`
	Start    int64  `json:"start"`
	End      int64  `json:"end"`
}

// The types of [Event].
const (
	EventTaint  = "centinela.taint"
	EventNotice = "centinela.notice"
)

// An Event is a taint or a notice. Its JSON form is the line the pipe writes.
type Event struct {
	Type string `json:"type"`
	Seq  int64  `json:"seq,omitempty"`

	Source string   `json:"source,omitempty"`
	Score  *float64 `json:"score,omitempty"`
	Rules  []string `json:"rules,omitzero"`

	Code    string `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
}

// The sources of taint that the session itself reports.
const (
	sourceLocal     = "local"
	sourceGateway   = "gateway"
	sourceReasoning = "reasoning"
)

// The codes of the session's notices.
const (
	noticeState     = "state"
	noticeAddresses = "address-overflow"
	noticeAudit     = "audit"
	noticeUnscored  = "gateway-unscored"
	noticePartial   = "gateway-partial"
)
