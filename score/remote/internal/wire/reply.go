package wire

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The types of JSON messages.
const (
	TypeHello = "hello"
	TypeScore = "score"
	TypeError = "error"
)

// Bounds on what a server says.
const (
	MaxReply = 32 << 10
	MaxRules = 16
	MaxSpans = 64
	// MinMessage is the lowest limit on messages that a server may set.
	MinMessage = 1024
)

// Limits are the server's limits that a client has to keep to.
type Limits struct {
	Message      int   `json:"max_message_bytes"`
	Decompressed int   `json:"max_decompressed_bytes"`
	Text         int64 `json:"max_text_bytes"`
	InFlight     int   `json:"max_in_flight"`
}

// A Reply is any message from a server.
type Reply struct {
	Type string `json:"type"`
	ID   uint64 `json:"id,omitzero"`

	Version int     `json:"v,omitzero"`
	Limits  *Limits `json:"limits,omitzero"`

	Score         *float64   `json:"score,omitzero"`
	Threshold     *float64   `json:"threshold,omitzero"`
	Rules         []string   `json:"rules,omitempty"`
	Embedded      *float64   `json:"embedded_score,omitzero"`
	Model         *float64   `json:"model_score,omitzero"`
	Unseen        [][2]int64 `json:"unseen,omitempty"`
	ConfigVersion int64      `json:"config_version,omitzero"`

	Code    string `json:"code,omitzero"`
	Message string `json:"message,omitzero"`
}

// lenientText accepts lone surrogates, which JavaScript and Python write.
func lenientText() json.Options { return jsontext.AllowInvalidUTF8(true) }

// Encode returns the reply's JSON form.
func (r *Reply) Encode() ([]byte, error) { return json.Marshal(r, lenientText()) }

// ParseReply decodes and checks a message from a server. Messages of unknown
// types are returned for the caller to ignore. Rule ids end up in front of the
// agent, so those that are not short plain names are dropped.
func ParseReply(b []byte) (Reply, error) {
	var r Reply
	if err := json.Unmarshal(b, &r); err != nil {
		return Reply{}, ErrMalformed
	}
	valid := true
	switch r.Type {
	case TypeHello:
		l := r.Limits
		valid = r.Version == Version && l != nil && min(l.Message, l.Decompressed) >= MinMessage && l.Text > 0 && l.InFlight > 0
	case TypeScore:
		valid = r.Score != nil && r.Threshold != nil && inUnit(r.Score, r.Threshold, r.Embedded, r.Model) && ordered(r.Unseen)
		r.Rules = slices.DeleteFunc(r.Rules, func(id string) bool { return !plain(id) })
		r.Rules = r.Rules[:min(len(r.Rules), MaxRules)]
	}
	if !valid {
		return Reply{}, ErrMalformed
	}
	return r, nil
}

func inUnit(values ...*float64) bool {
	return !slices.ContainsFunc(values, func(v *float64) bool { return v != nil && !(*v >= 0 && *v <= 1) })
}

func ordered(spans [][2]int64) bool {
	var at int64
	for _, s := range spans {
		if s[0] < at || s[1] < s[0] {
			return false
		}
		at = s[1]
	}
	return len(spans) <= MaxSpans
}

func plain(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return id != "" && len(id) <= 64 && strings.Trim(id, allowed) == ""
}
