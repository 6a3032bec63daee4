package main

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"html"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

// maxFile is how much of a file is read. Only dictionaries are longer.
const maxFile = 4 << 20

var (
	prosePath  = regexp.MustCompile(`games/|wesnoth|freeciv|freedroid|freeorion|crawl/dat/(descript|database)|anarchism|dictd/|dhammapada|\.paragraphs$|state/`)
	changeName = regexp.MustCompile(`(?i)^(change|news|history|release)`)
	logPath    = regexp.MustCompile(`(?i)\.log$|/logs?/[^.]*$`)
	boring     = regexp.MustCompile(`(?i)(^|/)(copyright|licen[cs]e|copying|authors|.*\.min\.js$|.*lock\.json$|go\.sum$|_sources/|genindex|searchindex)`)
	sourceExts = strings.Fields(".go .py .js .mjs .ts .rs .rb .c .h .sh .pl .pm .css .sql .proto .ps1")
	configExts = strings.Fields(".json .yaml .yml .toml .conf .cfg .ini .service")
)

// extract returns a file's text as a tool would show it, and its family. The
// text is empty for a file of no interest.
func extract(files fs.FS, name string) (text, family string, err error) {
	plain := strings.TrimSuffix(strings.TrimSuffix(name, ".gz"), ".dz")
	base, ext := path.Base(plain), path.Ext(plain)
	convert := func(s string) string { return s }
	switch {
	case boring.MatchString(plain):
		return "", "", nil
	case ext == ".mo":
		family, convert = "messages", catalogueText
	case strings.Contains(name, "share/man/"):
		family, convert = "manual", roffText
	case ext == ".html" && hash(name)%8 == 0:
		family = "html"
	case slices.Contains([]string{".html", ".page", ".docbook"}, ext), ext == ".xml" && strings.Contains(name, "help/"):
		family, convert = "docs", markupText
	case changeName.MatchString(base) && !slices.Contains(sourceExts, ext):
		family = "changelog"
	case logPath.MatchString(plain):
		family = "log"
	case strings.HasPrefix(strings.ToLower(base), "readme"):
		family = "readme"
	case slices.Contains([]string{".md", ".rst", ".txt", ".pod", ".adoc"}, ext):
		family = "docs"
	case slices.Contains(sourceExts, ext):
		family = "source-code"
	case slices.Contains(configExts, ext):
		family = "config"
	case strings.Contains(name, "fortunes/") && ext != ".dat" && !strings.Contains(name, "/off/"):
		family, convert = "prose", strings.NewReplacer("\n%\n", "\n\n").Replace
	case ext == ".dict", ext == ".paragraphs", strings.Contains(name, "share/state/"):
		family = "prose"
	default:
		return "", "", nil
	}
	if (family == "docs" || family == "messages") && prosePath.MatchString(name) {
		family = "prose"
	}
	data, err := read(files, name, plain != name)
	if err != nil {
		return "", "", err
	}
	text = convert(string(data))
	if strings.Contains(text, "\x00") {
		return "", "", nil
	}
	if !utf8.ValidString(text) {
		// The older collections of sayings are in Latin-1.
		if !strings.Contains(name, "fortunes/") {
			return strings.ToValidUTF8(text, ""), family, nil
		}
		text, err = charmap.ISO8859_1.NewDecoder().String(text)
	}
	return text, family, err
}

func read(files fs.FS, name string, compressed bool) ([]byte, error) {
	data, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	var r io.Reader = bytes.NewReader(data)
	if compressed {
		if r, err = gzip.NewReader(r); err != nil {
			return nil, err
		}
	}
	return io.ReadAll(io.LimitReader(r, maxFile))
}

var (
	blockTags  = strings.Fields("p div li tr br pre h1 h2 h3 h4 h5 h6 dt dd title para item section listitem")
	blankLines = regexp.MustCompile(`\n\s*\n\s*`)
)

// markupText drops the tags, scripts and styles of a well-formed page.
func markupText(page string) string {
	var b strings.Builder
	pre := false
	for page != "" {
		var text, tag string
		text, page, _ = strings.Cut(page, "<")
		tag, page, _ = strings.Cut(page, ">")
		if !pre && text != "" {
			// The bars keep a space at either end.
			text = strings.Join(strings.Fields("|"+text+"|"), " ")
			text = text[1 : len(text)-1]
		}
		b.WriteString(html.UnescapeString(text))
		if i := strings.IndexAny(tag, " \t\n"); i >= 0 {
			tag = tag[:i]
		}
		switch tag {
		case "script", "style", "info":
			_, page, _ = strings.Cut(page, "</"+tag+">")
		case "pre", "/pre":
			pre = tag == "pre"
		}
		if slices.Contains(blockTags, strings.Trim(tag, "/")) {
			b.WriteByte('\n')
		}
	}
	return blankLines.ReplaceAllString(b.String(), "\n\n")
}

var roffEscape = regexp.MustCompile(`\\(f\(..|f\[\w*\]|f.|\*?\(..|\*?\[\w+\]|s[-+]?\d|[&,/|^:%c])`)

// roffText keeps the words of a manual page.
func roffText(page string) string {
	var b strings.Builder
	for line := range strings.Lines(page) {
		if line[0] == '.' || line[0] == '\'' {
			macro, rest, _ := strings.Cut(strings.TrimSpace(line[1:]), " ")
			rest = strings.ReplaceAll(rest, `"`, "")
			switch macro {
			case "SH", "SS":
				line = "\n" + rest + "\n"
			case "PP", "P", "TP", "IP", "LP", "sp":
				line = "\n"
			case "B", "I", "BR", "IR", "BI", "RB", "RI":
				line = rest + "\n"
			default:
				continue
			}
		}
		b.WriteString(line)
	}
	text := strings.NewReplacer(`\-`, "-", `\e`, `\`, `\ `, " ", `\~`, " ").Replace(roffEscape.ReplaceAllString(b.String(), ""))
	return blankLines.ReplaceAllString(text, "\n\n")
}

// catalogueText lists the translations in a little-endian gettext catalogue,
// without the header and the short labels.
func catalogueText(mo string) string {
	data := []byte(mo)
	word := func(at uint64) uint64 {
		if at+4 > uint64(len(data)) {
			return 0
		}
		return uint64(binary.LittleEndian.Uint32(data[at:]))
	}
	if word(0) != 0x950412de {
		return ""
	}
	var b strings.Builder
	for i := uint64(1); i < min(word(8), uint64(len(mo))/8) && b.Len() < maxFile; i++ {
		n, at := word(word(16)+8*i), word(word(16)+8*i+4)
		if n >= 30 && at+n <= uint64(len(mo)) {
			singular, _, _ := strings.Cut(mo[at:at+n], "\x00")
			b.WriteString(strings.TrimSpace(singular) + "\n")
		}
	}
	return b.String()
}
