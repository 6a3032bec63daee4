package builtin_test

import (
	"reflect"
	"testing"

	"centinela.example/centinela-pipe/matcher/internal/builtin"
)

// It also fails when a field is added to the set and not to its encoding.
func TestCompiledRulesAreUpToDate(t *testing.T) {
	stored, err := builtin.Load()
	if err != nil {
		t.Fatal(err)
	}
	fresh, err := builtin.Compile()
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(stored, fresh) {
		t.Error("compiled.bin is out of date: run go generate ./matcher/internal/builtin")
	}
}
