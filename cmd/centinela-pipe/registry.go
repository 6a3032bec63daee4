package main

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// defaultCommand runs when the command line names none.
const defaultCommand = "pipe"

// A command is one verb of the program. Each registers itself from its own
// file, and only the one invoked pays for building its flags.
type command struct {
	name string
	// summary is one sentence, for the list of commands and the command's help.
	summary, summaryES string
	// examples is printed under "Examples:" in the help. Each comment is followed
	// by its Spanish, in lines that start with "#es ".
	examples string
	// grammar returns a pointer to a new kong grammar. It, or each of its
	// subcommands, has a method Run(*app) error.
	grammar func() any
	// vars are what ${name} stands for in the grammar's tags.
	vars kong.Vars
	// shortcut, if set, may return what parsing args would have given, to save
	// the millisecond that building the grammar takes. It returns nil otherwise.
	shortcut func(args []string) runner
	// neverUsageStatus turns statusUsage into statusFailure, for commands whose
	// caller gives status 2 another meaning.
	neverUsageStatus bool
}

type runner interface{ Run(*app) error }

var commands = map[string]*command{}

// register adds a command. Call it from an init function.
func register(c command) {
	if commands[c.name] != nil {
		panic("command registered twice: " + c.name)
	}
	commands[c.name] = &c
}

func commandNames() []string { return slices.Sorted(maps.Keys(commands)) }

// choose finds the command that args name, and returns the arguments left for it.
func choose(args []string) (*command, []string, error) {
	if len(args) > 0 && args[0] == "help" {
		args = append(slices.Clone(args[1:]), "--help")
	}
	at := firstWord(args)
	if at < 0 {
		return commands[defaultCommand], args, nil
	}
	if c := commands[args[at]]; c != nil {
		return c, slices.Delete(slices.Clone(args), at, at+1), nil
	}
	return nil, nil, unknownCommand(args[at])
}

// firstWord returns the index of the first argument that is neither a flag nor
// a flag's value, or -1. Flags that come before the command are told from
// their values by the default command's grammar.
func firstWord(args []string) int {
	if !slices.ContainsFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") }) {
		return -1
	}
	if !strings.HasPrefix(args[0], "-") {
		return 0
	}
	takesValue := map[string]bool{}
	if parser, err := commands[defaultCommand].parser(io.Discard); err == nil {
		for _, flag := range parser.Model.Flags {
			takesValue["--"+flag.Name] = !flag.IsBool()
		}
	}
	unknownFlag := false
	for i := 0; i < len(args); i++ {
		switch value, known := takesValue[args[i]]; {
		case value && i+1 < len(args) && !strings.HasPrefix(args[i+1], "--"):
			i++
		case strings.HasPrefix(args[i], "-"):
			unknownFlag = unknownFlag || !known
		case !unknownFlag || commands[args[i]] != nil:
			return i
		}
	}
	return -1
}

func unknownCommand(word string) error {
	hint := lang.Errorf("to guard a file, run %s < FILE", "para analizar un archivo, ejecuta %s < ARCHIVO", programName)
	best := 3
	for _, name := range commandNames() {
		if d := editDistance(strings.ToLower(word), name); d < best {
			best, hint = d, lang.Errorf("did you mean %q?", "¿querías decir %q?", name)
		}
	}
	return usage("unknown command %q: %w\nCommands: %s.", "no existe el comando %q: %w\nComandos: %s.", word, hint, strings.Join(commandNames(), ", "))
}

// editDistance is the Levenshtein distance between a and b, in bytes.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// errAnswered stops parsing once --help or --version has been answered.
var errAnswered = errors.New("answered")

// title is the command as a user types it.
func (c *command) title() string {
	if c.name == defaultCommand {
		return programName
	}
	return programName + " " + c.name
}

// parser builds the command's kong model. The version goes to stdout.
func (c *command) parser(stdout io.Writer, more ...kong.Option) (*kong.Kong, error) {
	options := []kong.Option{
		kong.Name(c.title()),
		c.vars,
		kong.Embed(new(languageFlag)),
		kong.Writers(stdout, io.Discard),
		kong.Help(func(kong.HelpOptions, *kong.Context) error { return errAnswered }),
	}
	if c.name == defaultCommand {
		options = append(options, kong.Embed(&struct {
			Version versionFlag `help:"Print the version." es:"Muestra la versión."`
		}{}))
	}
	return kong.New(c.grammar(), append(options, more...)...)
}

func (c *command) execute(a *app, args []string) error {
	if c.shortcut != nil {
		if r := c.shortcut(args); r != nil {
			return r.Run(a)
		}
	}
	parser, err := c.parser(a.stdout, kong.Help(func(_ kong.HelpOptions, ctx *kong.Context) error {
		return c.printHelp(a, cmp.Or(ctx.Selected(), ctx.Model.Node))
	}))
	if err != nil {
		return err
	}
	ctx, err := parser.Parse(args)
	if err != nil {
		return c.misuse(err)
	}
	// Now that it is known which arguments are flags, and which a child's.
	a.language.flag, a.language.configFlag = "", ""
	for _, flag := range ctx.Flags() {
		if value, ok := flag.Target.Interface().(string); ok {
			a.language.note("--"+flag.Name, value)
		}
	}
	return ctx.Run(a)
}
