package streamable

import (
	"io"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

const maxHeaderFile = 64 << 10

// ReadHeaders adds to h a file's lines of "Name: value". Blank lines and those
// that begin with # are skipped. No error repeats any of the file.
func ReadHeaders(h http.Header, file io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxHeaderFile+1))
	if err != nil {
		return err
	}
	if len(text) > maxHeaderFile {
		return lang.Errorf("it is larger than 64 KiB", "ocupa más de 64 KiB")
	}
	found := false
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, value, ok := strings.Cut(line, ":")
		if err = AddHeader(h, name, value); !ok {
			err = lang.Errorf(`want "Name: value"`, `debe ser "Nombre: valor"`)
		}
		if found = true; err != nil {
			return lang.Errorf("line %d: %w", "línea %d: %w", i+1, err)
		}
	}
	if !found {
		return lang.Errorf(`it has no line of "Name: value"`, `no tiene ninguna línea "Nombre: valor"`)
	}
	return nil
}

// AddHeader adds one of the user's headers to h. No error repeats the value.
func AddHeader(h http.Header, name, value string) error {
	name, value = http.CanonicalHeaderKey(strings.TrimSpace(name)), strings.TrimSpace(value)
	own := []string{
		"Accept", "Accept-Encoding", "Connection", "Content-Length", "Content-Type", "Host", "Last-Event-Id", "Transfer-Encoding",
		"Mcp-Method", "Mcp-Name", "Mcp-Protocol-Version", "Mcp-Session-Id",
	}
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return lang.Errorf("a header's name has no spaces, quotes or accents", "el nombre de una cabecera no lleva espacios, comillas ni tildes")
	case slices.Contains(own, name):
		return lang.Errorf("%s is set by the proxy itself", "la cabecera %s la pone el propio proxy", name)
	case h[name] != nil:
		return lang.Errorf("%s is given twice", "%s aparece dos veces", name)
	case value == "":
		return lang.Errorf("the header has no value", "la cabecera no tiene valor")
	case strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\t' || r > '~' }):
		return lang.Errorf("the value of %s has a line break or a character outside ASCII", "el valor de %s tiene un salto de línea o un carácter que no es ASCII", name)
	}
	h.Set(name, value)
	return nil
}
