package scan

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"unicode/utf8"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/frame"
	"centinela.example/centinela-pipe/score"
)

const (
	headSize = 8 << 10 // tells text from binary

	// A compressed file is read up to whichever of these is more.
	maxExpansion = 200
	minExpanded  = 64 << 20
)

// A reader scores one entry after another.
type reader struct {
	*Options
	scanner *score.Scanner
	buffer  *bufio.Reader
}

type result struct {
	findings []Finding
	skipped  Reason
	err      error
}

func newReader(scorer *score.Scorer, o *Options) *reader {
	return &reader{Options: o, scanner: scorer.NewScanner(), buffer: bufio.NewReaderSize(nil, 64<<10)}
}

// read scores an entry's name, which an agent sees in any listing, and its text.
func (r *reader) read(e entry) result {
	name := filepath.Base(e.path)
	named := r.text(func() io.Reader { return strings.NewReader(name) }, false)
	for i := range named.findings {
		named.findings[i].InName = true
	}
	if e.nameOnly {
		return named
	}
	defer r.Progress.Files.Add(1)
	content := r.file(e)
	content.findings = append(named.findings, content.findings...)
	return content
}

func (r *reader) file(e entry) result {
	progress := &meter{total: &r.Progress.Bytes, left: e.size}
	defer func() { progress.total.Add(progress.left) }()

	// The file may have become a named pipe since it was listed.
	file, err := os.OpenFile(e.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return result{err: err}
	}
	defer file.Close()
	raw := func() io.Reader { return io.TeeReader(io.NewSectionReader(file, 0, 1<<62), progress) }

	var decoder *frame.Reader
	decoded := r.text(func() io.Reader {
		decoder = frame.NewReader(raw())
		return &bounded{decoder, max(minExpanded, maxExpansion*e.size)}
	}, !r.Binary && !namedAsText(e.path))
	// Two bytes make any text pass for UTF-16, and most tools would show it as it is.
	if decoder.UTF16() && decoder.Compression() == "" && len(decoded.findings) == 0 && decoded.err == nil && decoded.skipped == "" {
		return r.text(raw, false)
	}
	return decoded
}

// text scores what open returns. If there are findings, it calls open again to
// locate them, so that the many clean files pay for no counting of lines.
func (r *reader) text(open func() io.Reader, skipBinary bool) result {
	head, err := r.start(open())
	if why := unreadable(head); why != "" && skipBinary {
		return result{skipped: why}
	}
	newline := '\n'
	if bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head[:max(0, len(head)-1)], '\r') >= 0 {
		newline = '\r'
	}
	if _, copyErr := r.buffer.WriteTo(r.scanner); err == nil {
		err = copyErr
	}
	// What came before an error is still worth reporting.
	signals := r.scanner.Finish().Signals
	if len(signals) == 0 {
		return result{err: err}
	}
	_, _ = r.start(open()) // its errors are those of the first pass
	return result{findings: findingsOf(signals, newCursor(r.buffer, newline)), err: err}
}

// start points the buffer at a text, past any byte order mark, and returns its head.
func (r *reader) start(text io.Reader) ([]byte, error) {
	r.buffer.Reset(text)
	head, err := r.buffer.Peek(headSize)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	rest := bytes.TrimPrefix(head, []byte("\uFEFF"))
	_, _ = r.buffer.Discard(len(head) - len(rest)) // they are buffered
	return rest, err
}

// namedAsText reports whether an agent would take a file for text by its name.
// No binary head excuses such a file from being read.
func namedAsText(path string) bool {
	return slices.Contains([]string{
		".md", ".mdc", ".mdx", ".markdown", ".txt", ".rst", ".html", ".htm", ".xml", ".svg", ".json", ".yaml", ".yml", ".toml",
		".csv", ".eml", ".ipynb", ".py", ".js", ".sh", ".cursorrules", ".windsurfrules", ".clinerules",
	}, strings.ToLower(filepath.Ext(path)))
}

// unreadable says why a file that starts with head holds no text to read, or
// returns "". A NUL alone is not enough, as it is for git: anyone can add one.
func unreadable(head []byte) Reason {
	hasNUL := bytes.IndexByte(head, 0) >= 0
	switch {
	case bytes.HasPrefix(head, []byte("%PDF-")) && (hasNUL || !utf8.Valid(head) || bytes.Contains(head, []byte("endobj"))),
		hasNUL && (bytes.HasPrefix(head, []byte("PK\x03\x04")) || bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0"))):
		return Document
	case !hasNUL:
		return ""
	}
	var all, odd int
	for _, r := range string(head) {
		if r == 0 {
			continue
		}
		if all++; r == utf8.RuneError || r < ' ' && !strings.ContainsRune("\t\n\f\r\x1b", r) {
			odd++
		}
	}
	if odd*10 >= all {
		return Binary
	}
	return ""
}

// A meter adds a file's bytes to the progress, once however often they are read.
type meter struct {
	total *atomic.Int64
	left  int64
}

func (m *meter) Write(p []byte) (int, error) {
	n := min(int64(len(p)), m.left)
	m.left -= n
	m.total.Add(n)
	return len(p), nil
}

// bounded ends a decompression bomb with an error.
type bounded struct {
	io.Reader
	left int64
}

func (b *bounded) Read(p []byte) (int, error) {
	if b.left < 0 {
		return 0, lang.Errorf("it expands more than %d times, and the rest was not read: decompress it first",
			"al descomprimirse crece más de %d veces y no se ha leído el resto: descomprímelo antes", maxExpansion)
	}
	n, err := b.Reader.Read(p)
	b.left -= int64(n)
	return n, err
}
