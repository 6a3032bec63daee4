package shape

import (
	"bytes"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"

	"centinela.example/centinela-pipe/frame/internal/syntax"
)

// A key is a member name that has a meaning in some shape.
type key uint8

const (
	keyNone key = iota
	keyAnnotation
	keyBlob
	keyCallID
	keyContent
	keyContents
	keyData
	keyError
	keyFunctionResponse
	keyID
	keyJSONRPC
	keyKwargs
	keyMedia // any of the members that only carry or refer to media
	keyMessage
	keyMessages
	keyName
	keyOutput
	keyParts
	keyResource
	keyResponse
	keyResult
	keySource
	keyStderr
	keyStdout
	keyText
	keyTool
	keyType
	keyURI
	keyCount
)

// lookup finds a name in lower case, and its proper spelling if that is another.
func lookup(lowered []byte) (key, string) {
	switch string(lowered) {
	case "blob":
		return keyBlob, ""
	case "call_id", "tool_call_id", "tool_use_id":
		return keyCallID, ""
	case "centinela":
		return keyAnnotation, ""
	case "content":
		return keyContent, ""
	case "contents":
		return keyContents, ""
	case "data":
		return keyData, ""
	case "error":
		return keyError, ""
	case "function_response":
		return keyFunctionResponse, ""
	case "functionresponse":
		return keyFunctionResponse, "functionResponse"
	case "id":
		return keyID, ""
	case "jsonrpc":
		return keyJSONRPC, ""
	case "kwargs":
		return keyKwargs, ""
	case "base64", "file", "file_data", "file_id", "file_url", "image_url", "input_audio", "url":
		return keyMedia, ""
	case "message":
		return keyMessage, ""
	case "messages":
		return keyMessages, ""
	case "name":
		return keyName, ""
	case "output":
		return keyOutput, ""
	case "parts":
		return keyParts, ""
	case "resource":
		return keyResource, ""
	case "response":
		return keyResponse, ""
	case "result":
		return keyResult, ""
	case "source":
		return keySource, ""
	case "stderr":
		return keyStderr, ""
	case "stdout":
		return keyStdout, ""
	case "text":
		return keyText, ""
	case "tool", "tool_name":
		return keyTool, ""
	case "type":
		return keyType, ""
	case "uri":
		return keyURI, ""
	}
	return keyNone, ""
}

// identify returns the key that a reader who ignores case would take name for,
// and whether name is its exact spelling.
func identify(name []byte) (k key, exact bool) {
	if k, spelling := lookup(name); k != keyNone {
		return k, spelling == ""
	}
	if !slices.ContainsFunc(name, func(c byte) bool { return c-'A' < 26 || c >= utf8.RuneSelf }) {
		return keyNone, false
	}
	lowered := make([]byte, 0, 64)
	for _, r := range string(name) {
		// By way of upper case, which takes in the long s and the dotless i.
		lowered = utf8.AppendRune(lowered, unicode.ToLower(unicode.ToUpper(r)))
	}
	k, spelling := lookup(lowered)
	return k, string(name) == spelling
}

// A keySet has one bit for each key.
type keySet uint32

func (s keySet) has(k key) bool { return s>>(k&31)&1 != 0 }

// labels say which call a result answers.
const labels keySet = 1<<keyID | 1<<keyCallID | 1<<keyTool | 1<<keyName

// An object is the members of a JSON object that have a meaning.
type object struct {
	syntax.Value
	present keySet // spelled exactly
	seen    keySet // in any case
	// ambiguous keys come twice or in another case, so that two readers could
	// disagree on their value.
	ambiguous keySet
	reserved  bool // a type starts with "centinela."
	proseName bool // a member's name could hold a sentence
	members   int
	values    [keyCount]syntax.Value
}

// get returns a member's value, or the zero Value.
func (o *object) get(k key) syntax.Value {
	if !o.present.has(k) {
		return syntax.Value{}
	}
	return o.values[k]
}

// first returns the first present of some members.
func (o *object) first(keys ...key) syntax.Value {
	for _, k := range keys {
		if o.present.has(k) {
			return o.values[k]
		}
	}
	return syntax.Value{}
}

// take removes from set, and returns, the member that comes first in the line.
func (o *object) take(set *keySet) key {
	first := keyNone
	for rest := *set & o.present; rest != 0; rest &= rest - 1 {
		if k := key(bits.TrailingZeros32(uint32(rest))); first == keyNone || o.values[k].Start < o.values[first].Start {
			first = k
		}
	}
	*set &^= 1 << first
	return first
}

// read fills o from the object v, and reports whether it is one.
func (w *Walker) read(o *object, v syntax.Value) bool {
	o.Value, o.present, o.seen, o.ambiguous, o.reserved = v, 0, 0, 0, false
	o.proseName, o.members = false, 0
	if v.Kind != '{' {
		return false
	}
	var it syntax.Items
	for it.Enter(v); w.Scanner.NextKey(&it); {
		k, exact := identify(it.Key.Bytes())
		if !w.Scanner.NextValue(&it) {
			break
		}
		if o.members++; k == keyNone {
			name := it.Key.Bytes()
			o.proseName = o.proseName || len(name) == 0 || isProse(name)
			continue
		}
		if !exact || o.seen.has(k) {
			o.ambiguous |= 1 << k
		}
		o.seen |= 1 << k
		if exact {
			o.present |= 1 << k
			o.values[k] = it.Value
		}
		if k == keyType {
			const prefix = "centinela."
			t := w.Scanner.Prefix(it.Value)
			o.reserved = o.reserved || len(t) >= len(prefix) && bytes.EqualFold(t[:len(prefix)], []byte(prefix))
		}
	}
	o.End = it.End
	return w.Scanner.Fault == syntax.NoFault
}

// element steps to an array's next element and, if it is an object, reads it
// into o on the way over it.
func (w *Walker) element(it *syntax.Items, o *object) bool {
	if !w.Scanner.NextKey(it) {
		return false
	}
	if w.read(o, it.Value) {
		it.Value.End = o.End
		return true
	}
	ok := w.Scanner.Fault == syntax.NoFault && w.Scanner.NextValue(it)
	o.Value = it.Value
	return ok
}
