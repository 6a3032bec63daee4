package incident

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// A Filter picks incidents. It takes no notice of case.
type Filter struct {
	equal        map[string]string // by the member's name
	rule, text   string
	since, until time.Time
}

// A FilterError is a fault in one parameter.
type FilterError struct {
	Parameter string
	error
}

func (e FilterError) Unwrap() error { return e.error }

// ParseFilter reads a query's parameters. It refuses one that it does not know,
// since a misspelt filter would otherwise seem to match everything.
func ParseFilter(query url.Values, now time.Time) (f Filter, err error) {
	f.equal = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		switch value := strings.TrimSpace(query.Get(name)); {
		case len(query[name]) > 1:
			err = lang.Errorf("give it only once", "indícalo una sola vez")
		case name == "q":
			f.text = strings.ToLower(value)
		case name == "rule":
			f.rule = value
		case name == "since":
			f.since, err = parseTime(value, now)
		case name == "until":
			f.until, err = parseTime(value, now)
		case !slices.ContainsFunc(new(Incident).Texts(), func(member [2]string) bool { return member[0] == name }):
			err = lang.Errorf("there is no such filter: try q, rule, since, until or a member such as user",
				"no existe ese filtro: prueba con q, rule, since, until o un campo como user")
		case value != "":
			f.equal[name] = value
		}
		if err != nil {
			return f, FilterError{name, err}
		}
	}
	return f, nil
}

func parseTime(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	// An offset's "+" that was not encoded arrives as a space.
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, strings.Replace(text, " ", "+", 1)); err == nil {
			return t, nil
		}
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return now.AddDate(0, 0, -int(days)), nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return now.Add(-ago), nil
	}
	return time.Time{}, lang.Errorf("want a time such as 2026-05-04T09:00:00Z or 2026-05-04, or how long ago, such as 24h or 7d",
		"debe ser una fecha, como 2026-05-04T09:00:00Z o 2026-05-04, o cuánto hace, como 24h o 7d")
}

// Picks reports whether i passes all of the filter.
func (f *Filter) Picks(i *Incident) bool {
	if i.Time.Before(f.since) || !f.until.IsZero() && !i.Time.Before(f.until) {
		return false
	}
	holds := func(text string) bool { return strings.Contains(strings.ToLower(text), f.text) }
	rules := i.AllRules()
	found := f.text == "" || slices.ContainsFunc(rules, holds)
	for _, member := range i.Texts() {
		if want, given := f.equal[member[0]]; given && !strings.EqualFold(want, member[1]) {
			return false
		}
		found = found || holds(member[1])
	}
	return found && (f.rule == "" || slices.ContainsFunc(rules, func(rule string) bool { return strings.EqualFold(rule, f.rule) }))
}
