package mcp

import (
	"slices"
	"time"

	"centinela.example/centinela-pipe/pipeline"
)

// maxConversations is how many the proxy remembers. A forgotten one's session is
// in its files, and is opened again.
const maxConversations = 64

// A conversation is one of those that the client's process carries on.
type conversation struct {
	*pipeline.Session
	name      string
	ruleGiven bool      // in the server's instructions
	lastWrap  time.Time // of the latest wrapped result
	// warned is the standing taint that it has been given.
	warned *pipeline.Cause
}

// follow makes current the conversation of a request, and returns it. args is as
// for [Options.Follow].
func (p *proxy) follow(args string) *conversation {
	if p.Follow != nil {
		p.current = p.conversation(p.Follow(args))
	}
	c := p.current
	if c.warned != p.standing {
		c.warned = p.standing
		p.tell(c.Taint(*p.standing))
	}
	return c
}

func (p *proxy) conversation(name string) *conversation {
	if name == p.first.name {
		return p.first
	}
	if at := slices.IndexFunc(p.others, func(c *conversation) bool { return c.name == name }); at >= 0 {
		return p.others[at]
	}
	session, err := p.Open(name)
	if err != nil {
		p.logf("%v", err)
		return p.current
	}
	c := &conversation{Session: session, name: name}
	p.others = append(p.others[max(0, len(p.others)+1-maxConversations):], c)
	return c
}

// stand taints every other conversation, as it comes, for something that they all
// see: the client asks for instructions and tools once.
func (p *proxy) stand(in *conversation, cause pipeline.Cause) {
	p.standing = &cause
	in.warned = p.standing
}

// closeOthers waits for the scores that the later conversations still expect.
func (p *proxy) closeOthers() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.others {
		_ = c.Close() // they own nothing that could fail to close
	}
}
