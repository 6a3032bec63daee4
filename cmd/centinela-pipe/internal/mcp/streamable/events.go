package streamable

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/mcp"
)

// A cursor is what outlasts one connection of a stream of server-sent events.
type cursor struct {
	lastID string
	retry  time.Duration // what the server asks to be waited before resuming
	events int
}

// readEvents calls deliver with the data of each message event, which it may keep,
// until the stream ends. An event that the end cuts short does not count.
func readEvents(stream io.Reader, limit int, c *cursor, deliver func([]byte)) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, limit+len("\uFEFFdata: \r\n"))
	lines.Split(splitLines())
	var data []byte
	id, kind := c.lastID, ""
	for first := true; lines.Scan(); first = false {
		line := lines.Bytes()
		if first {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		if len(line) == 0 {
			if data = bytes.TrimSpace(data); len(data) > 0 || id != c.lastID {
				c.lastID, c.events = id, c.events+1
			}
			if len(data) > 0 && (kind == "" || kind == "message") {
				deliver(data)
			}
			data, kind = nil, ""
			continue
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			if len(data)+len(value) > limit {
				return mcp.ErrTooLong
			}
			data = append(append(data, value...), '\n')
		case "event":
			kind = string(value)
		case "id":
			id = string(value)
		case "retry":
			if ms, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				c.retry = time.Duration(ms) * time.Millisecond
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return mcp.ErrTooLong
	}
	return lines.Err()
}

// splitLines ends a line at CR, LF or both, without waiting to see which, and
// looks at each byte once.
func splitLines() bufio.SplitFunc {
	searched, afterCR := 0, false
	return func(data []byte, _ bool) (int, []byte, error) {
		start := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		from := max(start, searched)
		at := bytes.IndexAny(data[from:], "\r\n")
		if at < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := from + at
		searched, afterCR = 0, data[end] == '\r'
		return end + 1, data[start:end], nil
	}
}
