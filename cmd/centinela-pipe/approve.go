package main

import (
	"fmt"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:      "approve",
		summary:   "Let one held call run, after confirming on your terminal.",
		summaryES: "Autoriza una llamada retenida, tras confirmarlo en tu terminal.",
		examples: `
# The id is in the message that held the call, and in "centinela-pipe status".
#es El identificador aparece en el mensaje que retuvo la llamada y en «centinela-pipe status».
centinela-pipe approve 3f9a61c07b`,
		grammar: func() any { return new(approveCommand) },
	})
}

type approveCommand struct {
	stateFlags `embed:""`

	ID string `arg:"" help:"The approval id." es:"El identificador de la aprobación."`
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
	id := typedID(c.ID)
	for _, s := range sessions {
		for _, q := range s.Questions {
			if q.Approval == id {
				options.Name, options.OnEvent = s.Name, noticesToStderr(a)
				return approveQuestion(a, options, q)
			}
		}
	}
	return lang.Errorf(
		`no call is waiting under %q in %s: it was answered or has expired; "centinela-pipe status" lists those that are`,
		"no hay ninguna llamada pendiente con el identificador %q en %s: ya se respondió o ha caducado; «centinela-pipe status» muestra las pendientes", id, options.StateDir)
}

// typedID undoes what copying an id out of a sentence adds to it.
func typedID(text string) string { return strings.ToLower(strings.Trim(text, " \r\n.,`'\"«»")) }

func approveQuestion(a *app, options pipeline.Options, q pipeline.OpenQuestion) error {
	yes, err := a.askTerminal(q.Question)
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
		return lang.Errorf("not approved", "la llamada no se ha aprobado")
	}
	if err := session.Approve(q.Approval); err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, a.say(
		"Approved. Have the agent repeat exactly that call within ten minutes; it will run once.",
		"Aprobada. Pide al agente que repita exactamente esa llamada en los próximos diez minutos; se ejecutará una sola vez."))
	return nil
}
