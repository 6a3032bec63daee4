package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/pipeline"
	"centinela.example/centinela-pipe/score"
)

// A flag wins over its environment variable, and that over the configuration
// files, as far as the managed policy lets them. An empty variable counts as unset.

// stateFlags are the flags of every command that finds a session.
type stateFlags struct {
	Session  string `group:"Session" placeholder:"NAME" help:"Share markers and taint with the processes that give this name (CENTINELA_SESSION)." es:"Comparte los marcadores y la alerta con los procesos que usen este nombre (CENTINELA_SESSION)."`
	StateDir string `group:"Session" placeholder:"DIR" help:"Keep sessions under DIR (CENTINELA_STATE_DIR)." es:"Guarda las sesiones en CARPETA (CENTINELA_STATE_DIR)."`
	Config   string `group:"Session" placeholder:"FILE" help:"Read FILE instead of the user's configuration (CENTINELA_CONFIG)." es:"Lee ARCHIVO en lugar de la configuración del usuario (CENTINELA_CONFIG)."`

	Audit        string `group:"Session" placeholder:"FILE" help:"Append detections, questions and answers to FILE as NDJSON; zstd if it ends in .zst." es:"Anota en ARCHIVO, como NDJSON, las detecciones, las preguntas y las respuestas; lo comprime con zstd si termina en .zst."`
	AuditContent bool   `group:"Session" help:"Include excerpts and the text of questions in the audit log." es:"Incluye en el registro de auditoría los fragmentos y el texto de las preguntas."`

	// Dir is where to look for the project's file. Empty means the working directory.
	Dir string `kong:"-"`
	// NoProject says that the calls are not made here, so no project's file applies.
	NoProject bool `kong:"-"`
	// Agent names the agent's program in the audit log, if the command knows it.
	Agent string `kong:"-"`
	// Conversation is set by a command that starts anew for each event of one.
	Conversation string `kong:"-"`

	guards bool // the command does, unlike one that only manages sessions
}

// sessionFlags are the flags of every command that scans results or checks calls.
type sessionFlags struct {
	stateFlags `embed:""`

	Threshold string   `group:"Detection" placeholder:"0..1" help:"Score at which a result taints the turn; lower is stricter (THEUS_GUARD_THRESHOLD, default 0.7)." es:"Puntuación a partir de la cual un resultado pone el turno en alerta; cuanto más baja, más estricta (THEUS_GUARD_THRESHOLD; por defecto, 0.7)."`
	Rules     []string `group:"Detection" placeholder:"FILE" sep:"none" help:"Add or disable rules; may be repeated." es:"Añade o desactiva reglas; se puede repetir."`
	Engine    string   `group:"Detection" enum:"words,cloudflare" default:"words" help:"Matcher: words, or cloudflare (the slow reference)." es:"Motor de búsqueda: words o cloudflare (el de referencia, más lento)."`

	Taint      string `group:"Gate" placeholder:"once|turn" help:"After a taint, ask once (the default) or for every destructive action of the turn." es:"Tras una alerta, pregunta una sola vez (once, por defecto) o ante cada acción destructiva del turno (turn)."`
	Provenance *bool  `group:"Gate" negatable:"" help:"Ask when a call carries a suspect address that a result brought (the default)." es:"Pregunta si una llamada incluye una dirección sospechosa que llegó en un resultado (activado por defecto)."`
	Observe    bool   `group:"Gate" help:"Let every call pass, and report those that would have asked." es:"Deja pasar todas las llamadas e indica cuáles habrían pedido confirmación."`

	gatewayFlags `embed:""`

	// GateOnly says that the command will scan nothing, so rules need not be compiled.
	GateOnly bool `kong:"-"`
	// WrapFlag is the value of --wrap, for a command that has it.
	WrapFlag string `kong:"-"`
}

// options returns the settings that do not depend on what the session is for.
// Like [sessionFlags.options], it returns what it could make of them even with an error.
func (f *stateFlags) options(a *app) (pipeline.Options, *config.Config, error) {
	cfg, err := f.configure(a)
	a.warn(cfg.Warnings)
	o, stateErr := f.stateOptions(a, cfg)
	return o, cfg, cmp.Or(err, stateErr)
}

func (f *stateFlags) stateOptions(a *app, cfg *config.Config) (o pipeline.Options, err error) {
	o.Name, o.Lang = cmp.Or(f.Session, os.Getenv("CENTINELA_SESSION")), string(a.lang())
	o.StateDir, err = stateDirOf(cfg)
	o.Policy = cfg.Policy
	protected := slices.Concat(cfg.Policy.ProtectedPaths, cfg.Rules, []string{cfg.Path, cfg.Gateway.TokenFile, cfg.Audit.File})
	if usual := config.DefaultPath(); usual != "" {
		protected = append(protected, filepath.Dir(usual))
	}
	o.Policy.ProtectedPaths = slices.DeleteFunc(protected, func(path string) bool { return path == "" })
	if cfg.Managed != "" {
		o.Policy.SettingsPaths = []string{cfg.Managed} // the gate knows its folder, but not where a link leads
	}
	err = cmp.Or(err, f.openTrail(a, &o, cfg))
	return o, err
}

func stateDirOf(cfg *config.Config) (string, error) {
	if cfg.StateDir == "" {
		dir, _ := pipeline.DefaultStateDir() // the session reports that, if it needs one
		return dir, nil
	}
	dir, err := filepath.Abs(cfg.StateDir)
	if err != nil {
		return "", usagef("--state-dir: %w", err)
	}
	return dir, nil
}

// options merges flags, environment and configuration files. Its errors are
// usage errors. With one, it still returns all the settings that were sound, so
// that a hook can go on guarding, and no mistake is a way round the managed policy.
func (f *sessionFlags) options(a *app) (pipeline.Options, *config.Config, error) {
	f.guards = true
	cfg, err := f.configure(a)
	o, stateErr := f.stateOptions(a, cfg)
	if cfg.NoGuard && cfg.Origins("no_guard")[0].Layer == config.Variable {
		// The switch must work when something else is broken.
		return pipeline.Options{Disabled: true, Lang: o.Lang, StateDir: o.StateDir, Audit: o.Audit}, cfg, nil
	}
	a.warn(cfg.Warnings)
	err = cmp.Or(err, stateErr)
	o.Disabled, o.Threshold, o.WholeTurn = cfg.NoGuard, cfg.Threshold, cfg.Taint == "turn"
	o.NoProvenance, o.Observe, o.RulesOff = cfg.NoProvenance, cfg.Observe, cfg.RulesOff
	if f.GateOnly || o.Disabled {
		return o, cfg, err
	}
	err = cmp.Or(err, f.connect(&o, cfg), f.compile(&o, cfg))
	return o, cfg, err
}

// compile gives o a scorer, if the built-in one will not do.
func (f *sessionFlags) compile(o *pipeline.Options, cfg *config.Config) error {
	if len(cfg.Rules)+len(cfg.Allow) == 0 && f.Engine != "cloudflare" {
		return nil
	}
	rules, err := loadRules(cfg, f.compiler(o))
	if err != nil {
		return usagef("%w", err)
	}
	scoring := score.Options{Rules: rules}
	if o.Threshold != nil {
		scoring.SignalFloor = min(*o.Threshold, 0.5) // whatever taints is explained
	}
	if f.Engine == "cloudflare" {
		scoring.Engine = matcher.Cloudflare
	}
	o.Scorer = score.New(scoring)
	return nil
}

// open starts the session that the settings describe, as changed by adjust.
func (f *sessionFlags) open(a *app, adjust ...func(*pipeline.Options)) (*pipeline.Session, error) {
	o, _, err := f.options(a)
	if err != nil {
		return nil, err
	}
	for _, change := range adjust {
		change(&o)
	}
	return startSession(a, o)
}

// startSession is pipeline.New for a command: it says so if the guard is off.
func startSession(a *app, o pipeline.Options) (*pipeline.Session, error) {
	s, err := pipeline.New(o)
	if err != nil {
		return nil, usagef("%w", err)
	}
	a.beginTrail(o)
	if o.Disabled {
		fmt.Fprintf(a.stderr, "%s: %s\n", programName, a.say(
			"the guard is off (THEUS_NO_GUARD, or no_guard in the configuration): nothing is scanned and nothing will ask.",
			"la protección está desactivada (THEUS_NO_GUARD, o no_guard en la configuración): no se analizará nada ni se pedirá ninguna confirmación."))
	}
	return s, nil
}

// noticesToStderr is for commands that have no stream of events.
func noticesToStderr(a *app) func(pipeline.Event) {
	return func(e pipeline.Event) {
		if e.Type == pipeline.EventNotice {
			fmt.Fprintf(a.stderr, "%s: %s\n", programName, e.Message)
		}
	}
}
