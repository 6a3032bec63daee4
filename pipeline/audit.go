package pipeline

import (
	"encoding/json"
	"fmt"
	"time"

	"centinela.example/centinela-pipe/pipeline/internal/gate"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

const auditVersion = 1

// An auditRecord is one line of the audit log; docs/sessions.md specifies it.
type auditRecord struct {
	Version int       `json:"v"`
	Time    time.Time `json:"time"`
	Session string    `json:"session,omitempty"`
	Type    string    `json:"type"`
	Tool    string    `json:"tool,omitempty"`
	Origin  string    `json:"origin,omitempty"`
	Project string    `json:"project,omitempty"`

	Seq          int64    `json:"seq,omitempty"`
	Verdict      Verdict  `json:"verdict,omitempty"`
	Source       string   `json:"source,omitempty"`
	Score        *float64 `json:"score,omitempty"`
	Rules        []string `json:"rules,omitempty"`
	Acknowledged bool     `json:"acknowledged,omitempty"`

	Approval string   `json:"approval,omitempty"`
	Reasons  []Reason `json:"reasons,omitempty"`
	Observed bool     `json:"observed,omitempty"`
	Answer   string   `json:"answer,omitempty"`

	// Of a false alarm.
	Kind string   `json:"kind,omitempty"`
	Keys []string `json:"keys,omitempty"`

	By     string `json:"by,omitempty"`
	Taints int    `json:"taints,omitempty"`

	// Content, only on request.
	Excerpt  string `json:"excerpt,omitempty"`
	Question string `json:"question,omitempty"`
}

// audit appends a record, and returns a notice the first time that fails.
func (s *Session) audit(record auditRecord) []Event {
	if s.options.Audit == nil {
		return nil
	}
	record.Version, record.Time, record.Session = auditVersion, time.Now().UTC().Truncate(time.Millisecond), s.options.Name
	record.Tool = plainName(record.Tool)
	if record.Project != "" {
		if record.Project = s.localDir(record.Project); record.Project != "" {
			record.Project = ProjectOf(record.Project)
		}
	}
	if !s.options.AuditContent {
		record.Excerpt, record.Question = "", ""
	}
	line, err := json.Marshal(record)
	if err == nil {
		s.auditMu.Lock()
		_, err = s.options.Audit.Write(append(line, '\n'))
		s.auditMu.Unlock()
	}
	if err != nil {
		return s.once(noticeAudit, fmt.Sprintf(s.say.auditNotice, err))
	}
	return nil
}

func (s *Session) auditDetection(r *Report, f *finding, taint *state.Taint) []Event {
	if s.options.Audit == nil {
		return nil
	}
	record := auditRecord{
		Type: "detection", Tool: f.tool, Seq: r.Seq, Verdict: r.Verdict, Source: sourceLocal,
		Score: new(shortScore(r.Score)), Rules: r.Rules, Acknowledged: r.Acknowledged, Excerpt: s.excerptOf(f),
		Origin: s.placeOf(f), Project: f.source.Dir,
	}
	if taint != nil {
		record.Source, record.Excerpt = taint.Source, taint.Excerpt
	}
	return s.audit(record)
}

// placeOf returns the file, URL, command or server that a result came from,
// without the call's other arguments, which are content.
func (s *Session) placeOf(f *finding) string {
	switch source := &f.source; {
	case source.Quotes:
		return excerpt(source.Server, 100)
	case source.Name == "" || source.Name == f.tool:
		return ""
	}
	return Escape(s.Defuse((*gate.Memory)(nil).Mask(f.source.Name)))
}

func (k *check) auditQuestion(d *Decision) {
	record := auditRecord{
		Type: "question", Tool: k.call.Tool, Approval: d.Approval, Reasons: d.Reasons, Observed: d.Observed, Question: d.Question, Project: k.call.Dir,
	}
	if len(k.taints) > 0 {
		record.Origin = k.taints[0].Place
	}
	k.announce(k.audit(record)...)
}

func (s *Session) auditAnswer(q *state.Question, answer string) {
	s.announce(s.audit(auditRecord{Type: "answer", Tool: q.Tool, Approval: q.ID, Answer: answer, Project: q.Dir})...)
}

func (s *Session) auditFalseAlarm(approval string, a state.Alarm) {
	record := auditRecord{Type: "answer", Approval: approval, Answer: "false-alarm", Origin: a.Place, Project: a.Project, Kind: a.Kind, Rules: a.Rules, Excerpt: a.Text}
	for _, key := range a.Keys {
		record.Keys = append(record.Keys, fmt.Sprintf("%016x", key))
	}
	s.announce(s.audit(record)...)
}
