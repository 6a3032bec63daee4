package state

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
)

const maxPins = 8192

// Pin records a digest of each value under a digest of its key. It returns,
// sorted, the keys that had another value and those that had none.
func (tx *Tx) Pin(values map[string]string) (changed, fresh []string, err error) {
	s := tx.store
	tx.loadPins()
	if s.pins == nil {
		s.pins = map[string]string{}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name, value := digest(key), digest(values[key])
		switch old, known := s.pins[name]; {
		case old == value:
			continue
		case known:
			changed = append(changed, key)
		case len(s.pins) >= maxPins:
			err = fmt.Errorf("the session already has %d pins: later values are not watched for changes", maxPins)
			fresh = append(fresh, key)
			continue
		default:
			fresh = append(fresh, key)
		}
		s.pins[name], tx.pinsChanged = value, true
	}
	if pinned := len(s.pins) > 0; pinned != s.state.Pinned {
		s.state.Pinned, tx.changed = pinned, true
	}
	return changed, fresh, err
}

func (tx *Tx) loadPins() {
	if !tx.stored() {
		return
	}
	s := tx.store
	switch pins, err := s.backend.loadPins(); {
	case errors.Is(err, errDamaged):
		tx.distrust(err.Error())
	case err != nil:
		tx.fail(err)
		return
	case len(pins) > 0:
		s.pins = pins
		return
	case s.state.Pinned:
		tx.distrust("the session's pins were missing")
	}
	tx.pinsChanged = true // to this process's copy
}

// digest is long enough that a server cannot prepare two descriptions with one.
func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])[:40]
}
