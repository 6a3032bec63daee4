package mcp

// Limits on an outline, which is written by whoever sent too much.
const (
	maxOutline       = 64 << 10
	maxOutlineString = 1 << 10
	maxOutlined      = 1 << 10
)

// An outline finds the objects in a line that cannot be parsed or kept, whatever
// stands around them. Of each it keeps the top level, with nested values emptied.
// That gives its id, so that its request can be answered; TypeScript servers put
// the id last.
type outline struct {
	text  []byte   // the objects so far, with commas between
	spans [][2]int // where they lie in the line

	offset, start     int // in the line: of the next byte, and of the open object
	complete          int // the length of text without that object
	depth             int
	named             bool // the open object has begun with a name, as one in JSON does
	inString, escaped bool
	stringStart       int // in text
}

func outlineOf(data []byte) *outline {
	o := new(outline)
	o.write(data)
	return o
}

// array returns the objects as a JSON array, if the line was anything like JSON.
func (o *outline) array() []byte { return array(o.text[:max(0, o.complete-1)]) }

func (o *outline) write(p []byte) {
	for _, c := range p {
		if o.depth == 1 && !o.named && c > ' ' {
			if o.named = c == '"'; !o.named {
				o.depth, o.text = 0, o.text[:o.complete]
			}
		}
		if o.offset++; o.depth > 0 || c == '{' {
			o.take(c)
		}
	}
}

func (o *outline) take(c byte) {
	keep := o.depth <= 1
	switch {
	case o.escaped:
		o.escaped = false
	case o.inString && c == '\\':
		o.escaped = true
	case o.inString && c == '"':
		if o.inString = false; keep && len(o.text)-o.stringStart > maxOutlineString {
			o.text = o.text[:o.stringStart+1]
		}
	case o.inString:
	case c == '"':
		o.inString, o.stringStart = true, len(o.text)
	case c == '{' || c == '[':
		if o.depth++; o.depth == 1 {
			o.start, o.named = o.offset-1, false
		}
	case c == '}' || c == ']':
		o.depth--
		keep = o.depth <= 1
	case c <= ' ':
		keep = false
	}
	overlong := o.inString && len(o.text)-o.stringStart > maxOutlineString
	if keep && !overlong && len(o.text) < maxOutline {
		o.text = append(o.text, c)
	}
	if o.depth > 0 {
		return
	}
	if len(o.spans) < maxOutlined {
		o.spans = append(o.spans, [2]int{o.start, o.offset})
	}
	if len(o.text) < maxOutline && isJSON(o.text[o.complete:]) {
		o.text = append(o.text, ',')
		o.complete = len(o.text)
	}
	o.text = o.text[:o.complete]
}
