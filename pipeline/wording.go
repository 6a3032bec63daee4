package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

const (
	excerptLength = 280
	actionLength  = 700
	shownTaints   = 3
	shownRules    = 3
)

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

// excerpt escapes untrusted text and keeps its first n characters.
func excerpt(text string, n int) string {
	text = string(appendSingleSpaced(make([]byte, 0, 1<<10), text))
	if utf8.RuneCountInString(text) > n {
		return Escape(fmt.Sprintf("%.*s…", n, text))
	}
	return Escape(text)
}

// appendSingleSpaced appends the words of text with one space between each two.
func appendSingleSpaced(dst []byte, text string) []byte {
	start := len(dst)
	for word := range strings.FieldsSeq(text) {
		dst = append(append(dst, word...), ' ')
	}
	return dst[:max(start, len(dst)-1)]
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

// describeAction shows a call on one line. A long one keeps both its ends and
// says how much is missing, since padding is a way to hide the part that matters.
func (s *Session) describeAction(c Call, action policy.Action) string {
	text := []rune(s.Defuse(cmp.Or(action.Command, policy.Readable(c.Args))))
	shown := Escape(string(text))
	if extra := len(text) - actionLength; extra > 0 {
		head := actionLength * 2 / 3
		shown = Escape(string(text[:head])) + fmt.Sprintf(s.say.omitted, extra) + Escape(string(text[head+extra:]))
	}
	if server := c.server(); server != "" {
		return excerpt(c.Tool, 100) + " (" + excerpt(server, 160) + "): " + shown
	}
	return excerpt(c.Tool, 100) + ": " + shown
}

func (s *Session) describeTaint(t state.Taint) string {
	tool := cmp.Or(t.Tool, s.say.aTool)
	var text string
	switch t.Source {
	case sourceLocal:
		text = fmt.Sprintf(s.say.taintResult, tool)
	case sourceGateway:
		text = fmt.Sprintf(s.say.taintGateway, tool)
	case sourceReasoning:
		text = s.say.taintReasoning
	case state.SourceState:
		text = s.say.taintState
	default:
		text = fmt.Sprintf(s.say.taintOther, t.Source, tool)
	}
	if len(t.Rules) > 0 {
		text += " (" + s.say.ruleLabel + " " + strings.Join(t.Rules[:min(len(t.Rules), shownRules)], ", ") + ")"
	}
	text = Escape(strings.TrimSpace(text + ". " + t.Summary))
	if t.Excerpt != "" {
		text += "\n  " + s.say.passageLabel + ": «" + Escape(t.Excerpt) + "»"
	}
	return text
}

// describeTaints returns a line for each of the first taints, and the passages
// that the human will so have seen.
func (s *Session) describeTaints(taints []state.Taint) (lines []string, passages []uint64) {
	more := 0
	for _, t := range taints {
		line := s.describeTaint(t)
		if !slices.Contains(lines, line) {
			if len(lines) == shownTaints {
				more++
				continue
			}
			lines = append(lines, line)
		}
		passages = append(passages, t.Passages...)
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf(s.say.moreTaints, more))
	}
	return lines, passages
}

func (s *Session) describeSuspect(sus suspect) string {
	name, tool := excerpt(s.Defuse(sus.Name), 120), cmp.Or(sus.tool, s.say.aTool)
	switch sus.why {
	case whyFlagged:
		return fmt.Sprintf(s.say.flaggedAddress, name, tool)
	case whySecrets:
		return fmt.Sprintf(s.say.secretAddress, name, tool)
	case whyData:
		return fmt.Sprintf(s.say.dataAddress, name, tool)
	case whyLost:
		return fmt.Sprintf(s.say.lostAddress, name)
	}
	return fmt.Sprintf(s.say.proseAddress, name, tool)
}

// holdMessage is what the agent may be told about a call that is held.
func (s *Session) holdMessage(d *Decision) string {
	var kinds []string
	for _, reason := range d.Reasons {
		if !slices.Contains(kinds, reason.Kind) {
			kinds = append(kinds, reason.Kind)
		}
	}
	if s.options.Name == "" || slices.Contains(kinds, ReasonState) {
		return fmt.Sprintf(s.say.holdNoApproval, strings.Join(kinds, ", "))
	}
	command := "centinela-pipe approve " + d.Approval
	// The human's terminal may not have the environment of this process.
	if usual, _ := DefaultStateDir(); s.options.StateDir != "" && s.options.StateDir != usual {
		command += " --state-dir '" + strings.ReplaceAll(s.options.StateDir, "'", `'\''`) + "'"
	}
	return fmt.Sprintf(s.say.hold, strings.Join(kinds, ", "), command)
}
