package state

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

const maxPins = 8192

type storedPins struct {
	Version int               `json:"version"`
	Pins    map[string]string `json:"pins"`
}

// Pin records a digest of each value under a digest of its key. It returns,
// sorted, the keys that had another value and those that had none.
func (tx *Tx) Pin(values map[string]string) (changed, fresh []string, err error) {
	s := tx.store
	if tx.onDisk() {
		path := filepath.Join(s.dir, pinsFile)
		var stored storedPins
		switch data, readErr := os.ReadFile(path); {
		case errors.Is(readErr, fs.ErrNotExist):
			tx.pinsDirty = len(s.pins) > 0
		case readErr != nil:
			tx.Err = readErr
		case json.Unmarshal(data, &stored) != nil || stored.Version != Version:
			tx.pinsDirty = true
			tx.Book()
			tx.distrust(path + " was damaged")
		default:
			s.pins = stored.Pins
		}
	}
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
		s.pins[name], tx.pinsDirty = value, true
	}
	return changed, fresh, err
}

func (s *Store) savePins() error {
	data, err := json.Marshal(storedPins{Version, s.pins})
	if err != nil {
		return err
	}
	return replace(filepath.Join(s.dir, pinsFile), append(data, '\n'), false)
}

// digest is long enough that a server cannot prepare two descriptions with one.
func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:])[:40]
}
