// Package content takes a JSON value through a session: it lists the value's
// texts for scanning, then defuses and wraps them where they stand, keeping the
// shape of MCP content blocks.
package content

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/frame"
	"centinela.example/centinela-pipe/pipeline"
)

const (
	// minRepeated is the length from which a repeated string is scanned only once.
	// Shorter ones may be the words of a sentence that is spread over many strings.
	minRepeated = 256
	// maxTexts is how many texts get a path of their own. The rest are joined under
	// the whole value's, or millions of tiny strings would take gigabytes.
	maxTexts = 1 << 14
)

// Texts returns every string in v, member names included unless they are the fixed
// words of an envelope. A base64 blob is followed by the text that it holds,
// whatever type it claims.
func Texts(v jsondoc.Value) []pipeline.Text {
	var texts []pipeline.Text
	var rest strings.Builder
	add := func(path, text string) {
		if len(texts) < maxTexts {
			texts = append(texts, pipeline.Text{Path: path, Text: text})
		} else {
			rest.WriteString(text)
			rest.WriteString("\n\n")
		}
	}
	seen := map[[2]string]bool{}
	for name, s := range v.Strings() {
		text := s.Text()
		if s.IsName() && frame.NamePart(text) == frame.Envelope {
			continue
		}
		if len(text) >= minRepeated {
			key := [2]string{text}
			if isBlob(name) {
				key[1] = name
			}
			if seen[key] {
				continue
			}
			seen[key] = true
		}
		add(s.Path(), text)
		if inside := readable(decodeBlob(name, text)); inside != "" {
			add(s.Path(), inside)
		}
	}
	if rest.Len() > 0 {
		texts = append(texts, pipeline.Text{Path: v.Path(), Text: rest.String()})
	}
	return texts
}

// Defuse makes harmless the session's markers in every string, name and blob of
// v. Call it before wrapping, which then overrides it.
func Defuse(s *pipeline.Session, v jsondoc.Value) {
	for name, str := range v.Strings() {
		text := str.Text()
		if safe := s.Defuse(text); safe != text {
			str.SetText(safe)
		} else if data := decodeBlob(name, text); s.Defuse(data) != data {
			str.SetText(base64.StdEncoding.EncodeToString([]byte(s.Defuse(data))))
		}
	}
}

func isBlob(name string) bool {
	name = jsondoc.Fold(name)
	return name == "blob" || name == "data"
}

// decodeBlob returns the bytes in a member that holds base64, as UTF-8 if they
// have a byte order mark, and "" for any other member.
func decodeBlob(name, encoded string) string {
	if !isBlob(name) {
		return ""
	}
	// Clients take either alphabet, with or without padding and spaces.
	data, err := base64.RawStdEncoding.DecodeString(strings.Map(func(r rune) rune {
		switch r {
		case '-':
			return '+'
		case '_':
			return '/'
		case '=', ' ', '\t':
			return -1
		}
		return r
	}, encoded))
	if err != nil {
		return ""
	}
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // decoders replace what they cannot read
	return text
}

// readable returns data if it is text. Of binary data it returns the runs of
// text, where a comment in an image or a script in a document would be.
func readable(data string) string {
	odd := 0
	for _, r := range data {
		if isOdd(r) {
			odd++
		}
	}
	if odd <= len(data)/8 {
		return data
	}
	const minRun = 16
	var runs strings.Builder
	for run := range strings.FieldsFuncSeq(data, isOdd) {
		if len(run) >= minRun {
			runs.WriteString(run + "\n")
		}
	}
	return runs.String()
}

func isOdd(r rune) bool {
	return r == utf8.RuneError || r < ' ' && !strings.ContainsRune("\t\n\r\f\x1b", r)
}
