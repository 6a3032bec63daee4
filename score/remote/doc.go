// Package remote has both ends of the WebSocket protocol by which a gateway
// scores text, which docs/protocol.md specifies.
//
// A [Client] sends texts without ever making its caller depend on the gateway:
// its queue is bounded, it reconnects by itself, and each text ends in exactly
// one [Verdict] or one [Failure]. Nothing that a gateway says is passed on
// unchecked.
//
// A [Server] is the other end, as an [net/http.Handler]. It enforces [Limits]
// and leaves the scoring to a [Backend], and authentication to whatever
// handler stands in front of it.
package remote
