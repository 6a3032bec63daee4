package shape

import "centinela.example/centinela-pipe/frame/internal/syntax"

// maxBlockDepth is how far blocks nest in real results: a document's own blocks,
// in a tool result, in a message. Deeper ones are wrapped as JSON text, which
// keeps the number of times that a byte is read constant.
const maxBlockDepth = 3

// content visits a string, a block array, or anything else as JSON text. native
// says that the line is known to come from a model API, where an empty array, a
// bare string among blocks and a type newer than this code are all in order.
func (w *Walker) content(v syntax.Value, native bool, add Op, depth int) {
	if v.Kind != '[' || depth >= maxBlockDepth || !w.isBlocks(v, native) {
		w.wrap(v)
		return
	}
	if depth == 0 {
		w.Fallback = Edit{v, add}
	}
	var (
		it syntax.Items
		o  object
	)
	for it.Enter(v); w.element(&it, &o); {
		w.block(&o, depth)
	}
}

// isBlocks tells a block array from data whose objects happen to have a type,
// such as a directory listing, which must be wrapped whole. The first elements
// decide; a later one that is no block is wrapped by itself.
func (w *Walker) isBlocks(v syntax.Value, native bool) bool {
	const sample = 64
	var (
		it    syntax.Items
		o     object
		known bool
		n     int
	)
	for it.Enter(v); n < sample && w.element(&it, &o); n++ {
		if o.Kind == '"' && native {
			known = true
			continue
		}
		if o.get(keyType).Kind != '"' {
			return false
		}
		payload, _ := blockType(w.Scanner.Prefix(o.values[keyType]))
		known = known || o.present&payload != 0
	}
	return known || n == 0 && native
}

// blockType returns the members of which a block of some type has at least one,
// and its kind if it is media.
func blockType(name []byte) (payload keySet, media string) {
	const carriesMedia = 1<<keySource | 1<<keyData | 1<<keyMedia
	switch string(name) {
	case "text", "input_text", "output_text", "text-plain":
		return 1 << keyText, ""
	case "search_result", "tool_result":
		return 1<<keyContent | 1<<keyCallID, ""
	case "tool_reference":
		return 1 << keyTool, ""
	case "document":
		return 1 << keySource, ""
	case "resource":
		return 1 << keyResource, ""
	case "resource_link":
		return 1 << keyURI, ""
	case "image", "image_url", "input_image":
		return carriesMedia, "image"
	case "audio", "input_audio":
		return carriesMedia, "audio"
	case "input_file", "video":
		return carriesMedia, "file"
	case "file": // too common a word to mark an array as blocks
		return 0, "file"
	}
	return 0, ""
}

func (w *Walker) block(o *object, depth int) {
	if o.get(keyType).Kind != '"' {
		w.wrap(o.Value)
		return
	}
	name := w.Scanner.Prefix(o.get(keyType))
	set := keySet(1<<keyText | 1<<keyContent | 1<<keyResource)
	if string(name) == "document" {
		set |= 1 << keySource
	}
	if _, media := blockType(name); media != "" {
		w.visitor.Media(o.Start, media)
	}
	for k := w.claim(o, &set); k != keyNone; k = o.take(&set) {
		switch k {
		case keyContent:
			w.content(o.values[k], true, AddTextBlock, depth+1)
		case keyResource:
			w.resource(o.values[k])
		case keySource:
			w.documentSource(o.values[k], depth)
		default:
			w.wrap(o.values[k])
		}
	}
}

// resource visits the contents of an MCP resource.
func (w *Walker) resource(v syntax.Value) {
	var o object
	if !w.read(&o, v) {
		w.wrap(v)
		return
	}
	if o.present.has(keyBlob) {
		w.visitor.Media(v.Start, "file")
	}
	set := keySet(1 << keyText)
	if w.claim(&o, &set) != keyNone {
		w.wrap(o.values[keyText])
	}
}

// documentSource visits the source of an Anthropic document: plain text, blocks
// of its own, or a file.
func (w *Walker) documentSource(v syntax.Value, depth int) {
	var o object
	if !w.read(&o, v) {
		w.wrap(v)
		return
	}
	set := keySet(1<<keyType | 1<<keyContent)
	switch string(w.Scanner.Prefix(o.get(keyType))) {
	case "text":
		set |= 1 << keyData
	case "content":
	default:
		w.visitor.Media(v.Start, "file")
	}
	for k := w.claim(&o, &set); k != keyNone; k = o.take(&set) {
		if k != keyType {
			w.content(o.values[k], true, AddTextBlock, depth+1)
		}
	}
}
