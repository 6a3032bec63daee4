package stream

import "io"

// A Guard judges what a stream carries. Apart from NewReading, its methods are
// called one at a time and in the order of the input.
type Guard interface {
	NewReading() Reading
	// Withheld records that something could not be delivered.
	Withheld() *Report
	// Control acts on a line from the agent's own program.
	Control(Control) Reply
	// Vouch returns where to copy plain wrapped text so that the guard will know
	// it for its own once it is closed, or nil.
	Vouch() io.WriteCloser
	// Settle waits for events that are still due, which come through Post.
	Settle()
}

// A Reading scans one text after another, and queues what it finds.
type Reading interface {
	io.Writer
	// Break ends the content. What follows are its ids, which are judged apart.
	Break()
	// Discard forgets the text written since the last Finish.
	Discard()
	// Finish ends the text. If more is set, the next one continues it.
	Finish(origin Origin, leaked, more bool)
	// Record stores the oldest finding in the session. The report is valid until
	// the next call.
	Record() *Report
	// Release ends the use of the reading.
	Release()
}

// An Origin says where a text came from. Asking costs a little, and is possible
// only during Finish.
type Origin interface {
	Tool() string
	CallID() string
}

// A Report is the guard's word on one result.
type Report struct {
	Seq          int64
	Verdict      string
	Score        float64
	GatewayScore *float64
	Acknowledged bool
	Signals      []Signal
	Warning      string   // for the agent
	Alert        string   // for the human
	Events       [][]byte // JSON, to be written first
}

// A Signal is a rule's match, with offsets in the text as it was written.
type Signal struct {
	Rule, Category string
	Start, End     int64
}

// The types of control line.
const (
	UserTurn  = "user_turn"
	Reasoning = "reasoning"
	ToolCall  = "tool_call"
	Answer    = "answer"
)

// A Control is a line that has a meaning in host mode.
type Control struct {
	Type, ID string
	// Line is valid JSON, or nil if it is longer than MaxControl.
	Line []byte
	// Number is the line's place in the input, from 1.
	Number int64
}

// MaxControl is the longest control line that is read into memory.
const MaxControl = 4 << 20

// A Reply is what a control line gives rise to.
type Reply struct {
	Events   [][]byte
	Decision []byte
	Alert    string
}
