package policy

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// A Leaf is one string or number in a call's arguments.
type Leaf struct {
	Key   string // the nearest member name, as snake_case
	Text  string
	Depth int
	Item  int // its position from 1 in an array, or 0
}

// flatten returns every leaf of args and every member name. Repeated and
// case-variant names all appear, whichever of them the tool would take.
func flatten(args []byte) (leaves []Leaf, names []string, ok bool) {
	if len(bytes.TrimSpace(args)) == 0 {
		return nil, nil, true
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(args), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	keys := []string{""} // by depth
	for {
		token, err := d.ReadToken()
		if errors.Is(err, io.EOF) {
			return leaves, names, true
		} else if err != nil {
			return []Leaf{{Text: string(args)}}, nil, false
		}
		depth := d.StackDepth()
		container, n := d.StackIndex(depth)
		switch kind := token.Kind(); {
		case kind == '{' || kind == '[':
			keys = append(keys[:depth], keys[depth-1])
		case kind == '"' && container == '{' && n%2 == 1:
			names = append(names, token.String())
			keys[depth] = strings.Join(SplitName(token.String()), "_")
		case kind == '"' || kind == '0' || kind == 't':
			l := Leaf{Key: keys[depth], Text: token.String(), Depth: depth}
			if container == '[' {
				l.Item = int(n)
			}
			// OpenAI's APIs carry the arguments as JSON inside a string.
			if depth == 0 && strings.HasPrefix(strings.TrimSpace(l.Text), "{") && jsontext.Value(l.Text).IsValid(jsontext.AllowDuplicateNames(true)) {
				return flatten([]byte(l.Text))
			}
			leaves = append(leaves, l)
		}
	}
}

// SplitName returns the lower-case words of snake_case, kebab-case, dotted or
// CamelCase names.
func SplitName(name string) []string {
	var spaced strings.Builder
	var last rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// Digest identifies arguments whatever their spacing, escapes and order of
// members, since a host and a proxy each serialise a call their own way.
func Digest(args []byte) string {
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

// Readable returns arguments on one line, without needless escapes.
func Readable(args []byte) string {
	value := jsontext.Value(bytes.Clone(args))
	if value.Format(jsontext.PreserveRawStrings(false), jsontext.AllowDuplicateNames(true)) != nil {
		return string(args)
	}
	return string(value)
}
