package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:      "status",
		summary:   "Show the sessions, their taints and the calls that are waiting for you.",
		summaryES: "Muestra las sesiones, sus alertas y las llamadas que esperan tu respuesta.",
		examples: `
centinela-pipe status
centinela-pipe status --session demo --json`,
		grammar: func() any { return new(statusCommand) },
	})
}

type statusCommand struct {
	stateFlags `embed:""`

	JSON bool `name:"json" help:"Print one line of JSON for each session." es:"Escribe una línea de JSON por sesión."`
}

func (c *statusCommand) Run(a *app) error {
	options, _, err := c.options(a)
	if err != nil {
		return err
	}
	sessions, err := storedSessions(options)
	if err != nil {
		return err
	}
	if c.JSON {
		for _, s := range sessions {
			line := struct {
				Version int  `json:"v"`
				Tainted bool `json:"tainted"`
				pipeline.Status
			}{1, needsClearing(s), s}
			if err := json.NewEncoder(a.stdout).Encode(line); err != nil {
				return err
			}
		}
		return nil
	}
	if len(sessions) == 0 {
		fmt.Fprintln(a.stdout, a.say("No such session under %s.", "No se ha encontrado ninguna sesión en %s.", options.StateDir))
	}
	for _, s := range sessions {
		printSession(a, a.stdout, s)
		for _, q := range s.Questions {
			fmt.Fprintln(a.stdout, a.say("  Waiting: %s approve %s", "  Pendiente de tu respuesta: %s approve %s", programName, q.Approval))
			fmt.Fprintln(a.stdout, indent(q.Question, "    "))
		}
	}
	return nil
}

// storedSessions returns the session that the options name, or else all.
func storedSessions(o pipeline.Options) ([]pipeline.Status, error) {
	sessions, err := pipeline.Sessions(o.StateDir, o.Lang)
	return slices.DeleteFunc(sessions, func(s pipeline.Status) bool { return o.Name != "" && s.Name != o.Name }), err
}

func needsClearing(s pipeline.Status) bool { return len(s.Taints) > 0 || s.Problem != "" }

func printSession(a *app, w io.Writer, s pipeline.Status) {
	condition := a.say("clean", "sin alertas")
	if needsClearing(s) {
		condition = a.say("tainted", "en alerta")
	}
	fmt.Fprintln(w, a.say("Session %q: %s, last used %s", "Sesión %q: %s; último uso: %s", s.Name, condition, s.Used.Format(time.DateTime)))
	if s.Problem != "" {
		fmt.Fprintln(w, "  - "+s.Problem)
	}
	for _, taint := range s.Taints {
		fmt.Fprintln(w, indent("- "+taint, "  "))
	}
}

func indent(text, by string) string { return by + strings.ReplaceAll(text, "\n", "\n"+by) }
