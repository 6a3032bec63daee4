package stream

import (
	"bytes"
	"fmt"

	"centinela.example/centinela-pipe/frame"
)

// controlType returns the type of a control line, or "" for any other.
func controlType(parser *frame.Parser, line frame.Line, f *frame.Frame) string {
	if !f.IsJSON() {
		return ""
	}
	got := parser.Field(line, f, frame.FieldType)
	for _, known := range [...]string{UserTurn, Reasoning, ToolCall, Answer} {
		if string(got) == known {
			return known
		}
	}
	return ""
}

// mayBeControl is false of most results, which so are parsed only once. A line that
// gives two types has none. data is nil for a line that is not in memory.
func mayBeControl(data []byte) bool {
	if bytes.HasPrefix(data, []byte(`{"type":"tool_result"`)) || bytes.HasPrefix(data, []byte(`{"type": "tool_result"`)) {
		return false
	}
	return data == nil || bytes.Contains(data, []byte(`ype"`)) || bytes.Contains(data, []byte(`\u00`))
}

func readControl(parser *frame.Parser, line frame.Line, f *frame.Frame, number int64) (Control, error) {
	c := Control{Type: controlType(parser, line, f), Number: number}
	c.ID = string(parser.Field(line, f, frame.FieldID))
	if line.Size() > MaxControl {
		return c, nil
	}
	buf := bytes.NewBuffer(make([]byte, 0, line.Size()))
	if _, err := line.WriteTo(buf); err != nil {
		return c, fmt.Errorf("reading a spooled line: %w", err)
	}
	c.Line = bytes.TrimPrefix(buf.Bytes(), []byte(bom))
	return c, nil
}

// control acts on a control line. A decision goes to the output, where the host
// is waiting for it, even when the events go elsewhere.
func (o *output) control(parser *frame.Parser, it *item) {
	c, err := readControl(parser, it.line, &it.frame, o.lines+1)
	if err != nil {
		o.end(err)
		return
	}
	reply := o.config.Guard.Control(c)
	o.announce(&Report{Events: reply.Events, Alert: reply.Alert})
	if reply.Decision == nil {
		return
	}
	if o.events != o.frames {
		o.event(reply.Decision)
	}
	writeLine(o.frames, string(reply.Decision))
	o.flush()
}
