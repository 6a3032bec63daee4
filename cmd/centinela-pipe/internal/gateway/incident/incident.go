// Package incident reads the audit lines that clients report, and filters them.
package incident

import (
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An Incident is an audit line as a gateway keeps it. Only Client and Received
// are the gateway's word; the rest is the client's.
type Incident struct {
	Version  int       `json:"v"`
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	Received time.Time `json:"received,omitzero"`
	// Client names the token that reported it, and is empty for the shared one.
	Client string `json:"client,omitempty"`

	User    string `json:"user,omitempty"`
	Machine string `json:"machine,omitempty"`
	Project string `json:"project,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Session string `json:"session,omitempty"`
	Type    string `json:"type"`
	Tool    string `json:"tool,omitempty"`
	Origin  string `json:"origin,omitempty"`

	Seq          int64    `json:"seq,omitzero"`
	Verdict      string   `json:"verdict,omitempty"`
	Source       string   `json:"source,omitempty"`
	Score        *float64 `json:"score,omitzero"`
	Rules        []string `json:"rules,omitempty"`
	Acknowledged bool     `json:"acknowledged,omitzero"`

	Approval string   `json:"approval,omitempty"`
	Reasons  []Reason `json:"reasons,omitempty"`
	Observed bool     `json:"observed,omitzero"`
	Answer   string   `json:"answer,omitempty"`
	Kind     string   `json:"kind,omitempty"`
	Keys     []string `json:"keys,omitempty"`

	By      string `json:"by,omitempty"`
	Taints  int    `json:"taints,omitzero"`
	Refused bool   `json:"refused,omitzero"`

	Excerpt  string `json:"excerpt,omitempty"`
	Question string `json:"question,omitempty"`
}

// A Reason is one ground of a question.
type Reason struct {
	Kind    string   `json:"kind"`
	Seq     int64    `json:"seq,omitzero"`
	Source  string   `json:"source,omitempty"`
	Rules   []string `json:"rules,omitempty"`
	Rule    string   `json:"rule,omitempty"`
	Address string   `json:"address,omitempty"`
	Why     string   `json:"why,omitempty"`
}

// The most bytes of each sort of text, and items of each list, that are kept.
const (
	maxWord, maxName, maxExcerpt, maxQuestion = 64, 256, 1024, 3072
	maxRules, maxReasons, maxReasonRules      = 16, 8, 4
	maxKeys                                   = 32
)

var errIncomplete = errors.New("want v 1, id, time and type")

// Parse reads a reported line. It drops the members that it does not know, cuts
// texts and lists to size, and replaces the characters that could forge a line or
// turn one around.
func Parse(line []byte) (*Incident, error) {
	i := new(Incident)
	if err := json.Unmarshal(line, i, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, err
	}
	if i.Time = i.Time.UTC(); i.Version != 1 || i.ID == "" || len(i.ID) > maxWord || i.Type == "" || i.Time.Year() < 1970 || i.Time.Year() > 2200 {
		return nil, errIncomplete
	}
	i.Client, i.Received = "", time.Time{}
	tame(maxWord, &i.ID, &i.Type, &i.Agent, &i.Tool, &i.Verdict, &i.Source, &i.Approval, &i.Answer, &i.Kind, &i.By)
	tame(maxName, &i.User, &i.Machine, &i.Project, &i.Session, &i.Origin)
	tame(maxExcerpt, &i.Excerpt)
	i.Question = clip(strings.Map(func(r rune) rune {
		if r == '\n' {
			return r
		}
		return harmless(r)
	}, i.Question), maxQuestion)
	i.Rules, i.Reasons = words(i.Rules, maxRules), i.Reasons[:min(len(i.Reasons), maxReasons)]
	for n := range i.Reasons {
		r := &i.Reasons[n]
		tame(maxWord, &r.Kind, &r.Source, &r.Rule, &r.Address, &r.Why)
		r.Rules = words(r.Rules, maxReasonRules)
	}
	if len(i.Keys) > maxKeys || slices.ContainsFunc(i.Keys, func(key string) bool { return len(key) != 16 || strings.Trim(key, "0123456789abcdef") != "" }) {
		i.Keys = nil // some of a false alarm's keys would be another false alarm
	}
	return i, nil
}

func words(list []string, most int) []string {
	list = list[:min(len(list), most)]
	for n := range list {
		tame(maxWord, &list[n])
	}
	return list
}

func tame(most int, texts ...*string) {
	for _, text := range texts {
		*text = clip(strings.Map(harmless, *text), most)
	}
}

func harmless(r rune) rune {
	if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
		return unicode.ReplacementChar
	}
	return r
}

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most-len("…")], "") + "…"
}

// AllRules returns the rules that a detection names, or the reasons of a question.
func (i *Incident) AllRules() []string {
	rules := slices.Clone(i.Rules)
	for _, r := range i.Reasons {
		for _, rule := range append(slices.Clip(r.Rules), r.Rule) {
			if rule != "" && !slices.Contains(rules, rule) {
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// Texts returns the members that hold one text each, by their names in JSON.
func (i *Incident) Texts() [][2]string {
	return [][2]string{
		{"client", i.Client}, {"user", i.User}, {"machine", i.Machine}, {"project", i.Project}, {"agent", i.Agent}, {"session", i.Session},
		{"type", i.Type}, {"tool", i.Tool}, {"origin", i.Origin}, {"verdict", i.Verdict}, {"source", i.Source}, {"approval", i.Approval},
		{"answer", i.Answer}, {"kind", i.Kind}, {"by", i.By}, {"excerpt", i.Excerpt}, {"question", i.Question}, {"id", i.ID},
	}
}
