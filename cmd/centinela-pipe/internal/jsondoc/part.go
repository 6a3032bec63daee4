package jsondoc

// Part returns the value that lies between two offsets of [Value.Raw], to be read
// or replaced.
func (v Value) Part(start, end int) Value {
	return Value{doc: v.doc, lead: v.start + start, start: v.start + start, end: v.start + end, path: v.path}
}

// Is reports whether two values are the same part of one text.
func (v Value) Is(other Value) bool { return v.doc == other.doc && v.start == other.start }
