package guardconfig

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score"
)

// A Guard is a valid config, ready to score with. It never changes, and is safe
// for concurrent use.
type Guard struct {
	Config Config
	rules  *matcher.Rules
	base   Profile
	tools  []override // most specific first
}

// A Profile is the settings for one tool.
type Profile struct {
	Threshold float64
	UseModel  bool
	Scanners  *Scanners
}

type override struct {
	pattern string
	// vouched is the profile as configured, and strict the same without
	// whatever is laxer than the base.
	vouched, strict Profile
}

// Scanners lends out the scanners of one scorer.
type Scanners struct {
	scorer func() *score.Scorer
	pool   sync.Pool
}

// Scorer returns the scorer itself.
func (s *Scanners) Scorer() *score.Scorer { return s.scorer() }

// Get returns a scanner at the start of a text.
func (s *Scanners) Get() *score.Scanner {
	if scanner, ok := s.pool.Get().(*score.Scanner); ok {
		return scanner
	}
	return s.scorer().NewScanner()
}

// Put takes back a scanner that has finished its text. Its last result becomes
// invalid.
func (s *Scanners) Put(scanner *score.Scanner) { s.pool.Put(scanner) }

// Compile validates c and prepares it for scoring. Errors are of type [*Error].
func Compile(c Config) (*Guard, error) {
	if err := c.validate(); err != nil {
		return nil, err
	}
	if len(c.JSON()) > MaxSize {
		return nil, fault("", "it is larger than %d MiB", "ocupa más de %d MiB", MaxSize>>20)
	}
	rules, err := c.Rules.compile()
	if err != nil {
		return nil, err
	}
	// Signals must reach down to the lowest threshold, or a flagged text would
	// come without its reasons.
	floor := min(0.5, c.Threshold)
	for _, t := range c.Tools {
		floor = min(floor, valueOr(t.Threshold, 1))
	}
	byBias := map[float64]*Scanners{}
	scanners := func(bias float64) *Scanners {
		if byBias[bias] == nil {
			options := score.Options{Rules: rules, ModelBias: bias, NoModel: !c.Classifier.Enabled, SignalFloor: max(floor, 0.05)}
			byBias[bias] = &Scanners{scorer: sync.OnceValue(func() *score.Scorer { return score.New(options) })}
		}
		return byBias[bias]
	}
	g := &Guard{Config: c, rules: rules, base: Profile{c.Threshold, true, scanners(c.Classifier.Bias)}}
	for _, pattern := range slices.SortedFunc(maps.Keys(c.Tools), bySpecificity) {
		t := c.Tools[pattern]
		threshold, bias := valueOr(t.Threshold, c.Threshold), valueOr(t.Bias, c.Classifier.Bias)
		g.tools = append(g.tools, override{
			pattern: strings.ToLower(pattern),
			vouched: Profile{threshold, !t.SkipModel, scanners(bias)},
			strict:  Profile{min(threshold, c.Threshold), true, scanners(max(bias, c.Classifier.Bias))},
		})
	}
	return g, nil
}

func valueOr(p *float64, fallback float64) float64 {
	if p != nil {
		return *p
	}
	return fallback
}

// bySpecificity puts exact names first, and then longer patterns.
func bySpecificity(a, b string) int {
	rank := func(pattern string) int {
		if strings.ContainsAny(pattern, `*?[`) {
			return -len(pattern)
		}
		return -MaxSize
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

// Base returns the settings of the tools that have no override.
func (g *Guard) Base() *Profile { return &g.base }

// For returns the settings for a tool, whatever the case of its name. A name
// that nobody vouches for may have been chosen by hostile output, so it can only
// make the settings stricter.
func (g *Guard) For(tool string, vouched bool) *Profile {
	tool = strings.ToLower(tool)
	for i := range g.tools {
		o := &g.tools[i]
		if matched, _ := path.Match(o.pattern, tool); matched && vouched {
			return &o.vouched
		} else if matched {
			return &o.strict
		}
	}
	return &g.base
}

// Rules lists the built-in and the extra rules.
func (g *Guard) Rules() []matcher.Rule { return g.rules.List() }

// Describe says in a sentence what a rule or signal finds, or returns "".
func (g *Guard) Describe(rule, lang string) string {
	return g.base.Scanners.scorer().Describe(rule, lang)
}

// compile hands each member to the matcher as a rule file named after it, so
// that the matcher's errors name the member. JSON is YAML.
func (r *Rules) compile() (*matcher.Rules, error) {
	var files []matcher.File
	if strings.TrimSpace(r.Extra) != "" {
		files = append(files, matcher.File{Name: "rules.extra", Data: []byte(r.Extra)})
	}
	add := func(key string, value any, length int) {
		if length > 0 {
			data, _ := json.Marshal(map[string]any{key: value}, json.Deterministic(true)) // Config.JSON has managed
			files = append(files, matcher.File{Name: "rules." + key, Data: data})
		}
	}
	add("weights", r.Weights, len(r.Weights))
	add("disable", r.Disable, len(r.Disable))
	add("allow", r.Allow, len(r.Allow))
	rules, err := matcher.Builtin().With(files...)
	if err == nil {
		return rules, nil
	}
	field, _, _ := strings.Cut(err.Error(), ":")
	if !slices.ContainsFunc(files, func(f matcher.File) bool { return f.Name == field }) {
		return nil, &Error{Field: "rules", Problem: err.Error(), spanish: lang.Spanish.Error(err)}
	}
	return nil, &Error{Field: field, Problem: ruleProblem(lang.English, field, err), spanish: ruleProblem(lang.Spanish, field, err)}
}

// ruleProblem words an error of the matcher, which starts with field. Only in
// rules.extra does a line's number mean anything.
func ruleProblem(l lang.Lang, field string, err error) string {
	problem := strings.TrimPrefix(l.Error(err), field+":")
	line, rest, _ := strings.Cut(problem, ": ")
	switch numbered := line != "" && strings.Trim(line, "0123456789") == ""; {
	case numbered && field == "rules.extra":
		return l.Say("in its line %s: %s", "en su línea %s: %s", line, rest)
	case numbered:
		return rest
	}
	return strings.TrimSpace(problem)
}
