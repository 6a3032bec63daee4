package main

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
	"centinela.example/centinela-pipe/pipeline"
	"centinela.example/centinela-pipe/score/remote"
)

const (
	scoringTokenVariable = "CENTINELA_GATEWAY_TOKEN" //nolint:gosec // a name
	adminTokenVariable   = "CENTINELA_ADMIN_TOKEN"   //nolint:gosec // a name
)

// gatewayFlags make a session send its results to a gateway as well.
type gatewayFlags struct {
	Gateway          string         `group:"Gateway" placeholder:"URL" help:"Have the gateway at URL score every result too, such as ws://127.0.0.1:8787/v1/score."`
	GatewayWait      *time.Duration `group:"Gateway" placeholder:"2s" help:"Hold each result this long at most for the gateway's score, and slow the input when the queue is full."`
	GatewayTokenFile string         `group:"Gateway" placeholder:"FILE" help:"Read the scoring token from FILE (default: CENTINELA_GATEWAY_TOKEN)."`
	GatewayCA        string         `group:"Gateway" name:"gateway-ca" placeholder:"FILE" help:"Trust the certificates in FILE, and no others, for wss://."`
	GatewayInsecure  bool           `group:"Gateway" help:"Allow plain ws:// beyond this machine."`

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
			return usagef("the --gateway-… flags need a gateway: add --gateway URL")
		}
		return nil
	}
	if f.GatewayWait != nil {
		if client.Wait = *f.GatewayWait; client.Wait < 0 {
			return usagef("--gateway-wait is %v: want a time such as 2s or 500ms", client.Wait)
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
		return usagef("the gateway's token: %w", err)
	}
	if path := cmp.Or(f.GatewayCA, cfg.CAFile); path != "" {
		if client.TLS, err = trustOnly(path); err != nil {
			return usagef("--gateway-ca: %w", err)
		}
	}
	c, err := remote.NewClient(client)
	if errors.Is(err, remote.ErrPlaintext) {
		return usagef("--gateway: %w; use wss://, or add --gateway-insecure if the network is yours", err)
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
		return "", fmt.Errorf("%s must hold the token and nothing else", path)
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
		return nil, fmt.Errorf("%s holds no certificate in PEM form", path)
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}

// fanOut is a gateway's client as a session sees it.
type fanOut struct{ *remote.Client }

func (f fanOut) Open() pipeline.RemoteText { return fanOutText{f.Client.Open()} }

type fanOutText struct{ *remote.Text }

func (t fanOutText) Send(tool string, done func(pipeline.RemoteScore, error)) {
	t.Text.Send(tool, func(v remote.Verdict, err error) {
		score := pipeline.RemoteScore{Score: v.Score, Threshold: v.Threshold, Rules: v.Rules}
		for _, span := range v.Unseen {
			score.Unseen += span[1] - span[0]
		}
		done(score, err)
	})
}
