package gatewaytest

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// A Relay carries connections to a [Redis], and can hold back what is sent to it,
// as a stalled server or network does.
type Relay struct {
	URL string

	stall atomic.Pointer[stall]
}

type stall struct {
	at      []byte
	resumed chan struct{}
	held    sync.RWMutex // read-locked for each write that is held
}

// Relay returns a relay that lasts until the test ends.
func (r *Redis) Relay(t testing.TB) *Relay {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	address, _ := url.Parse(r.URL)
	address.Host = listener.Addr().String()
	relay := &Relay{URL: address.String()}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay.carry(client, r.port)
		}
	}()
	return relay
}

// Stall holds back every write that contains text. Once resume has returned, Redis
// has had all of them whose senders had given up, and has answered.
func (r *Relay) Stall(text string) (resume func()) {
	s := &stall{at: []byte(text), resumed: make(chan struct{})}
	r.stall.Store(s)
	return func() {
		r.stall.Store(nil)
		close(s.resumed)
		s.held.Lock()
		defer s.held.Unlock()
	}
}

func (r *Relay) carry(client net.Conn, port int) {
	defer client.Close()
	server, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: port})
	if err != nil {
		return
	}
	defer server.Close()
	answered := make(chan struct{})
	go func() {
		_, _ = io.Copy(client, server)
		close(answered)
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		if s := r.stall.Load(); s != nil && bytes.Contains(buffer[:n], s.at) {
			s.held.RLock()
			defer s.held.RUnlock()
			<-s.resumed
			_, _ = server.Write(buffer[:n])
			_ = server.CloseWrite()
			<-answered
			return
		}
		_, _ = server.Write(buffer[:n])
	}
}
