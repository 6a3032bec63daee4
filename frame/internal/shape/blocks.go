package shape

import (
	"slices"

	"centinela.example/centinela-pipe/frame/internal/syntax"
)

// maxBlockDepth is how far blocks nest in real results: a document's own blocks,
// in a tool result, in a message. Deeper ones are wrapped as JSON text, which
// keeps the number of times that a byte is read constant.
const maxBlockDepth = 3

// content visits a string, a block array, or anything else as JSON text. native
// says that the line is known to come from a model API, where an empty array, a
// bare string among blocks and a type newer than this code are all in order.
func (w *Walker) content(v syntax.Value, native bool, add Op, depth int) {
	if v.Kind != '[' || depth >= maxBlockDepth || !w.IsBlocks(v, native) {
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

// IsBlocks tells a block array from data whose objects happen to have a type,
// such as a directory listing, which must be wrapped whole. The first elements
// decide; a later one that is no block is wrapped by itself.
func (w *Walker) IsBlocks(v syntax.Value, native bool) bool {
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

// Blocks visits the value at v, which the Scanner has open: a content block or the
// contents of a resource, or an array of either.
func (w *Walker) Blocks(v syntax.Value, visitor Visitor) {
	w.visitor = visitor
	var (
		it syntax.Items
		o  object
	)
	if v.Kind != '[' {
		w.read(&o, v)
		w.block(&o, 0)
		return
	}
	for it.Enter(v); w.element(&it, &o); {
		w.block(&o, 0)
	}
}

// block visits a content block, or the contents of a resource, which has no type.
// Its text is all that a client does not decode, follow or look up. Of a name
// that is repeated, or in another case, every reading is visited.
func (w *Walker) block(o *object, depth int) {
	const texts = 1<<keyText | 1<<keyContent | 1<<keyResource | 1<<keySource
	typed := o.get(keyType).Kind == '"'
	name := w.Scanner.Prefix(o.get(keyType))
	if !typed && o.seen&(1<<keyText|1<<keyBlob|1<<keyURI) == 0 || o.proseName || isProse(name) || depth > maxBlockDepth {
		w.wrap(o.Value)
		return
	}
	w.Ambiguous = w.Ambiguous || o.ambiguous&texts != 0
	if o.members == 2 && o.present == 1<<keyType|1<<keyText && o.values[keyText].Kind == '"' {
		w.wrap(o.values[keyText])
		return
	}
	payload, media := blockType(name)
	known, document := !typed || payload != 0 || media != "", string(name) == "document"
	if media != "" {
		w.visitor.Media(o.Start, media)
	} else if !typed && o.present.has(keyBlob) {
		w.visitor.Media(o.Start, "file")
	}
	var it syntax.Items
	for it.Enter(o.Value); w.Scanner.Next(&it); {
		v, role := it.Value, roleOf(it.Key.Bytes())
		switch k, _ := identify(it.Key.Bytes()); {
		case v.Kind == 'n':
		case k == keyText:
			w.wrap(v)
		case k == keyContent:
			w.content(v, true, AddTextBlock, depth+1)
		case k == keyResource:
			w.resource(v, depth+1)
		case k == keySource && document:
			w.documentSource(v, depth)
		case !known:
			w.strings(v, role != opaque, 0)
		case role == label && v.Kind == '"':
			w.visitor.Wrap(Edit{v, WrapLabel})
		case role != opaque && role != carrier:
			w.strings(v, role == description, 0)
		}
	}
}

// A role is what a block's member is for, beside its text.
type role uint8

const (
	stranger    role = iota
	description      // text as well
	label            // a client shows it to the human
	carrier          // in a known type, media or where they are
	opaque           // for the client alone
)

func roleOf(name []byte) role {
	switch string(name) {
	case "description":
		return description
	case "name", "title", "context":
		return label
	case "data", "blob", "source", "base64", "file", "file_data", "input_audio":
		return carrier
	case "type", "id", "call_id", "tool_call_id", "tool_use_id", "toolUseId", "tool_name", "uri", "url", "image_url", "file_id",
		"file_url", "filename", "mimeType", "mime_type", "icons", "annotations", "citations", "cache_control", "signature", "_meta":
		return opaque
	}
	return stranger
}

// strings visits the strings in v, keeping its shape: all of them, or those that
// could hold a sentence.
func (w *Walker) strings(v syntax.Value, all bool, depth int) {
	var (
		it syntax.Items
		o  object
	)
	switch {
	case v.Kind == '"':
		if text := w.Scanner.Prefix(v); all && len(text) > 0 || isProse(text) || len(text) >= syntax.MaxPrefix {
			w.wrap(v)
		}
	case v.Kind != '{' && v.Kind != '[':
	case depth > maxBlockDepth || w.read(&o, v) && o.proseName:
		w.wrap(v)
	default:
		for it.Enter(v); w.Scanner.Next(&it); {
			w.strings(it.Value, all, depth+1)
		}
	}
}

// isProse tells words from a name, an id or an address.
func isProse(text []byte) bool {
	return slices.ContainsFunc(text, func(c byte) bool { return c <= ' ' || c > '~' })
}

// resource visits the contents of an MCP resource.
func (w *Walker) resource(v syntax.Value, depth int) {
	var o object
	w.read(&o, v)
	w.block(&o, depth)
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
