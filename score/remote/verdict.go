package remote

import "centinela.example/centinela-pipe/score/remote/internal/wire"

// A Verdict is a gateway's answer about one text. Scores run from 0 to 1.
type Verdict struct {
	// Score flags the text if it is at or above Threshold.
	Score, Threshold float64
	// Rules are the ids of up to 16 rules and signals behind the score.
	Rules []string
	// Embedded is the score of the gateway's embedded detector, and Model that
	// of its language model, or nil if none read the text.
	Embedded float64
	Model    *float64
	// Unseen are up to 64 ranges of bytes, as start and end and in order, that
	// the language model was meant to read and did not.
	Unseen [][2]int64
	// ConfigVersion is the version of the configuration that was applied.
	ConfigVersion int64
}

func (v *Verdict) reply(id uint64) *wire.Reply {
	return &wire.Reply{
		Type: wire.TypeScore, ID: id,
		Score: &v.Score, Threshold: &v.Threshold, Rules: v.Rules[:min(len(v.Rules), wire.MaxRules)],
		Embedded: &v.Embedded, Model: v.Model, Unseen: v.Unseen, ConfigVersion: v.ConfigVersion,
	}
}

func verdictOf(r *wire.Reply) Verdict {
	v := Verdict{Score: *r.Score, Threshold: *r.Threshold, Rules: r.Rules, Model: r.Model, Unseen: r.Unseen, ConfigVersion: r.ConfigVersion}
	if r.Embedded != nil {
		v.Embedded = *r.Embedded
	}
	return v
}

// A Failure is the reason why a text has no verdict. Its value is a stable code,
// and its message never holds anything that the peer wrote.
type Failure string

// Refusals by a server. Their values are the protocol's error codes.
const (
	ErrMessageTooLarge      Failure = "message_too_large"
	ErrDecompressedTooLarge Failure = "decompressed_too_large"
	ErrTextTooLarge         Failure = "text_too_large"
	ErrTooManyConnections   Failure = "too_many_connections"
	ErrRateLimited          Failure = "rate_limited"
	ErrBusy                 Failure = "busy"
	ErrProtocol             Failure = "protocol"
)

// Failures that a client finds by itself.
const (
	ErrUnreachable  Failure = "unreachable"
	ErrUnauthorized Failure = "unauthorized"
	ErrRedirected   Failure = "redirected"
	ErrCertificate  Failure = "certificate"
	ErrNotReady     Failure = "not_ready"
	ErrTimeout      Failure = "timeout"
	ErrQueueFull    Failure = "queue_full"
	ErrSpool        Failure = "spool"
	ErrClosed       Failure = "closed"
)

// Error describes the failure in English.
func (f Failure) Error() string { english, _ := f.describe(); return english }

// Spanish describes the failure in Spanish.
func (f Failure) Spanish() string { _, spanish := f.describe(); return spanish }

func (f Failure) describe() (english, spanish string) {
	switch f {
	case ErrMessageTooLarge:
		return "a message is over the gateway's limits.max_message_bytes", "un mensaje supera limits.max_message_bytes de la pasarela"
	case ErrDecompressedTooLarge:
		return "a piece decompresses to more than the gateway's limits.max_decompressed_bytes", "un fragmento descomprimido supera limits.max_decompressed_bytes de la pasarela"
	case ErrTextTooLarge:
		return "the text is over the gateway's limits.max_text_bytes", "el texto supera limits.max_text_bytes de la pasarela"
	case ErrTooManyConnections:
		return "the gateway is at its limits.max_connections", "la pasarela ha llegado a limits.max_connections"
	case ErrRateLimited:
		return "this address is over the gateway's limits.texts_per_second", "esta dirección supera limits.texts_per_second de la pasarela"
	case ErrBusy:
		return "the gateway is too busy", "la pasarela está demasiado ocupada"
	case ErrProtocol:
		return "the peer does not follow the protocol " + wire.Subprotocol + "; check the URL, which ends in /v1/score",
			"el otro extremo no sigue el protocolo " + wire.Subprotocol + "; revisa la URL, que termina en /v1/score"
	case ErrUnreachable:
		return "the gateway cannot be reached", "no se puede conectar con la pasarela"
	case ErrUnauthorized:
		return "the gateway refused the token; set CENTINELA_GATEWAY_TOKEN to its scoring token",
			"la pasarela rechazó el token; pon su token de puntuación en CENTINELA_GATEWAY_TOKEN"
	case ErrRedirected:
		return "the gateway answered with a redirect, which is never followed; give its final URL",
			"la pasarela respondió con una redirección, que nunca se sigue; indica su URL final"
	case ErrCertificate:
		return "the gateway's TLS certificate is not trusted; give its authority with --gateway-ca",
			"el certificado TLS de la pasarela no es de confianza; indica su autoridad con --gateway-ca"
	case ErrNotReady:
		return "the gateway is starting or stopping", "la pasarela se está iniciando o deteniendo"
	case ErrTimeout:
		return "the gateway did not answer in time", "la pasarela no respondió a tiempo"
	case ErrQueueFull:
		return "the queue to the gateway is full; --gateway-wait slows the input instead",
			"la cola hacia la pasarela está llena; --gateway-wait frena la entrada en su lugar"
	case ErrSpool:
		return "a long text could not be kept in a temporary file; check TMPDIR", "no se pudo guardar un texto largo en un archivo temporal; revisa TMPDIR"
	case ErrClosed:
		return "the gateway had not answered when the session ended", "la pasarela no había respondido al terminar la sesión"
	}
	return "the gateway refused the text", "la pasarela rechazó el texto"
}

// refusal is the failure for a code that a server sent. An unknown code is the
// peer's own text, and goes no further.
func refusal(code string) Failure {
	switch f := Failure(code); f {
	case ErrMessageTooLarge, ErrDecompressedTooLarge, ErrTextTooLarge, ErrTooManyConnections, ErrRateLimited, ErrBusy, ErrProtocol:
		return f
	}
	return "refused"
}
