// Package modeltest decides whether tests may run a real model.
package modeltest

import (
	"os"
	"testing"
)

// Server returns the path of llama-server, or skips the test. It must be named,
// not merely installed: these tests download half a gigabyte.
func Server(t testing.TB) string {
	t.Helper()
	const reason = "needs CENTINELA_LLAMA_SERVER to name llama-server, and downloads models"
	program := os.Getenv("CENTINELA_LLAMA_SERVER")
	if program == "" && os.Getenv("CENTINELA_TEST_ALL") == "1" {
		t.Fatal(reason)
	} else if program == "" {
		t.Skip(reason)
	}
	return program
}
