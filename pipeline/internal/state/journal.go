package state

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"slices"

	"centinela.example/centinela-pipe/pipeline/internal/address"
)

// The journal is a header and then batches, little-endian:
//
//	header: "CPADDR", version, '\n', 8 random bytes that change with each rewrite
//	batch:  uint32 size, uint32 ^size, uint32 CRC-32 of the body, body
//	body:   lost, length of tool, tool, then entries of uint64 key, uint16 marks, shelf
//
// A batch is one append. One that is cut short is the trace of a writer that
// died before releasing its frame, and is dropped; any other fault is damage.
const (
	journalMagic = "CPADDR\x01\n"
	headerSize   = len(journalMagic) + 8
	batchHeader  = 12
	entrySize    = 11
	// maxJournal is several times what a full book takes.
	maxJournal = 1 << 20
)

var errDamaged = errors.New("damaged or missing")

// A journal tracks how much of its file a Book already holds.
type journal struct {
	path   string
	header [headerSize]byte
	offset int64
	torn   bool // a dead writer's half batch follows
}

// read brings b up to date with the file.
func (j *journal) read(b *Book) error {
	f, err := os.OpenFile(j.path, os.O_RDONLY|noWait, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return errDamaged
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	var header [headerSize]byte
	if _, err := io.ReadFull(f, header[:]); err != nil || !bytes.HasPrefix(header[:], []byte(journalMagic)) || info.Size() > 8*maxJournal {
		return errDamaged
	}
	if header != j.header {
		b.reserve(int(info.Size()))
		j.header, j.offset = header, int64(headerSize)
	}
	if info.Size() < j.offset {
		return errDamaged
	}
	data := make([]byte, info.Size()-j.offset)
	if _, err := f.ReadAt(data, j.offset); err != nil {
		return err
	}
	n, err := b.decode(data)
	j.offset, j.torn = j.offset+int64(n), n < len(data)
	return err
}

// reserve empties b, and makes room for batches of that size.
func (b *Book) reserve(size int) {
	*b = Book{entries: make([]Entry, 0, size/entrySize+64)}
	b.index.build(nil, size/entrySize)
}

// decode merges the complete batches in data and returns their size.
func (b *Book) decode(data []byte) (int, error) {
	le, done := binary.LittleEndian, 0
	for len(data)-done >= batchHeader {
		size := le.Uint32(data[done:])
		if size != ^le.Uint32(data[done+4:]) {
			return done, errDamaged
		}
		body := data[done+batchHeader:]
		if uint64(len(body)) < uint64(size) {
			break
		}
		body = body[:size]
		if crc32.ChecksumIEEE(body) != le.Uint32(data[done+8:]) || len(body) < 2 || len(body) < 2+int(body[1]) {
			return done, errDamaged
		}
		b.Lost |= body[0]
		b.savedLost |= body[0]
		tool := b.toolID(string(body[2 : 2+int(body[1])]))
		for body = body[2+int(body[1]):]; len(body) > 0; body = body[entrySize:] {
			if len(body) < entrySize || Shelf(body[10]) >= flagged {
				return done, errDamaged
			}
			b.merge(Entry{address.Key(le.Uint64(body)), Marks(le.Uint16(body[8:])), Shelf(body[10]), tool})
		}
		done += batchHeader + int(size)
	}
	return done, nil
}

// encode appends entries to out, one batch for each run from the same tool.
func (b *Book) encode(out []byte, entries []Entry) []byte {
	le := binary.LittleEndian
	out = slices.Grow(out, len(entries)*(entrySize+2)+batchHeader+2)
	for first := true; first || len(entries) > 0; first = false {
		tool, id := "", uint16(0)
		if len(entries) > 0 {
			tool, id = b.tools[entries[0].tool], entries[0].tool
		}
		start, size := len(out), min(len(tool), 255)
		out = append(out, make([]byte, batchHeader)...)
		out = append(append(out, b.Lost, byte(size)), tool[:size]...)
		for ; len(entries) > 0 && entries[0].tool == id; entries = entries[1:] {
			e := entries[0]
			out = append(le.AppendUint16(le.AppendUint64(out, uint64(e.Key)), uint16(e.Marks)), byte(e.Shelf))
		}
		body := out[start+batchHeader:]
		le.PutUint32(out[start:], uint32(len(body)))
		le.PutUint32(out[start+4:], ^uint32(len(body)))
		le.PutUint32(out[start+8:], crc32.ChecksumIEEE(body))
	}
	return out
}

func (b *Book) changed() bool { return b.rewrite || len(b.unsaved) > 0 || b.Lost != b.savedLost }

// needsRewrite reports whether batches of that size must be replaced, not added
// to. After a rewrite of a book of many small batches there must be room to grow.
func (b *Book) needsRewrite(size int64) bool {
	return b.rewrite || size > maxJournal+int64(len(b.entries))*64
}

func newJournalHeader() []byte {
	header := make([]byte, headerSize)
	_, _ = rand.Read(header[copy(header, journalMagic):]) // never fails
	return header
}

// write saves what the file lacks of b. It must follow a read under one lock.
func (j *journal) write(b *Book) error {
	if !b.changed() {
		return nil
	}
	if b.needsRewrite(j.offset) {
		data := b.encode(newJournalHeader(), b.entries)
		if err := replace(j.path, data, false); err != nil {
			return err
		}
		j.header, j.offset = [headerSize]byte(data), int64(len(data))
		return nil
	}
	f, err := os.OpenFile(j.path, os.O_WRONLY|noWait, 0)
	if err != nil {
		return err
	}
	data := b.encode(nil, b.unsaved)
	if j.torn {
		err = f.Truncate(j.offset)
	}
	if err == nil {
		_, err = f.WriteAt(data, j.offset)
	}
	if err = errors.Join(err, f.Close()); err == nil {
		j.offset += int64(len(data))
	}
	return err
}
