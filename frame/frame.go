package frame

import (
	"centinela.example/centinela-pipe/frame/internal/shape"
	"centinela.example/centinela-pipe/frame/internal/syntax"
)

// A Kind is what a line turned out to be.
type Kind uint8

// The kinds of line. All but the first two are text.
const (
	// Result is a tool result in a known shape, which it keeps.
	Result Kind = iota + 1
	// Object is any other JSON object, or one that poses as the guard's output or
	// is ambiguous about its content. The whole line becomes the content.
	Object
	// Blank is nothing but white space.
	Blank
	// Text does not begin as a JSON object.
	Text
	// Malformed begins as a JSON object and is not one.
	Malformed
	// Truncated is a valid beginning of a JSON object, and no more.
	Truncated
	// TooDeep nests more than 1,000 levels.
	TooDeep
	// InvalidUTF8 begins as a JSON object and was read no further. Pass it through
	// [AppendValid] and parse it again.
	InvalidUTF8
)

// A Frame is what a Parser learnt of a line. It means nothing without that line,
// but any Parser with the same Markers can use it.
type Frame struct {
	Kind Kind

	sawCR      bool
	media      bool
	labels     bool  // there are texts to wrap only if the result is flagged
	texts      uint8 // 0, 1, or 2 for more
	start, end int64 // of what is delivered
	sorted     bool  // its text was, for a Breaker
	ids        int64 // where they begin in that text
	// The first live marker in the text. It ends at 0 if there is none, and starts
	// before 0 if its beginning left with an earlier piece of the text.
	markerStart, markerEnd int64
	edit                   shape.Edit
	fields                 [3]syntax.Value
	// parser and serial say whose walker still knows the line's top level.
	parser *Parser
	serial uint64
}

// IsJSON reports whether the line is a JSON object.
func (f *Frame) IsJSON() bool { return f.Kind == Result || f.Kind == Object }

// LiveMarker returns the span, in the text that the scanner was given, of the
// first live marker. [Parser.Splice] defuses them all.
func (f *Frame) LiveMarker() (start, end int64, found bool) {
	return max(0, f.markerStart), f.markerEnd, f.markerEnd > 0
}

// HasMedia reports whether the result has parts that are not text, such as
// images. [Parser.Media] lists them.
func (f *Frame) HasMedia() bool { return f.media }

// A Field is something that most shapes of frame say, each in its own member.
type Field uint8

// The fields of a frame.
const (
	FieldType Field = iota // the top-level "type"
	FieldID                // the call that the result answers
	FieldTool              // the tool's name
)

// A Place is where some text lies in a frame.
type Place struct {
	// Path is a JSON Pointer. So that it repeats little of the input, a name that
	// is not a short plain identifier is replaced by its member's position,
	// counted from 0.
	Path string
	// Key is set when the text is in the member's name, not in its value.
	Key bool
	// Start and End are byte offsets in the string as decoded from JSON.
	Start, End int64
}

// Media is a part of a result that is not text.
type Media struct {
	Path string // as in Place
	Kind string // "image", "audio" or "file"
}
