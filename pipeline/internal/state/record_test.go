package state

import (
	"context"
	"errors"
	"flag"
	"os"
	"testing"
)

// oneRecord is a Shared store of one session, for one goroutine.
type oneRecord struct {
	data     []byte
	doubtful bool
	refusal  error // of every save
}

func (r *oneRecord) Lock(context.Context, string) ([]byte, bool, func([]byte) error, error) {
	return r.data, r.doubtful, func(updated []byte) error {
		if updated == nil {
			return nil
		}
		if r.refusal == nil {
			r.data, r.doubtful = updated, false
		}
		return r.refusal
	}, nil
}

func (r *oneRecord) Doubt(string)                       { r.doubtful = true }
func (*oneRecord) Delete(context.Context, string) error { return errors.ErrUnsupported }

func (r *oneRecord) open() *Store { return Open(Options{Name: "demo", Shared: r}) }

var writeRecord = flag.Bool("record-sample", false, "write testdata/record-v1, which must then never change")

func TestVersion1Record(t *testing.T) {
	const sample = "testdata/record-v1"
	pins, shared := map[string]string{"tool": "description"}, new(oneRecord)
	if *writeRecord {
		update(t, shared.open(), func(tx *Tx) {
			taint(tx)
			tx.NextSeq(4)
			_, _, _ = tx.Pin(pins)
		})
		_ = os.WriteFile(sample, shared.data, 0o600)
	}
	shared.data, _ = os.ReadFile(sample)
	update(t, shared.open(), func(tx *Tx) {
		marks, tool := tx.Book().Lookup(1)
		seq, _ := tx.NextSeq(1)
		changed, fresh, _ := tx.Pin(pins)
		if marks != Prose || tool != "tool" || seq != 5 || len(changed)+len(fresh) > 0 || len(tx.Taints) != 1 || distrusted(*tx.State) {
			t.Errorf("marks %b from %q, result %d, pins %v and %v, state %+v", marks, tool, seq, changed, fresh, tx.State)
		}
	})
}

func TestABatchDefersOnlyAddresses(t *testing.T) {
	shared := new(oneRecord)
	update(t, shared.open(), func(*Tx) {})
	s := shared.open()
	s.Batch()
	shared.refusal = errors.New("full")
	// On a busy machine the batch may end early, and the error come here.
	_ = s.Update(func(tx *Tx) { tx.Book().Add("tool", entries(1, 1, Prose)) })
	if s.Flush() == nil || !shared.doubtful {
		t.Error("addresses were lost without a word")
	}
	s.Batch()
	if s.Update(taint) == nil {
		t.Error("a taint was not saved at once")
	}
	shared.refusal = nil
	update(t, shared.open(), func(tx *Tx) {
		if !distrusted(*tx.State) {
			t.Errorf("%+v", tx.State)
		}
	})
}
