package team

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/incident"
)

// Pending false alarms make room for new ones. Accepted ones are never dropped.
const maxPending, maxAccepted, maxMarks = 500, 2000, 20

// A FalseAlarm is a ground for asking that some user has dismissed.
type FalseAlarm struct {
	// ID is a digest of Keys, so what is accepted is what was listed.
	ID   string   `json:"id"`
	Keys []string `json:"keys"`
	// These are as the first client that gave them says.
	Kind   string   `json:"kind"`
	Rules  []string `json:"rules"`
	Origin string   `json:"origin,omitempty"`
	Text   string   `json:"text,omitempty"`

	First    time.Time `json:"first"`
	Last     time.Time `json:"last"`
	Marks    []Mark    `json:"marks"` // the newest first
	Accepted time.Time `json:"accepted,omitzero"`
}

// A Mark is one user's word that an alarm is false.
type Mark struct {
	Client  string    `json:"client,omitempty"`
	User    string    `json:"user,omitempty"`
	Machine string    `json:"machine,omitempty"`
	Project string    `json:"project,omitempty"`
	Time    time.Time `json:"time"`
}

func pending(a FalseAlarm) bool { return a.Accepted.IsZero() }

func indexOf(all []FalseAlarm, id string) int {
	return slices.IndexFunc(all, func(a FalseAlarm) bool { return a.ID == id })
}

func (t *Team) noteAlarms(ctx context.Context, incidents []*incident.Incident) error {
	marked := slices.DeleteFunc(slices.Clone(incidents), func(i *incident.Incident) bool { return i.Answer != "false-alarm" || len(i.Keys) == 0 })
	if len(marked) == 0 {
		return nil
	}
	_, err := t.alarms.change(ctx, func(all *[]FalseAlarm) error {
		for _, i := range marked {
			*all = withMark(*all, i)
		}
		room := maxPending
		*all = slices.DeleteFunc(*all, func(a FalseAlarm) bool {
			if pending(a) {
				room--
			}
			return pending(a) && room < 0
		})
		return nil
	})
	return err
}

// withMark returns the list with i's false alarm at its head.
func withMark(all []FalseAlarm, i *incident.Incident) []FalseAlarm {
	keys := slices.Compact(slices.Sorted(slices.Values(i.Keys)))
	a := FalseAlarm{ID: digestOf(strings.Join(keys, " "))[:32], Keys: keys, Kind: i.Kind, Rules: i.Rules, First: now()}
	if at := indexOf(all, a.ID); at >= 0 {
		a = all[at]
		all = slices.Delete(all, at, at+1)
	}
	a.Origin, a.Text, a.Last = cmp.Or(a.Origin, i.Origin), cmp.Or(a.Text, i.Excerpt), now()
	mark := Mark{Client: i.Client, User: i.User, Machine: i.Machine, Project: i.Project}
	others := slices.DeleteFunc(a.Marks, func(m Mark) bool { m.Time = time.Time{}; return m == mark })
	mark.Time = a.Last
	a.Marks = append([]Mark{mark}, others[:min(len(others), maxMarks-1)]...)
	return slices.Insert(all, 0, a)
}

func (t *Team) expireAlarms(ctx context.Context) error {
	expired := func(a FalseAlarm) bool { return pending(a) && time.Since(a.Last) > t.keep.Age() }
	if all := t.alarms.value.Load(); all == nil || !slices.ContainsFunc(*all, expired) {
		return nil
	}
	_, err := t.alarms.change(ctx, func(all *[]FalseAlarm) error {
		*all = slices.DeleteFunc(*all, expired)
		return nil
	})
	return err
}

// FalseAlarms returns them all, the last marked first. The caller must not change them.
func (t *Team) FalseAlarms(ctx context.Context) ([]FalseAlarm, error) {
	all, err := t.alarms.refresh(ctx)
	if err != nil {
		return nil, err
	}
	return *all, nil
}

// Accept makes a false alarm hold for every client that trusts the list, or
// withdraws it.
func (t *Team) Accept(ctx context.Context, id string, accepted bool) (FalseAlarm, error) {
	all, err := t.alarms.change(ctx, func(all *[]FalseAlarm) error {
		switch at := indexOf(*all, id); {
		case at < 0:
			return ErrNotFound
		case accepted != pending((*all)[at]):
			return errUnchanged
		case !accepted:
			(*all)[at].Accepted = time.Time{}
		case len(slices.DeleteFunc(slices.Clone(*all), pending)) >= maxAccepted:
			return ErrFull
		default:
			(*all)[at].Accepted = now()
		}
		return nil
	})
	if err != nil {
		return FalseAlarm{}, err
	}
	return (*all)[indexOf(*all, id)], nil
}

// Dismiss forgets a false alarm, accepted or not.
func (t *Team) Dismiss(ctx context.Context, id string) error {
	_, err := t.alarms.change(ctx, func(all *[]FalseAlarm) error {
		at := indexOf(*all, id)
		if at < 0 {
			return ErrNotFound
		}
		*all = slices.Delete(*all, at, at+1)
		return nil
	})
	return err
}

// AcceptedKeys returns the keys of the accepted false alarms, and nothing that
// would tell one client about another.
func (t *Team) AcceptedKeys(ctx context.Context) (keys []string, err error) {
	all, err := t.FalseAlarms(ctx)
	for _, a := range all {
		if !pending(a) {
			keys = append(keys, a.Keys...)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), err
}
