package auditlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/klauspost/compress/zstd"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/atomicfile"
)

// A decoder stops for good at a frame that is cut short, and passes over the frames
// that RFC 8878 calls skippable. The log has two sorts of those.
const (
	// soundMark follows each record, and says that all before it can be decoded.
	soundMark = markMagic + "\x08\x00\x00\x00cpaudit1"
	markMagic = "\x5c\x2a\x4d\x18"
	// tornMagic begins a frame that keeps, out of the way, what cannot.
	tornMagic = "\x5d\x2a\x4d\x18"

	frameMagic = "\x28\xb5\x2f\xfd"
)

// Most processes never write a record, and should not pay for an encoder.
var encoder = sync.OnceValues(func() (*zstd.Encoder, error) {
	return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithWindowSize(32<<10), zstd.WithLowerEncoderMem(true), zstd.WithAllLitEntropyCompression(true))
})

func compress(record []byte) ([]byte, error) {
	e, err := encoder()
	if err != nil {
		return nil, err
	}
	return append(e.EncodeAll(record, nil), soundMark...), nil
}

// mend looks through a log that does not end in a soundMark. If any of it is torn,
// it replaces the log with one that can be read, and that ends in next.
func mend(path string, next []byte) (written bool, err error) {
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return false, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	pieces, err := mended(data)
	if err != nil || len(pieces) == 1 {
		return false, err
	}
	old, err := os.Stat(path)
	if err != nil {
		return false, err
	}
	return true, atomicfile.Replace(path, func(f *os.File) error {
		for _, piece := range append(pieces, next) {
			if _, err := f.Write(piece); err != nil {
				return err
			}
		}
		return errors.Join(f.Chmod(old.Mode().Perm()), f.Sync())
	})
}

// mended returns data in pieces, with a skippable frame's header before each
// stretch that is no frame.
func mended(data []byte) (pieces [][]byte, err error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	if err != nil {
		return nil, err
	}
	defer decoder.Close()
	done := 0
	for at := 0; at < len(data); {
		if size := frameSize(decoder, data[at:]); size > 0 {
			at += size
			continue
		}
		end := at + 1
		for end < len(data) && (!bytes.HasPrefix(data[end:], []byte(frameMagic)) || frameSize(decoder, data[end:]) == 0) {
			end++
		}
		pieces = append(pieces, data[done:at], binary.LittleEndian.AppendUint32([]byte(tornMagic), uint32(end-at)))
		done, at = at, end
	}
	return append(pieces, data[done:]), nil
}

// frameSize returns the size of the frame that data begins with, or 0 if it is torn.
func frameSize(decoder *zstd.Decoder, data []byte) int {
	var header zstd.Header
	if header.Decode(data) != nil || bytes.HasPrefix(data, []byte(markMagic)) && !bytes.HasPrefix(data, []byte(soundMark)) {
		return 0
	}
	size := header.HeaderSize + int(header.SkippableSize)
	for last := header.Skippable; !last; {
		const blockHeader, repeated = 3, 1
		if size+blockHeader > len(data) {
			return 0
		}
		block := int(data[size]) | int(data[size+1])<<8 | int(data[size+2])<<16
		length := block >> 3
		if last = block&1 != 0; block>>1&3 == repeated {
			length = 1
		}
		size += blockHeader + length
	}
	if header.HasCheckSum {
		size += 4
	}
	if size > len(data) {
		return 0
	}
	// A torn frame takes the next ones for its own end, which only its checksum shows.
	// Large ones are from another program, and may need more than this decoder has.
	const small = 1 << 20
	if !header.Skippable && size < small {
		if err := decoder.Reset(bytes.NewReader(data[:size])); err != nil {
			return 0
		}
		if _, err := decoder.WriteTo(io.Discard); err != nil {
			return 0
		}
	}
	return size
}
