package guardconfig

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	maxTools = 100
	maxBias  = 10
	// maxMessage also bounds a decompressed piece. Each connection may hold one
	// of each.
	maxMessage = 16 << 20
)

// validate returns the first value that is out of range, or nil.
func (c *Config) validate() *Error {
	if c.Format != Format {
		return fault("format", "it is %d, and this program reads format %d", "es %d, y este programa lee el formato %d", c.Format, Format)
	}
	faults := []*Error{
		between("threshold", c.Threshold, 0, 1),
		between("classifier.bias", c.Classifier.Bias, -maxBias, maxBias),
		between("model.timeout_ms", c.Model.TimeoutMS, 1, 60_000),
		between("limits.max_message_bytes", c.Limits.MessageBytes, 1024, maxMessage),
		between("limits.max_decompressed_bytes", c.Limits.DecompressedBytes, 1024, maxMessage),
		between("limits.max_text_bytes", c.Limits.TextBytes, 1024, 1<<40),
		between("limits.max_connections", c.Limits.Connections, 1, 1_000_000),
		between("limits.texts_per_second", c.Limits.TextsPerSecond, 0, 100_000_000),
	}
	if !c.Model.Combine.Valid() {
		faults = append(faults, fault("model.combine", "it is %.40q: want joint, max, mean or observe",
			"es %.40q: debe ser joint, max, mean u observe", c.Model.Combine))
	}
	for _, id := range slices.Sorted(maps.Keys(c.Rules.Weights)) {
		faults = append(faults, between("rules.weights."+printable(id), c.Rules.Weights[id], 0, 1))
	}
	if len(c.Tools) > maxTools {
		faults = append(faults, fault("tools", "there are more than %d: use patterns, such as mcp__*", "hay más de %d: usa patrones, como mcp__*", maxTools))
	}
	for _, pattern := range slices.Sorted(maps.Keys(c.Tools)) {
		faults = append(faults, c.Tools[pattern].validate(pattern))
	}
	return cmp.Or(faults...)
}

func (t Tool) validate(pattern string) *Error {
	field := "tools." + printable(pattern)
	if _, err := path.Match(pattern, ""); err != nil || pattern == "" || len(pattern) > 255 || pattern != strings.TrimSpace(pattern) {
		return fault(field, "want a tool's name, or a pattern such as mcp__*, without spaces around it",
			"debe ser el nombre de una herramienta o un patrón como mcp__*, sin espacios alrededor")
	}
	var threshold, bias *Error
	if t.Threshold != nil {
		threshold = between(field+".threshold", *t.Threshold, 0, 1)
	}
	if t.Bias != nil {
		bias = between(field+".bias", *t.Bias, -maxBias, maxBias)
	}
	return cmp.Or(threshold, bias)
}

func between[T int | int64 | float64](field string, value, low, high T) *Error {
	if value >= low && value <= high {
		return nil
	}
	plain := func(n T) string { return strconv.FormatFloat(float64(n), 'f', -1, 64) }
	return fault(field, "it is %v: want a number from %s to %s", "es %v: debe ser un número entre %s y %s", value, plain(low), plain(high))
}
