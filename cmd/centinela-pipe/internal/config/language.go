package config

import (
	"bytes"
	"cmp"
	"os"
)

// Language returns the lang key of the user's file, or "" if none can be read.
// An empty path means the usual file. A fault elsewhere in the file does not
// hide the key, so that the fault can be reported in that language.
func Language(path string) string {
	path = cmp.Or(path, DefaultPath())
	// A pipe can be read only once, and that is for Load to do.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return ""
	}
	var c Config
	if c.read(path, false) == nil {
		return c.Lang
	}
	data, _ := os.ReadFile(path)
	for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\uFEFF"))) {
		if bytes.HasPrefix(bytes.ToLower(line), []byte("lang")) && c.parse(path, line, false) == nil {
			break
		}
	}
	return c.Lang
}
