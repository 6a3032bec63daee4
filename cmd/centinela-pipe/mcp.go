package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/agent"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/child"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp"
	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:      "mcp",
		summary:   "Stand between an MCP client and a server: wrap its results and confirm its risky calls.",
		summaryES: "Se interpone entre un cliente MCP y un servidor: pone sus resultados entre marcadores y pide confirmar las llamadas arriesgadas.",
		examples: `
# In the client's settings, put this before the server's own command
#es En los ajustes del cliente, delante del comando del servidor.
centinela-pipe mcp -- npx -y @modelcontextprotocol/server-filesystem ~/notes

# Believe this server when it says that a tool only reads
#es Fiarse de este servidor cuando dice que una herramienta es de solo lectura.
centinela-pipe mcp --name wiki --trust -- ./wiki-server

# A remote server. If it wants you to sign in, a page opens
#es Un servidor remoto. Si hay que iniciar sesión, se abre una página.
centinela-pipe mcp --url https://mcp.example/mcp

# The same with a token, in a service that has a session for each conversation
#es Lo mismo con un token, en un servicio con una sesión por conversación.
centinela-pipe mcp --session ticket-4711 --url https://mcp.example/mcp --bearer-env WIKI_TOKEN

# For a program that reads structuredContent itself
#es Para un programa que lee structuredContent por su cuenta.
centinela-pipe mcp --keep-structured -- ./weather-server`,
		grammar: func() any { return new(mcpCommand) },
	})
}

type mcpCommand struct {
	Name           string   `placeholder:"NAME" help:"What to call the server in messages and in the policy (default: from its command or address)." es:"Nombre del servidor en los mensajes y en la política (por defecto, se deduce de su comando o su dirección)."`
	Trust          bool     `help:"Let the server's annotations mark a tool as harmless." es:"Da por inofensivas las herramientas que el servidor declare como tales."`
	KeepStructured bool     `help:"Leave structuredContent and outputSchema in place. They are scanned but not wrapped." es:"Conserva structuredContent y outputSchema. Se analizan, pero no llevan marcadores."`
	Hold           bool     `help:"Never ask through the client; hold the call for 'centinela-pipe approve'." es:"No pregunta a través del cliente: retiene la llamada hasta que ejecutes «centinela-pipe approve»."`
	MaxMessage     byteSize `placeholder:"SIZE" help:"Withhold a message longer than this (default 64MiB)." es:"Retiene los mensajes que superen este tamaño (por defecto, 64MiB)."`
	remoteFlags    `embed:""`
	sessionFlags   `embed:""`

	Server []string `arg:"" optional:"" passthrough:"partial" help:"The server's command and its arguments, after --." es:"El comando del servidor y sus argumentos, después de --."`
}

func (c *mcpCommand) Run(a *app) error {
	argv := c.Server
	if len(argv) > 0 && argv[0] == "--" {
		argv = argv[1:]
	}
	switch {
	case len(argv) == 0 && c.URL == "":
		return usage("no server to run: give its command after --, as in %s mcp -- npx -y SERVER, or its address with --url",
			"no hay servidor que ejecutar: indica su comando tras --, como en %s mcp -- npx -y SERVIDOR, o su dirección con --url", programName)
	case len(argv) > 0 && c.given():
		return usage("--url and the flags of a remote server do not go with a command", "--url y las opciones de un servidor remoto no admiten un comando")
	}
	settings, cfg, err := c.options(a)
	if err != nil {
		return err
	}
	if c.Trust && !settings.Disabled && !cfg.StandIn("policy.trusted_servers", config.Origin{Layer: config.Flag, Where: "--trust"}) {
		c.Trust = false
		a.warn(cfg.Warnings[len(cfg.Warnings)-1:])
	}
	dir, _ := os.Getwd() // without one, the session treats paths as they come
	o := mcp.Options{
		Name: c.Name, Named: c.Name != "", Dir: dir, KeepStructured: c.KeepStructured, Hold: c.Hold,
		MaxMessage: cmp.Or(int(c.MaxMessage), mcp.DefaultMaxMessage), Log: a.stderr,
	}
	var remote *remoteServer
	if c.URL == "" {
		o.Name, o.Identity = cmp.Or(c.Name, mcp.ServerName(argv)), strings.Join(append([]string{dir}, argv...), "\x00")
		o.Instance = mcp.Instance(argv, append(os.Environ(), dir))
	} else {
		if remote, err = c.server(a, settings.StateDir); err != nil {
			return err
		}
		if c.Login || c.Logout {
			return remote.manageTokens(a, c.Login)
		}
		remote.describe(&o, c.ClientID)
	}
	if err := c.openSessions(a, settings, &o); err != nil {
		return err
	}

	var status int
	if remote != nil {
		status, err = mcp.Run(remote.connect(a, o.MaxMessage), a.stdin, a.stdout, o)
	} else {
		status, err = runServer(a, argv, o)
	}
	if err = cmp.Or(err, o.Session.Close()); err != nil {
		if failure := a.report(err); status == statusOK {
			status = failure
		}
	}
	return exitStatus(status)
}

// openSessions gives the proxy its session and, unless the user has named one, the
// means to follow the agent from conversation to conversation.
func (c *mcpCommand) openSessions(a *app, s pipeline.Options, o *mcp.Options) (err error) {
	if s.StateDir != "" {
		o.PinDir = filepath.Join(s.StateDir, "mcp")
	}
	if c.Trust {
		s.Policy.TrustedServers = append(s.Policy.TrustedServers, o.Name)
	}
	if c.HeaderFile != "" {
		s.Policy.ProtectedPaths = append(s.Policy.ProtectedPaths, c.HeaderFile)
	}
	s.OnEvent = func(e pipeline.Event) {
		if noticesToStderr(a)(e); e.Type == pipeline.EventTaint {
			fmt.Fprintf(a.stderr, "%s: %s\n", programName, a.say(
				"the gateway flagged result %d after it was delivered; the next destructive action will ask.",
				"la pasarela ha marcado el resultado %d cuando ya se había entregado; tendrás que confirmar la próxima acción destructiva.", e.Seq))
		}
	}
	if s.Name == "" && !s.Disabled {
		s.Name = agent.ProxySession(s.StateDir)
		if !agent.KnownParent(s.StateDir) {
			fmt.Fprintf(a.stderr, "%s: %s\n", programName, a.say(
				"the parent process is no known agent host. All the proxies that it starts share one session, so a question may quote what another of them read. "+
					"If it serves several users or conversations, give each its own with --session NAME or CENTINELA_SESSION.",
				"el proceso padre no es un agente conocido. Todos los proxies que inicie comparten una sesión, así que una pregunta puede citar lo que leyó otro. "+
					"Si atiende a varios usuarios o conversaciones, dale a cada uno la suya con --session NOMBRE o CENTINELA_SESSION."))
		}
		o.SessionName = s.Name
		o.Follow = func(args string) string { return agent.CallSession(s.StateDir, args) }
		o.Open = func(name string) (*pipeline.Session, error) {
			other := s
			if other.Name = name; s.Remote != nil {
				other.Remote = struct{ pipeline.Remote }{s.Remote} // without Close: that is for the first session
			}
			return pipeline.New(other)
		}
	}
	o.Session, err = startSession(a, s)
	return err
}

func runServer(a *app, argv []string, o mcp.Options) (status int, err error) {
	streams := child.Options{Stderr: os.Stderr}
	if o.Session.Disabled() {
		streams.Stdin, streams.Stdout = os.Stdin, os.Stdout
	}
	server, err := child.Start(argv, streams)
	switch {
	case err != nil:
		return child.StartStatus(err), err
	case o.Session.Disabled():
		return server.Wait(), nil
	}
	return mcp.Run(mcp.Stdio(server, o.MaxMessage), a.stdin, a.stdout, o)
}
