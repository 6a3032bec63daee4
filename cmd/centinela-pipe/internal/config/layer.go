package config

import (
	"errors"
	"slices"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// A Layer is a place that settings come from. They are applied in this order.
type Layer string

// The layers, spelled as the config command prints them.
const (
	Default  Layer = "default"
	Managed  Layer = "managed"
	User     Layer = "user"
	Project  Layer = "project"
	Variable Layer = "variable"
	Flag     Layer = "flag"
)

// An Origin says where a setting was given.
type Origin struct {
	Layer Layer `json:"layer"`
	// Where is a file and line, or the name of a variable or flag.
	Where string `json:"where,omitempty"`
}

// A floor is settings that a layer may only tighten. The managed file is one for
// all that follow it, and everything before a project's file is one for that.
type floor struct {
	config *Config
	binds  func(*key) bool
	why    error
}

func (f *floor) holds(k *key) bool { return f != nil && k.laxer != nil && f.binds(k) }

// A refusal is a setting that was ignored because of a floor.
type refusal struct{ error }

func (c *Config) projectFloor() *floor {
	return &floor{new(*c), func(*key) bool { return true },
		lang.Errorf("a project's file may only make the guard stricter", "el archivo de un proyecto solo puede reforzar la protección")}
}

// apply gives k its value, unless that is faulty or goes below the floor.
func (c *Config) apply(k *key, v value, f *floor) error {
	if k.personal && v.Layer == Project {
		return refusal{f.why}
	}
	next := *c
	err := k.read(&next, v)
	if _, idle := errors.AsType[idleItem](err); err != nil && !idle {
		return err
	}
	if f.holds(k) && k.laxer(&next, f.config) {
		return refusal{f.why}
	}
	next.given = append(slices.Clip(c.given), given{k, v.Origin})
	*c = next
	return err
}

type given struct {
	key *key
	Origin
}

// Override gives a key the value of a variable or flag, or adds to a list. If the
// managed policy forbids that, it adds a warning instead. No text means no value.
func (c *Config) Override(name string, from Origin, texts ...string) error {
	if len(texts) == 0 || len(texts) == 1 && texts[0] == "" {
		return nil
	}
	err := c.apply(keyNamed(name), value{Origin: from, typed: texts}, c.managed)
	if refused, ok := errors.AsType[refusal](err); ok {
		c.refuse(name, from, refused.error)
		return nil
	}
	return err
}

// StandIn is Override for a variable or flag that does a key's work without giving
// it a value, and reports whether it may.
func (c *Config) StandIn(name string, from Origin) bool {
	if k := keyNamed(name); !c.managed.holds(k) {
		c.given = append(c.given, given{k, from})
		return true
	}
	c.refuse(name, from, c.managed.why)
	return false
}

func (c *Config) refuse(name string, from Origin, why error) {
	c.refused = append(c.refused, given{keyNamed(name), from})
	c.Warnings = append(c.Warnings, lang.Errorf("%s is ignored: %w", "se ignora %s: %w", from.Where, why))
}

// Origins returns where the value of a key was given: for a list, in several places.
func (c *Config) Origins(name string) []Origin {
	origins := originsOf(c.given, name)
	if len(origins) == 0 {
		return []Origin{{Layer: Default}}
	}
	if _, list := keyNamed(name).get(c).([]string); !list {
		return origins[len(origins)-1:]
	}
	return origins
}

// Refused returns where a key was given a value that had to be ignored.
func (c *Config) Refused(name string) []Origin { return originsOf(c.refused, name) }

func originsOf(all []given, name string) (origins []Origin) {
	for _, g := range all {
		if g.key.name == name {
			origins = append(origins, g.Origin)
		}
	}
	return origins
}

// A Setting is a key with the value in force.
type Setting struct {
	Key     string   `json:"key"`
	Value   any      `json:"value"`
	Origins []Origin `json:"origins"`
	// Locked says that the managed policy lets it only be tightened.
	Locked bool `json:"locked"`
}

// Settings returns every key.
func (c *Config) Settings() (all []Setting) {
	for _, k := range keys() {
		if k.get != nil {
			all = append(all, Setting{k.name, k.get(c), c.Origins(k.name), c.managed.holds(k)})
		}
	}
	return all
}
