package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

func read(t *testing.T, name string) []byte {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestTheManifestTracesTheEmbeddedWeights(t *testing.T) {
	d := json.NewDecoder(bytes.NewReader(read(t, "../../model/weights.inputs.ndjson")))
	var h header
	if err := d.Decode(&h); err != nil || h.Weights != checksum(read(t, "../../model/weights.bin")) {
		t.Fatalf("the manifest is not that of these weights (%v): train again (docs/training.md)", err)
	}
	count := 0
	for ; d.More(); count++ {
		var in input
		if err := d.Decode(&in); err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(filepath.Join("../../../data/twins", in.File)); err != nil && (in.Upstream == "" || in.Commit == "") || in.SHA256 == "" {
			t.Errorf("%s cannot be traced: add it to score/data/upstreams.txt", in.File)
		}
	}
	if count == 0 {
		t.Error("it lists no input")
	}
}

func TestOriginsAreNamedAsTheirSources(t *testing.T) {
	origins, err := readOrigins([]string{"../../../data/upstreams.txt", "../gather/packages.txt"})
	if err != nil {
		t.Fatal(err)
	}
	for source, upstream := range map[string]string{"bipia": "github.com/microsoft/BIPIA", "npm-types-node": "npm:@types/node", "go-golang.org-x-crypto": "go:golang.org/x/crypto"} {
		if o := origins[source]; o.Upstream != upstream || o.Commit == "" {
			t.Errorf("%s: got %+v", source, o)
		}
	}
}
