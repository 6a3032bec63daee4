// Package otlp sends incidents to an OpenTelemetry collector as log records, by
// OTLP/HTTP with JSON. OpenTelemetry's own exporter would bring Protobuf and gRPC
// into the start-up of every hook.
package otlp

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/net/http/httpguts"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/incident"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

const serviceName = "centinela-pipe"

// Options configure a [Client].
type Options struct {
	// URL is the whole address, which usually ends in /v1/logs.
	URL string
	// Headers and Resource are lists of key=value, as in OpenTelemetry's variables.
	Headers, Resource string
	// Service and Version name this program.
	Service, Version string
	TLS              *tls.Config
}

// A Client sends to one collector.
type Client struct {
	url      *url.URL
	header   http.Header
	resource []attribute
	http     *http.Client
}

// New checks the options. Its errors quote none, since they may hold secrets.
func New(o Options) (*Client, error) {
	u, err := url.Parse(o.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, lang.Errorf("want the URL of a collector's HTTP port, such as http://127.0.0.1:4318", "debe ser la URL del puerto HTTP de un colector, como http://127.0.0.1:4318")
	}
	c := &Client{url: u, header: http.Header{}, http: &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: o.TLS, IdleConnTimeout: 30 * time.Second},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	headers, ok := pairs(o.Headers)
	for name, value := range headers {
		ok = ok && httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
		c.header.Set(name, value)
	}
	resource, resourceOK := pairs(o.Resource)
	if !ok || !resourceOK {
		return nil, lang.Errorf("want headers and resource attributes as key=value,key=value", "las cabeceras y los atributos del recurso deben tener la forma clave=valor,clave=valor")
	}
	c.header.Set("Content-Type", "application/json")
	c.header.Set("User-Agent", serviceName+"/"+o.Version)
	resource["service.name"] = cmp.Or(o.Service, resource["service.name"], serviceName)
	resource["service.version"] = cmp.Or(resource["service.version"], o.Version)
	for _, key := range slices.Sorted(maps.Keys(resource)) {
		c.resource = append(c.resource, attribute{key, text(strings.ToValidUTF8(resource[key], "\uFFFD"))})
	}
	return c, nil
}

func pairs(list string) (all map[string]string, ok bool) {
	all = map[string]string{}
	for pair := range strings.SplitSeq(list, ",") {
		key, value, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(value))
		switch key = strings.TrimSpace(key); {
		case key == "" && !found:
		case key == "" || !found || err != nil:
			return all, false
		default:
			all[key] = value
		}
	}
	return all, true
}

// String says where the collector is, without any secret.
func (c *Client) String() string { return c.url.Scheme + "://" + c.url.Host + c.url.Path }

// Close drops idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// A Refusal is an answer after which the records are worth sending again.
type Refusal struct {
	Status int
	// RetryAfter is how long the collector asks to be left alone, or 0.
	RetryAfter time.Duration
}

func (r Refusal) Error() string { return fmt.Sprintf("the collector answers with status %d", r.Status) }

// Send exports incidents, and returns how many the collector has rejected for good.
//
// OTLP has a client drop its records after most errors. Here they are dropped only
// if they are at fault themselves: a wrong key or path is mended, and they then arrive.
func (c *Client) Send(ctx context.Context, incidents []*incident.Incident) (rejected int, err error) {
	body, err := json.Marshal(request(c.resource, incidents), json.Deterministic(true))
	if err != nil {
		return 0, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	post.Header = c.header.Clone()
	response, err := c.http.Do(post)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return 0, failure.Err // without the URL's query
	} else if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status decides

	switch status := response.StatusCode; {
	case status/100 == 2:
		return partlyRejected(reply, len(incidents)), nil
	case status == http.StatusRequestEntityTooLarge && len(incidents) > 1:
		half := len(incidents) / 2
		if rejected, err = c.Send(ctx, incidents[:half]); err != nil {
			return 0, err
		}
		more, err := c.Send(ctx, incidents[half:])
		return rejected + more, err
	case status == http.StatusRequestEntityTooLarge,
		// Any other 400 is a server's that does not speak OTLP, or wants TLS.
		status == http.StatusBadRequest && strings.HasPrefix(response.Header.Get("Content-Type"), "application/json"):
		return len(incidents), nil
	}
	return 0, Refusal{response.StatusCode, retryAfter(response.Header.Get("Retry-After"))}
}

func partlyRejected(reply []byte, sent int) int {
	var answer struct {
		Partial struct {
			Rejected any `json:"rejectedLogRecords"` // a string or a number
		} `json:"partialSuccess"`
	}
	_ = json.Unmarshal(reply, &answer) // an empty reply is a full success
	n, _ := strconv.Atoi(fmt.Sprint(answer.Partial.Rejected))
	return min(max(n, 0), sent)
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 16); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
