package frame

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Compression names a compressed format. The empty one is no compression.
type Compression string

// The formats that are read and written.
const (
	Zstd Compression = "zstd"
	Gzip Compression = "gzip"
)

// maxWindow is the largest that zstd uses without --long or --ultra. Left
// uncapped, a header of ten bytes could ask for 512 MiB.
const maxWindow = 8 << 20

const (
	gzipMagic = "\x1f\x8b\x08"
	zstdMagic = "\x28\xb5\x2f\xfd"
	// skippableMagic opens the files that pzstd writes.
	skippableMagic = "\x50\x2a\x4d\x18"
	utf16LE        = "\xff\xfe"
	utf16BE        = "\xfe\xff"
)

// A Reader reads a stream that may be compressed with zstd or gzip, and may be
// UTF-16 with a byte order mark. It hands over what it has without waiting for
// more, so a producer that flushes each frame is not delayed.
type Reader struct {
	src         io.Reader
	opened      bool
	compression Compression
	utf16       bool
}

// NewReader returns a Reader of src. It reads nothing until it is read from.
func NewReader(src io.Reader) *Reader { return &Reader{src: src} }

// Compression returns the stream's format, once something has been read.
func (r *Reader) Compression() Compression { return r.compression }

// UTF16 reports whether the stream is being converted from UTF-16.
func (r *Reader) UTF16() bool { return r.utf16 }

func (r *Reader) Read(p []byte) (int, error) {
	if !r.opened {
		r.opened = true
		r.open()
	}
	n, err := r.src.Read(p)
	switch {
	case err == nil || errors.Is(err, io.EOF) || r.compression == "":
	case errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded):
		err = fmt.Errorf("the zstd window is larger than %d MiB: compress without --long and --ultra, or decompress with zstd -dc first", maxWindow>>20)
	default:
		err = fmt.Errorf("the %s stream is damaged or cut short: %w", r.compression, err)
	}
	return n, err
}

func (r *Reader) open() {
	magic := r.sniff(gzipMagic, zstdMagic, skippableMagic, utf16LE, utf16BE)
	switch magic {
	case gzipMagic:
		r.compression, r.src = Gzip, &gzipMembers{src: bufio.NewReaderSize(r.src, 64<<10)}
	case zstdMagic, skippableMagic:
		// With a concurrency of 1 the decoder starts no goroutine and needs no Close.
		decoder, err := zstd.NewReader(bufio.NewReaderSize(r.src, 64<<10), zstd.WithDecoderConcurrency(1),
			zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderMaxMemory(maxWindow))
		if r.compression, r.src = Zstd, decoder; err != nil {
			r.src = &replay{err: err}
		}
	}
	if r.compression != "" {
		magic = r.sniff(utf16LE, utf16BE)
	}
	if magic == utf16LE || magic == utf16BE {
		r.utf16, r.src = true, transform.NewReader(r.src, unicode.BOMOverride(transform.Nop))
	}
}

// sniff returns the one of magics that the stream starts with, if any, and
// consumes nothing. It reads on only while the answer is open.
func (r *Reader) sniff(magics ...string) string {
	again := &replay{rest: r.src}
	r.src = again
	buf := make([]byte, len(zstdMagic))
	for undecided := true; undecided && again.err == nil; {
		var n int
		n, again.err = again.rest.Read(buf[len(again.head):])
		again.head, undecided = buf[:len(again.head)+n], false
		for _, magic := range magics {
			if bytes.HasPrefix(again.head, []byte(magic)) {
				return magic
			}
			undecided = undecided || bytes.HasPrefix([]byte(magic), again.head)
		}
	}
	return ""
}

// replay gives back the bytes, and the error, that sniffing took from a stream.
type replay struct {
	head []byte
	err  error
	rest io.Reader
}

func (r *replay) Read(p []byte) (int, error) {
	if len(r.head) > 0 {
		n := copy(p, r.head)
		r.head = r.head[n:]
		return n, nil
	}
	if r.err != nil {
		return 0, r.err
	}
	return r.rest.Read(p)
}

// gzipMembers reads one member after another. The library's own way waits for
// the next member's header before it hands over the end of this one.
type gzipMembers struct {
	src    *bufio.Reader
	member gzip.Reader
	inside bool
}

func (g *gzipMembers) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if !g.inside {
			if err := g.member.Reset(g.src); err != nil {
				return 0, err
			}
			g.member.Multistream(false)
			g.inside = true
		}
		if n, err = g.member.Read(p); errors.Is(err, io.EOF) {
			g.inside, err = false, nil
		}
	}
	return n, err
}

// A Writer compresses a stream.
type Writer interface {
	io.Writer
	// Flush makes all that has been written readable at the other end.
	Flush() error
	// Close ends the stream, and leaves the underlying writer open.
	Close() error
}

// NewWriter returns a Writer to dst that favours speed and little memory.
func NewWriter(dst io.Writer, c Compression) (Writer, error) {
	switch c {
	case Zstd:
		return zstd.NewWriter(dst, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(256<<10), zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true))
	case Gzip:
		return gzip.NewWriterLevel(dst, gzip.BestSpeed)
	}
	return nil, fmt.Errorf("unknown compression %q: want %q or %q", c, Zstd, Gzip)
}
