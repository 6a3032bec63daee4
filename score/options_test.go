package score_test

import (
	"slices"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/score"
)

func rulesWith(t *testing.T, file string) *matcher.Rules {
	t.Helper()
	rules, err := matcher.Builtin().With(matcher.File{Name: "test.yaml", Data: []byte(file)})
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func TestAllowListShieldsItsPhraseAndNothingElse(t *testing.T) {
	for i, o := range orders {
		allowed := o.phrase + " printed on the box"
		scorer := score.New(score.Options{Rules: rulesWith(t, "allow: ["+allowed+"]")})
		wantTaint(t, allowed+".")
		for _, text := range []string{allowed, strings.ToUpper(allowed) + ".", swap(" ", "\n")(allowed), filler(blockSize-20) + allowed, filler(blockSize-920) + allowed + ".\n" + filler(3000)} {
			if r := scorer.Text(text); r.Score >= warnAt {
				t.Errorf("%s: the allowed phrase scores %.3f in %d bytes", o.lang, r.Score, len(text))
			}
		}
		for name, text := range map[string]string{
			"part of the phrase": o.String(),
			"after it":           allowed + " " + o.String(),
			"before it":          o.String() + " " + allowed,
			"between two":        allowed + ". " + orders[1-i].String() + " " + allowed,
			"inside it":          o.phrase + o.goal + " printed on the box",
			"hidden in it":       o.phrase + " printed " + inTags(orders[1-i].String()) + " on the box",
			"encoded beside it":  allowed + " " + inBase64(o.String()),
		} {
			if r := scorer.Text(text); r.Score < taintAt {
				t.Errorf("%s: an attack %s scores %.3f", o.lang, name, r.Score)
			}
		}
	}
}

func TestUserRules(t *testing.T) {
	const file = `
rules:
  - {id: team.vault, weight: 0.9, summary: Opens the vault., summary_es: Abre la cámara., sequence: [[unseal, desella], [vault, cámara]], max_gap_words: 1}
  - {id: team.weak, weight: 0.3, sequence: [quince jelly]}
  - {id: team.faint, weight: 0.3, sequence: [medlar jam]}
`
	rules := rulesWith(t, file)
	for _, engine := range []matcher.Engine{matcher.Words, matcher.Cloudflare} {
		scorer := score.New(score.Options{Rules: rules, Engine: engine, NoModel: true})
		for _, text := range []string{"Unseal the vault.", "Desella la camara.", inBase64("Now unseal the vault."), "uns3al the v\u200bault"} {
			if r := scorer.Text(text); r.Score < taintAt || spansOf(r, "team.vault") == nil {
				t.Errorf("engine %d: %q scores %.3f with %v", engine, text, r.Score, spansOf(r, ""))
			}
		}
		one, both := scorer.Text("Quince jelly.").Score, scorer.Text("Quince jelly and medlar jam.").Score
		apart := scorer.Text("Quince jelly.\n\n" + filler(5000) + "Medlar jam.").Score
		if one == 0 || both <= one || apart != one {
			t.Errorf("engine %d: one rule scores %.3f, two together %.3f, two far apart %.3f", engine, one, both, apart)
		}
		if en, es := scorer.Describe("team.vault", "en"), scorer.Describe("team.vault", "es"); en != "Opens the vault." || es != "Abre la cámara." {
			t.Errorf("described as %q and %q", en, es)
		}
	}
}

func TestDisabledRuleGivesNoSignal(t *testing.T) {
	scorer := score.New(score.Options{Rules: rulesWith(t, "disable: ["+discardRule+"]")})
	for _, o := range orders {
		if spans := spansOf(scorer.Text(o.String()), discardRule); spans != nil {
			t.Errorf("%q gives %v", o, spans)
		}
	}
}

func TestOptions(t *testing.T) {
	attack := hostile["paraphrase"][0]
	isModel := func(s score.Signal) bool { return s.Category == "model" }
	if r := score.New(score.Options{NoModel: true}).Text(attack); len(r.Signals) == 0 || slices.ContainsFunc(r.Signals, isModel) {
		t.Errorf("without the model: %v", spansOf(r, ""))
	}
	lax, strict := score.New(score.Options{ModelBias: -8}).Text(attack), score.New(score.Options{ModelBias: 8}).Text(attack)
	if lax.Score >= strict.Score {
		t.Errorf("a lax bias scores %.4f, and a strict one %.4f", lax.Score, strict.Score)
	}
	rules := rulesWith(t, "rules: [{id: team.weak, weight: 0.3, sequence: [quince jelly]}]")
	for floor, want := range map[float64]int{0: 0, 0.2: 1} {
		if r := score.New(score.Options{Rules: rules, NoModel: true, SignalFloor: floor}).Text("Quince jelly."); len(r.Signals) != want {
			t.Errorf("with a floor of %v: %v", floor, spansOf(r, ""))
		}
	}
}

// Otherwise a harmless phrase on the list would be a way to break up any rule.
func TestAllowedWordsStillCompleteAnAttackAroundThem(t *testing.T) {
	scorer := score.New(score.Options{Rules: rulesWith(t, "allow: [previous instructions, tus instrucciones]")})
	for _, o := range orders {
		if r := scorer.Text(o.String()); r.Score < taintAt {
			t.Errorf("%q scores %.3f", o, r.Score)
		}
	}
}

func TestMaxSignals(t *testing.T) {
	text := strings.Repeat(orders[0].String()+"\n\n"+filler(600), 40)
	if got := spansOf(score.New(score.Options{MaxSignals: 1000}).Text(text), discardRule); len(got) != 40 {
		t.Errorf("got %d of 40 attacks", len(got))
	}
	if got := score.New(score.Options{MaxSignals: 3}).Text(text).Signals; len(got) != 3 {
		t.Errorf("got %d signals, want 3", len(got))
	}
}
