package explain

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/frame"
)

// maxResult bounds one result, which is held in memory to be shown.
const maxResult = 256 << 20

// A result is one tool result, as the pipe would scan it.
type result struct {
	line int    // where it starts in the input, from 1
	text string // for a frame, all its strings
	tool string
	// locate finds a span of text in the frame. It is nil for plain text.
	locate func(start, end int) frame.Place
}

// A splitter divides its input as the pipe does: each line that is a JSON
// object is a result, and so is each stretch of other lines.
type splitter struct {
	parser    *frame.Parser
	visit     func(result)
	text      []byte
	textStart int
}

// split calls visit with each result of in, or with all of in if whole is set.
func split(in io.Reader, whole bool, visit func(result)) error {
	// No session is involved, so these markers only have to be well formed.
	parser, err := frame.NewParser(frame.Markers{Open: "<", Close: ">", Secret: "0000000000000000", Defused: "0000000000000001"})
	if err != nil {
		return err
	}
	s := splitter{parser: parser, visit: visit}
	lines := bufio.NewScanner(frame.NewReader(in))
	lines.Buffer(nil, maxResult)
	lines.Split(keepLineEnds)
	n := 1
	for ; lines.Scan(); n++ {
		line := lines.Bytes()
		if n == 1 {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		if !whole && s.frame(line, n) {
			continue
		}
		if len(s.text) == 0 {
			s.textStart = n
		}
		if s.text = append(s.text, line...); len(s.text) > maxResult {
			return tooLong(s.textStart)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return tooLong(n)
	}
	s.endText()
	return lines.Err()
}

func tooLong(line int) error {
	return lang.Errorf("the result at line %d is longer than %d MiB; explain a part of it", "el resultado de la línea %d ocupa más de %d MiB; analiza solo una parte", line, maxResult>>20)
}

func keepLineEnds(data []byte, atEOF bool) (int, []byte, error) {
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		return i + 1, data[:i+1], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

func (s *splitter) endText() {
	if len(bytes.TrimSpace(s.text)) > 0 {
		s.visit(result{line: s.textStart, text: string(s.text)})
	}
	s.text = s.text[:0]
}

// frame visits line n and reports true, if it is a JSON object. The parser
// works in memory here, so it has no error to give.
func (s *splitter) frame(data []byte, n int) bool {
	var text bytes.Buffer
	f, _ := s.parser.Parse(frame.LineOf(data), &text)
	if f.Kind == frame.InvalidUTF8 {
		data = frame.AppendValid(nil, data)
		text.Reset()
		f, _ = s.parser.Parse(frame.LineOf(data), &text)
	}
	if !f.IsJSON() {
		return false
	}
	s.endText()
	line := frame.LineOf(bytes.Clone(data))
	s.visit(result{
		line: n, text: text.String(), tool: string(s.parser.Field(line, &f, frame.FieldTool)),
		locate: func(start, end int) frame.Place {
			places := []frame.Place{{Start: int64(start), End: int64(end)}}
			_ = s.parser.Locate(line, &f, places)
			return places[0]
		},
	})
	return true
}
