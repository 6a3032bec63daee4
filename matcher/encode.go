package matcher

import (
	"bytes"
	"errors"

	"centinela.example/centinela-pipe/matcher/internal/builtin"
	"centinela.example/centinela-pipe/matcher/internal/ruleset"
)

// Encode returns r in the form that [Decode] reads, a few megabytes. It is for a
// cache, as only the same release of this package is sure to read it.
func (r *Rules) Encode() []byte { return append(builtin.Stamp(), r.set.Encode()...) }

// Decode returns the rules that [Rules.Encode] wrote, far sooner than they can be
// compiled. They refer to data, which must not change.
//
// It fails if data is damaged, or comes from a release with other built-in rules.
// It cannot detect a forgery: keep data where only the program's user can write.
func Decode(data []byte) (*Rules, error) {
	data, ours := bytes.CutPrefix(data, builtin.Stamp())
	if !ours {
		return nil, errors.New("the rules were not compiled by this release")
	}
	if !ruleset.Intact(data) {
		return nil, ruleset.ErrDamaged
	}
	set, err := ruleset.Decode(data)
	if err != nil {
		return nil, err
	}
	return newRules(set), nil
}
