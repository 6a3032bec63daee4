package main

import (
	"io"
	"os"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/pipeline"
)

// ruleFlags are the part of sessionFlags that matters to a command that looks
// at the rules and guards nothing.
type ruleFlags struct {
	Rules  []string `placeholder:"FILE" sep:"none" help:"Add or disable rules; may be repeated." es:"Añade o desactiva reglas; se puede repetir."`
	Config string   `placeholder:"FILE" help:"Read FILE instead of the user's configuration (CENTINELA_CONFIG)." es:"Lee ARCHIVO en lugar de la configuración del usuario (CENTINELA_CONFIG)."`
}

// scoringFlags are for such a command that also gives verdicts.
type scoringFlags struct {
	Threshold string `placeholder:"0..1" help:"Score at which a result taints the turn; lower is stricter (THEUS_GUARD_THRESHOLD, default 0.7)." es:"Puntuación a partir de la cual un resultado pone el turno en alerta; cuanto más baja, más estricta (THEUS_GUARD_THRESHOLD; por defecto, 0.7)."`
	ruleFlags `embed:""`
}

// scoring is the settings that decide a verdict.
type scoring struct {
	rules     *matcher.Rules
	threshold float64
	lang      lang.Lang
}

func (f *ruleFlags) load(a *app) (scoring, error) { return (&scoringFlags{ruleFlags: *f}).load(a) }

// load returns the settings that a guard would have, were it switched on.
func (f *scoringFlags) load(a *app) (scoring, error) {
	if err := os.Unsetenv("THEUS_NO_GUARD"); err != nil {
		return scoring{}, err
	}
	session := sessionFlags{stateFlags: stateFlags{Config: f.Config}, Threshold: f.Threshold, Rules: f.Rules}
	cfg, err := session.configure(a)
	if a.warn(cfg.Warnings); err != nil {
		return scoring{}, err
	}
	s := scoring{threshold: pipeline.DefaultThreshold, lang: a.lang()}
	if cfg.Threshold != nil {
		s.threshold = *cfg.Threshold
	}
	if s.rules, err = loadRules(cfg, matcher.Builtin().With); err != nil {
		return s, usagef("%w", err)
	}
	return s, nil
}

// openInput opens a file, or standard input if path is "-", and returns what to
// call it.
func (a *app) openInput(path string) (name string, in io.ReadCloser, err error) {
	if path == "-" {
		return "stdin", io.NopCloser(a.stdin), nil
	}
	in, err = os.Open(path)
	return path, in, err
}
