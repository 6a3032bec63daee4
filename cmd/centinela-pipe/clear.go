package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:      "clear",
		summary:   "Clear a session's taint, after confirming on your terminal.",
		summaryES: "Levanta la alerta de una sesión, tras confirmarlo en tu terminal.",
		examples: `
# One session, or without --session every one that is tainted.
#es Una sola sesión o, sin --session, todas las que estén en alerta.
centinela-pipe clear --session demo

# Also forget the addresses that its results brought.
#es Olvidar también las direcciones que llegaron en sus resultados.
centinela-pipe clear --session demo --addresses`,
		grammar: func() any { return new(clearCommand) },
	})
}

type clearCommand struct {
	stateFlags `embed:""`

	Addresses bool `help:"Also forget addresses, flagged ones included, and acknowledged passages." es:"Olvida también las direcciones, incluidas las marcadas como sospechosas, y los pasajes ya aceptados."`
}

func (c *clearCommand) Run(a *app) error {
	options, _, err := c.options(a)
	if err != nil {
		return err
	}
	options.OnEvent = noticesToStderr(a)
	if options.Name != "" {
		// Joining a session turns damage to its files into a taint that can be cleared.
		session, err := startSession(a, options)
		if err != nil {
			return err
		}
		if problem := session.Status().Problem; problem != "" {
			return errors.New(problem)
		}
	}
	sessions, err := storedSessions(options)
	if err != nil {
		return err
	}
	// An unreadable session has lost its name, so it cannot be joined from here.
	sessions = slices.DeleteFunc(sessions, func(s pipeline.Status) bool {
		return s.Problem != "" || len(s.Taints) == 0 && !c.Addresses
	})
	if len(sessions) == 0 {
		fmt.Fprintln(a.stdout, a.say("There is no taint to clear.", "No hay ninguna alerta que levantar."))
		return nil
	}

	var text strings.Builder
	for _, s := range sessions {
		printSession(a, &text, s)
	}
	if c.Addresses {
		text.WriteString(a.say("Their addresses will be forgotten too. ", "También se olvidarán sus direcciones. "))
	}
	text.WriteString(a.say("Clear the above?", "¿Quieres levantar estas alertas?"))
	if yes, err := a.askTerminal(text.String()); err != nil {
		return err
	} else if !yes {
		return lang.Errorf("nothing was cleared", "no se ha levantado ninguna alerta")
	}
	for _, shown := range sessions {
		options.Name = shown.Name
		session, err := startSession(a, options)
		if err == nil {
			err = session.Clear(shown)
		}
		if err == nil && c.Addresses {
			err = session.Forget()
		}
		if err != nil {
			return err
		}
	}
	fmt.Fprintln(a.stdout, a.say("Cleared.", "Hecho."))
	return nil
}
