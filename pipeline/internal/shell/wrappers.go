package shell

import "strings"

// unwrap analyses the command that c would run, if c is a wrapper, and reports
// whether that says all there is to say about c.
func (a *analysis) unwrap(c Command) bool {
	args := arguments(c.Args)
	var ok bool
	switch c.Program {
	case "sh", "bash", "dash", "zsh", "ksh":
		for args.first("-l", "-e", "-u", "-eu", "--login", "--norc", "--noprofile") {
			args = args[1:]
		}
		if !args.first("-c", "-lc", "-ec", "-euc") || len(args) < 2 {
			return false
		}
		a.source(args[1].Text)
		return !args[1].Expands
	case "eval":
		a.source(join(args))
		return false
	case "env":
		args, ok = skipOptions(args, "i0", "u")
		for ok && len(args) > 0 && strings.Contains(args[0].Text, "=") {
			name, value, _ := strings.Cut(args[0].Text, "=")
			a.Effects = a.Effects || args[0].Wild || !harmlessVariable(name, value)
			args = args[1:]
		}
	case "command":
		if args.first("-v", "-V") {
			return true
		}
		args, ok = skipOptions(args, "p", "")
	case "builtin", "time":
		args, ok = skipOptions(args, "p", "")
	case "nice":
		args, ok = skipOptions(args, "0123456789", "n")
	case "stdbuf":
		args, ok = skipOptions(args, "", "ioe")
	case "timeout":
		if args, ok = skipOptions(args, "v", "sk"); len(args) == 0 || args[0].Expands {
			return false
		}
		args = args[1:]
	case "xargs":
		// Its input becomes arguments, anywhere if -I is given.
		if args, ok = skipOptions(args, "0rtx", "dnILPs"); len(args) == 0 {
			return ok
		}
		options := join(c.Args[:len(c.Args)-len(args)]) + " "
		replaces := strings.Contains(options, "I")
		// Any other placeholder could be part of the program's name.
		ok = ok && strings.Count(options, "I") == strings.Count(options, "I{} ")+strings.Count(options, "I {} ")
		args = append(args[:len(args):len(args)], Word{Text: "$()", Expands: true, Wild: true})
		for i := 1; replaces && i < len(args); i++ {
			args[i].Expands, args[i].Wild = true, true
		}
	case "sudo", "doas", "nohup", "exec", "setsid", "watch":
		// Never harmless, but where the inner command sends data still matters.
		args, _ = skipOptions(args, "EHn", "u")
	case "find":
		for i := range args {
			if args[i:].first("-exec", "-execdir", "-ok", "-okdir") {
				end := i + 1
				for end < len(args) && !args[end:].first(";", "+") {
					end++
				}
				a.command(args[i+1:end], false)
				break
			}
		}
		return false
	default:
		return false
	}
	a.command(args, c.Fed)
	return ok
}

func join(args []Word) string {
	texts := make([]string, len(args))
	for i, w := range args {
		texts[i] = w.Text
	}
	return strings.Join(texts, " ")
}

// skipOptions drops a wrapper's own short options: those that stand alone and
// those that take a value. It reports false at any other.
func skipOptions(args arguments, alone, valued string) (arguments, bool) {
	for len(args) > 0 && strings.HasPrefix(args[0].Text, "-") {
		option := strings.TrimLeft(args[0].Text[1:], alone)
		switch {
		case args[0].Expands:
			return args, false
		case args[0].Text == "--":
			return args[1:], true
		case option == "":
		case strings.IndexByte(valued, option[0]) < 0:
			return args, false
		case len(option) == 1:
			if len(args) < 2 || args[1].Expands {
				return args, false
			}
			args = args[1:]
		}
		args = args[1:]
	}
	return args, true
}
