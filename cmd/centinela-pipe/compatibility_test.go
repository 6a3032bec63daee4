package main

import (
	"flag"
	"fmt"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"golang.org/x/tools/go/packages"

	"centinela.example/centinela-pipe/matcher"
)

var record = flag.Bool("record", false, "add what is new to the records in testdata/promised")

const module = "centinela.example/centinela-pipe/"

// keep fails if a line of a record is not among today's. A new line fails too,
// until it is recorded, so that nothing is promised by accident.
func keep(t *testing.T, name string, today []string) {
	path := "testdata/promised/" + name
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range promised {
		if !slices.Contains(today, line) {
			t.Errorf("promised, and now gone or changed: %s", line)
		}
	}
	for _, line := range today {
		if !slices.Contains(promised, line) && !*record {
			t.Errorf("new: %s\nto promise it, run go test ./cmd/centinela-pipe -run Promised -record", line)
		}
	}
	if *record {
		all := slices.Compact(slices.Sorted(slices.Values(append(promised, today...))))
		if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPromisedFlags(t *testing.T) {
	var lines []string
	var walk func(path string, node *kong.Node)
	walk = func(path string, node *kong.Node) {
		lines = append(lines, path)
		for _, f := range slices.Concat(node.AllFlags(false)...) {
			if f.IsBool() {
				lines = append(lines, path+" --"+f.Name)
			} else {
				lines = append(lines, path+" --"+f.Name+" VALUE")
			}
		}
		for _, child := range node.Children {
			walk(path+" "+child.Name, child)
		}
	}
	for _, name := range commandNames() {
		parser, err := commands[name].parser(io.Discard)
		if err != nil {
			t.Fatal(err)
		}
		walk(name, parser.Model.Node)
	}
	keep(t, "flags.txt", lines)
}

// Users' files disable and reweigh rules by id, and name concepts.
func TestPromisedRules(t *testing.T) {
	var lines []string
	for _, r := range matcher.Builtin().List() {
		lines = append(lines, "rule "+r.ID)
	}
	for _, name := range matcher.Builtin().Concepts() {
		lines = append(lines, "concept "+name)
	}
	keep(t, "rules.txt", lines)
}

func TestPromisedAPI(t *testing.T) {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: repository},
		"./frame", "./matcher", "./pipeline", "./score", "./score/remote")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("loading the packages: ", err)
	}
	var lines []string
	for _, p := range loaded {
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				lines = append(lines, describeAPI(strings.TrimPrefix(p.PkgPath, module)+"."+name, object)...)
			}
		}
	}
	keep(t, "api.txt", lines)
}

// spell writes a type without the names of parameters, which are no promise.
func spell(t types.Type) string {
	signature, ok := t.(*types.Signature)
	if !ok {
		return types.TypeString(t, (*types.Package).Name)
	}
	var parts [2][]string
	for i, tuple := range []*types.Tuple{signature.Params(), signature.Results()} {
		for v := range tuple.Variables() {
			parts[i] = append(parts[i], spell(v.Type()))
		}
	}
	if signature.Variadic() {
		parts[0][len(parts[0])-1] += "..."
	}
	return fmt.Sprintf("func(%s) (%s)", strings.Join(parts[0], ", "), strings.Join(parts[1], ", "))
}

func describeAPI(name string, object types.Object) (lines []string) {
	if _, ok := object.(*types.TypeName); !ok {
		return []string{name + " " + spell(object.Type())}
	}
	if structure, ok := object.Type().Underlying().(*types.Struct); ok {
		lines = append(lines, name+" struct")
		if types.Comparable(structure) { // users may compare it, or key a map by it
			lines = append(lines, name+" comparable")
		}
		for i := range structure.NumFields() {
			if field := structure.Field(i); field.Exported() {
				lines = append(lines, strings.TrimSpace(name+"."+field.Name()+" "+spell(field.Type())+" "+structure.Tag(i)))
			}
		}
	} else {
		lines = append(lines, name+" "+spell(object.Type().Underlying()))
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if method.Obj().Exported() {
			lines = append(lines, name+"."+method.Obj().Name()+" "+spell(method.Obj().Type()))
		}
	}
	return lines
}

func TestImportsRunOneWay(t *testing.T) {
	allowed := map[string][]string{"frame": nil, "matcher": nil, "score": {"matcher"}, "pipeline": {"frame", "matcher", "score"}}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedImports, Dir: repository},
		"./frame/...", "./matcher/...", "./score/...", "./pipeline/...")
	if err != nil || len(loaded) == 0 {
		t.Fatal("loading the packages: ", err)
	}
	top := func(path string) string { return strings.Split(strings.TrimPrefix(path, module), "/")[0] }
	for _, p := range loaded {
		for path := range p.Imports {
			from := top(p.PkgPath)
			foreign := strings.HasPrefix(path, module) && top(path) != from && !slices.Contains(allowed[from], top(path))
			if foreign || from == "pipeline" && (path == "net/http" || strings.HasSuffix(path, "/score/remote")) {
				t.Errorf("%s imports %s", p.PkgPath, path)
			}
		}
	}
}
