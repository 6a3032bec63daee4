package builtin_test

import (
	"reflect"
	"testing"

	"centinela.example/centinela-pipe/matcher/internal/builtin"
	"centinela.example/centinela-pipe/matcher/internal/ruleset"
)

func TestCompiledRulesAreUpToDate(t *testing.T) {
	stored, err := builtin.Load()
	if err != nil {
		t.Fatal(err)
	}
	fresh, err := builtin.Compile()
	if err != nil {
		t.Fatal(err)
	}
	// The encodings cannot be compared, as gob numbers types in the order in
	// which a process meets them. A round trip makes empty and nil slices alike.
	data, err := fresh.Encode()
	if err == nil {
		fresh, err = ruleset.Decode(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(stored, fresh) {
		t.Error("compiled.bin is out of date: run go generate ./matcher/internal/builtin")
	}
}
