package state

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
)

// Shared is the public pipeline.Store, which specifies it.
type Shared interface {
	Lock(ctx context.Context, name string) (record []byte, doubtful bool, unlock func(updated []byte) error, err error)
	Doubt(name string)
	Delete(ctx context.Context, name string) error
}

// A record is a whole session in one value:
//
//	"CPSESS", version, '\n', uint32 CRC-32 of the rest, uint64 count of results,
//	the State as a line of JSON, the pins as another, and the journal's batches
const (
	recordMagic   = "CPSESS\x01\n"
	recordVersion = len("CPSESS")
	recordSum     = len(recordMagic)
	recordSeq     = recordSum + 4
	recordHeader  = recordSeq + 8

	recordName = "the session's record"
)

// record is the backend that keeps a session in a [Shared] store.
type record struct {
	shared Shared
	name   string

	// What was last read or written. A part that has not changed is neither
	// decoded nor encoded again.
	parts
	decoded []byte // the batches that the Book holds, or nil

	unlock  func(updated []byte) error
	counted bool // seq has changed
}

type parts struct {
	seq                  int64
	state, pins, batches []byte
}

func (r *record) begin(ctx context.Context, tx *Tx) error {
	data, doubtful, unlock, err := r.shared.Lock(ctx, r.name)
	if err != nil {
		return err
	}
	r.unlock, r.counted = unlock, false
	if err := r.load(tx, data); err != nil {
		return err
	}
	tx.loaded(doubtful)
	return nil
}

func (r *record) commit(tx *Tx, _ bool) error {
	var updated []byte
	if tx.changed || tx.pinsChanged || tx.store.book.changed() || r.counted {
		if err := r.save(tx); err != nil {
			return err
		}
		updated = r.encode()
	}
	unlock := r.unlock
	r.unlock = nil
	return unlock(updated)
}

func (r *record) end() {
	if r.unlock != nil {
		_ = r.unlock(nil) // the transaction has failed already
		r.unlock = nil
	}
}

func (r *record) load(tx *Tx, data []byte) error {
	stored, err := decodeRecord(data)
	switch {
	case err == nil:
		known := bytes.Equal(stored.state, r.state)
		if r.parts = stored; known {
			return nil
		}
		return tx.adopt(r.state, recordName)
	case errors.Is(err, errNewer):
		return fmt.Errorf("%s: %w", recordName, err)
	case len(data) == 0:
		if err := tx.absent(); err != nil {
			return err
		}
	}
	// This process's copy takes the record's place.
	tx.changed, tx.pinsChanged, tx.useBook, tx.store.book.rewrite = true, true, true, true
	if r.pins = nil; len(data) > 0 {
		tx.distrust(recordName + " was damaged")
	}
	return nil
}

func (r *record) save(tx *Tx) (err error) {
	s := tx.store
	if b := &s.book; b.changed() {
		if b.needsRewrite(int64(len(r.batches))) {
			r.batches = b.encode(nil, b.entries)
		} else {
			r.batches = b.encode(slices.Clip(r.batches), b.unsaved)
		}
		r.decoded = r.batches
	}
	if tx.pinsChanged {
		r.pins, _ = json.Marshal(s.pins) // it holds only strings
		r.pins = append(r.pins, '\n')
	}
	if tx.changed {
		r.state, err = s.state.encode()
	}
	return err
}

func (p *parts) encode() []byte {
	var header [recordHeader]byte
	copy(header[:], recordMagic)
	binary.LittleEndian.PutUint64(header[recordSeq:], uint64(p.seq))
	data := slices.Concat(header[:], p.state, p.pins, p.batches)
	binary.LittleEndian.PutUint32(data[recordSum:], crc32.ChecksumIEEE(data[recordSeq:]))
	return data
}

func decodeRecord(data []byte) (p parts, err error) {
	if len(data) > recordVersion && bytes.HasPrefix(data, []byte(recordMagic[:recordVersion])) && data[recordVersion] > Version {
		return p, errNewer
	}
	if len(data) < recordHeader || !bytes.HasPrefix(data, []byte(recordMagic)) ||
		binary.LittleEndian.Uint32(data[recordSum:]) != crc32.ChecksumIEEE(data[recordSeq:]) {
		return p, errDamaged
	}
	rest := bytes.SplitAfterN(data[recordHeader:], []byte{'\n'}, 3)
	if len(rest) < 3 {
		return p, errDamaged
	}
	return parts{int64(binary.LittleEndian.Uint64(data[recordSeq:]) & maxSeq), rest[0], rest[1], rest[2]}, nil
}

func (r *record) loadBook(b *Book) error {
	if r.decoded == nil || !bytes.HasPrefix(r.batches, r.decoded) {
		b.reserve(len(r.batches))
		r.decoded = nil
	}
	n, err := b.decode(r.batches[len(r.decoded):])
	if err != nil || len(r.decoded)+n != len(r.batches) {
		return fmt.Errorf("%s: %w", recordName, errDamaged)
	}
	r.decoded = r.batches
	return nil
}

func (r *record) loadPins() (pins map[string]string, err error) {
	if r.pins != nil && json.Unmarshal(r.pins, &pins) != nil {
		return nil, fmt.Errorf("%s: %w", recordName, errDamaged)
	}
	return pins, nil
}

func (r *record) nextSeq(step int64) (int64, error) {
	r.seq, r.counted = r.seq+step, true
	return r.seq, nil
}

// probe has nothing to add: taking the lock was a write.
func (*record) probe() error { return nil }

func (r *record) failed(lost bool) {
	if r.state, r.decoded = nil, nil; lost {
		r.shared.Doubt(r.name)
	}
}

func (r *record) remove(ctx context.Context) error { return r.shared.Delete(ctx, r.name) }
