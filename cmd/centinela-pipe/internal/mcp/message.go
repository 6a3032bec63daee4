package mcp

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
)

// JSON-RPC error codes.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeInvalidParams  = -32602
	codeInternal       = -32603
	// codeRefused is outside the ranges that JSON-RPC and MCP keep for themselves.
	codeRefused = -1
)

type messageKind uint8

const (
	// invalid is not JSON-RPC, or is not the same message to every parser.
	invalid messageKind = iota
	isRequest
	isNotification
	isResponse
)

// A message is one JSON-RPC message.
type message struct {
	*jsondoc.Doc
	kind                      messageKind
	method                    string
	id, params, result, fault jsondoc.Value
}

func newMessage(doc *jsondoc.Doc) *message {
	m, root := &message{Doc: doc}, doc.Root()
	var version, method jsondoc.Value
	for name, member := range root.Members() {
		switch name {
		case "jsonrpc":
			version = member
		case "method":
			method = member
		case "id":
			m.id = member
		case "params":
			m.params = member
		case "result":
			m.result = member
		case "error":
			m.fault = member
		}
	}
	m.method = method.Text()
	// Some libraries write null for the members that a message does not have.
	answered, failed := m.result.Exists() && (isSet(m.result) || !isSet(m.fault)), isSet(m.fault)
	switch {
	case version.Text() != "2.0" || root.Ambiguous("jsonrpc", "id", "method", "params", "result", "error"):
	case isSet(m.id) && !m.hasID():
	case isSet(method) && (m.method == "" || isSet(m.result) || failed):
	case isSet(method) && m.hasID():
		m.kind = isRequest
	case isSet(method):
		m.kind = isNotification
	case answered && !failed && m.hasID(), !answered && m.fault.Kind() == jsondoc.Object:
		m.kind = isResponse
	}
	return m
}

func isJSON(data []byte) bool {
	_, err := jsondoc.Parse(data)
	return err == nil
}

func isSet(v jsondoc.Value) bool { return v.Exists() && v.Kind() != jsondoc.Null }

func (m *message) hasID() bool { return m.id.Kind() == jsondoc.String || m.id.Kind() == jsondoc.Number }

// parseLine returns the message or the batch in a line. If the line was too long,
// is not JSON or is an empty batch, readable is false, and the messages are
// outlines, good only for their ids and methods.
func parseLine(l Delivery) (messages []*message, batch, readable bool) {
	doc, err := jsondoc.Parse(l.Data)
	if readable = err == nil && !l.TooLong; readable {
		blankBreaks(l.Data)
	} else if doc, err = jsondoc.Parse(outlineOf(l.Data).array()); err != nil {
		return nil, false, false
	}
	if doc.Root().Kind() != jsondoc.Array {
		return []*message{newMessage(doc)}, false, readable
	}
	for item := range doc.Root().Items() {
		if doc, err := jsondoc.Parse(item.Raw()); err == nil {
			messages = append(messages, newMessage(doc))
		}
	}
	return messages, true, readable && len(messages) > 0
}

// repack returns the lines that carry what is left of a line's messages: the
// line itself, if nothing has changed.
func repack(l Delivery, batch bool, messages []*message, left [][]byte) [][]byte {
	switch {
	case !batch || len(left) == 0:
		return left
	case slices.EqualFunc(messages, left, func(m *message, out []byte) bool { return bytes.Equal(m.Root().Raw(), out) }):
		return [][]byte{l.Data}
	}
	return [][]byte{array(left...)}
}

// IDKey is equal for ids that a client would take for the same. The TypeScript
// one converts to a number, so it takes "2" and 2.0 as answers to 2.
func IDKey(id jsondoc.Value) string {
	text := id.Text()
	if id.Kind() != jsondoc.String {
		text = string(id.Raw())
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil {
		return strconv.FormatFloat(n, 'g', -1, 64)
	}
	return text
}

// token returns an unguessable word.
func token() string { return strings.ToLower(rand.Text()) }

func array(items ...[]byte) []byte {
	return slices.Concat([]byte("["), bytes.Join(items, []byte(",")), []byte("]"))
}

func resultFor(id, result []byte) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, result)
}

func errorFor(id []byte, code int, text string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, code, jsondoc.Quote(text))
}

func notification(method string, params []byte) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","method":%s,"params":%s}`, jsondoc.Quote(method), params)
}
