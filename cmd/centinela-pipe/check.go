package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	strict "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:      "check",
		summary:   "Say whether the tool call on standard input needs a human's confirmation.",
		summaryES: "Indica si la llamada que llega por la entrada estándar necesita que la confirme una persona.",
		examples: `
# Exit status 0 is pass; 3 is confirm, with the question on standard error.
#es Sale con 0 si la llamada pasa y con 3 si hay que confirmarla; la pregunta va a la salida de error.
echo '{"tool":"bash","args":{"command":"rm -rf build"}}' | centinela-pipe check --session demo

# See what would ask, without asking.
#es Ver qué pediría confirmación, sin llegar a pedirla.
centinela-pipe check --session demo --observe < call.json`,
		grammar: func() any { return new(checkCommand) },
	})
}

type checkCommand struct {
	sessionFlags `embed:""`
}

const maxCall = 16 << 20

func (c *checkCommand) Run(a *app) error {
	c.GateOnly = true
	options, _, err := c.options(a)
	if err != nil {
		return err
	}
	if options.Name == "" && !options.Disabled {
		return usagef("check needs the session that the results went through: give --session NAME or set CENTINELA_SESSION")
	}
	call, id, err := readCall(a.stdin)
	if err != nil && !options.Disabled {
		return fmt.Errorf(`standard input: %w; want one call, such as {"tool":"bash","args":{"command":"ls"}}`, err)
	}
	options.OnEvent = noticesToStderr(a)
	session, err := startSession(a, options)
	if err != nil {
		return err
	}
	defer session.Close()

	decision := session.Check(call)
	decision.RawID = id
	if decision.Question != "" {
		fmt.Fprintln(a.stderr, decision.Question)
	}
	if err := json.NewEncoder(a.stdout).Encode(decision); err != nil {
		return err
	}
	if !decision.Confirm {
		return nil
	}
	fmt.Fprintln(a.stderr, decision.Hold)
	return exitStatus(statusConfirm)
}

// readCall reads one call, and its id as written. Its errors quote no input.
func readCall(r io.Reader) (pipeline.Call, json.RawMessage, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxCall+1))
	if err != nil {
		return pipeline.Call{}, nil, err
	}
	if len(data) > maxCall {
		return pipeline.Call{}, nil, fmt.Errorf("more than %d MiB", maxCall>>20)
	}
	// Repeated names are refused: the host might run the one that was not checked.
	var members map[string]jsontext.Value
	err = strict.Unmarshal(data, &members, jsontext.AllowInvalidUTF8(true))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return pipeline.Call{}, nil, fmt.Errorf("not one JSON value with distinct member names (at byte %d)", syntax.ByteOffset)
	}
	call := pipeline.Call{Args: json.RawMessage(members["args"])}
	if err != nil || json.Unmarshal(members["tool"], &call.Tool) != nil || call.Tool == "" {
		return call, nil, errors.New(`no object with a string "tool"`)
	}
	if cwd := members["cwd"]; cwd != nil && json.Unmarshal(cwd, &call.Dir) != nil {
		return call, nil, errors.New(`"cwd" is not a string`)
	}
	for name := range members {
		// Arguments under another name would go unjudged.
		if call.Args == nil && !slices.Contains([]string{"type", "id", "tool", "cwd"}, name) {
			return call, nil, errors.New(`the call has unknown members and no "args"`)
		}
	}
	return call, json.RawMessage(members["id"]), nil
}
