package main

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strings"
	"text/tabwriter"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:      "config",
		summary:   "Print each setting in force here, and where it came from.",
		summaryES: "Muestra cada ajuste que se aplica aquí y de dónde procede.",
		examples: `
# In a project's folder. Exits 1 if the managed policy is faulty.
#es Desde la carpeta de un proyecto. Sale con 1 si la política de la organización tiene un error.
centinela-pipe config

# Would these flags be honoured?
#es ¿Se aceptarían estas opciones?
centinela-pipe config --threshold 0.9 --observe --json`,
		grammar: func() any { return new(configCommand) },
	})
}

type configCommand struct {
	JSON bool `name:"json" help:"Print a line of JSON for each setting." es:"Escribe una línea de JSON por cada ajuste."`

	sessionFlags `embed:""`
}

func (c *configCommand) Run(a *app) error {
	cfg, err := c.configure(a)
	a.warn(cfg.Warnings)
	settings := cfg.Settings()
	for i := range settings {
		switch s := &settings[i]; s.Key {
		case "lang":
			s.Value = a.lang()
		case "state_dir":
			s.Value, _ = stateDirOf(cfg)
		case "gateway.token_file":
			s.Value = gatewayOf(cfg).TokenFile
		case "gateway.url":
			if u, err := url.Parse(cfg.Gateway.URL); err == nil {
				s.Value = u.Redacted()
			}
		}
	}
	if !c.JSON {
		printSettings(a, cfg, settings)
	}
	for i := 0; c.JSON && i < len(settings); i++ {
		if err := json.NewEncoder(a.stdout).Encode(struct {
			Version int `json:"v"`
			config.Setting
		}{1, settings[i]}); err != nil {
			return err
		}
	}
	if err == nil && cfg.ManagedFault != nil {
		return exitStatus(statusFailure)
	}
	return err
}

func printSettings(a *app, cfg *config.Config, settings []config.Setting) {
	layers := map[config.Layer]string{
		config.Default: a.say("default", "predeterminado"), config.Managed: a.say("managed", "organización"),
		config.User: a.say("user", "usuario"), config.Project: a.say("project", "proyecto"),
		config.Variable: "variable", config.Flag: a.say("flag", "opción"),
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, file := range []config.Origin{{Layer: config.Managed, Where: config.ManagedPath()}, {Layer: config.User, Where: cfg.Path}, {Layer: config.Project, Where: cfg.Project}} {
		if _, err := os.Lstat(file.Where); err != nil {
			file.Where = strings.TrimSpace(file.Where + a.say(" (none)", " (no hay)"))
		}
		fmt.Fprintf(table, "%s:\t%s\n", layers[file.Layer], pipeline.Escape(file.Where))
	}
	// The value comes last, since a list can be long.
	fmt.Fprint(table, a.say("\nSETTING\tFROM\tVALUE\n", "\nAJUSTE\tORIGEN\tVALOR\n"))
	for _, s := range settings {
		var origins []string
		for _, o := range s.Origins {
			if at := strings.LastIndexByte(o.Where, ':'); at >= 0 {
				origins = append(origins, layers[o.Layer]+o.Where[at:])
			} else {
				origins = append(origins, strings.TrimSpace(layers[o.Layer]+" "+o.Where))
			}
		}
		if s.Locked {
			s.Key += " *"
		}
		value := fmt.Sprint(s.Value)
		if items, ok := s.Value.([]string); ok {
			value = "[" + strings.Join(items, ", ") + "]"
		} else if value == "" {
			value = "-"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", s.Key, strings.Join(origins, ", "), pipeline.Escape(value))
	}
	_ = table.Flush() // as for any other write to a terminal
	if cfg.Managed != "" {
		fmt.Fprintln(a.stdout, a.say("\n* The managed policy fixes it, or lets it only be tightened.", "\n* La política de la organización lo fija o solo permite hacerlo más estricto."))
	}
}
