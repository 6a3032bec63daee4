package shell

import (
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:embed programs.txt
var programsText string

// A program is one form of a program or subcommand. The head of programs.txt
// explains its fields.
type program struct {
	fields  map[string]string
	options func() map[string]optionRule
}

type optionRule struct {
	takes   byte // 0, or one of = + ?
	pattern string
	unsafe  bool
}

// table holds the forms of each name. Options are read only for those in use.
var table = sync.OnceValue(func() map[string][]*program {
	forms := map[string][]*program{}
	var p *program
	for line := range strings.Lines(programsText) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case key == "" || key == "#" || key == "ok" && line[0] == '\t' || key == "ask" && line[0] == '\t':
		case line[0] == '\t':
			p.fields[key] = strings.TrimSpace(p.fields[key] + " " + value)
		default:
			next := &program{fields: map[string]string{}}
			next.options = sync.OnceValue(func() map[string]optionRule { return next.rules(forms) })
			for name := range strings.SplitSeq(strings.TrimSpace(line), ", ") {
				forms[name] = append(forms[name], next)
			}
			p = next
		}
	}
	return forms
})

// Known reports whether the table lists a program, harmless or not.
func Known(name string) bool { return table()[name] != nil }

func (p *program) is(trait string) bool { return among(trait, p.fields["is"]) }

func (p *program) rules(forms map[string][]*program) map[string]optionRule {
	rules := map[string]optionRule{}
	for name := range strings.FieldsSeq(p.fields["like"]) {
		for option, rule := range forms[name][0].options() {
			rules[option] = rule
		}
	}
	for _, key := range []string{"options", "unsafe"} {
		for name := range strings.FieldsSeq(p.fields[key]) {
			rule := optionRule{unsafe: key == "unsafe"}
			if i := strings.IndexAny(name, "=+?"); i >= 0 {
				name, rule.takes, rule.pattern = name[:i], name[i], name[i+1:]
			}
			if p.is("words") || name[1] == '-' || name == "-NUM" {
				rules[name] = rule
				continue
			}
			for _, letter := range name[1:] {
				rules["-"+string(letter)] = rule
			}
		}
	}
	return rules
}

var patterns sync.Map // of *regexp.Regexp, by the table's text

// fits reports whether a word is sure to match a pattern of the table.
func fits(pattern string, w Word) bool {
	if pattern == "" {
		return true
	}
	re, ok := patterns.Load(pattern)
	if !ok {
		re, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(`^(?s:`+pattern+`)$`))
	}
	return !w.Expands && re.(*regexp.Regexp).MatchString(w.Text)
}

// A reading is a command's arguments as its program would take them.
type reading struct {
	ok       bool // every option is listed as harmless
	options  []option
	operands []Word
}

type option struct {
	name  string
	value Word
}

func (r reading) has(names string) bool {
	return slices.ContainsFunc(r.options, func(o option) bool { return among(o.name, names) })
}

func (p *program) read(args []Word) reading {
	r := reading{ok: true}
	if p.is("text") {
		r.operands = args
		return r
	}
	if p.fields["runs"] == "find" {
		args, r.ok = withoutCommands(args)
	}
	if p.is("bundled") && len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") {
		r.ok = !args[0].Expands && !args[0].home
		args = append([]Word{{Text: "-" + args[0].Text}}, args[1:]...)
	}
	inert, words, rules := p.is("inert"), p.is("words"), p.options()
	wraps := p.is("group") || p.fields["runs"] != "" && p.fields["runs"] != "find"
	counts := wraps || p.fields["operands"] != "" || p.fields["check"] != "" // where its operands are
	// note takes one option, with the value attached to it or else the next word.
	note := func(name string, value Word, attached bool) {
		if p.is("caseless") {
			name = strings.ToLower(name)
		}
		rule, listed := rules[name]
		if !attached && (rule.takes == '=' || rule.takes == '+') && len(args) > 0 {
			// No value looks like an option, so where some version of the
			// program takes none, the word is still only an operand.
			value, attached, args = args[0], true, args[1:]
			r.ok = r.ok && (inert || !value.mayStart("-") || fits(`-(\d+[a-zA-Z]?)?`, value)) && (!value.many || !counts)
		}
		r.ok = r.ok && (listed || inert && among(name, "--help --version")) && !rule.unsafe && (!attached || rule.takes != 0 && fits(rule.pattern, value)) && (attached || rule.takes == 0 || rule.takes == '?')
		r.options = append(r.options, option{name, value})
	}
	for len(args) > 0 {
		w := args[0]
		name, value, valued := strings.Cut(w.Text, "=")
		long := strings.HasPrefix(name, "--") || words
		switch {
		case w.is("--") && !words:
			r.operands = append(r.operands, args[1:]...)
			return r
		case !strings.HasPrefix(w.Text, "-") || w.Text == "-" || w.Expands && (w.splits || !long || !valued || int(w.fixed) <= len(name)):
			// What the shell makes of an expansion may be an option.
			r.ok = r.ok && (inert || !w.mayStart("-") || w.is("-"))
			if wraps {
				r.operands = args
				return r
			}
			r.operands = append(r.operands, w)
		case len(r.operands) > 0 && p.is("ordered"):
			r.ok = false // to BSD programs it is an operand, to GNU's an option
		case only(w.Text[1:], digits) && !w.Expands:
			_, listed := rules["-NUM"]
			_, single := rules[w.Text]
			r.ok = r.ok && (listed || single)
		case long:
			args = args[1:]
			note(name, Word{Text: value, Expands: w.Expands}, valued)
			continue
		default:
			args = args[1:]
			for cluster := w.Text[1:]; cluster != ""; {
				name, takes := "-"+cluster[:1], rules["-"+cluster[:1]].takes
				if cluster = cluster[1:]; takes == 0 || cluster == "" {
					note(name, Word{}, false)
					continue
				}
				// Letters could be further options to another version.
				r.ok = r.ok && (inert || takes == '+' || !only(cluster[:1], letters))
				note(name, Word{Text: cluster}, true)
				break
			}
			continue
		}
		args = args[1:]
	}
	return r
}

// accepts reports whether a reading has the options and operands that this form needs.
func (p *program) accepts(r reading) bool {
	if p.is("never") || p.is("group") || p.fields["needs"] != "" && !r.has(p.fields["needs"]) {
		return false
	}
	most, pattern, _ := strings.Cut(p.fields["operands"], " ")
	if n, err := strconv.Atoi(most); err == nil && (len(r.operands) > n || slices.ContainsFunc(r.operands, func(w Word) bool { return w.many })) {
		return false
	}
	prefix, barred := strings.CutPrefix(pattern, "!")
	if slices.ContainsFunc(r.operands, func(w Word) bool { return barred && w.mayStart(prefix) || !barred && !fits(pattern, w) }) {
		return false
	}
	if p.is("remote") && (slices.ContainsFunc(r.operands, func(w Word) bool { return w.Expands }) || slices.ContainsFunc(r.options, func(o option) bool { return o.value.Expands })) {
		return false // it would send whatever the expansion holds
	}
	return checkOperands(p.fields["check"], r)
}
