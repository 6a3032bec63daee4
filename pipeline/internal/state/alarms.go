package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

const (
	alarmsFile    = "false-alarms.json"
	alarmsVersion = 1
	// maxFalseAlarms is how many a project keeps. None is dropped to make room.
	maxFalseAlarms = 1000
)

// An Alarm is one ground of a question, in a form that outlives its session.
type Alarm struct {
	// ID is the question's while the alarm is in a session, and its own once it
	// is among a project's false alarms.
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Project string    `json:"project"`
	// Kind is that of the reason, and Rules are the detector's or the gate's.
	Kind  string   `json:"kind"`
	Rules []string `json:"rules,omitempty"`
	// Source and Text are for the human, escaped and shortened.
	Source string `json:"source,omitempty"`
	Text   string `json:"text"`
	// Place is that of the taint.
	Place string `json:"place,omitempty"`
	// Keys are digests of the passages, or of the finding.
	Keys []uint64 `json:"keys"`
}

type storedAlarms struct {
	Version int     `json:"version"`
	Alarms  []Alarm `json:"alarms"`
}

// ProjectsDir returns the folder under root that holds what projects keep.
func ProjectsDir(root string) string { return filepath.Join(root, "projects") }

func projectDir(root, project string) string {
	return filepath.Join(ProjectsDir(root), folderName(project))
}

// FalseAlarms returns those of a project. Their file is replaced atomically,
// so reading takes no lock.
func FalseAlarms(root, project string) ([]Alarm, error) {
	path := filepath.Join(projectDir(root, project), alarmsFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var stored storedAlarms
	switch err := json.Unmarshal(data, &stored); {
	case stored.Version > alarmsVersion:
		return nil, fmt.Errorf("%s was written by a newer centinela-pipe: use that one", path)
	case err != nil || stored.Version != alarmsVersion:
		return nil, fmt.Errorf("%s is damaged: mend it, or remove it to forget the project's false alarms", path)
	}
	return stored.Alarms, nil
}

// AddFalseAlarm adds a to those of its project.
func AddFalseAlarm(root string, a Alarm) error {
	return changeFalseAlarms(root, a.Project, func(all []Alarm) ([]Alarm, error) {
		if all = slices.DeleteFunc(all, func(old Alarm) bool { return old.ID == a.ID }); len(all) >= maxFalseAlarms {
			return nil, fmt.Errorf("%s has %d false alarms already: forget some first", a.Project, len(all))
		}
		return append(all, a), nil
	})
}

// RemoveFalseAlarm removes one of a project's, and reports whether it was there.
func RemoveFalseAlarm(root, project, id string) (found bool, err error) {
	is := func(a Alarm) bool { return a.ID == id }
	if all, err := FalseAlarms(root, project); !slices.ContainsFunc(all, is) {
		return false, err
	}
	return true, changeFalseAlarms(root, project, func(all []Alarm) ([]Alarm, error) { return slices.DeleteFunc(all, is), nil })
}

func changeFalseAlarms(root, project string, change func([]Alarm) ([]Alarm, error)) error {
	dir := projectDir(root, project)
	if err := errors.Join(os.MkdirAll(dir, 0o700), touch(filepath.Join(dir, lockFile))); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	l, _, err := lock(ctx, dir)
	if err != nil {
		return err
	}
	defer l.Close()
	alarms, err := FalseAlarms(root, project)
	if err == nil {
		alarms, err = change(alarms)
	}
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(storedAlarms{alarmsVersion, alarms}, "", " ")
	if err != nil {
		return err
	}
	return replace(filepath.Join(dir, alarmsFile), append(data, '\n'), true)
}

func touch(path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}
