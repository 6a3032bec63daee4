package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/agent"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/child"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp"
	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:    "mcp",
		summary: "Stand between an MCP client and a stdio server: wrap its results and confirm its risky calls.",
		examples: `
# In the client's settings, put this before the server's own command
centinela-pipe mcp -- npx -y @modelcontextprotocol/server-filesystem ~/notes

# Believe this server when it says that a tool only reads
centinela-pipe mcp --name wiki --trust -- ./wiki-server

# For a program that reads structuredContent itself
centinela-pipe mcp --keep-structured -- ./weather-server`,
		grammar: func() any { return new(mcpCommand) },
	})
}

type mcpCommand struct {
	Name           string   `placeholder:"NAME" help:"What to call the server in messages and in the policy (default: from its command)."`
	Trust          bool     `help:"Let the server's annotations mark a tool as harmless."`
	KeepStructured bool     `help:"Leave structuredContent and outputSchema in place. They are scanned but not wrapped."`
	Hold           bool     `help:"Never ask through the client; hold the call for 'centinela-pipe approve'."`
	MaxMessage     byteSize `placeholder:"SIZE" help:"Withhold a message longer than this (default 64MiB)."`
	sessionFlags   `embed:""`

	Server []string `arg:"" optional:"" passthrough:"partial" help:"The server's command and its arguments, after --."`
}

func (c *mcpCommand) Run(a *app) error {
	argv := c.Server
	if len(argv) > 0 && argv[0] == "--" {
		argv = argv[1:]
	}
	if len(argv) == 0 {
		return usagef("no server to run: give its command after --, as in %s mcp -- npx -y SERVER", programName)
	}
	dir, _ := os.Getwd() // without one, the session treats paths as they come
	o := mcp.Options{
		Name:           cmp.Or(c.Name, mcp.ServerName(argv)),
		Identity:       strings.Join(append([]string{dir}, argv...), "\x00"),
		Dir:            dir,
		KeepStructured: c.KeepStructured,
		Hold:           c.Hold,
		MaxMessage:     int(c.MaxMessage),
		Log:            a.stderr,
	}
	session, err := c.open(a, func(s *pipeline.Options) {
		if s.Name == "" && !s.Disabled {
			s.Name = agent.ProxySession(s.StateDir)
		}
		if s.StateDir != "" {
			o.PinDir = filepath.Join(s.StateDir, "mcp")
		}
		if c.Trust {
			s.Policy.TrustedServers = append(s.Policy.TrustedServers, o.Name)
		}
		s.OnEvent = func(e pipeline.Event) {
			if noticesToStderr(a)(e); e.Type == pipeline.EventTaint {
				_, _ = fmt.Fprintf(a.stderr, inLang(s.Lang,
					"%s: the gateway flagged result %d after it was delivered; the next destructive action will ask.\n",
					"%s: la pasarela señaló el resultado %d después de entregarlo; la próxima acción destructiva preguntará.\n"), programName, e.Seq)
			}
		}
	})
	if err != nil {
		return err
	}
	o.Session = session

	streams := child.Options{Stderr: os.Stderr}
	if session.Disabled() {
		streams.Stdin, streams.Stdout = os.Stdin, os.Stdout
	}
	server, err := child.Start(argv, streams)
	if err != nil {
		_ = session.Close()
		_, _ = fmt.Fprintf(a.stderr, "%s: %v\n", programName, err)
		return exitStatus(child.StartStatus(err))
	}
	return serveMCP(a, server, o)
}

func serveMCP(a *app, server *child.Process, o mcp.Options) (err error) {
	var status int
	if o.Session.Disabled() {
		status = server.Wait()
	} else {
		status, err = mcp.Run(server, a.stdin, a.stdout, o)
	}
	if err = cmp.Or(err, o.Session.Close()); err != nil {
		if failure := a.report(err); status == statusOK {
			status = failure
		}
	}
	return exitStatus(status)
}
