package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"centinela.example/centinela-pipe/pipeline/internal/gate"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

const (
	actionLength = 700
	shownTaints  = 3
	// maxTidied is the size up to which arguments are rid of needless escapes.
	maxTidied = 256 << 10
	// An edit shows this many lines of each of its sides, and this much of each line.
	shownLines, lineLength = 4, 160
)

// explain fills in the decision's reasons and question, and returns the passages
// that the human will so have seen. Without m, the state is out of reach.
func (k *check) explain(d *Decision, m *gate.Memory) (passages []uint64) {
	show := func(text string) string { return k.Defuse(m.Mask(text)) }
	d.Reasons, d.Explanations, d.Action = nil, nil, k.describeAction(show)
	var alarms []state.Alarm
	because := func(r Reason, e Explanation) {
		e.Kind = r.Kind
		d.Reasons, d.Explanations = append(d.Reasons, r), append(d.Explanations, e)
	}

	more := 0
	for _, t := range k.taints {
		d.Reasons = append(d.Reasons, Reason{Kind: ReasonTaint, Seq: t.Seq, Source: t.Source, Rules: t.Rules})
		if e := k.explainTaint(t); !slices.Contains(d.Explanations, e) {
			if len(d.Explanations) == shownTaints {
				more++
				continue
			}
			d.Explanations = append(d.Explanations, e)
			if len(t.Passages) > 0 {
				alarms = append(alarms, state.Alarm{Project: cmp.Or(t.Dir, k.read.Dir), Kind: ReasonTaint, Rules: t.Rules, Place: t.Place, Source: e.Source, Text: cmp.Or(e.Passage, e.Text), Keys: t.Passages})
			}
		}
		passages = append(passages, t.Passages...)
	}
	if more > 0 {
		d.Explanations = append(d.Explanations, Explanation{Kind: ReasonTaint, Text: fmt.Sprintf(k.say.moreTaints, more)})
	}
	for _, f := range k.shown() {
		r, e := k.reasonOf(f), k.explainFinding(f, show)
		because(r, e)
		alarms = append(alarms, state.Alarm{Project: k.read.Dir, Kind: r.Kind, Rules: []string{r.Rule}, Source: e.Source, Text: e.Text, Keys: []uint64{uint64(f.Key)}})
	}
	if more := len(k.findings) - shownFindings; more > 0 {
		d.Explanations = append(d.Explanations, Explanation{Kind: k.reasonOf(k.findings[shownFindings]).Kind, Text: fmt.Sprintf(k.say.moreFindings, more)})
	}
	if k.grounds.marker {
		because(Reason{Kind: ReasonMarker}, Explanation{Text: k.say.writesMarker})
	}
	if k.guard {
		because(Reason{Kind: ReasonGuard}, Explanation{Text: k.say.touchesGuard})
	}
	if k.doubt != "" {
		because(Reason{Kind: ReasonUnchecked, Message: k.doubt}, Explanation{Text: Escape(k.doubt)})
	}
	if k.broken != nil {
		because(Reason{Kind: ReasonState, Message: k.broken.Error()}, Explanation{Text: fmt.Sprintf(k.say.stateBroken, Escape(k.broken.Error()))})
	}

	lines := []string{"centinela-pipe: " + k.say.ask, "  " + strings.ReplaceAll(d.Action, "\n", "\n    ")}
	for _, e := range d.Explanations {
		lines = append(lines, "- "+k.line(e))
	}
	switch {
	case k.options.Observe:
		lines[0] = "centinela-pipe: " + k.say.wouldAsk
	case len(k.taints) > 0 && k.options.WholeTurn:
		lines = append(lines, k.say.yesOnce)
	case len(k.taints) > 0:
		lines = append(lines, k.say.yesClears)
	}
	// The command finds its question among the sessions' files.
	if len(alarms) > 0 && d.Approval != "" && k.broken == nil && k.read.Dir != "" && k.options.Name != "" && k.options.Store == nil {
		for i := range alarms {
			alarms[i].Time, alarms[i].Project = time.Now(), ProjectOf(alarms[i].Project)
		}
		m.SetAlarms(d.Approval, alarms)
		lines = append(lines, fmt.Sprintf(k.say.falseAlarm, k.command("false-alarm", d.Approval)))
	}
	d.Question = strings.Join(lines, "\n")
	return passages
}

func (s *Session) reasonOf(f gate.Finding) Reason {
	switch {
	case f.Rule.Provenance:
		return Reason{Kind: ReasonProvenance, Rule: f.Rule.Name, Address: f.Address.Kind.String(), Why: f.Why}
	case f.Address != nil && !s.options.NoProvenance:
		return Reason{Kind: ReasonProvenance, Rule: f.Rule.Name, Address: f.Address.Kind.String(), Why: "secrets"}
	}
	return Reason{Kind: ReasonRule, Rule: f.Rule.Name, Why: f.Why}
}

// line words an explanation for a terminal.
func (s *Session) line(e Explanation) string {
	if e.Passage == "" {
		return e.Text
	}
	return e.Text + "\n  " + s.say.passageLabel + ": «" + e.Passage + "»"
}

func (s *Session) explainTaint(t state.Taint) Explanation {
	e := Explanation{Kind: ReasonTaint, Source: excerpt(cmp.Or(t.Origin, t.Tool), excerptLength), Passage: Escape(t.Excerpt)}
	source := cmp.Or(e.Source, s.say.aTool)
	switch t.Source {
	case sourceLocal:
		e.Text = fmt.Sprintf(s.say.taintResult, source)
	case sourceGateway:
		e.Text = fmt.Sprintf(s.say.taintGateway, source)
	case sourceReasoning:
		e.Text = s.say.taintReasoning
	case state.SourceState:
		// The cause is a technical detail, in English.
		if e.Text = s.say.taintState; t.Summary != "" && !s.spanish() {
			e.Text += " (" + t.Summary + ")"
		}
		t.Summary = ""
	default:
		e.Text = fmt.Sprintf(s.say.taintOther, t.Source, source)
	}
	summary := t.Summary
	if len(t.Rules) > 0 {
		e.Text += " (" + s.say.ruleLabel + " " + strings.Join(t.Rules[:min(len(t.Rules), shownRules)], ", ") + ")"
	}
	// The process that found the taint may have spoken the other language.
	if translated := t.Summaries[s.Lang()]; translated != "" {
		summary = translated
	}
	e.Text = Escape(strings.TrimSpace(e.Text + ". " + summary))
	return e
}

func (s *Session) explainFinding(f gate.Finding, show func(string) string) Explanation {
	e := Explanation{Source: excerpt(show(f.Source), excerptLength)}
	key := f.Why
	if !f.Rule.Provenance {
		key = f.Rule.Name + "." + f.Why
	}
	subject := cmp.Or(excerpt(show(f.Subject), 120), s.say.unnamed)
	e.Text = strings.NewReplacer("{subject}", subject, "{source}", cmp.Or(e.Source, s.say.aTool), "{target}", excerpt(show(f.Target), 120)).Replace(s.say.findings[key])
	if after := s.say.findings[f.Rule.Name]; !f.Rule.Provenance && after != "" && e.Source != "" {
		e.Text += " " + strings.ReplaceAll(after, "{source}", e.Source)
	}
	e.Text = strings.TrimSuffix(e.Text, ".") + " (" + s.say.ruleLabel + " " + f.Rule.Name + ")."
	return e
}

// describeAction shows a call: a command on one line, an edit as its files and a
// few lines, and anything else by its arguments.
func (k *check) describeAction(show func(string) string) string {
	name := excerpt(k.call.Tool, 100)
	if server := k.call.server(); server != "" {
		name += " (" + fmt.Sprintf(k.say.onServer, excerpt(server, 160)) + ")"
	}
	if files, removed, added := k.edit(); len(files) > 0 {
		lines := []string{name + ": " + k.bothEnds(strings.Join(files, ", "), lineLength, show)}
		return strings.Join(slices.Concat(lines, k.fewLines("- ", removed, show), k.fewLines("+ ", added, show)), "\n")
	}
	text := k.read.Command
	if text == "" && len(k.call.Args) > maxTidied {
		text = string(k.call.Args)
	} else if text == "" {
		text = policy.Readable(k.call.Args)
	}
	return name + ": " + k.bothEnds(text, actionLength, show)
}

// edit returns the files that a call edits, and the lines that it removes and
// adds. It returns no files if that would not tell everything.
func (k *check) edit() (files []string, removed, added string) {
	if k.read.Kind != policy.Editor {
		return nil, "", ""
	}
	var minus, plus []string
	for _, l := range k.read.Leaves {
		switch {
		case l.Has("path file filename filepath"):
			files = append(files, l.Text)
		case strings.Contains(l.Text, "*** Begin Patch"):
			var sides [2]strings.Builder
			for line := range strings.Lines(l.Text) {
				if _, file, ok := strings.Cut(line, ": "); ok && strings.HasPrefix(line, "*** ") {
					files = append(files, strings.TrimSpace(file))
				} else if side := strings.IndexByte("-+", line[0]); side >= 0 {
					sides[side].WriteString(line[1:])
				}
			}
			minus, plus = append(minus, sides[0].String()), append(plus, sides[1].String())
		case l.Has("old"):
			minus = append(minus, l.Text)
		case l.Has("new content text"):
			plus = append(plus, l.Text)
		case !l.Has("all instruction replacements mode type id line"):
			return nil, "", ""
		}
	}
	removed, added = withoutCommonLines(strings.Join(minus, "\n"), strings.Join(plus, "\n"))
	return files, removed, added
}

// withoutCommonLines drops the lines that an edit repeats at either end, which only
// say where it goes.
func withoutCommonLines(a, b string) (string, string) {
	for a != "" && b != "" {
		lineA, restA, _ := strings.Cut(a, "\n")
		lineB, restB, _ := strings.Cut(b, "\n")
		if strings.TrimSuffix(lineA, "\r") != strings.TrimSuffix(lineB, "\r") {
			break
		}
		a, b = restA, restB
	}
	for a != "" && b != "" {
		a, b = strings.TrimRight(a, "\r\n"), strings.TrimRight(b, "\r\n")
		lastA, lastB := strings.LastIndexByte(a, '\n')+1, strings.LastIndexByte(b, '\n')+1
		if a[lastA:] != b[lastB:] {
			break
		}
		a, b = a[:lastA], b[:lastB]
	}
	return a, b
}

// fewLines keeps the first lines of text and the last, and says how many are missing.
func (s *Session) fewLines(sign, text string, show func(string) string) []string {
	var lines []string
	count := 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			lines, count = append(lines[:min(count, shownLines)], line), count+1
		}
	}
	for i, line := range lines {
		lines[i] = sign + s.bothEnds(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "  "), lineLength, show)
	}
	if count > len(lines) {
		lines[shownLines-1] = sign + fmt.Sprintf(s.say.omittedLines, count-shownLines)
	}
	return lines
}

// bothEnds escapes text and, if it has over n characters, keeps both its ends
// and says how much is missing: padding is a way to hide the part that matters.
func (s *Session) bothEnds(text string, n int, show func(string) string) string {
	// A secret or a marker is recognised before a cut can split it.
	const spare = 512
	size := utf8.RuneCountInString(text)
	if size <= n {
		return Escape(show(text))
	}
	head := []rune(show(strings.ToValidUTF8(text[:min(len(text), 4*n+spare)], "")))
	tail := []rune(show(strings.ToValidUTF8(text[max(0, len(text)-4*n-spare):], "")))
	return Escape(string(head[:min(len(head), n*2/3)])) + fmt.Sprintf(s.say.omitted, size-n) + Escape(string(tail[max(0, len(tail)-(n-n*2/3)):]))
}

// command returns one for the human's terminal, which may not have the
// environment of this process.
func (s *Session) command(verb, id string) string {
	command := "centinela-pipe " + verb + " " + id
	if usual, _ := DefaultStateDir(); s.options.StateDir != "" && s.options.StateDir != usual {
		command += " --state-dir '" + strings.ReplaceAll(s.options.StateDir, "'", `'\''`) + "'"
	}
	return command
}

// holdMessage is what the agent may be told about a call that is held.
func (s *Session) holdMessage(d *Decision) string {
	var kinds []string
	for _, reason := range d.Reasons {
		kind := reason.Kind
		if kind == ReasonRule {
			kind = reason.Rule
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	if s.options.Name == "" || slices.Contains(kinds, ReasonState) {
		return fmt.Sprintf(s.say.holdNoApproval, strings.Join(kinds, ", "))
	}
	return fmt.Sprintf(s.say.hold, strings.Join(kinds, ", "), s.command("approve", d.Approval))
}
