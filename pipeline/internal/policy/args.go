package policy

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// A Leaf is one string or number in a call's arguments.
type Leaf struct {
	Key   string // the nearest member name, as snake_case
	Outer string // the one around that
	Text  string
	Depth int
	Item  int // its position from 1 in an array, or 0
}

// maxLeaves bounds what is examined one by one, and so the memory that it takes.
const maxLeaves = 10_000

// flatten returns every leaf of args and every member name. Repeated and
// case-variant names all appear, whichever of them the tool would take. What is
// no JSON, or lies past maxLeaves, becomes the lines of one last leaf, and ok
// is then false.
func flatten(args []byte) (leaves []Leaf, names []string, ok bool) {
	if len(bytes.TrimSpace(args)) == 0 {
		return nil, nil, true
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(args), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	keys := []Leaf{{}} // by depth
	var rest []byte
	for {
		full := len(leaves)+len(names) >= maxLeaves
		if kind := d.PeekKind(); full && (kind == '"' || kind == '0' || kind == 't') {
			if value, err := d.ReadValue(); err == nil {
				if rest = slices.Grow(rest, len(args)-int(d.InputOffset())+len(value)+1); kind == '"' {
					rest, _ = jsontext.AppendUnquote(rest, value) // it fails only for invalid UTF-8, which it replaces
				} else {
					rest = append(rest, value...)
				}
				rest = append(rest, '\n')
				continue
			}
			return []Leaf{{Text: string(args)}}, nil, false
		}
		token, err := d.ReadToken()
		switch {
		case errors.Is(err, io.EOF) && rest != nil:
			return append(leaves, Leaf{Text: string(rest)}), names, false
		case errors.Is(err, io.EOF):
			return leaves, names, true
		case err != nil:
			return []Leaf{{Text: string(args)}}, nil, false
		}
		depth := d.StackDepth()
		container, n := d.StackIndex(depth)
		switch kind := token.Kind(); {
		case kind == '{' || kind == '[':
			if keys = append(keys[:depth], keys[depth-1]); kind == '{' {
				keys[depth].Outer = keys[depth].Key
			}
		case kind == '"' && container == '{' && n%2 == 1:
			names = append(names, token.String())
			keys[depth].Key = strings.Join(SplitName(names[len(names)-1]), "_")
		case kind == '"' || kind == '0' || kind == 't':
			l := Leaf{Key: keys[depth].Key, Outer: keys[depth].Outer, Text: token.String(), Depth: depth}
			if container == '[' {
				l.Item = int(n)
			}
			// OpenAI's APIs carry the arguments as JSON inside a string.
			if depth == 0 && len(leaves)+len(names) == 0 && int(d.InputOffset()) >= len(bytes.TrimRight(args, " \t\r\n")) && holdsJSON(l.Text, "{") {
				return flatten([]byte(l.Text))
			}
			leaves = append(leaves, l)
		}
	}
}

// holdsJSON reports whether text is JSON that starts with one of the given bytes.
func holdsJSON(text, starts string) bool {
	text = strings.TrimSpace(text)
	return text != "" && strings.IndexByte(starts, text[0]) >= 0 && jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true))
}

// maxName is more than any name needs. The rest of a longer one is left out.
const maxName = 256

// SplitName returns the lower-case words of snake_case, kebab-case, dotted or
// CamelCase names, without Spanish accents.
func SplitName(name string) []string {
	var spaced strings.Builder
	runes := []rune(name[:min(len(name), maxName)])
	for i, r := range runes {
		// A word starts at the Q of sqlQuery and of SQLQuery, but not at the L of URLs.
		if i > 0 && unicode.IsUpper(r) && (unicode.IsLower(runes[i-1]) || i+2 < len(runes) && unicode.IsLower(runes[i+1]) && unicode.IsLower(runes[i+2])) {
			spaced.WriteByte(' ')
		}
		if r = unicode.ToLower(r); strings.ContainsRune("áéíóúü", r) {
			r = rune("aeiouu"[strings.IndexRune("áéíóúü", r)/2])
		}
		spaced.WriteRune(r)
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Digest identifies arguments whatever their spacing, escapes and order of
// members, since a host and a proxy each serialise a call their own way.
func Digest(args []byte) string {
	if len(args) > maxFormatted {
		return digestInOrder(args)
	}
	value := jsontext.Value(bytes.Clone(args))
	// Integers keep their digits: as floats, two large ids could become one.
	if value.Format(jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false), jsontext.CanonicalizeRawFloats(true)) != nil {
		value = args
	}
	if len(value) == 0 || string(value) == "null" {
		value = jsontext.Value("{}")
	}
	sum := sha256.Sum256(value)
	return hex.EncodeToString(sum[:])
}

// maxFormatted bounds the arguments that are written anew, which takes many
// times their size if they have many members.
const maxFormatted = 1 << 20

// digestInOrder is Digest in one pass, to which the order of members matters.
func digestInOrder(args []byte) string {
	d := jsontext.NewDecoder(bytes.NewBuffer(args), jsontext.AllowDuplicateNames(true))
	hash := sha256.New()
	w := bufio.NewWriter(hash)
	var text []byte
	for {
		var err error
		kind := d.PeekKind()
		if text = text[:0]; kind == '"' || kind == '0' {
			var value jsontext.Value
			if value, err = d.ReadValue(); kind == '"' && err == nil {
				text, err = jsontext.AppendUnquote(text, value)
			} else {
				text = append(text, value...)
			}
		} else {
			_, err = d.ReadToken()
		}
		if err != nil {
			if _ = w.Flush(); !errors.Is(err, io.EOF) { // a hash takes every write
				hash.Write(args)
			}
			return hex.EncodeToString(hash.Sum(nil))
		}
		_, _ = w.Write(binary.AppendUvarint(append(w.AvailableBuffer(), byte(kind)), uint64(len(text))))
		_, _ = w.Write(text)
	}
}

// Has reports whether the leaf's key contains one of the space-separated words.
func (l Leaf) Has(words string) bool {
	for word := range strings.SplitSeq(l.Key, "_") {
		if Among(word, words) {
			return true
		}
	}
	return false
}

// Among reports whether word is one of the space-separated words. Lists kept
// as constants cost nothing when the program starts.
func Among(word, words string) bool {
	for word != "" {
		i := strings.Index(words, word)
		if i < 0 {
			break
		}
		end := i + len(word)
		if (i == 0 || words[i-1] == ' ') && (end == len(words) || words[end] == ' ') {
			return !strings.Contains(word, " ")
		}
		_, words, _ = strings.Cut(words[i:], " ")
	}
	return false
}

// some reports whether any of words is in the space-separated list.
func some(words []string, list string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return Among(w, list) })
}

// Readable returns arguments on one line, without needless escapes.
func Readable(args []byte) string {
	if len(args) > maxFormatted {
		return string(args)
	}
	value := jsontext.Value(bytes.Clone(args))
	if value.Format(jsontext.PreserveRawStrings(false), jsontext.AllowDuplicateNames(true)) != nil {
		return string(args)
	}
	return string(value)
}
