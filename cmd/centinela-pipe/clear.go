package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:    "clear",
		summary: "Clear a session's taint, after confirming on your terminal.",
		examples: `
# One session, or without --session every one that is tainted.
centinela-pipe clear --session demo

# Also forget the addresses that its results brought.
centinela-pipe clear --session demo --addresses`,
		grammar: func() any { return new(clearCommand) },
	})
}

type clearCommand struct {
	stateFlags `embed:""`

	Addresses bool `help:"Also forget addresses, flagged ones included, and acknowledged passages."`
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
		fmt.Fprintln(a.stdout, inLang(options.Lang, "There is no taint to clear.", "No hay contaminación que limpiar."))
		return nil
	}

	var text strings.Builder
	for _, s := range sessions {
		printSession(&text, s, options.Lang)
	}
	if c.Addresses {
		text.WriteString(inLang(options.Lang, "Their addresses will be forgotten too. ", "También se olvidarán sus direcciones. "))
	}
	text.WriteString(inLang(options.Lang, "Clear the above?", "¿Limpiar lo anterior?"))
	if yes, err := askTerminal(options.Lang, text.String()); err != nil {
		return err
	} else if !yes {
		return errors.New(inLang(options.Lang, "nothing was cleared", "no se ha limpiado nada"))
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
	fmt.Fprintln(a.stdout, inLang(options.Lang, "Cleared.", "Hecho."))
	return nil
}
