package pipeline

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A questionEvent puts a decision's question to the application, as one text and
// in parts. It is the one event that quotes untrusted text.
type questionEvent struct {
	Type     string         `json:"type"`
	ID       jsontext.Value `json:"id,omitzero"`
	Approval string         `json:"approval,omitzero"`
	Text     string         `json:"text"`
	Action   string         `json:"action"`
	Reasons  []Explanation  `json:"reasons"`
	// Source and Passage are those of the first reason that has either.
	Source  string `json:"source"`
	Passage string `json:"passage"`
}

func encodeQuestion(d *Decision) []byte {
	e := questionEvent{
		Type: "centinela.question", ID: jsontext.Value(d.RawID), Approval: d.Approval,
		Text: d.Question, Action: d.Action, Reasons: d.Explanations,
	}
	for _, why := range d.Explanations {
		if e.Source == "" && e.Passage == "" {
			e.Source, e.Passage = why.Source, why.Passage
		}
	}
	line, _ := json.Marshal(e, jsontext.AllowInvalidUTF8(true)) // the id has been validated
	return line
}
