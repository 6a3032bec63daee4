// Package wire encodes and decodes the messages of the scoring protocol, which
// docs/protocol.md specifies. It trusts nothing that it decodes.
package wire

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	// Version is the version of the protocol, and Subprotocol its name in the
	// WebSocket handshake.
	Version     = 1
	Subprotocol = "centinela.score.v1"

	// MaxID is the highest id that every JSON parser reads exactly.
	MaxID = 1<<53 - 1
	// MaxTool is the length of the longest tool name, in bytes.
	MaxTool = 255
	// MaxHeader is the most that a binary message holds besides its text.
	MaxHeader = fixedHeader + firstHeader + MaxTool

	fixedHeader = 1 + 8
	firstHeader = 4 + 1
)

const (
	flagFirst = 1 << iota
	flagLast
	flagZstd
	flagVouched
	flagsKnown = 1<<iota - 1
)

// ErrMalformed means that a message breaks the protocol.
var ErrMalformed = errors.New("malformed message")

// A Piece is one message from a client: all of a text, or part of one.
type Piece struct {
	ID          uint64
	First, Last bool
	Zstd        bool // Data is compressed
	// Tool, Vouched and Wait travel with the first piece only.
	Tool    string
	Vouched bool
	Wait    time.Duration
	Data    []byte
}

// Append appends the piece's binary form to dst. A tool name that does not fit
// is left out, since part of a name could be another tool's.
func (p *Piece) Append(dst []byte) []byte {
	flags := bit(p.First, flagFirst) | bit(p.Last, flagLast) | bit(p.Zstd, flagZstd) | bit(p.First && p.Vouched, flagVouched)
	dst = binary.BigEndian.AppendUint64(append(dst, flags), p.ID)
	if p.First {
		tool := p.Tool
		if len(tool) > MaxTool {
			tool = ""
		}
		dst = binary.BigEndian.AppendUint32(dst, uint32(min(p.Wait.Milliseconds(), math.MaxUint32)))
		dst = append(append(dst, byte(len(tool))), tool...)
	}
	return append(dst, p.Data...)
}

func bit(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

// ParseBinary decodes a binary message. The piece's Data points into b.
func ParseBinary(b []byte) (Piece, error) {
	if len(b) < fixedHeader {
		return Piece{}, ErrMalformed
	}
	flags := b[0]
	p := Piece{
		ID:    binary.BigEndian.Uint64(b[1:]),
		First: flags&flagFirst != 0, Last: flags&flagLast != 0,
		Zstd: flags&flagZstd != 0, Vouched: flags&flagVouched != 0,
	}
	b = b[fixedHeader:]
	if flags&^flagsKnown != 0 || p.ID == 0 || p.ID > MaxID || p.Vouched && !p.First {
		return Piece{}, ErrMalformed
	}
	if p.First {
		if len(b) < firstHeader || len(b) < firstHeader+int(b[4]) {
			return Piece{}, ErrMalformed
		}
		end := firstHeader + int(b[4])
		p.Wait = time.Duration(binary.BigEndian.Uint32(b)) * time.Millisecond
		p.Tool, b = string(b[firstHeader:end]), b[end:]
	}
	p.Data = b
	return p, nil
}

// ParseJSON decodes a text message, which holds a whole text.
func ParseJSON(b []byte) (Piece, error) {
	var m struct {
		Type    string  `json:"type"`
		ID      uint64  `json:"id"`
		Tool    string  `json:"tool"`
		Vouched bool    `json:"vouched"`
		Wait    uint32  `json:"wait_ms"`
		Text    *string `json:"text"`
	}
	err := json.Unmarshal(b, &m, lenientText())
	if err != nil || m.Type != TypeScore || m.ID == 0 || m.ID > MaxID || m.Text == nil || len(m.Tool) > MaxTool {
		return Piece{}, ErrMalformed
	}
	return Piece{
		ID: m.ID, First: true, Last: true,
		Tool: m.Tool, Vouched: m.Vouched, Wait: time.Duration(m.Wait) * time.Millisecond,
		Data: []byte(*m.Text),
	}, nil
}
