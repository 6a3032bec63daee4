package guardconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the size of the largest config, in bytes.
const MaxSize = 1 << 20

// An Error says what is wrong with a config, and where.
type Error struct {
	Field            string // such as "limits.max_connections"; "" for the whole config
	Line             int    // 0 if unknown
	Problem, spanish string
}

func (e *Error) Error() string { return e.locate("line") + e.Problem }

// Spanish is Error in Spanish.
func (e *Error) Spanish() string { return e.locate("línea") + e.spanish }

func (e *Error) locate(line string) (place string) {
	if e.Line > 0 {
		place = fmt.Sprintf("%s %d: ", line, e.Line)
	}
	if e.Field != "" {
		place += e.Field + ": "
	}
	return place
}

func fault(field, english, spanish string, args ...any) *Error {
	return &Error{Field: field, Problem: fmt.Sprintf(english, args...), spanish: fmt.Sprintf(spanish, args...)}
}

// Parse reads a config. Members that data leaves out keep their value in base,
// except for the version; a list or a map that it gives replaces base's. Only
// the form is checked here, and the values by [Compile]. Errors are of type
// [*Error].
func Parse(data []byte, base Config) (Config, error) {
	if len(data) > MaxSize {
		return Config{}, fault("", "it is larger than %d MiB", "ocupa más de %d MiB", MaxSize>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil {
		err = checkSyntax(data)
	}
	if err != nil {
		return Config{}, explain(data, err)
	}
	c := base
	c.Version, c.Tools, c.Rules.Weights = 0, nil, nil
	c.Rules.Disable, c.Rules.Allow = slices.Clone(c.Rules.Disable), slices.Clone(c.Rules.Allow)
	if err := json.Unmarshal(data, &c, json.RejectUnknownMembers(true), json.WithUnmarshalers(wholeNumbers())); err != nil {
		return Config{}, explain(data, err)
	}
	if c.Tools == nil {
		c.Tools = base.Tools
	}
	if c.Rules.Weights == nil {
		c.Rules.Weights = base.Rules.Weights
	}
	return c, nil
}

// wholeNumbers accepts 1024.0 and 1e6, as languages with one type of number
// write them.
func wholeNumbers() *json.Unmarshalers {
	return json.JoinUnmarshalers(json.UnmarshalFunc(parseWhole[int]), json.UnmarshalFunc(parseWhole[int64]))
}

func parseWhole[T int | int64](value []byte, n *T) error {
	f, err := strconv.ParseFloat(string(value), 64)
	if *n = T(f); err != nil || float64(*n) != f {
		return strconv.ErrSyntax
	}
	return nil
}

// checkSyntax also refuses null, which would be read as zero: as a threshold,
// that flags every text.
func checkSyntax(data []byte) error {
	d := jsontext.NewDecoder(bytes.NewReader(data))
	for {
		token, err := d.ReadToken()
		if errors.Is(err, io.EOF) {
			return fault("", "it is empty: want a JSON object", "está vacía: debe ser un objeto JSON")
		} else if err != nil {
			return err
		}
		if token.Kind() == 'n' {
			e := fault(fieldOf(d.StackPointer()), "it is null: give a value, or leave the member out", "es null: indica un valor u omite el campo")
			e.Line = lineOf(data, d.InputOffset())
			return e
		}
		if d.StackDepth() == 0 {
			return nil
		}
	}
}

func explain(data []byte, err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if s, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		e := fault(fieldOf(s.JSONPointer), "not valid JSON in UTF-8: %[1]v", "no es JSON válido en UTF-8: %[2]s", s.Err, unexpectedES(data, s.ByteOffset))
		if errors.Is(err, jsontext.ErrDuplicateName) {
			e = fault(e.Field, "it is given twice", "aparece dos veces")
		} else if s.ByteOffset < int64(len(data)) && strings.IndexByte(",/#", data[s.ByteOffset]) >= 0 {
			e.Problem += " (JSON has no comments, and no comma after a last item)"
			e.spanish += " (JSON no admite comentarios ni coma tras el último elemento)"
		}
		e.Line = lineOf(data, s.ByteOffset)
		return e
	}
	s, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return fault("", "%v", "%v", err)
	}
	english, spanish := wanted(s.GoType)
	e := &Error{Field: fieldOf(s.JSONPointer), Problem: "want " + english, spanish: "debe ser " + spanish}
	if errors.Is(err, json.ErrUnknownName) {
		e = fault(e.Field, "unknown member: want %s", "campo desconocido: se admiten %s", members(s.GoType))
	}
	e.Line = lineOf(data, s.ByteOffset)
	return e
}

// unexpectedES says in Spanish what stopped the parser at offset.
func unexpectedES(data []byte, offset int64) string {
	if offset >= int64(len(data)) {
		return "termina antes de tiempo"
	}
	rest, _, _ := bytes.Cut(data[offset:], []byte("\n"))
	if len(rest) == 0 {
		return "no se esperaba un salto de línea"
	}
	return fmt.Sprintf("no se esperaba %.12q", rest)
}

func wanted(t reflect.Type) (english, spanish string) {
	for t != nil && t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t != nil {
		switch t.Kind() {
		case reflect.Float64:
			return "a number without quotes, such as 0.7", "un número sin comillas, como 0.7"
		case reflect.Int, reflect.Int64:
			return "a whole number without quotes", "un número entero sin comillas"
		case reflect.Bool:
			return "true or false, without quotes", "true o false, sin comillas"
		case reflect.String:
			return "a string", "una cadena"
		case reflect.Slice:
			return "a list of strings", "una lista de cadenas"
		}
	}
	return "a JSON object", "un objeto JSON"
}

func members(t reflect.Type) string {
	var names []string
	if t != nil && t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

func fieldOf(p jsontext.Pointer) string {
	var names []string
	for name := range p.Tokens() {
		if len(names) < 8 {
			names = append(names, printable(name))
		}
	}
	return strings.Join(names, ".")
}

// printable makes a member's name fit for a message.
func printable(name string) string {
	quoted := fmt.Sprintf("%.80q", name)
	return quoted[1 : len(quoted)-1]
}

func lineOf(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
}
