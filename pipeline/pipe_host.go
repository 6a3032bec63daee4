package pipeline

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"centinela.example/centinela-pipe/pipeline/internal/stream"
)

const (
	noticeHostLine = "bad-host-line"
	noticeApproval = "unknown-approval"
	// reasonUnreadable is why a call asks whose line could not be understood.
	reasonUnreadable = "unreadable"
)

// A hostLine is any of the lines that the agent's own program writes.
type hostLine struct {
	ID       jsontext.Value `json:"id"`
	Text     *string        `json:"text"`
	Tool     string         `json:"tool"`
	Args     jsontext.Value `json:"args"`
	Dir      string         `json:"cwd"`
	Approval string         `json:"approval"`
	Approved *bool          `json:"approved"`
}

// hostForms shows how each type of line is written.
var hostForms = map[string]string{
	stream.UserTurn:  `{"type":"user_turn","text":"…"}`,
	stream.Reasoning: `{"type":"reasoning","text":"…"}`,
	stream.ToolCall:  `{"type":"tool_call","id":"…","tool":"…","args":{…}}`,
	stream.Answer:    `{"type":"answer","approval":"…","approved":true}`,
}

// parseHostLine refuses duplicate names at any depth: the host might act on
// another value than the one that was checked.
func parseHostLine(c stream.Control) (line hostLine, ok bool) {
	if json.Unmarshal(c.Line, &line, jsontext.AllowInvalidUTF8(true)) != nil {
		return hostLine{ID: line.ID}, false // with the id, if it came before the fault
	}
	switch c.Type {
	case stream.ToolCall:
		return line, line.Tool != "" && (line.Args != nil || !hasOtherArgs(c.Line))
	case stream.Answer:
		return line, line.Approved != nil && (c.ID != "" || line.Approval != "")
	case stream.Reasoning:
		return line, line.Text != nil
	}
	if line.Text == nil {
		line.Text = new(string)
	}
	return line, true
}

// hasOtherArgs reports whether a call keeps its arguments under a model API's
// name for them, where they would go unchecked.
func hasOtherArgs(line []byte) bool {
	var other struct {
		Arguments jsontext.Value `json:"arguments"`
		Input     jsontext.Value `json:"input"`
	}
	return json.Unmarshal(line, &other, jsontext.AllowInvalidUTF8(true)) != nil || other.Arguments != nil || other.Input != nil
}

func (g *pipeGuard) Control(c stream.Control) (reply stream.Reply) {
	s := g.session
	line, ok := parseHostLine(c)
	if !ok {
		return g.unreadable(c, line)
	}
	var err error
	switch c.Type {
	case stream.UserTurn:
		err = s.UserTurn(*line.Text)
	case stream.Reasoning:
		report := s.Reasoning(*line.Text)
		reply.Events, reply.Alert = encodeEvents(report.Events), report.Alert
	case stream.Answer:
		if line.Approval == "" {
			err = s.answerCall(c.ID, *line.Approved)
		} else {
			err = s.Answer(line.Approval, *line.Approved)
		}
		if errors.Is(err, ErrNoQuestion) {
			return g.notice(noticeApproval,
				"Line %d answers a question that this session does not have open: it is unknown, was answered, or has expired. Nothing has changed.",
				"La línea %d responde a una pregunta que esta sesión no tiene abierta: no existe, ya se respondió o ha caducado. No ha cambiado nada.",
				c.Number)
		}
	case stream.ToolCall:
		decision := s.Check(Call{ID: c.ID, Tool: line.Tool, Args: []byte(line.Args), Dir: line.Dir})
		reply.Decision, reply.Alert = g.encodeDecision(decision, line), decision.Question
	}
	if err != nil {
		reply.Events = encodeEvents([]Event{{Type: EventNotice, Code: noticeState, Message: fmt.Sprintf(s.say.stateNotice, err)}})
	}
	return reply
}

func (g *pipeGuard) notice(code, english, spanish string, args ...any) stream.Reply {
	if g.session.spanish() {
		english = spanish
	}
	message := fmt.Sprintf(english, args...)
	return stream.Reply{
		Events: encodeEvents([]Event{{Type: EventNotice, Code: code, Message: message}}),
		Alert:  "centinela-pipe: " + message,
	}
}

// unreadable answers a line that is malformed or too long. It changes nothing,
// and a call, which the host is waiting on, asks.
func (g *pipeGuard) unreadable(c stream.Control, line hostLine) stream.Reply {
	s := g.session
	reply := g.notice(noticeHostLine,
		"Line %d could not be acted on. Write it as %s, with no name twice and in at most %d MiB.",
		"No se pudo atender la línea %d. Escríbela como %s, sin nombres repetidos y en %d MiB como máximo.",
		c.Number, hostForms[c.Type], stream.MaxControl>>20)
	if c.Type == stream.ToolCall {
		s.forgetCall(c.ID)
		decision := Decision{ID: c.ID}
		if !s.Disabled() {
			ask, why := "Allow this action?", "The call could not be read, so it was not checked."
			if s.spanish() {
				ask, why = "¿Permites esta acción?", "No se pudo leer la llamada, así que no se ha comprobado."
			}
			decision.Confirm, decision.Observed = !s.options.Observe, s.options.Observe
			decision.Reasons = []Reason{{Kind: reasonUnreadable}}
			decision.Question, decision.Explanations = "centinela-pipe: "+ask+"\n- "+why, []Explanation{{Kind: reasonUnreadable, Text: why}}
		}
		reply.Decision = g.encodeDecision(decision, line)
	}
	return reply
}

// encodeDecision echoes the call's id as it came, be it a string or a number. A
// question, if one is wanted, is a second line.
func (g *pipeGuard) encodeDecision(d Decision, line hostLine) []byte {
	if kind := line.ID.Kind(); (kind == '"' || kind == '0') && line.ID.IsValid(jsontext.AllowInvalidUTF8(true)) {
		d.RawID = []byte(line.ID)
	} else if d.ID != "" {
		d.RawID, _ = jsontext.AppendQuote(nil, d.ID) // it replaces what is not UTF-8
	}
	encoded, _ := d.MarshalJSON() // the id has been validated
	if d.Confirm && g.questions {
		encoded = append(append(encoded, '\n'), encodeQuestion(&d)...)
	}
	return encoded
}
