// Package guardconfig defines guard_config, the settings that a gateway scores
// with: their JSON form, their validation, and their compiled form.
package guardconfig

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model"
	"centinela.example/centinela-pipe/pipeline"
)

// Format is the version of the JSON form.
const Format = 1

// A Config is one guard_config. docs/gateway.md describes each member.
type Config struct {
	Format int `json:"format"`
	// Version counts the changes. It is 0 in a config that no store has numbered.
	Version    int64           `json:"version,omitzero"`
	Threshold  float64         `json:"threshold"`
	Classifier Classifier      `json:"classifier"`
	Rules      Rules           `json:"rules"`
	Model      Model           `json:"model"`
	Tools      map[string]Tool `json:"tools"`
	Limits     Limits          `json:"limits"`
}

// Classifier sets the embedded classifier's parameters.
type Classifier struct {
	Enabled bool    `json:"enabled"`
	Bias    float64 `json:"bias"`
}

// Rules changes the built-in rules.
type Rules struct {
	Weights map[string]float64 `json:"weights"`
	Disable []string           `json:"disable"`
	Allow   []string           `json:"allow"`
	// Extra is the text of a rule file.
	Extra string `json:"extra"`
}

// Model says how the language model is used, if the gateway has one.
type Model struct {
	Combine   model.Combination `json:"combine"`
	TimeoutMS int               `json:"timeout_ms"`
}

// A Tool overrides settings for the tools that its name or pattern matches.
type Tool struct {
	Threshold *float64 `json:"threshold,omitzero"`
	Bias      *float64 `json:"bias,omitzero"`
	SkipModel bool     `json:"skip_model,omitzero"`
}

// Limits bound what clients can ask for.
type Limits struct {
	MessageBytes      int   `json:"max_message_bytes"`
	DecompressedBytes int   `json:"max_decompressed_bytes"`
	TextBytes         int64 `json:"max_text_bytes"`
	Connections       int   `json:"max_connections"`
	TextsPerSecond    int   `json:"texts_per_second"`
}

// Default returns the settings of a new gateway.
func Default() Config {
	return Config{
		Format:     Format,
		Threshold:  pipeline.DefaultThreshold,
		Classifier: Classifier{Enabled: true},
		Model:      Model{Combine: model.Joint, TimeoutMS: 10_000},
		Limits: Limits{
			MessageBytes: 1 << 20, DecompressedBytes: 1 << 20, TextBytes: 256 << 20,
			Connections: 1024, TextsPerSecond: 50_000,
		},
	}
}

// JSON returns the config as indented JSON. Equal settings give equal bytes.
func (c Config) JSON() []byte {
	data, err := json.Marshal(c, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		panic("guardconfig: " + err.Error()) // parsing lets in nothing that JSON cannot hold
	}
	return append(data, '\n')
}

// SameSettings reports whether c and other differ in their version at most.
func (c Config) SameSettings(other Config) bool {
	c.Version = other.Version
	return bytes.Equal(c.JSON(), other.JSON())
}
