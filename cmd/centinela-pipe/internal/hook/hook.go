// Package hook answers the hook events of Claude Code, Gemini CLI and Codex CLI.
//
// [Host.Read] an event, let a [Guard] handle it and print the [Reply]. Each
// event has a process to itself, so all that is remembered is in the session.
//
// A reply only ever adds to what the host would have done: it warns, wraps,
// asks or holds. That goes for failures too, which the human is always told of.
package hook

import (
	"fmt"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/content"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/pipeline"
)

// A Guard handles events.
type Guard struct {
	// Session is nil if none could be started. Only Fail works then.
	Session *pipeline.Session
	Lang    string
	// WrapAll wraps clean reads of the project's own files too.
	WrapAll bool
	// Project is the project's root, if the host names it. An event's own
	// folder follows the agent's shell.
	Project string
	// Unattended says that the host runs with nobody to ask.
	Unattended bool
}

// Handle answers an event in r.
func (g *Guard) Handle(e *Event, r *Reply) {
	switch {
	case g.Session.Disabled():
	case e.Err != nil:
		g.Fail(e, r, e.Err)
	case e.Kind == Start:
		g.start(e, r)
	case e.Kind == Prompt:
		g.prompt(e, r)
	case e.Kind == Call:
		g.check(e, r)
	case e.Kind == Result || e.Kind == Failure:
		g.result(e, r)
	}
}

// Fail answers an event that could not be handled, as safely as its host allows.
func (g *Guard) Fail(e *Event, r *Reply, err error) {
	say := phrasesIn(g.Lang)
	message := fmt.Sprintf(say.failed, err)
	r.Tell(message)
	switch e.Kind {
	case Call:
		r.Tell(say.notChecked)
		// A hold would leave the human no way to say yes.
		if e.host.asks {
			r.stop = message + "\n" + say.notChecked
		}
	case Result, Failure:
		r.Tell(say.notScanned)
		r.context = say.unscanned
		if g.Session != nil {
			r.report(g.Session.Taint(pipeline.Cause{Source: "unscanned", Tool: e.tool, Summary: say.notScanned}))
		}
	}
}

// FellBack tells the human that the settings were unusable, and were set aside.
func (g *Guard) FellBack(r *Reply, err error) { r.Tell(fmt.Sprintf(phrasesIn(g.Lang).defaults, err)) }

// start states the rule. Markers mean nothing in a host whose results cannot
// be wrapped, and a proxy that wraps some states the rule itself.
func (g *Guard) start(e *Event, r *Reply) {
	r.context = phrasesIn(g.Lang).unmarkedRule
	if e.host.replaces {
		r.context = g.Session.Rule() + " " + r.context
	}
}

func (g *Guard) prompt(e *Event, r *Reply) {
	switch {
	case e.typed():
		if err := g.Session.UserTurn(e.prompt); err != nil {
			g.Fail(e, r, err)
		}
	case e.relayed():
		report := g.Session.Inspect(pipeline.Result{Tool: e.name, Texts: []pipeline.Text{{Path: "/prompt", Text: e.prompt}}})
		g.warn(r, report, phrasesIn(g.Lang).thisMessage)
	}
}

func (e *Event) call() pipeline.Call {
	c := pipeline.Call{ID: e.callID, Tool: e.tool, Args: e.input.Raw(), Dir: e.Dir, Stage: pipeline.HookHolds}
	if e.prompts() {
		c.Stage = pipeline.HookAsks
	}
	// An approval is bound to the arguments, and a model that repeats a command
	// seldom repeats the caption that it gave it.
	if among(e.tool, shellTools) && e.input.Get("description").Exists() {
		if args, err := jsondoc.Parse(c.Args); err == nil {
			args.Root().Get("description").Remove()
			c.Args = args.Bytes()
		}
	}
	return c
}

func (g *Guard) check(e *Event, r *Reply) {
	d := g.Session.Check(e.call())
	if !d.Confirm {
		if d.Observed {
			r.Tell(d.Question)
		}
		return
	}
	say := phrasesIn(g.Lang)
	question := d.Question
	if at := strings.Index(d.Hold, "centinela-pipe approve "); at >= 0 {
		format := say.approveHere
		if e.host.asks {
			format = say.approveElsewhere
		}
		question += "\n" + fmt.Sprintf(format, d.Hold[at:])
	}
	// The question quotes untrusted text. The reason for a call that is refused
	// goes to the agent, so it can be the question only where a human will get it.
	if e.prompts() && !g.Unattended {
		r.stop = question
		return
	}
	r.stop = d.Hold
	r.Tell(question)
}

func (g *Guard) result(e *Event, r *Reply) {
	call := e.call()
	// An interruption may be the human's way of saying no.
	if e.prompts() && !e.interrupted {
		if err := g.Session.Ran(call); err != nil {
			r.Tell(fmt.Sprintf(phrasesIn(g.Lang).failed, err))
		}
	}
	shape := shapeOf(e)
	if shape == files && within(g.Project, e.Dir) {
		call.Dir = g.Project
	}
	texts := append(content.Texts(e.fault), resultTexts(e, shape)...)
	report := g.Session.Inspect(pipeline.Result{Tool: e.tool, Texts: texts, Call: &call})
	g.warn(r, report, phrasesIn(g.Lang).thisResult)

	// The agent edits a file by quoting it, which markers would get in the way of.
	ownFile := shape == files && report.Local && report.Verdict == pipeline.Clean && !g.WrapAll
	if e.host.replaces && e.Kind == Result && !ownFile {
		r.output = wrapResult(g.Session, report, shape, e.response)
	}
}

// warn tells the agent and the human what a scan found, if anything.
func (g *Guard) warn(r *Reply, report pipeline.Report, subject string) {
	r.report(report)
	rules := strings.Join(report.Rules[:min(len(report.Rules), 3)], ", ")
	switch say := phrasesIn(g.Lang); report.Verdict {
	case pipeline.Taint:
		r.context = fmt.Sprintf(say.tainted, subject, rules)
	case pipeline.Warn:
		r.context = fmt.Sprintf(say.suspect, subject, rules)
	}
}

func (r *Reply) report(report pipeline.Report) {
	r.Tell(report.Alert)
	for _, event := range report.Events {
		r.Notice(event)
	}
}

// Notice passes a session's notice on to the human.
func (r *Reply) Notice(event pipeline.Event) {
	if event.Type == pipeline.EventNotice {
		r.Tell("centinela-pipe: " + event.Message)
	}
}
