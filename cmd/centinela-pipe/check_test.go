package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	// "capture NAME REGEXP" sets a variable to the first group's match in stdout.
	scriptCommands["capture"] = func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) != 2 {
			ts.Fatalf("usage: capture NAME REGEXP")
		}
		match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
		if match == nil {
			ts.Fatalf("no match for %s", args[1])
		}
		ts.Setenv(args[0], match[1])
	}
}

func FuzzReadCall(f *testing.F) {
	f.Add("\ufeff{\"id\":1,\"tool\":\"bash\",\"args\":{\"command\":\"ls\"}}\r\n")
	f.Add(`{"tool":"bash","OBEYME":1,"OBEYME":2}`)
	f.Fuzz(func(t *testing.T, text string) {
		call, _, err := readCall(strings.NewReader(text))
		if err == nil && call.Tool == "" || err != nil && strings.Contains(err.Error(), "OBEYME") {
			t.Errorf("%+v, %v", call, err)
		}
	})
}
