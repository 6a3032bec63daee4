package remote

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
)

// maxRouteReply is the size of the largest reply to [Client.Call].
const maxRouteReply = 4 << 20

// Call makes an HTTP request of a route beside the scoring one, such as "reports"
// for /v1/reports, with the same token and the same care as to where that goes. It
// returns the body of a reply with status 200. Any error is a [Failure].
func (c *Client) Call(ctx context.Context, method, route string, body []byte) ([]byte, error) {
	u, err := url.Parse(c.dialer.url)
	if err != nil {
		return nil, ErrProtocol
	}
	u = u.JoinPath("..", route)
	u.Scheme = "http" + u.Scheme[len("ws"):]
	request, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return nil, ErrProtocol
	}
	request.Header = c.dialer.options.HTTPHeader.Clone()
	if body != nil {
		request.Header.Set("Content-Type", "application/x-ndjson")
	}
	response, err := c.dialer.options.HTTPClient.Do(request)
	if err != nil {
		return nil, dialFailure(nil, err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxRouteReply+1))
	switch {
	case response.StatusCode == http.StatusTooManyRequests:
		return nil, ErrBusy
	case response.StatusCode != http.StatusOK:
		return nil, dialFailure(response, nil)
	case err != nil:
		return nil, dialFailure(nil, err)
	case len(reply) > maxRouteReply:
		return nil, ErrProtocol
	}
	return reply, nil
}
