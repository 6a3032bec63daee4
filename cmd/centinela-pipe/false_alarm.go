package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:      "false-alarm",
		summary:   "Stop a false alarm for good in its project, after confirming on your terminal.",
		summaryES: "Evita que una falsa alarma se repita en su proyecto, tras confirmarlo en tu terminal.",
		examples: `
# The id is at the end of the question, and holds for a day even if you have answered.
#es El identificador está al final de la pregunta, y vale durante un día aunque ya la hayas respondido.
centinela-pipe false-alarm 3f9a61c07b

# In the project's folder: list them, and have one ask again.
#es Desde la carpeta del proyecto: muéstralas y haz que una vuelva a avisar.
centinela-pipe false-alarm --list
centinela-pipe false-alarm --forget 5be1c20a`,
		grammar: func() any { return new(falseAlarmCommand) },
	})
}

type falseAlarmCommand struct {
	stateFlags `embed:""`

	ID     string `arg:"" optional:"" help:"The question's id." es:"El identificador de la pregunta."`
	List   bool   `help:"List this project's false alarms (the default)." es:"Muestra las falsas alarmas de este proyecto (por defecto)."`
	JSON   bool   `name:"json" help:"List them as lines of JSON." es:"Las muestra como líneas de JSON."`
	Forget string `placeholder:"ID" help:"Forget one from the list, so that it asks again." es:"Olvida una de la lista, para que vuelva a avisar."`
}

func (c *falseAlarmCommand) Run(a *app) error {
	options, cfg, err := c.options(a)
	listing := c.List || c.JSON
	switch {
	case err != nil:
		return err
	case c.ID != "" && (listing || c.Forget != "") || listing && c.Forget != "":
		return usage("give a question's id, --list or --forget, and only one of them", "indica el identificador de una pregunta, --list o --forget, pero solo una de las tres cosas")
	case c.ID != "":
		return markFalseAlarm(a, options, cfg.Gateway, typedID(c.ID))
	case c.Forget != "":
		// This only makes the gate stricter, so it needs no terminal.
		id := typedID(c.Forget)
		if err = pipeline.ForgetFalseAlarm(options.StateDir, ".", id); errors.Is(err, pipeline.ErrNoFalseAlarm) {
			return lang.Errorf(`this project has no false alarm %q: "centinela-pipe false-alarm --list" shows its ids`,
				`este proyecto no tiene ninguna falsa alarma %q: «centinela-pipe false-alarm --list» muestra sus identificadores`, id)
		} else if err == nil {
			fmt.Fprintln(a.stdout, a.say("Forgotten. It will ask again.", "Olvidada. Volverá a avisar."))
		}
		return err
	}
	alarms, err := pipeline.FalseAlarms(options.StateDir, ".")
	if err == nil && len(alarms) == 0 && !c.JSON {
		fmt.Fprintln(a.stdout, a.say("This project has no false alarms.", "Este proyecto no tiene falsas alarmas."))
	}
	for _, alarm := range alarms {
		if !c.JSON {
			fmt.Fprintf(a.stdout, "%s  %s  %s\n", alarm.ID, alarm.Time.Local().Format(time.DateOnly), describeAlarm(alarm))
		} else if err := json.NewEncoder(a.stdout).Encode(struct {
			Version int `json:"v"`
			pipeline.FalseAlarm
		}{1, alarm}); err != nil {
			return err
		}
	}
	return err
}

func describeAlarm(alarm pipeline.FalseAlarm) string {
	if alarm.Kind == pipeline.ReasonTaint {
		return strings.TrimPrefix(alarm.Source+": ", ": ") + "«" + alarm.Text + "»"
	}
	return alarm.Text
}

func markFalseAlarm(a *app, options pipeline.Options, gateway config.Gateway, id string) error {
	sessions, err := pipeline.Sessions(options.StateDir, options.Lang)
	if err != nil {
		return err
	}
	for _, s := range sessions {
		alarms := s.Alarms(id)
		if len(alarms) == 0 {
			continue
		}
		var text strings.Builder
		for i, alarm := range alarms {
			if i == 0 || alarm.Project != alarms[i-1].Project {
				text.WriteString(a.say("In %s, never ask again about this:\n", "En %s no se volverá a preguntar por esto:\n", pipeline.Escape(alarm.Project)))
			}
			text.WriteString("- " + describeAlarm(alarm) + "\n")
		}
		if reports := gateway.Report && gateway.URL != ""; reports && gateway.ReportContent {
			text.WriteString(a.say("Your gateway's administrator will see this text.\n", "Quien administra tu pasarela verá este texto.\n"))
		} else if reports {
			text.WriteString(a.say("Your gateway's administrator will be told, without the text.\n", "Se avisará a quien administra tu pasarela, sin enviar el texto.\n"))
		}
		text.WriteString(a.say("Is it a false alarm?", "¿Es una falsa alarma?"))
		if yes, err := a.askTerminal(text.String()); err != nil {
			return err
		} else if !yes {
			return lang.Errorf("nothing was remembered", "no se ha guardado nada")
		}
		options.Name, options.OnEvent = s.Name, noticesToStderr(a)
		session, err := startSession(a, options)
		if err == nil {
			err = session.MarkFalseAlarm(id)
		}
		if err == nil {
			fmt.Fprintln(a.stdout, a.say(`Remembered. If the call was held, have the agent repeat it. To undo this, find its id with "centinela-pipe false-alarm --list" and give it to --forget.`,
				"Guardada. Si la llamada quedó retenida, pide al agente que la repita. Para deshacerlo, busca su identificador con «centinela-pipe false-alarm --list» y pásalo a --forget."))
		}
		return err
	}
	return lang.Errorf("%q is no recent question in %s: copy the command from the question's last line",
		"%q no corresponde a ninguna pregunta reciente en %s: copia el comando de la última línea de la pregunta", id, options.StateDir)
}
