package wire

import (
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// Text shorter than minCompressed fits a few packets, so it is sent as it is.
	minCompressed = 4 << 10
	// maxWindow is the window that RFC 8878 asks every decoder to support.
	maxWindow = 8 << 20
)

// ErrTooLarge means that a piece decompresses to more than the limit.
var ErrTooLarge = errors.New("decompressed piece is too large")

var encoder = sync.OnceValue(func() *zstd.Encoder {
	e, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(64<<10), zstd.WithLowerEncoderMem(true))
	if err != nil {
		panic(err) // the options are constants
	}
	return e
})

var decoder = sync.OnceValue(func() *zstd.Decoder {
	d, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(runtime.GOMAXPROCS(0)),
		zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		panic(err) // the options are constants
	}
	return d
})

// Compress replaces p.Data with its zstd form if that saves an eighth or more.
// It works in scratch, and returns it for the next call.
func (p *Piece) Compress(scratch []byte) []byte {
	if len(p.Data) < minCompressed {
		return scratch
	}
	scratch = encoder().EncodeAll(p.Data, scratch[:0])
	if len(scratch) <= len(p.Data)-len(p.Data)/8 {
		p.Data, p.Zstd = scratch, true
	}
	return scratch
}

// Decompress replaces a compressed p.Data with its text, giving up within one
// zstd block of limit, whatever the data declares. It works in scratch, and
// returns it for the next call.
func (p *Piece) Decompress(scratch []byte, limit int) ([]byte, error) {
	if !p.Zstd {
		return scratch, nil
	}
	var header zstd.Header
	if header.Decode(p.Data) != nil {
		return scratch, ErrMalformed
	}
	if header.HasFCS {
		if header.FrameContentSize > uint64(limit) {
			return scratch, ErrTooLarge
		}
		limit = int(header.FrameContentSize)
	}
	scratch = slices.Grow(scratch[:0], limit)
	text, err := decoder().DecodeAll(p.Data, scratch[:0:limit])
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded), errors.Is(err, zstd.ErrWindowSizeExceeded), len(text) > limit:
		return scratch, ErrTooLarge
	case err != nil:
		return scratch, ErrMalformed
	}
	p.Data, p.Zstd = text, false
	return scratch, nil
}
