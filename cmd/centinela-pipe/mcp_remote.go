package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"syscall"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp/oauth"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp/origin"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp/streamable"
	"centinela.example/centinela-pipe/pipeline"
)

// remoteFlags are those of a server that is reached over HTTP. No credential is
// ever a flag's value, which any process could read.
type remoteFlags struct {
	URL        string   `group:"HTTP" placeholder:"URL" help:"Reach the server over Streamable HTTP instead of running it." es:"Conecta con el servidor por Streamable HTTP en vez de ejecutarlo."`
	HeaderFile string   `group:"HTTP" placeholder:"FILE" help:"Send the headers in FILE, one 'Name: value' a line." es:"Envía las cabeceras de ARCHIVO, una «Nombre: valor» por línea."`
	HeaderEnv  []string `group:"HTTP" placeholder:"NAME=VAR" sep:"none" help:"Send the header NAME with the value of the variable VAR; may be repeated." es:"Envía la cabecera NOMBRE con el valor de la variable VAR; se puede repetir."`
	BearerEnv  string   `group:"HTTP" placeholder:"VAR" help:"Send the bearer token that the variable VAR holds." es:"Envía el token que contiene la variable VAR."`

	Login           bool     `group:"HTTP" xor:"login" help:"Sign in with OAuth, store the tokens and exit." es:"Inicia sesión con OAuth, guarda los tokens y termina."`
	Logout          bool     `group:"HTTP" xor:"login" help:"Delete the stored tokens and exit." es:"Borra los tokens guardados y termina."`
	Scope           []string `group:"HTTP" placeholder:"SCOPE" help:"Ask for this OAuth scope instead of those that the server suggests; may be repeated." es:"Pide este ámbito de OAuth en vez de los que sugiere el servidor; se puede repetir."`
	ClientID        string   `group:"HTTP" placeholder:"ID" help:"Sign in as this OAuth client instead of registering one." es:"Inicia sesión como este cliente de OAuth en vez de registrar uno."`
	ClientSecretEnv string   `group:"HTTP" placeholder:"VAR" help:"The variable that holds that client's secret." es:"La variable que contiene el secreto de ese cliente."`
	CallbackPort    uint16   `group:"HTTP" placeholder:"N" help:"Have the browser return to http://127.0.0.1:N/callback (default: any free port)." es:"Hace que el navegador vuelva a http://127.0.0.1:N/callback (por defecto, cualquier puerto libre)."`
}

func (f *remoteFlags) given() bool { return !reflect.ValueOf(*f).IsZero() }

// A remoteServer is what the flags describe.
type remoteServer struct {
	url    *url.URL
	header http.Header
	auth   *oauth.Client // nil if the user's headers stand in for it, or a token could not be sent
}

// server checks the flags. Its errors are usage errors.
func (f *remoteFlags) server(a *app, stateDir string) (*remoteServer, error) {
	header, err := f.header()
	if err != nil {
		return nil, err
	}
	wantsOAuth := f.Login || f.ClientID != "" || f.ClientSecretEnv != "" || len(f.Scope) > 0 || f.CallbackPort != 0
	address, err := streamable.ParseURL(strings.TrimSpace(f.URL), len(header) > 0 || wantsOAuth)
	if err != nil {
		return nil, usage("--url: %w", "--url: %w", err)
	}
	s := &remoteServer{url: address, header: header}
	hasToken := header.Get("Authorization") != ""
	switch {
	case hasToken && wantsOAuth:
		return nil, usage("an Authorization header and OAuth exclude each other", "no se pueden usar a la vez OAuth y una cabecera Authorization")
	case f.ClientSecretEnv != "" && f.ClientID == "":
		return nil, usage("--client-secret-env needs --client-id", "--client-secret-env necesita --client-id")
	case stateDir == "" && wantsOAuth:
		return nil, usage("there is no folder for the tokens: give --state-dir", "no hay carpeta para los tokens: indica --state-dir")
	case hasToken && !f.Logout || stateDir == "" || !origin.IsSecure(address):
		return s, nil
	}
	s.auth = &oauth.Client{
		Server: address, Dir: filepath.Join(stateDir, "mcp", "tokens"), ClientID: f.ClientID, Port: int(f.CallbackPort),
		Scopes: strings.Fields(strings.Join(f.Scope, " ")), Lang: a.lang(), Log: s.logger(a),
		Browse: func(page string) {
			fmt.Fprintf(a.stderr, "%s: %s\n", programName, a.say("to sign in to %s, open %s", "para iniciar sesión en %s, abre %s", address.Host, pipeline.Escape(page)))
			openBrowser(page)
		},
	}
	if f.ClientSecretEnv != "" {
		s.auth.ClientSecret, err = secretIn("--client-secret-env", f.ClientSecretEnv)
	}
	return s, err
}

func (f *remoteFlags) header() (http.Header, error) {
	header := http.Header{}
	if f.HeaderFile != "" {
		file, err := os.Open(f.HeaderFile)
		if err == nil {
			defer file.Close()
			err = streamable.ReadHeaders(header, file)
		}
		if err != nil {
			return nil, usage("--header-file: %w", "--header-file: %w", err)
		}
	}
	add := func(flag, name, prefix, variable string) error {
		value, err := secretIn(flag, variable)
		if err != nil {
			return err
		}
		if err := streamable.AddHeader(header, name, prefix+strings.TrimPrefix(value, prefix)); err != nil {
			return usage("%s: %w", "%s: %w", flag, err)
		}
		return nil
	}
	for _, pair := range f.HeaderEnv {
		name, variable, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, usage("--header-env: want NAME=VAR, such as X-Api-Key=WIKI_KEY", "--header-env: debe ser NOMBRE=VAR, como X-Api-Key=WIKI_KEY")
		}
		if err := add("--header-env", name, "", variable); err != nil {
			return nil, err
		}
	}
	if f.BearerEnv != "" {
		return header, add("--bearer-env", "Authorization", "Bearer ", f.BearerEnv)
	}
	return header, nil
}

// secretIn reads a variable. The error does not name it, since what was given as
// its name is often the secret itself.
func secretIn(flag, variable string) (string, error) {
	if value := strings.TrimSpace(os.Getenv(strings.TrimSpace(variable))); value != "" {
		return value, nil
	}
	return "", usage("%s: the variable is empty or not set. Give its name, without $, and set it in the server's env block",
		"%s: la variable está vacía o no existe. Indica su nombre, sin $, y defínela en el bloque env del servidor", flag)
}

func (s *remoteServer) logger(a *app) func(error) {
	return func(err error) {
		fmt.Fprintf(a.stderr, "%s: %s: %s\n", programName, s.url.Host, pipeline.Escape(a.lang().Error(err)))
	}
}

// describe names the server for the proxy.
func (s *remoteServer) describe(o *mcp.Options, clientID string) {
	settings := []string{clientID}
	for name := range s.header {
		settings = append(settings, name+": "+s.header.Get(name))
	}
	o.Name, o.Identity, o.Instance = cmp.Or(o.Name, s.url.Hostname()), s.url.String(), mcp.Instance([]string{s.url.String()}, settings)
}

// manageTokens carries out --login or --logout.
func (s *remoteServer) manageTokens(a *app, login bool) (err error) {
	message, had := a.say("signed in to %s", "has iniciado sesión en %s", s.url.Host), false
	if login {
		err = s.auth.SignIn(context.Background(), s.header)
	} else {
		if s.auth != nil {
			had, err = s.auth.SignOut(context.Background())
		}
		if message = a.say("no tokens are stored for that address", "no hay tokens guardados para esa dirección"); had {
			message = a.say("the tokens for %s are deleted", "se han borrado los tokens de %s", s.url.Host)
		}
	}
	if err != nil {
		s.logger(a)(err)
		return exitStatus(statusFailure)
	}
	_, err = fmt.Fprintf(a.stderr, "%s: %s\n", programName, message)
	return err
}

// connect returns the transport, which a signal to end closes.
func (s *remoteServer) connect(a *app, maxMessage int) mcp.Transport {
	o := streamable.Options{URL: s.url, Header: s.header, MaxMessage: maxMessage, Log: s.logger(a)}
	if s.auth != nil {
		o.Auth = s.auth
	}
	transport := streamable.New(o)
	signal.Ignore(syscall.SIGPIPE) // a client that has gone is an error, after which the session is ended
	ctx, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		restore()
		transport.Close()
	})
	return transport
}

// openBrowser tries to show a page. Its address has been printed, so failing is no fault.
func openBrowser(page string) {
	argv := []string{"xdg-open"}
	switch browser := os.Getenv("BROWSER"); {
	case browser != "":
		argv = []string{browser}
	case runtime.GOOS == "darwin":
		argv = []string{"open"}
	case runtime.GOOS == "windows":
		argv = []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	if cmd := exec.Command(argv[0], append(argv[1:], page)...); cmd.Start() == nil {
		go func() { _ = cmd.Wait() }()
	}
}
