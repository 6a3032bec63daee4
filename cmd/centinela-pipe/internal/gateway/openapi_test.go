package gateway

import (
	"encoding/json"
	"net/url"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"
)

const schemas = "../../../../docs/schema/"

var description = sync.OnceValue(func() (document map[string]any) {
	must(0, yaml.Unmarshal(must(os.ReadFile(schemas+"openapi.yaml")), &document))
	return document
})

// described returns a member of the OpenAPI description, following its references.
func described(keys ...string) map[string]any {
	node := description()
	for _, key := range keys {
		node, _ = node[key].(map[string]any)
		if ref, _ := node["$ref"].(string); strings.HasPrefix(ref, "#/") {
			node = described(strings.Split(ref, "/")[1:]...)
		}
	}
	return node
}

func fits(schemaOf map[string]any, text string) error {
	var schema jsonschema.Schema
	// References within the description need its components beside them.
	data := strings.ReplaceAll(string(must(json.Marshal(map[string]any{"allOf": []any{schemaOf}, "$defs": described("components", "schemas")}))), "#/components/schemas/", "#/$defs/")
	must(0, json.Unmarshal([]byte(data), &schema))
	resolved := must(schema.Resolve(&jsonschema.ResolveOptions{
		BaseURI: "file:///openapi.yaml",
		Loader: func(u *url.URL) (*jsonschema.Schema, error) {
			other := new(jsonschema.Schema)
			return other, json.Unmarshal(must(os.ReadFile(schemas+path.Base(u.Path))), other)
		},
	}))
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return err
	}
	return resolved.Validate(value)
}

// wantDescribed holds a real reply against the description of its operation.
func wantDescribed(t *testing.T, route, method string, a answer) {
	t.Helper()
	at := []string{"paths", route, strings.ToLower(method), "responses", strconv.Itoa(a.status)}
	response := described(at...)
	if response == nil {
		t.Fatalf("%v is not described: %s", at, a.body)
	}
	for name := range described(append(at, "headers")...) {
		if a.header.Get(name) == "" {
			t.Errorf("%v lacks %s", at, name)
		}
	}
	schema := described(append(at, "content", a.header.Get("Content-Type"), "schema")...)
	if (schema == nil) != (a.body == "") || response["content"] != nil && schema == nil {
		t.Fatalf("%v has a body of type %q: %s", at, a.header.Get("Content-Type"), a.body)
	}
	for line := range strings.Lines(a.body) {
		if err := fits(schema, line); err != nil {
			t.Errorf("%v: %s%v", at, line, err)
		}
	}
}

func TestTheDescriptionKnowsTheLines(t *testing.T) {
	line := described("components", "schemas", "Line")
	for _, text := range []string{userTurn, hostileResult, removal, answerLine("0123456789", true), `{"type":"reasoning","text":"x"}`} {
		if err := fits(line, text); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	reply := described("paths", sessionRoute, "post", "responses", "200", "content", "application/x-ndjson", "schema")
	if fits(line, `{"type":"answer","approved":true}`) == nil || fits(reply, `{"type":"centinela.question"}`) == nil {
		t.Error("a faulty line fits")
	}
	wantDescribed(t, "/healthz", "GET", start(t, Options{}).call("GET /healthz", ""))
	wantDescribed(t, "/healthz", "GET", start(t, Options{ModelName: "otter"}).call("GET /healthz", ""))
}
