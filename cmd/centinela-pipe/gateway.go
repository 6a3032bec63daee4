package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model"
	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:      "gateway",
		summary:   "Serve scores to other guards, with live settings and an admin panel.",
		summaryES: "Puntúa textos para otras instancias, con ajustes en caliente y un panel de administración.",
		examples: `
# On this machine; the tokens are shown once.
#es En este equipo; los tokens solo se muestran una vez.
centinela-pipe gateway
tool | centinela-pipe --gateway ws://127.0.0.1:8787/v1/score | agent

# With a language model.
#es Con un modelo de lenguaje.
centinela-pipe gateway --model default

# Guard the conversations of an agent service, over HTTP.
#es Protege por HTTP las conversaciones de un servicio de agentes.
centinela-pipe gateway --sessions-token-file sessions.token

# One of several replicas.
#es Como una réplica entre varias.
centinela-pipe gateway --listen :8787 --tls-cert cert.pem --tls-key key.pem --store redis://redis.example:6379`,
		grammar: func() any { return new(gatewayCommand) },
	})
}

type gatewayCommand struct {
	Listen  string `default:"127.0.0.1:8787" placeholder:"HOST:PORT" help:"Address to listen on (default 127.0.0.1:8787)." es:"Dirección en la que escucha (por defecto, 127.0.0.1:8787)."`
	TLSCert string `name:"tls-cert" placeholder:"FILE" and:"tls" help:"Serve TLS with the certificate chain in FILE." es:"Usa TLS con la cadena de certificados de ARCHIVO."`
	TLSKey  string `name:"tls-key" placeholder:"FILE" and:"tls" help:"The certificate's private key." es:"La clave privada del certificado."`

	StateDir string `group:"Storage" placeholder:"DIR" help:"Keep guard_config and the sessions under DIR (CENTINELA_STATE_DIR)." es:"Guarda guard_config y las sesiones en CARPETA (CENTINELA_STATE_DIR)."`
	Store    string `group:"Storage" placeholder:"URL" help:"Share guard_config, the counters and the sessions through redis://HOST:PORT/DB (CENTINELA_STORE)." es:"Comparte guard_config, los contadores y las sesiones a través de redis://HOST:PUERTO/BD (CENTINELA_STORE)."`

	TokenFile      string `group:"Tokens" placeholder:"FILE" help:"Read the scoring token from FILE (default: CENTINELA_GATEWAY_TOKEN, or a generated one)." es:"Lee de ARCHIVO el token de puntuación (por defecto, CENTINELA_GATEWAY_TOKEN o uno generado)."`
	AdminTokenFile string `group:"Tokens" placeholder:"FILE" help:"Read the admin token from FILE (default: CENTINELA_ADMIN_TOKEN, or a generated one)." es:"Lee de ARCHIVO el token de administración (por defecto, CENTINELA_ADMIN_TOKEN o uno generado)."`
	NewTokens      bool   `group:"Tokens" help:"Replace the generated tokens, and show the new ones." es:"Sustituye los tokens generados y muestra los nuevos."`

	conversationFlags `embed:""`
	incidentFlags     `embed:""`

	Model       string `group:"Model" placeholder:"NAME" help:"Add a language model: default, a name on the Hugging Face hub, or a folder." es:"Añade un modelo de lenguaje: default, un nombre de Hugging Face o una carpeta."`
	ModelHead   string `group:"Model" placeholder:"FILE" help:"The head that was trained for that model." es:"El clasificador entrenado para ese modelo."`
	LlamaServer string `group:"Model" placeholder:"FILE" help:"The llama-server program that runs it (CENTINELA_LLAMA_SERVER, default: from PATH)." es:"El programa llama-server que lo ejecuta (CENTINELA_LLAMA_SERVER; por defecto, el del PATH)."`

	LogLevel  string `group:"Output" enum:"debug,info,warn,error" default:"info" help:"debug, info, warn or error." es:"debug, info, warn o error."`
	LogFormat string `group:"Output" enum:"text,json" default:"text" help:"text or json." es:"text o json."`
}

func (c *gatewayCommand) Run(a *app) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills

	o, err := c.options(a)
	if err != nil {
		return err
	}
	defer o.Store.Close()
	// Listen first: a token is shown only once, so it should not be made by a
	// gateway that then fails to start.
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return lang.Errorf("%w; choose another address with --listen", "%w; elige otra dirección con --listen", err)
	}
	defer listener.Close()
	if err := c.chooseTokens(ctx, a, &o); err != nil {
		return err
	}
	g := gateway.New(o)
	if err := g.Load(ctx); err != nil && c.Store == "" {
		return err
	} else if err != nil {
		o.Log.Warn("waiting for the store", "error", err)
	}
	c.greet(a, &o, listener.Addr().(*net.TCPAddr))
	return c.serve(ctx, a, g, listener, o.Log)
}

// options returns all but the tokens.
func (c *gatewayCommand) options(a *app) (o gateway.Options, err error) {
	if err := a.language.check(); err != nil {
		return o, err
	}
	if _, _, err := net.SplitHostPort(c.Listen); err != nil {
		return o, usage("--listen is %q: want HOST:PORT, such as 127.0.0.1:8787", "--listen no admite %q: debe ser HOST:PUERTO, como 127.0.0.1:8787", c.Listen)
	}
	if c.Model == "" && c.ModelHead+c.LlamaServer != "" {
		return o, usage("--model-head and --llama-server need a model: add --model", "--model-head y --llama-server necesitan un modelo: añade --model")
	}
	var level slog.Level
	if err := level.UnmarshalText([]byte(c.LogLevel)); err != nil {
		return o, usagef("--log-level: %w", err)
	}
	o.ModelName = c.Model
	if o.Log = slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: level})); c.LogFormat == "json" {
		o.Log = slog.New(slog.NewJSONHandler(a.stderr, &slog.HandlerOptions{Level: level}))
	}
	if c.TLSCert != "" {
		if o.TLS, err = gateway.TLSConfig(c.TLSCert, c.TLSKey, o.Log); err != nil {
			return o, usage("--tls-cert and --tls-key: %w", "--tls-cert y --tls-key: %w", err)
		}
	}
	if err := c.apply(&o); err != nil {
		return o, err
	}
	if o.Store, err = c.openStore(); err != nil {
		return o, err
	}
	o.Conversations, err = c.conversations(a, c.StateDir, o.Store, o.Log)
	return o, err
}

func (c *gatewayCommand) openStore() (store.Store, error) {
	if c.Store = cmp.Or(c.Store, os.Getenv("CENTINELA_STORE")); c.Store != "" {
		s, err := store.OpenRedis(c.Store)
		if err != nil {
			return nil, usagef("--store: %w", err)
		}
		return s, nil
	}
	dir := cmp.Or(c.StateDir, os.Getenv("CENTINELA_STATE_DIR"))
	if dir == "" {
		cfg, err := config.LoadUser(cmp.Or(c.Config, os.Getenv("CENTINELA_CONFIG")))
		if err != nil {
			return nil, usagef("%w", err)
		}
		if dir = cfg.StateDir; dir == "" {
			if dir, err = pipeline.DefaultStateDir(); err != nil {
				return nil, usage("%w; give --state-dir", "%w; indica --state-dir", err)
			}
		}
	}
	return store.OpenFolder(filepath.Join(dir, "gateway"))
}

// chooseTokens sets both tokens, and prints those that it has just generated.
func (c *gatewayCommand) chooseTokens(ctx context.Context, a *app, o *gateway.Options) error {
	for _, t := range []struct {
		name, file, variable string
		token                *gateway.Token
	}{
		{"score", c.TokenFile, scoringTokenVariable, &o.ScoringToken},
		{"admin", c.AdminTokenFile, adminTokenVariable, &o.AdminToken},
	} {
		secret, err := chooseToken(t.file, t.variable)
		if err != nil {
			return usagef("%w", err)
		}
		if secret != "" {
			*t.token = givenToken(secret, t.variable, o.Log)
			continue
		}
		if *t.token, secret, err = gateway.StoredToken(ctx, o.Store, t.name, c.NewTokens); err != nil {
			return lang.Errorf("%s is not set, and the store has not given its own: %w", "%s no está definida y no se ha podido obtener el token del almacén: %w", t.variable, err)
		}
		if secret == "" {
			fmt.Fprintf(a.stdout, a.say("# %s is the one shown earlier; --new-tokens replaces it.\n",
				"# %s es el que se mostró antes; --new-tokens lo sustituye.\n"), t.variable)
		} else {
			fmt.Fprintf(a.stdout, "%s=%s  # %s\n", t.variable, secret, a.say("shown only this once", "solo se muestra esta vez"))
		}
	}
	if o.ScoringToken == o.AdminToken {
		return usage("%s and %s are the same, so every agent could change guard_config: give each its own",
			"%s y %s son iguales, así que cualquier agente podría cambiar guard_config: usa un token distinto para cada una", scoringTokenVariable, adminTokenVariable)
	}
	if c := o.Conversations; c != nil && (c.Token == o.ScoringToken || c.Token == o.AdminToken) {
		return usage("%s is the same as another token, whose holders could then clear a taint: give it its own",
			"%s es igual a otro token, y quien lo tenga podría levantar una alerta: usa uno distinto", sessionsTokenVariable)
	}
	return nil
}

func givenToken(secret, variable string, log *slog.Logger) gateway.Token {
	if len(secret) < 16 {
		log.Warn("this token is short enough to guess; use 16 random characters or more", "token", variable)
	}
	return gateway.NewToken(secret)
}

func (c *gatewayCommand) greet(a *app, o *gateway.Options, address *net.TCPAddr) {
	secure := "s"
	if o.TLS == nil {
		if secure = ""; !address.IP.IsLoopback() {
			o.Log.Warn("serving beyond this machine without TLS: give --tls-cert, or end TLS at a load balancer")
		}
	}
	host := address.String()
	if address.IP.IsUnspecified() {
		host = fmt.Sprintf("localhost:%d", address.Port)
	}
	fmt.Fprintf(a.stdout, a.say(
		"Scores:       ws%[1]s://%[2]s/v1/score\nAdmin panel:  http%[1]s://%[2]s/admin\nguard_config: %[3]s\n",
		"Puntuación:   ws%[1]s://%[2]s/v1/score\nPanel:        http%[1]s://%[2]s/admin\nguard_config: %[3]s\n"), secure, host, o.Store)
	if o.Conversations != nil {
		fmt.Fprintln(a.stdout, a.say("Sessions:     http%s://%s/v1/sessions/NAME", "Sesiones:     http%s://%s/v1/sessions/NOMBRE", secure, host))
	}
	if o.Collector != nil {
		fmt.Fprintln(a.stdout, a.say("Collector:    %s", "Colector:     %s", o.Collector))
	}
	o.Log.Info("listening", "address", address.String(), "tls", o.TLS != nil, "version", programVersion())
}

// serve runs the gateway until ctx ends. The model loads meanwhile, and if it
// cannot, the gateway stops: whoever asked for a model relies on it.
func (c *gatewayCommand) serve(ctx context.Context, a *app, g *gateway.Gateway, listener net.Listener, log *slog.Logger) error {
	ctx, cancel := context.WithCancel(ctx)
	var (
		loading sync.WaitGroup
		loaded  *model.Model
		failure error
	)
	if c.Model != "" {
		loading.Go(func() {
			m, err := model.Open(ctx, c.Model, model.Options{
				Head: c.ModelHead, Server: cmp.Or(c.LlamaServer, os.Getenv("CENTINELA_LLAMA_SERVER")), Progress: a.stderr, Log: log,
			})
			if err == nil {
				loaded = m
				g.SetModel(m)
				log.Info("the model is ready", "model", m.Name())
			} else if ctx.Err() == nil {
				failure = err
				cancel()
			}
		})
	}
	err := g.Serve(ctx, listener)
	cancel()
	if loading.Wait(); loaded != nil {
		failure = loaded.Close()
	}
	return errors.Join(err, failure)
}
