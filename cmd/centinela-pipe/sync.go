package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/outbox"
	"centinela.example/centinela-pipe/pipeline"
	"centinela.example/centinela-pipe/score/remote"
)

func init() {
	register(command{
		name:      "sync",
		summary:   "Send the waiting reports to the gateway now, and fetch the false alarms that it has accepted.",
		summaryES: "Envía ahora a la pasarela los informes pendientes y trae las falsas alarmas que ha aceptado.",
		examples: `
# Guards do this by themselves. Run it to see what fails, or before a container ends.
#es La protección ya lo hace sola. Ejecútalo para ver qué falla o antes de que termine un contenedor.
centinela-pipe sync`,
		grammar: func() any { return new(syncCommand) },
	})
}

type syncCommand struct {
	StateDir string `placeholder:"DIR" help:"The state folder, which holds the reports (CENTINELA_STATE_DIR)." es:"La carpeta de estado, donde esperan los informes (CENTINELA_STATE_DIR)."`
	Config   string `placeholder:"FILE" help:"Read FILE instead of the user's configuration (CENTINELA_CONFIG)." es:"Lee ARCHIVO en lugar de la configuración del usuario (CENTINELA_CONFIG)."`

	gatewayFlags `embed:""`
}

// errandVariable makes sync a courier, with the settings of the guard that started it.
const errandVariable = "CENTINELA_SYNC_ERRAND"

// An errand is all that a courier needs to know. The token is not part of it.
type errand struct {
	Dir     string
	Gateway config.Gateway
}

func errandOf(cfg *config.Config, stateDir string) (e errand, err error) {
	switch e.Gateway = gatewayOf(cfg); {
	case e.Gateway.URL == "":
		return e, lang.Errorf("gateway.report and gateway.trust_false_alarms do nothing without gateway.url",
			"gateway.report y gateway.trust_false_alarms no hacen nada sin gateway.url")
	case stateDir == "":
		return e, lang.Errorf("gateway.report and gateway.trust_false_alarms need a state folder: set state_dir",
			"gateway.report y gateway.trust_false_alarms necesitan una carpeta de estado: define state_dir")
	}
	e.Dir = outbox.Dir(stateDir, e.Gateway.URL)
	for _, path := range []*string{&e.Gateway.TokenFile, &e.Gateway.CAFile} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return e, err
}

// Call reads the token anew each time: it names the client, and may be replaced
// while a courier waits for the gateway.
func (e errand) Call(ctx context.Context, method, route string, body []byte) ([]byte, error) {
	client, err := gatewayClient(e.Gateway, remote.ClientOptions{})
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return client.Call(ctx, method, route, body)
}

func (e errand) outbox() *outbox.Outbox {
	return &outbox.Outbox{Dir: e.Dir, Report: e.Gateway.Report, Fetch: e.Gateway.TrustFalseAlarms, StartCourier: func() error {
		data, err := json.Marshal(e)
		if err != nil {
			return err
		}
		return outbox.Detach(e.Dir, errandVariable+"="+string(data), "sync")
	}}
}

// openOutbox joins o to its team, and returns nil if the settings do not ask for that.
func openOutbox(a *app, o *pipeline.Options, cfg *config.Config) *outbox.Outbox {
	if !cfg.Gateway.Report && !cfg.Gateway.TrustFalseAlarms {
		return nil
	}
	e, err := errandOf(cfg, o.StateDir)
	if err != nil {
		a.warn([]error{err})
		return nil
	}
	box := e.outbox()
	if box.Fetch {
		o.SharedFalseAlarms = box.Accepted
	}
	o.Policy.ProtectedPaths = append(o.Policy.ProtectedPaths, outbox.Root(o.StateDir))
	box.Remind()
	go func() {
		for range time.Tick(outbox.Interval / 4) { // for a guard that lives that long
			box.Remind()
		}
	}()
	return box
}

func (c *syncCommand) Run(a *app) error {
	var e errand
	given := os.Getenv(errandVariable)
	if given != "" {
		if err := json.Unmarshal([]byte(given), &e); err != nil {
			return usagef("%s: %w", errandVariable, err)
		}
	} else if err := c.settle(a, &e); err != nil {
		return err
	}
	ctx, stop := a.untilSignal()
	defer stop()
	if given != "" {
		return e.outbox().Serve(ctx, e)
	}
	return exchange(ctx, a, e.outbox(), e)
}

func (c *syncCommand) settle(a *app, e *errand) error {
	cfg, err := (&stateFlags{StateDir: c.StateDir, Config: c.Config}).configure(a)
	err = cmp.Or(err, c.override(cfg))
	if a.warn(cfg.Warnings); err != nil {
		return err
	}
	if !cfg.Gateway.Report && !cfg.Gateway.TrustFalseAlarms {
		return usage("there is nothing to exchange: set gateway.report or gateway.trust_false_alarms",
			"no hay nada que intercambiar: activa gateway.report o gateway.trust_false_alarms")
	}
	stateDir, err := stateDirOf(cfg)
	if err != nil {
		return err
	}
	if *e, err = errandOf(cfg, stateDir); err != nil {
		return usagef("%w", err)
	}
	return os.MkdirAll(e.Dir, 0o700)
}

func exchange(ctx context.Context, a *app, box *outbox.Outbox, client outbox.Gateway) error {
	if box.Report {
		sent, err := box.Send(ctx, client)
		if sent == 0 && err == nil {
			err = outbox.Probe(ctx, client)
		}
		if err != nil {
			return lang.Errorf("reports sent: %d; any others wait in %s: %w", "informes enviados: %d; los demás, si los hay, esperan en %s: %w", sent, box.Dir, err)
		}
		fmt.Fprintln(a.stdout, a.say("Reports sent: %d. None are waiting.", "Informes enviados: %d. No queda ninguno pendiente.", sent))
	}
	if box.Fetch {
		if err := box.Refresh(ctx, client); err != nil {
			return lang.Errorf("the accepted false alarms were not fetched: %w", "no se han podido traer las falsas alarmas aceptadas: %w", err)
		}
		fmt.Fprintln(a.stdout, a.say("Passages and findings accepted as false alarms: %d.", "Pasajes y hallazgos aceptados como falsas alarmas: %d.", len(box.Accepted())))
	}
	return nil
}
