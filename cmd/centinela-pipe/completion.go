package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

func init() {
	register(command{
		name:      "completion",
		summary:   "Print a script that completes commands and flags in a shell.",
		summaryES: "Genera el script de autocompletado para una shell.",
		examples: `
# bash or zsh, in its start-up file
#es bash o zsh, en su archivo de inicio
source <(centinela-pipe completion bash)

# fish
#es fish
centinela-pipe completion fish | source`,
		grammar: func() any { return new(completionCommand) },
	})
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish,powershell" help:"One of bash, zsh, fish and powershell." es:"bash, zsh, fish o powershell."`
	// The scripts call back with this, so they never fall behind the program.
	Line *string `hidden:"" help:"Print what may complete this command line."`
}

// completionScripts fall back on file names when the program offers nothing.
var completionScripts = map[string]string{
	"bash": `_centinela_pipe() {
	local IFS=$'\n'
	COMPREPLY=($(centinela-pipe completion bash --line="${COMP_LINE:0:COMP_POINT}"))
}
complete -o default -F _centinela_pipe centinela-pipe
`,
	"zsh": `_centinela_pipe() {
	local -a found=(${(f)"$(centinela-pipe completion zsh --line="${words[1,CURRENT]}")"})
	if (( $#found )); then compadd -a found; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
compdef _centinela_pipe centinela-pipe
`,
	"fish": `complete -c centinela-pipe -a '(centinela-pipe completion fish --line=(commandline -cp))'
`,
	"powershell": `Register-ArgumentCompleter -Native -CommandName centinela-pipe -ScriptBlock {
	param($word, $ast, $cursor)
	$length = $cursor - $ast.Extent.StartOffset
	centinela-pipe completion powershell "--line=$($ast.Extent.Text.PadRight($length).Substring(0, $length))"
}
`,
}

func (c *completionCommand) Run(a *app) error {
	if c.Line == nil {
		_, err := io.WriteString(a.stdout, completionScripts[c.Shell])
		return err
	}
	// The dot keeps the word being typed even when it is empty.
	words := strings.Fields(*c.Line + ".")
	if len(words) < 2 {
		return nil
	}
	typed := strings.TrimSuffix(words[len(words)-1], ".")
	choices, err := completions(words[1:len(words)-1], strings.HasPrefix(typed, "-"))
	for _, choice := range choices {
		if choice != "" && strings.HasPrefix(choice, typed) {
			fmt.Fprintln(a.stdout, choice)
		}
	}
	return err
}

// completions returns the flags, or else the words, that may follow args.
func completions(args []string, flags bool) (choices []string, err error) {
	cmd, rest, unknown := choose(args)
	if unknown != nil || slices.Contains(args, "--") {
		return nil, nil
	}
	parser, err := cmd.parser(io.Discard)
	if err != nil {
		return nil, err
	}
	node := parser.Model.Node
	for _, arg := range rest {
		if i := slices.IndexFunc(node.Children, func(child *kong.Node) bool { return child.Name == arg }); i >= 0 {
			node = node.Children[i]
		}
	}
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		if len(args) > 0 && args[len(args)-1] == "--"+flag.Name && !flag.IsBool() && !flags {
			return flag.EnumSlice(), nil
		}
		if flags {
			choices = append(choices, "--"+flag.Name)
		}
	}
	switch {
	case flags:
	case len(rest) == len(args):
		choices = commandNames()
	case len(node.Positional) > 0:
		choices = node.Positional[0].EnumSlice()
	default:
		for _, child := range node.Children {
			choices = append(choices, child.Name)
		}
	}
	return choices, nil
}
