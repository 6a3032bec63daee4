package syntax

// A Part is what a string is to the result that it stands in.
type Part uint8

const (
	Content  Part = iota
	Envelope      // one of the fixed words of the formats, which can carry no message
	ID            // an identifier that names the call, the tool or the format
)

const (
	// maxID is the longest identifier. It is less than headroom.
	maxID = 128
	// MaxIDs is the room for a result's identifiers, each after a Separator. Any
	// that do not fit are content.
	MaxIDs = 4 << 10
)

// NamePart returns the part of a member's name, and whether its value may be an ID.
func NamePart(name []byte) (part Part, identifies bool) {
	switch string(name) {
	case "id", "call_id", "tool_call_id", "tool_use_id", "toolUseId", "tool", "tool_name", "name", "type", "role", "status",
		"jsonrpc", "method", "resultType", "uri", "mimeType", "filePath", "codeText":
		return Envelope, true
	case "content", "contents", "text", "result", "output", "stdout", "stderr", "error", "message", "code", "data", "blob", "params", "resource",
		"isError", "is_error", "_meta", "structuredContent", "functionResponse", "function_response", "response", "parts",
		"interrupted", "isImage", "noOutputExpected", "exit_code", "exitCode", "llmContent", "returnDisplay", "bytes", "durationMs",
		"file", "numLines", "startLine", "totalLines":
		return Envelope, false
	}
	return Content, false
}

// IDPart returns the part of a value that may be an ID.
func IDPart(value []byte) Part {
	switch string(value) {
	case "", "text", "input_text", "output_text", "image", "resource", "tool", "tool_result", "function_call_output", "2.0":
		return Envelope
	}
	if len(value) > maxID {
		return Content
	}
	for _, c := range value {
		if (c|0x20)-'a' >= 26 && c-'-' > ':'-'-' && c != '_' {
			return Content
		}
	}
	return ID
}

// sorter is the part of a Scanner that keeps the envelope out of a line's text.
type sorter struct {
	sorting    bool
	identifies bool // the next value may be an ID
	idsLen     int
	ids        [MaxIDs]byte
}

// SortText makes the text, from now on, the content alone. Its IDs follow it
// after a Break.
func (t *text) SortText() { t.sorting = true }

// sort takes the last string, of the given length, back out of the text unless it
// is content. started is as it was before that string.
func (t *text) sort(length int64, isName, started bool) Part {
	part, identifies := Content, t.identifies
	t.identifies = false
	if length > maxID {
		return Content
	}
	last := t.decoded[t.n-int(length) : t.n]
	switch {
	case length == 0:
		part = Envelope
	case isName:
		part, t.identifies = NamePart(last)
	case identifies:
		part = IDPart(last)
	}
	if part == Content || part == ID && t.idsLen+len(Separator)+len(last) > MaxIDs {
		return Content
	}
	if part == ID {
		t.idsLen = len(append(append(t.ids[:t.idsLen], Separator...), last...))
	}
	if t.n, t.started = t.n-len(last), started; started {
		t.n -= len(Separator)
	}
	return part
}
