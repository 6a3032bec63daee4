package main

import (
	"cmp"
	"log/slog"
	"os"
	"path/filepath"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/pipeline"
)

const (
	defaultMaxSessions = 100_000
	defaultMaxBody     = 16 << 20
)

// conversationFlags make a gateway serve conversations over HTTP.
type conversationFlags struct {
	SessionsTokenFile string   `group:"Session" placeholder:"FILE" help:"Serve /v1/sessions to the token in FILE (default: CENTINELA_SESSIONS_TOKEN; without one it is off)." es:"Atiende /v1/sessions con el token de ARCHIVO (por defecto, CENTINELA_SESSIONS_TOKEN; sin token queda desactivado)."`
	MaxSessions       *int     `group:"Session" placeholder:"N" help:"Refuse a new session once there are this many (default 100000)." es:"Número máximo de sesiones; a partir de ahí rechaza las nuevas (por defecto, 100000)."`
	MaxBody           byteSize `group:"Session" placeholder:"SIZE" help:"Refuse a request's body that is larger than this (default 16MiB)." es:"Rechaza las peticiones cuyo cuerpo supere este tamaño (por defecto, 16MiB)."`
	Config            string   `group:"Session" placeholder:"FILE" help:"Take the gate's settings from FILE instead of the user's configuration (CENTINELA_CONFIG)." es:"Toma de ARCHIVO los ajustes de las confirmaciones, en lugar de la configuración del usuario (CENTINELA_CONFIG)."`
	Audit             string   `group:"Session" placeholder:"FILE" help:"Append detections, questions and answers to FILE as NDJSON; zstd if it ends in .zst." es:"Anota en ARCHIVO, como NDJSON, las detecciones, las preguntas y las respuestas; lo comprime con zstd si termina en .zst."`
	AuditContent      bool     `group:"Session" help:"Include excerpts and the text of questions in the audit log." es:"Incluye en el registro de auditoría los fragmentos y el texto de las preguntas."`
}

// conversations returns their settings, or nil if they have no token. That token
// can clear a taint, so it is never generated.
func (f *conversationFlags) conversations(a *app, stateDir string, s store.Store, log *slog.Logger) (*gateway.Conversations, error) {
	secret, err := chooseToken(f.SessionsTokenFile, sessionsTokenVariable)
	switch {
	case err != nil:
		return nil, usagef("%w", err)
	case secret == "" && (f.MaxSessions != nil || f.MaxBody != 0 || f.Audit != "" || f.AuditContent):
		return nil, usage("--max-sessions, --max-body and --audit are for conversations, which are off: set %s",
			"--max-sessions, --max-body y --audit son para las conversaciones, que están desactivadas: define %s", sessionsTokenVariable)
	case secret == "":
		return nil, nil
	case f.MaxSessions != nil && *f.MaxSessions < 1:
		return nil, usage("--max-sessions is %d: want 1 or more", "--max-sessions no admite %d: debe ser 1 o más", *f.MaxSessions)
	}
	flags := sessionFlags{GateOnly: true, stateFlags: stateFlags{
		StateDir: stateDir, Config: f.Config, Audit: f.Audit, AuditContent: f.AuditContent, NoProject: true,
	}}
	o, cfg, err := flags.options(a)
	if err != nil {
		return nil, err
	}
	// The gateway's own files are not where a conversation's calls run.
	o.Name, o.Policy = "", cfg.Policy
	for i, path := range o.Policy.ProtectedPaths {
		o.Policy.ProtectedPaths[i] = withTilde(path)
	}
	if _, err := pipeline.New(o); err != nil {
		return nil, usagef("%w", err)
	}
	if a.beginTrail(o); o.Disabled {
		log.Warn("the guard is off (THEUS_NO_GUARD, or no_guard in the configuration): conversations are not scanned, and nothing will ask")
	}
	return &gateway.Conversations{
		Token: givenToken(secret, sessionsTokenVariable, log), Sessions: store.SessionsOf(s, o.StateDir), Session: o,
		MaxSessions: *cmp.Or(f.MaxSessions, new(defaultMaxSessions)), MaxBody: cmp.Or(int64(f.MaxBody), defaultMaxBody),
	}, nil
}

// withTilde undoes the expansion of "~" to this machine's home.
func withTilde(path string) string {
	if home, err := os.UserHomeDir(); err == nil && home != filepath.Dir(home) {
		if rest, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(rest) {
			return "~/" + filepath.ToSlash(rest)
		}
	}
	return path
}
