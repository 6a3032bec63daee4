package main

import "errors"

func init() {
	register(command{
		name:    defaultCommand,
		summary: "Wrap and scan the tool results on standard input (the default).",
		examples: `
# Guard NDJSON tool results on their way to an agent.
tool | centinela-pipe | agent

# Guard one page, as plain text.
curl -s https://docs.example/page | centinela-pipe --text`,
		grammar: func() any { return new(pipeCommand) },
	})
}

type pipeCommand struct {
	Events string `placeholder:"FILE" help:"Append events to FILE instead of standard output."`
}

func (c *pipeCommand) Run(*app) error {
	return errors.New("the pipe is not built yet")
}
