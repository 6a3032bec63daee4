package matcher_test

import (
	"bytes"
	"os"
	"reflect"
	"testing"

	"centinela.example/centinela-pipe/matcher"
)

func sampleRules(t testing.TB) *matcher.Rules {
	data, err := os.ReadFile("../docs/samples/rules-v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	rules, err := matcher.Builtin().With(matcher.File{Name: "team.yaml", Data: data})
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

func TestDecodedRulesAreTheSame(t *testing.T) {
	rules := sampleRules(t)
	// Its tables are out of alignment.
	data := append([]byte{0}, rules.Encode()...)[1:]
	decoded, err := matcher.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(decoded.List(), rules.List()) || !reflect.DeepEqual(decoded.Examples(), rules.Examples()) {
		t.Error("they are described otherwise, or fare otherwise on their examples")
	}
	if !bytes.Equal(decoded.Encode(), data) {
		t.Error("they encode otherwise")
	}
}

func TestAddingToDecodedRulesLeavesTheirDataAlone(t *testing.T) {
	data := sampleRules(t).Encode()
	before := bytes.Clone(data)
	decoded, err := matcher.Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	more, err := decoded.With(matcher.File{Data: []byte("rules: [{id: more, weight: 1, sequence: [[bilge, keel], pump]}]\ndisable: [override.discard-instructions]")})
	if err != nil {
		t.Fatal(err)
	}
	if len(more.Find([]byte("the bilge pump"))) != 1 || !bytes.Equal(data, before) {
		t.Error("the new rule does not hold, or the data has changed")
	}
}

func FuzzDecodeRefusesDamage(f *testing.F) {
	good := sampleRules(f).Encode()
	for at := range uint32(7) { // the release, the byte order, the length, the checksum
		f.Add(at*8, []byte{0xfe}, uint32(0))
	}
	f.Add(uint32(len(good)/2), make([]byte, 4096), uint32(0))
	f.Add(uint32(0), []byte{}, uint32(8))
	f.Add(uint32(0), []byte{}, uint32(len(good)-30))
	f.Add(uint32(0), []byte{}, uint32(len(good)))
	f.Fuzz(func(t *testing.T, at uint32, patch []byte, cut uint32) {
		data := bytes.Clone(good)
		copy(data[at%uint32(len(data)):], patch)
		data = data[:len(data)-int(cut%uint32(len(data)+1))]
		if _, err := matcher.Decode(data); (err == nil) != bytes.Equal(data, good) {
			t.Fatalf("with %x at %d and %d bytes cut: %v", patch, at, cut, err)
		}
	})
}
