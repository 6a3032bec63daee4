package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
	"centinela.example/centinela-pipe/score/remote"
)

const (
	scoringTokenVariable  = "CENTINELA_GATEWAY_TOKEN"  //nolint:gosec // a name
	adminTokenVariable    = "CENTINELA_ADMIN_TOKEN"    //nolint:gosec // a name
	sessionsTokenVariable = "CENTINELA_SESSIONS_TOKEN" //nolint:gosec // a name
)

// gatewayFlags make a session send its results to a gateway as well.
type gatewayFlags struct {
	Gateway          string         `group:"Gateway" placeholder:"URL" help:"Have the gateway at URL score every result too, such as ws://127.0.0.1:8787/v1/score." es:"Hace que la pasarela de URL, como ws://127.0.0.1:8787/v1/score, puntúe también cada resultado."`
	GatewayWait      *time.Duration `group:"Gateway" placeholder:"2s" help:"Hold each result this long at most for the gateway's score, and slow the input when the queue is full." es:"Tiempo máximo que cada resultado espera la puntuación de la pasarela; si la cola se llena, frena la entrada."`
	GatewayTokenFile string         `group:"Gateway" placeholder:"FILE" help:"Read the scoring token from FILE (default: CENTINELA_GATEWAY_TOKEN)." es:"Lee de ARCHIVO el token de puntuación (por defecto, CENTINELA_GATEWAY_TOKEN)."`
	GatewayCA        string         `group:"Gateway" name:"gateway-ca" placeholder:"FILE" help:"Trust the certificates in FILE, and no others, for wss://." es:"Con wss://, confía solo en los certificados de ARCHIVO."`
	GatewayInsecure  bool           `group:"Gateway" help:"Allow plain ws:// beyond this machine." es:"Permite ws:// sin cifrar fuera de este equipo."`

	// VouchTools says that tool names come from the agent's own program.
	VouchTools bool `kong:"-"`
	// ShortLived says that the process ends right after its one result, so that
	// a score is of no use unless it comes within the session's last wait.
	ShortLived bool `kong:"-"`
}

// lastWait is how long a session that is closing waits for a score.
const lastWait = time.Second

// override puts the flags over the files' settings.
func (f *gatewayFlags) override(cfg *config.Config) error {
	configured, wait := cfg.Gateway.URL, ""
	if f.GatewayWait != nil {
		wait = f.GatewayWait.String()
	}
	err := cmp.Or(
		fromFlag(cfg, "gateway.url", "--gateway", f.Gateway),
		fromFlag(cfg, "gateway.wait", "--gateway-wait", wait),
		fromFlag(cfg, "gateway.token_file", "--gateway-token-file", f.GatewayTokenFile),
		fromFlag(cfg, "gateway.ca_file", "--gateway-ca", f.GatewayCA),
		fromFlag(cfg, "gateway.insecure", "--gateway-insecure", ifGiven(f.GatewayInsecure)),
	)
	if configured != "" && cfg.Gateway.URL != configured {
		// The files' trust was in their own gateway.
		err = cmp.Or(err, fromFlag(cfg, "gateway.trust_false_alarms", "--gateway", "false"), fromFlag(cfg, "gateway.report_content", "--gateway", "false"))
	}
	if cfg.Gateway.URL == "" && (f.GatewayWait != nil || f.GatewayTokenFile != "" || f.GatewayCA != "" || f.GatewayInsecure) {
		return usage("the --gateway-… flags need a gateway: add --gateway URL", "las opciones --gateway-… necesitan una pasarela: añade --gateway URL")
	}
	return err
}

// connect gives o a gateway if the settings name one. Nothing is dialled before
// the first result.
func (f *gatewayFlags) connect(o *pipeline.Options, cfg *config.Config) error {
	if cfg.Gateway.URL == "" || cfg.Gateway.NoScore {
		return nil
	}
	patience := cfg.Gateway.Wait
	if f.ShortLived {
		patience = max(patience, lastWait)
	}
	// The rest is for the answer's way back.
	client, err := gatewayClient(gatewayOf(cfg), remote.ClientOptions{AnswerWithin: patience - min(patience/5, time.Second), VouchTools: f.VouchTools})
	if err == nil {
		o.Remote, o.RemoteWait = fanOut{client}, cfg.Gateway.Wait
	}
	return err
}

// gatewayOf returns the gateway's settings, without a token file if the variable wins.
func gatewayOf(cfg *config.Config) config.Gateway {
	g := cfg.Gateway
	if cfg.Origins("gateway.token_file")[0].Layer == config.Variable {
		g.TokenFile = ""
	}
	return g
}

// gatewayClient returns a client of g, with whatever else client sets.
func gatewayClient(g config.Gateway, client remote.ClientOptions) (_ *remote.Client, err error) {
	client.URL, client.Wait, client.AllowPlaintext = g.URL, g.Wait, g.Insecure
	if client.Token, err = chooseToken(g.TokenFile, scoringTokenVariable); err != nil {
		return nil, usage("the gateway's token: %w", "el token de la pasarela: %w", err)
	}
	if g.CAFile != "" {
		if client.TLS, err = trustOnly(g.CAFile); err != nil {
			return nil, usagef("--gateway-ca: %w", err)
		}
	}
	c, err := remote.NewClient(client)
	if errors.Is(err, remote.ErrPlaintext) {
		return nil, usage("--gateway: %w; use wss://, or add --gateway-insecure if the network is yours",
			"--gateway: %w; usa wss:// o, si la red es tuya, añade --gateway-insecure", err)
	} else if err != nil {
		return nil, usagef("--gateway: %w", err)
	}
	return c, nil
}

// chooseToken takes a token from the file at path or, without one, from the environment.
func chooseToken(path, variable string) (string, error) {
	if path == "" {
		return strings.TrimSpace(os.Getenv(variable)), nil
	}
	text, err := readSmallText(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(text)
	if token == "" || strings.ContainsAny(token, "\r\n") || strings.Contains(token, variable+"=") {
		return "", lang.Errorf("%s must hold the token and nothing else", "%s debe contener el token y nada más", path)
	}
	return token, nil
}

func readSmallText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, 4<<20), unicode.BOMOverride(transform.Nop)))
	return string(text), err
}

func trustOnly(path string) (*tls.Config, error) {
	text, err := readSmallText(path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM([]byte(text)) {
		return nil, lang.Errorf("%s holds no certificate in PEM form", "%s no contiene ningún certificado en formato PEM", path)
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}

// fanOut is a gateway's client as a session sees it.
type fanOut struct{ *remote.Client }

func (f fanOut) Open() pipeline.RemoteText { return fanOutText{f.Client.Open()} }

type fanOutText struct{ *remote.Text }

func (t fanOutText) Send(tool string, done func(pipeline.RemoteScore, error)) {
	t.Text.Send(tool, func(v remote.Verdict, err error) {
		done(gateway.RemoteScore(&v), err)
	})
}
