package frame

import "centinela.example/centinela-pipe/frame/internal/syntax"

// A Part is what a string of JSON is to the result that it stands in. One text
// gets one score, whatever carries it, because only the content is scored together.
type Part uint8

// The parts.
const (
	// Content is whatever is not one of the others, members' names included.
	Content = Part(syntax.Content)
	// Envelope is an empty string, or one of the fixed words of the formats of
	// tool results, such as the name "content" or the type "text".
	Envelope = Part(syntax.Envelope)
	// ID is a short identifier in a member such as "id" or "tool". It is scanned
	// apart from the content.
	ID = Part(syntax.ID)
)

// NamePart returns the part of a member's name.
func NamePart(name string) Part {
	part, _ := syntax.NamePart([]byte(name))
	return Part(part)
}

// A Sorter tells the parts of one result's values, as [Parser.Parse] does for a
// [Breaker]. The zero value is ready to use.
type Sorter struct{ ids int }

// Part returns that of the next value. The name is that of its member, or "".
func (s *Sorter) Part(name, value string) Part {
	if _, identifies := syntax.NamePart([]byte(name)); value != "" && (!identifies || len(value) > syntax.MaxIDs) {
		return Content
	}
	part := Part(syntax.IDPart([]byte(value)))
	if size := len(syntax.Separator) + len(value); part == ID {
		if s.ids+size > syntax.MaxIDs {
			return Content
		}
		s.ids += size
	}
	return part
}
