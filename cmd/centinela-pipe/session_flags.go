package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/auditlog"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/pipeline"
	"centinela.example/centinela-pipe/score"
)

// A flag wins over its environment variable, and that over the configuration
// files. An empty variable counts as unset.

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
}

func (f *stateFlags) loadConfig() (*config.Config, error) {
	path := cmp.Or(f.Config, os.Getenv("CENTINELA_CONFIG"))
	if f.NoProject {
		return config.LoadUser(path)
	}
	return config.Load(path, f.Dir)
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
}

// options returns the settings that do not depend on what the session is for.
func (f *stateFlags) options(a *app) (pipeline.Options, *config.Config, error) {
	var o pipeline.Options
	cfg, err := f.loadConfig()
	if err != nil {
		return o, nil, usagef("%w", err)
	}
	for _, warning := range cfg.Warnings {
		fmt.Fprintf(a.stderr, "%s: %s\n", programName, a.lang().Error(warning))
	}
	o.Name = cmp.Or(f.Session, os.Getenv("CENTINELA_SESSION"))
	if dir := cmp.Or(f.StateDir, os.Getenv("CENTINELA_STATE_DIR"), cfg.StateDir); dir == "" {
		o.StateDir, _ = pipeline.DefaultStateDir() // the session reports that, if it needs one
	} else if o.StateDir, err = filepath.Abs(dir); err != nil {
		return o, nil, usagef("--state-dir: %w", err)
	}
	o.Lang = string(a.langWith(func() string { return cfg.Lang }))
	if err := a.language.check(); err != nil {
		return o, nil, err
	}

	o.Policy = cfg.Policy
	protected := slices.Concat(cfg.Policy.ProtectedPaths, cfg.Rules, []string{cfg.Path, cfg.Gateway.TokenFile})
	if usual := config.DefaultPath(); usual != "" {
		protected = append(protected, filepath.Dir(usual))
	}
	if path := cmp.Or(f.Audit, cfg.Audit.File); path != "" {
		if o.Audit, err = auditlog.Open(path); err != nil {
			return o, nil, usage("cannot open the audit log: %w", "no se puede abrir el registro de auditoría: %w", err)
		}
		o.AuditContent, protected = f.AuditContent || cfg.Audit.Content, append(protected, path)
	}
	o.Policy.ProtectedPaths = slices.DeleteFunc(protected, func(path string) bool { return path == "" })
	return o, cfg, nil
}

// localeLang returns the language of the user's locale, if it is one of ours.
func localeLang() string {
	return string(lang.Choose("", func() string { return "" }))
}

// options merges flags, environment and configuration files. Its errors are
// usage errors.
func (f *sessionFlags) options(a *app) (pipeline.Options, *config.Config, error) {
	noGuard := strings.TrimSpace(os.Getenv("THEUS_NO_GUARD"))
	if off, err := config.ParseBool(cmp.Or(noGuard, "0")); err != nil {
		return pipeline.Options{}, nil, usage("THEUS_NO_GUARD is %q: want 1 to turn the guard off, or 0", "THEUS_NO_GUARD no admite %q: pon 1 para desactivar la protección, o 0", noGuard)
	} else if off {
		// The switch must work when something else is broken.
		return pipeline.Options{Disabled: true, Lang: string(a.lang())}, &config.Config{}, nil
	}
	o, cfg, err := f.stateFlags.options(a)
	if err != nil {
		return o, nil, err
	}
	o.Disabled = cfg.NoGuard && noGuard == ""

	o.Threshold = cfg.Threshold
	name, text := "--threshold", f.Threshold
	if text == "" {
		name, text = "THEUS_GUARD_THRESHOLD", strings.TrimSpace(os.Getenv("THEUS_GUARD_THRESHOLD"))
	}
	if text != "" {
		threshold, err := pipeline.ParseThreshold(text)
		if err != nil {
			return o, nil, usage("%[1]s: %[2]w", "%[1]s no admite %[3]q: debe ser un número entre 0 y 1, como 0.7 (cuanto más bajo, más confirmaciones)", name, err, text)
		}
		o.Threshold = &threshold
	}

	if f.Taint != "" && f.Taint != "once" && f.Taint != "turn" {
		return o, nil, usage("--taint is %q: want once or turn", "--taint no admite %q: debe ser once o turn", f.Taint)
	}
	o.WholeTurn = cmp.Or(f.Taint, cfg.Taint) == "turn"
	if o.NoProvenance = cfg.NoProvenance; f.Provenance != nil {
		o.NoProvenance = !*f.Provenance
	}
	o.Observe, o.RulesOff = f.Observe || cfg.Observe, cfg.RulesOff
	o.Policy.ProtectedPaths = append(o.Policy.ProtectedPaths, f.Rules...)

	if !f.GateOnly && !o.Disabled {
		if err := f.connect(&o, cfg.Gateway); err != nil {
			return o, nil, err
		}
		if f.GatewayTokenFile != "" {
			o.Policy.ProtectedPaths = append(o.Policy.ProtectedPaths, f.GatewayTokenFile)
		}
	}

	custom := len(f.Rules)+len(cfg.Rules)+len(cfg.Allow) > 0 || f.Engine == "cloudflare"
	if custom && !f.GateOnly && !o.Disabled {
		rules, err := loadRules(cfg, f.Rules)
		if err != nil {
			return o, nil, usagef("%w", err)
		}
		scoring := score.Options{Rules: rules}
		if o.Threshold != nil {
			scoring.SignalFloor = min(*o.Threshold, 0.5) // whatever taints is explained
		}
		if f.Engine == "cloudflare" {
			scoring.Engine = matcher.Cloudflare
		}
		o.Scorer = score.New(scoring)
	}
	return o, cfg, nil
}

// loadRules returns the built-in rules as amended by the configuration and
// then by the given files.
func loadRules(cfg *config.Config, paths []string) (*matcher.Rules, error) {
	var files []matcher.File
	for _, path := range slices.Concat(cfg.Rules, paths) {
		data, err := readRuleFile(path)
		if err != nil {
			return nil, lang.Errorf("cannot read rules: %w", "no se pueden leer las reglas: %w", err)
		}
		files = append(files, matcher.File{Name: path, Data: data})
	}
	if len(cfg.Allow) > 0 {
		data, err := json.Marshal(map[string]any{"version": 1, "allow": cfg.Allow}) // JSON is YAML
		if err != nil {
			return nil, err
		}
		files = append(files, matcher.File{Name: cfg.Path + " (allow)", Data: data})
	}
	if len(files) == 0 {
		return matcher.Builtin(), nil
	}
	return matcher.Builtin().With(files...)
}

// readRuleFile stops well past the size that the matcher refuses, so that a huge
// or endless file is refused at once.
func readRuleFile(path string) ([]byte, error) {
	const enough = 16 << 20
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, enough))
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
	if o.Disabled {
		fmt.Fprintf(a.stderr, "%s: %s\n", programName, a.say(
			"the guard is off (THEUS_NO_GUARD, or no_guard in the configuration): nothing is scanned and nothing will ask.",
			"la protección está desactivada (THEUS_NO_GUARD, o no_guard en la configuración): no se analizará nada ni se pedirá ninguna confirmación."))
	}
	return s, nil
}

// inLang chooses between two wordings of a message.
func inLang(lang, english, spanish string) string {
	if lang == "es" {
		return spanish
	}
	return english
}

// noticesToStderr is for commands that have no stream of events.
func noticesToStderr(a *app) func(pipeline.Event) {
	return func(e pipeline.Event) {
		if e.Type == pipeline.EventNotice {
			fmt.Fprintf(a.stderr, "%s: %s\n", programName, e.Message)
		}
	}
}
