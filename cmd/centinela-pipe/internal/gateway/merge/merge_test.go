package merge

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func decode(t *testing.T, text string) (config map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		t.Fatal(err)
	}
	return config
}

func paths(conflicts []Conflict) string {
	var all []string
	for _, c := range conflicts {
		all = append(all, strings.Join(c.Path, "/"))
	}
	return strings.Join(all, " ")
}

func TestSettings(t *testing.T) {
	for _, c := range []struct{ name, base, ours, theirs, want, conflicts string }{
		{"members", `{"a":1,"b":{"c":1,"d":1}}`, `{"a":0.5,"b":{"c":2,"d":1}}`, `{"a":1,"b":{"c":1,"d":268435456}}`, `{"a":0.5,"b":{"c":2,"d":268435456}}`, ""},
		{"one change made twice", `{"a":1}`, `{"a":2}`, `{"a":2}`, `{"a":2}`, ""},
		{"two values", `{"a":1,"b":true}`, `{"a":2,"b":true}`, `{"a":3,"b":false}`, `{"a":2,"b":false}`, "a"},
		{"phrases", `{"rules":{"allow":["a a","b b","c c"]}}`, `{"rules":{"allow":["b b","c c","x x","z z"]}}`, `{"rules":{"allow":["a a","c c","y y","z z"]}}`,
			`{"rules":{"allow":["c c","y y","z z","x x"]}}`, ""},
		{"disabled rules", `{"rules":{"disable":[]}}`, `{"rules":{"disable":["a"]}}`, `{"rules":{"disable":["b"]}}`, `{"rules":{"disable":["b","a"]}}`, ""},
		{"a rule named like a list", `{"rules":{"weights":{}}}`, `{"rules":{"weights":{"allow":1}}}`, `{"rules":{"weights":{"allow":0}}}`, `{"rules":{"weights":{"allow":1}}}`, "rules/weights/allow"},
		{"one new pattern", `{"tools":{}}`, `{"tools":{"web_*":{"bias":1}}}`, `{"tools":{"web_*":{"threshold":0.3}}}`, `{"tools":{"web_*":{"bias":1,"threshold":0.3}}}`, ""},
		{"removed and changed", `{"tools":{"allow":{"bias":1}}}`, `{"tools":{}}`, `{"tools":{"allow":{"bias":2}}}`, `{"tools":{}}`, "tools/allow"},
		{"a draft that is not valid", `{"a":1,"b":1,"c":1}`, `{"a":"0,5 ","b":1,"c":null,"<<":"1"}`, `{"a":1,"b":2,"c":1}`, `{"a":"0,5 ","b":2,"c":null,"<<":"1"}`, ""},
	} {
		merged, conflicts := Configs(decode(t, c.base), decode(t, c.ours), decode(t, c.theirs), nil)
		got, err := json.Marshal(merged)
		if err != nil || !reflect.DeepEqual(decode(t, string(got)), decode(t, c.want)) || paths(conflicts) != c.conflicts {
			t.Errorf("%s: got %s, %v, with conflicts at %q", c.name, got, err, paths(conflicts))
		}
	}
}

func mergeRules(base, ours, theirs string, yield ...int) (string, []Conflict) {
	config := func(extra string) map[string]any { return map[string]any{"rules": map[string]any{"extra": extra}} }
	merged, conflicts := Configs(config(base), config(ours), config(theirs), yield)
	return merged.(map[string]any)["rules"].(map[string]any)["extra"].(string), conflicts
}

func rule(id string, weight float64) string {
	return fmt.Sprintf("  - id: %s\n    weight: %v\n    sequence: [[año, \"(a|b)\"], %[1]s]\n", id, weight)
}

func TestExtraRules(t *testing.T) {
	const head = "rules:\n"
	a, b, c := rule("a", 0.5), rule("b", 0.5), rule("c", 0.5)
	for _, c := range []struct{ name, base, ours, theirs, want, conflicts string }{
		{"the first rules", "", head + a, head + b, head + b + a, ""},
		{"after nothing but comments", "# ours\n", "# ours\n\n" + head + a, "# ours\n\n" + head + b, "# ours\n\n" + head + b + a, ""},
		{"saved on Windows", "", "\ufeff" + strings.ReplaceAll("# ours\n"+head+a, "\n", "\r\n"), head + b, "# ours\n" + head + b + a, ""},
		{"added at one place", head + a, head + a + b, head + a + c, head + a + c + b, ""},
		{"all removed, and one added", head + a, "", head + a + b, head + b, ""},
		{"only one side edits", head + a, head + "\n\n" + a + b, head + a, head + "\n\n" + a + b, ""},
		{"two members of a rule", head + a, head + rule("a", 0.9), head + a + "    max_gap_words: 2\n", head + rule("a", 0.9) + "    max_gap_words: 2\n", ""},
		{"comments", head + a, head + a + "  # why b\n" + b, "# title\n" + head + a + c, "# title\n" + head + a + c + "  # why b\n" + b, ""},
		{"a comment and a value", "weights:\n  a: 1\n", "weights:\n  a: 1 # why\n", "weights:\n  a: 0\n", "weights:\n  a: 0 # why\n", ""},
		{"a lone phrase", "allow: a a\n", "allow: [a a, b b]\n", "allow: c c\n", "allow:\n  - c c\n  - b b\n", ""},
		{"two weights", head + a, head + rule("a", 0.9), head + rule("a", 0.1) + b, head + rule("a", 0.9) + b, "rules/extra/rules/a/weight"},
		{"two new rules of one id", "", head + a, head + rule("a", 0.1), head + a, "rules/extra/rules/a"},
		{"removed and changed", head + a + b, head + b, head + rule("a", 0.1) + b, head + b, "rules/extra/rules/a"},
		{"not YAML", "", "rules: [", head + a, "rules: [", "rules/extra"},
		{"two documents", "", head + a + "---\n" + head + b, head + c, head + a + "---\n" + head + b, "rules/extra"},
		{"a lost anchor", "allow: [&x a a]\n", "allow: [&x a a]\ndisable: [*x]\n", "allow: []\n", "allow: [&x a a]\ndisable: [*x]\n", "rules/extra"},
	} {
		if got, conflicts := mergeRules(c.base, c.ours, c.theirs); got != c.want || paths(conflicts) != c.conflicts {
			t.Errorf("%s: with conflicts at %q, got\n%s", c.name, paths(conflicts), got)
		}
	}
}

func TestEachConflictIsSettledByItself(t *testing.T) {
	file := func(a, b float64) string { return "rules:\n" + rule("a", a) + rule("b", b) }
	got, conflicts := mergeRules(file(0.5, 0.5), file(0.1, 0.2), file(0.8, 0.9), 1)
	if got != file(0.1, 0.9) || len(conflicts) != 2 || *conflicts[1].Ours != "0.2" || *conflicts[1].Theirs != "0.9" {
		t.Errorf("with conflicts at %q, got\n%s", paths(conflicts), got)
	}
}

func FuzzExtraRules(f *testing.F) {
	f.Add("", "rules:\n"+rule("a", 0.5), "rules: [{id: b}, {id: b}, [], *x]")
	f.Add("allow: &x [a] # c", "allow: *x\n? [a]\n: b", "# c\nallow: {a: b}\nrules:")
	f.Fuzz(func(t *testing.T, base, ours, theirs string) {
		got, _ := mergeRules(base, ours, theirs)
		if got != ours && got != theirs && yaml.Unmarshal([]byte(got), new(yaml.Node)) != nil {
			t.Errorf("not YAML: %q", got)
		}
		if got, conflicts := mergeRules(base, ours, base); got != ours || conflicts != nil {
			t.Errorf("a lone edit became %q", got)
		}
	})
}
