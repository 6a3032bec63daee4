package frame

import (
	"sync"

	"centinela.example/centinela-pipe/frame/internal/shape"
	"centinela.example/centinela-pipe/frame/internal/syntax"
)

var walkers = sync.Pool{New: func() any { return new(shape.Walker) }}

// walkValue opens a walker on one JSON value, and reports whether it could read it.
func walkValue(value []byte, walk func(*shape.Walker, syntax.Value)) bool {
	if len(value) == 0 {
		return true
	}
	w, _ := walkers.Get().(*shape.Walker)
	defer walkers.Put(w)
	defer w.Scanner.Open(LineOf(nil).src, 0) // so that the pool does not keep value
	w.Scanner.Open(LineOf(value).src, 0)
	walk(w, syntax.Value{End: int64(len(value)), Kind: value[0]})
	return w.Scanner.Fault == syntax.NoFault
}

// BlockTexts returns the start and end of each value that [Parser.Splice] would
// wrap in a content block, in the contents of a resource, or in an array of either.
// A flagged result has its names and titles wrapped too. Anything else, or what is
// nested too deeply, is one text.
//
// value is valid JSON, with no white space around it.
func BlockTexts(value []byte, flagged bool) [][2]int {
	list := textList{flagged: flagged}
	if !walkValue(value, func(w *shape.Walker, v syntax.Value) { w.Blocks(v, &list) }) {
		return [][2]int{{0, len(value)}}
	}
	return list.texts
}

// IsBlocks tells an array of content blocks from other JSON, such as a directory
// listing whose objects happen to have a type. value is as for [BlockTexts].
func IsBlocks(value []byte) (is bool) {
	walkValue(value, func(w *shape.Walker, v syntax.Value) { is = v.Kind == '[' && w.IsBlocks(v, false) })
	return is
}

type textList struct {
	flagged bool
	texts   [][2]int
}

func (*textList) Media(int64, string) {}

func (l *textList) Wrap(e shape.Edit) {
	if e.Op != shape.WrapLabel || l.flagged {
		l.texts = append(l.texts, [2]int{int(e.Start), int(e.End)})
	}
}
