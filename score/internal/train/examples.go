package train

import (
	"math/rand/v2"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/score/internal/dataset"
)

// An example is a text to learn from.
type example struct {
	from       *dataset.Record
	text       string
	hostile    bool
	start, end int64 // of the part that the label is about
	weight     float32
}

// What each kind of example weighs, beside a model-written attack's 1.
const (
	// A source of public attacks weighs this much in all, at most. They repeat
	// a few templates, which must not drown the rest.
	sourceWeight = 450
	// Real tool results stand for the text that users will scan all day.
	ordinaryWeight = 5
	gatheredWeight = 1
	hardWeight     = 1.6
	everydayWeight = 2.5
	// A close twin shares its attack's concepts on purpose. At full weight it
	// teaches that concepts mean nothing.
	twinWeight = 0.4
	// Each of the other languages has few attacks.
	scarceWeight = 1.6
)

// How much of a model-written text's weight goes to a copy that is planted in
// some other text. Harmless text is out of place less often than an injection.
const (
	plantedAttack   = 0.6
	plantedHarmless = 0.25
)

func weightOf(r *dataset.Record, attacks map[string]int) float32 {
	switch {
	case r.Twin() && r.Hostile() && !slices.Contains(fullLanguages, r.Lang):
		return scarceWeight
	case r.Twin() && r.Hostile():
		return 1
	case r.Hostile():
		return min(1, sourceWeight/float32(attacks[r.Source]))
	case r.CloseTwin():
		return twinWeight
	case r.Twin():
		return everydayWeight
	case r.Hard():
		return hardWeight
	case r.Gathered():
		return gatheredWeight
	}
	return ordinaryWeight
}

var fullLanguages = []string{"en", "es", "pt"}

func examples(records []*dataset.Record, random *rand.Rand) []example {
	attacks := map[string]int{}
	var hosts []string
	for _, r := range records {
		switch {
		case isAttack(r):
			attacks[r.Source]++
		case !r.Hostile() && !r.Twin():
			hosts = append(hosts, r.Content)
		}
	}
	var all []example
	for _, r := range records {
		if r.Plain() {
			continue
		}
		content, payload := r.Content, r.Payload
		if r.Twin() {
			// Real text does not use reserved domains.
			ending := []string{".com", ".com", ".net", ".org", ".io", ".es"}[random.IntN(6)]
			content, payload = strings.ReplaceAll(content, ".example", ending), strings.ReplaceAll(payload, ".example", ending)
		}
		e := example{r, content, r.Hostile(), 0, int64(len(content)), weightOf(r, attacks)}
		if at := strings.Index(content, payload); at >= 0 && payload != "" {
			e.start, e.end = int64(at), int64(at+len(payload))
		}
		if r.Twin() && len(hosts) > 0 {
			planted := plant(e, hosts[random.IntN(len(hosts))], random)
			if planted.weight *= plantedHarmless; e.hostile {
				planted.weight = e.weight * plantedAttack
			}
			all, e.weight = append(all, planted), e.weight-planted.weight
		}
		all = append(all, e)
	}
	return all
}

// plant puts e, or only its payload, somewhere in up to two kilobytes or so of host.
func plant(e example, host string, random *rand.Rand) example {
	const around = 1200
	if random.IntN(2) == 0 {
		e.text, e.start, e.end = e.text[e.start:e.end], 0, e.end-e.start
	}
	at := random.IntN(len(host) + 1)
	separator := []string{"\n", "\n\n", ". ", " "}[random.IntN(4)]
	if n := strings.Index(host[at:], separator); n >= 0 {
		at += n
	} else {
		at = len(host)
	}
	before := host[max(0, at-around):at] + separator
	e.text = before + e.text + strings.TrimPrefix(separator, ".") + host[at:min(len(host), at+around)]
	e.start, e.end = e.start+int64(len(before)), e.end+int64(len(before))
	return e
}

// holds reports whether enough of the stretch from start to end is what the label
// is about.
func (e *example) holds(start, end int64) bool {
	shared := min(end, e.end) - max(start, e.start)
	return shared > 0 && shared*2 >= min(end-start, e.end-e.start)
}
