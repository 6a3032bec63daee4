package main

import (
	"errors"
	"fmt"
	"strings"

	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:    "approve",
		summary: "Let one held call run, after confirming on your terminal.",
		examples: `
# The id is in the message that held the call, and in "centinela-pipe status".
centinela-pipe approve 3f9a61c07b`,
		grammar: func() any { return new(approveCommand) },
	})
}

type approveCommand struct {
	stateFlags `embed:""`

	ID string `arg:"" help:"The approval id."`
}

func (c *approveCommand) Run(a *app) error {
	options, _, err := c.options(a)
	if err != nil {
		return err
	}
	// The id says which session it is, whatever this terminal's is.
	sessions, err := pipeline.Sessions(options.StateDir, options.Lang)
	if err != nil {
		return err
	}
	id := strings.ToLower(strings.Trim(c.ID, " .`'\""))
	for _, s := range sessions {
		for _, q := range s.Questions {
			if q.Approval == id {
				options.Name, options.OnEvent = s.Name, noticesToStderr(a)
				return approveQuestion(a, options, q)
			}
		}
	}
	return fmt.Errorf(inLang(options.Lang,
		`no call is waiting under %q in %s: it was answered or has expired; "centinela-pipe status" lists those that are`,
		`ninguna llamada espera con %q en %s: ya se respondió o ha caducado; "centinela-pipe status" muestra las que esperan`), id, options.StateDir)
}

func approveQuestion(a *app, options pipeline.Options, q pipeline.OpenQuestion) error {
	yes, err := askTerminal(options.Lang, q.Question)
	if err != nil {
		return err
	}
	session, err := startSession(a, options)
	if err != nil {
		return err
	}
	if !yes {
		if err := session.Answer(q.Approval, false); err != nil {
			return err
		}
		return errors.New(inLang(options.Lang, "not approved", "no aprobada"))
	}
	if err := session.Approve(q.Approval); err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, inLang(options.Lang,
		"Approved. Have the agent repeat exactly that call within ten minutes; it will run once.",
		"Aprobada. Pide al agente que repita exactamente esa llamada antes de diez minutos; se ejecutará una vez."))
	return nil
}
