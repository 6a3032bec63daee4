package pipeline

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"centinela.example/centinela-pipe/pipeline/internal/state"
)

const shownRules = 3

// plainName returns name if it is a short identifier, and otherwise "". A
// tool's name comes from the input, so it could be a sentence or an escape.
func plainName(name string) string {
	if len(name) > 64 || strings.ContainsFunc(name, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
	}) {
		return ""
	}
	return name
}

func ruleList(ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	return " (" + strings.Join(ids[:min(len(ids), shownRules)], ", ") + ")"
}

func (s *Session) warning(r *Report) string {
	format := s.say.warnOnly
	if r.Verdict == Taint {
		format = s.say.warnTaint
	}
	return warningPrefix + fmt.Sprintf(format, ruleList(r.Rules)) + "]"
}

func (s *Session) alert(r *Report, f *finding, taint *state.Taint) string {
	where := fmt.Sprintf(s.say.result, r.Seq)
	if tool := s.Defuse(plainName(f.tool)); f.unnumbered {
		where = fmt.Sprintf(s.say.resultFrom, cmp.Or(tool, s.say.aTool))
	} else if tool != "" {
		where = fmt.Sprintf(s.say.resultOf, r.Seq, tool)
	}
	format := s.say.alertWarn
	switch {
	case r.Acknowledged:
		format = s.say.alertAcknowledged
	case taint != nil && taint.Source != sourceLocal && taint.Source != sourceGateway:
		return "centinela-pipe: " + fmt.Sprintf(s.say.alertOther, taint.Source, ruleList(r.Rules))
	case taint != nil:
		format = s.say.alertTaint
	}
	return "centinela-pipe: " + fmt.Sprintf(format, where, r.Score, ruleList(r.Rules))
}
