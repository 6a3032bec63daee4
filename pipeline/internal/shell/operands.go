package shell

import (
	"cmp"
	"slices"
	"strings"
)

// checkOperands judges the operands of programs that have a language of their own.
func checkOperands(check string, r reading) bool {
	args := r.operands
	switch check {
	case "test":
		return plainTest(args)
	case "[":
		return len(args) > 0 && args[len(args)-1].is("]") && plainTest(args[:len(args)-1])
	case "printf":
		// zsh evaluates what %d and %* are given, and bash assigns to what %n is.
		numbers := len(args) > 0 && !slices.ContainsFunc(args[1:], func(w Word) bool { return w.Expands || !only(w.Text, digits+".") })
		return len(args) > 0 && !args[0].mayStart("-") && (fits(`([^%\\]|\\[nt"\\]|%%|%-?\d{0,3}(\.\d{1,3})?s)*`, args[0]) ||
			numbers && fits(`([^%\\]|\\[nt"\\]|%%|%-?\d{0,3}(\.\d{1,3})?[sdfx])*`, args[0]))
	case "read":
		return len(args) > 0 && !slices.ContainsFunc(args, func(w Word) bool { return w.Expands || !private(w.Text) })
	case "sed":
		var scripts []Word
		for _, o := range r.options {
			if o.name == "-e" {
				scripts = append(scripts, o.value)
			}
		}
		if scripts == nil {
			scripts = args[:min(1, len(args))]
		}
		return !slices.ContainsFunc(scripts, func(w Word) bool { return w.Expands || w.home || !plainSed(w.Text) })
	case "awk":
		// gawk opens a socket for a file named /inet/….
		return len(args) > 0 && !args[0].Expands && !args[0].home && plainAwk(args[0].Text) && !slices.ContainsFunc(args[1:], func(w Word) bool { return w.mayStart("/inet") })
	}
	return true
}

// plainTest accepts one comparison whose operator no value can displace. Some
// operators, such as -v and -t, evaluate a subscript and any substitution in it.
func plainTest(args []Word) bool {
	if slices.ContainsFunc(args, func(w Word) bool { return w.many }) {
		return false
	}
	if len(args) == 3 && args[1].is("= != -eq -ne -lt -le -gt -ge -nt -ot") {
		return true
	}
	if len(args) == 3 && args[0].is("!") {
		args = args[1:]
	}
	return len(args) <= 1 || len(args) == 2 && args[0].is("-d -e -f -h -L -n -r -s -w -x -z")
}

// plainAwk accepts a program that has none of awk's ways out. After a print, a
// ">" that compares is refused along with one that redirects.
func plainAwk(program string) bool {
	_, afterPrint, _ := strings.Cut(program, "print")
	return !strings.ContainsAny(strings.ReplaceAll(afterPrint, "||", ""), "|>") &&
		!slices.ContainsFunc([]string{"system", "getline", "ARGV", "SYMTAB", "extension", "@", "\\\n"}, func(word string) bool { return strings.Contains(program, word) })
}

// plainSed accepts addresses and the commands that only print or edit the
// stream; "w" writes a file and "e" runs a command.
func plainSed(s string) bool {
	for ok := true; s != ""; {
		switch c := s[0]; {
		case strings.IndexByte("0123456789$,~+!; \n{}pPdDqQnNgGhHxlI=", c) >= 0:
			s = s[1:]
		case c == '/':
			s, ok = skipDelimited(s[1:], '/', true)
		case (c == 's' || c == 'y') && len(s) > 1 && strings.IndexByte("/|#,:@", s[1]) >= 0:
			delimiter := s[1]
			if s, ok = skipDelimited(s[2:], delimiter, true); ok {
				s, ok = skipDelimited(s, delimiter, false)
			}
			s = strings.TrimLeft(s, "gpiI0123456789")
		default:
			return false
		}
		if !ok {
			return false
		}
	}
	return true
}

// skipDelimited returns what follows the closing delimiter. Implementations
// disagree on a delimiter between brackets, so a pattern may not have one.
func skipDelimited(s string, delimiter byte, pattern bool) (string, bool) {
	open := -1 // where the members of a bracket start
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == delimiter:
			return s[i+1:], open < 0
		case c == '\n':
			return "", false
		case c == '\\' && open < 0:
			i++
		case c == '[' && open >= 0 && i+1 < len(s) && strings.IndexByte(":.=", s[i+1]) >= 0:
			name := strings.TrimLeft(s[i+2:], lower)
			if s[i+1] != ':' || delimiter == ':' || !strings.HasPrefix(name, ":]") {
				return "", false
			}
			i = len(s) - len(name) + 1
		case c == '[' && open < 0 && pattern:
			open = len(s) - len(strings.TrimPrefix(s[i+1:], "^"))
		case c == ']' && open >= 0 && i > open:
			if s[i-1] == '\\' {
				return "", false
			}
			open = -1
		}
	}
	return "", false
}

// findActions calls each for the commands among find's arguments, from the
// -exec to its last word, and returns the other arguments. They are not ok if
// versions of find, or an expansion, could end a command elsewhere.
func findActions(args []Word, each func([]Word)) (rest []Word, ok bool) {
	ok = true
	for i := 0; i < len(args); i++ {
		if rest = append(rest, args[i]); !args[i].is("-exec -execdir -ok -okdir") {
			ok = ok && !args[i].is("; -")
			continue
		}
		start := i + 1
		for i++; i < len(args) && !args[i].is("; +"); i++ {
			ok = ok && !args[i].Expands
		}
		ok = ok && i > start && i < len(args) && (args[i].is(";") || args[i-1].is("{}"))
		each(args[start:min(i, len(args))])
	}
	return rest, ok
}

func withoutCommands(args []Word) ([]Word, bool) { return findActions(args, func([]Word) {}) }

// findCommands returns the commands that find runs, with what it finds for "{}".
func findCommands(args []Word) (commands [][]Word) {
	found := either(findRoots(args)...)
	if len(found) > maxValue {
		found = unknown.Text
	}
	findActions(args, func(command []Word) {
		command = slices.Clone(command)
		for i, w := range command {
			if before, after, ok := strings.Cut(w.Text, "{}"); ok {
				command[i] = Word{Text: before + found + after, Expands: true, many: true, fixed: int32(len(before)), found: before == ""}
			}
		}
		commands = append(commands, command)
	})
	return commands
}

// findRoots returns patterns for what find may come upon.
func findRoots(args []Word) (roots []string) {
	name, plain := "", true
	for i, w := range args {
		if w.is("-name -iname") && i+1 < len(args) {
			name, plain = "/"+args[i+1].Text, plain && name == ""
		}
		plain = plain && !w.is("! -not -o -or")
	}
	if !plain || len(name) > 256 {
		name = ""
	}
	for len(args) > 0 && args[0].is("-L -H -P -E") {
		args = args[1:]
	}
	for _, w := range args {
		if strings.HasPrefix(w.Text, "-") || w.is("( !") {
			break
		}
		roots = append(roots, strings.TrimSuffix(cmp.Or(w.Text, "."), "/")+"/**"+name)
	}
	if roots == nil {
		return []string{"./**" + name}
	}
	return roots
}
