package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/alecthomas/kong"
)

// printHelp follows kong's help with the command's examples and, for the
// default command, with the list of the others.
func (c *command) printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil {
		return err
	}
	w := tabwriter.NewWriter(ctx.Stdout, 0, 0, 3, ' ', 0)
	if c.name == defaultCommand {
		fmt.Fprintf(w, "\nCommands (%s COMMAND --help says more):\n", programName)
		for _, name := range commandNames() {
			fmt.Fprintf(w, "  %s\t%s\n", name, commands[name].summary)
		}
	}
	if c.examples != "" {
		fmt.Fprint(w, "\nExamples:\n")
		for line := range strings.SplitSeq(strings.Trim(c.examples, "\n"), "\n") {
			fmt.Fprintln(w, strings.TrimRight("  "+line, " "))
		}
	}
	if c.name == defaultCommand {
		fmt.Fprint(w, "\nExit status: 0 done, whatever was found; 1 failure, or something withheld;\n"+
			"2 usage; 3 check wants a confirmation.\n")
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return errAnswered
}

type versionFlag bool

// BeforeReset is the kong hook that runs before any other flag is checked.
func (versionFlag) BeforeReset(k *kong.Kong) error {
	if _, err := fmt.Fprintln(k.Stdout, programName, programVersion()); err != nil {
		return err
	}
	return errAnswered
}
