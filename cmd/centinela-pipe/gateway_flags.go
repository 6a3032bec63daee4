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

// connect gives o a gateway if the flags or the configuration name one. Nothing
// is dialled before the first result.
func (f *gatewayFlags) connect(o *pipeline.Options, cfg config.Gateway) error {
	client := remote.ClientOptions{
		URL: cmp.Or(f.Gateway, cfg.URL), Wait: cfg.Wait,
		AllowPlaintext: f.GatewayInsecure || cfg.Insecure, VouchTools: f.VouchTools,
	}
	if client.URL == "" {
		if f.GatewayWait != nil || f.GatewayTokenFile != "" || f.GatewayCA != "" || f.GatewayInsecure {
			return usage("the --gateway-… flags need a gateway: add --gateway URL", "las opciones --gateway-… necesitan una pasarela: añade --gateway URL")
		}
		return nil
	}
	if f.GatewayWait != nil {
		if client.Wait = *f.GatewayWait; client.Wait < 0 {
			return usage("--gateway-wait is %v: want a time such as 2s or 500ms", "--gateway-wait no admite %v: debe ser una duración, como 2s o 500ms", client.Wait)
		}
	}
	patience := client.Wait
	if f.ShortLived {
		patience = max(patience, lastWait)
	}
	// The rest is for the answer's way back.
	client.AnswerWithin = patience - min(patience/5, time.Second)

	var err error
	if client.Token, err = chooseToken(f.GatewayTokenFile, scoringTokenVariable, cfg.TokenFile); err != nil {
		return usage("the gateway's token: %w", "el token de la pasarela: %w", err)
	}
	if path := cmp.Or(f.GatewayCA, cfg.CAFile); path != "" {
		if client.TLS, err = trustOnly(path); err != nil {
			return usagef("--gateway-ca: %w", err)
		}
	}
	c, err := remote.NewClient(client)
	if errors.Is(err, remote.ErrPlaintext) {
		return usage("--gateway: %w; use wss://, or add --gateway-insecure if the network is yours",
			"--gateway: %w; usa wss:// o, si la red es tuya, añade --gateway-insecure", err)
	} else if err != nil {
		return usagef("--gateway: %w", err)
	}
	o.Remote, o.RemoteWait = fanOut{c}, client.Wait
	return nil
}

// chooseToken takes a token from the file that a flag names, or else from the
// environment, or else from the file that the configuration names.
func chooseToken(flagFile, variable, configFile string) (string, error) {
	if token := strings.TrimSpace(os.Getenv(variable)); flagFile == "" && (token != "" || configFile == "") {
		return token, nil
	}
	path := cmp.Or(flagFile, configFile)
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
