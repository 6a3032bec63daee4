package matcher

import "bytes"

// A result's strings are scanned with a blank line between each two, keys too. In an
// array of content blocks that puts "type", "text", "text" between the texts, which
// the model reads joined.
const (
	separator = "\n\n"
	typeKey   = separator + "type" + separator
)

// joinBlocks blanks out, in folded text with several content blocks, what stands
// between their texts. It leaves a line break, and reports whether it did anything.
func joinBlocks(text []byte) bool {
	if bytes.Count(text, []byte(typeKey)) < 2 {
		return false
	}
	seam, roles := -1, false
	for at := 0; ; {
		n := bytes.Index(text[at:], []byte(separator))
		if n < 0 {
			return true
		}
		name := text[at : at+n]
		end := at + n + len(separator)
		switch string(name) {
		case "user", "assistant":
			if !roles {
				seam = -1
				break
			}
			fallthrough
		case "type", "text", "input_text", "output_text", "annotations", "audience", "priority", "cache_control", "ephemeral", "citations", "_meta":
			if roles = string(name) == "audience" || roles && string(name) != "text"; seam < 0 {
				seam = max(0, at-1)
			}
			for ; seam < end; seam++ {
				text[seam] = ' '
			}
		default:
			seam, roles = -1, false
		}
		at = end
	}
}
