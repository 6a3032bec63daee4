package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// go vet cannot check a format that is chosen as the program runs.
func TestBothWordingsTakeTheSameArguments(t *testing.T) {
	verb := regexp.MustCompile(`%%|%[-+#0-9.*]*[a-zA-Z]`)
	verbs := func(format string) []string {
		return slices.DeleteFunc(verb.FindAllString(format, -1), func(v string) bool { return v == "%%" })
	}
	files, pairs := token.NewFileSet(), 0
	check := func(node ast.Node) bool {
		call, ok := node.(*ast.CallExpr)
		if !ok || len(call.Args) < 3 || !takesTwoWordings(call.Fun) {
			return true
		}
		english, spanish := literal(call.Args[0]), literal(call.Args[1])
		if english == "" || spanish == "" || strings.Contains(english+spanish, "%[") {
			return true
		}
		if pairs++; !slices.Equal(verbs(english), verbs(spanish)) || len(verbs(english)) != len(call.Args)-2 && !call.Ellipsis.IsValid() {
			t.Errorf("%s: %q and %q, with %d arguments", files.Position(call.Pos()), english, spanish, len(call.Args)-2)
		}
		return true
	}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "testdata" {
			return fs.SkipDir
		} else if err != nil || filepath.Ext(path) != ".go" {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, check)
		}
		return err
	})
	if err != nil || pairs == 0 {
		t.Errorf("%d pairs of wordings: %v", pairs, err)
	}
}

func takesTwoWordings(function ast.Expr) bool {
	if name, ok := function.(*ast.Ident); ok {
		return name.Name == "usage"
	}
	method, ok := function.(*ast.SelectorExpr)
	if !ok {
		return false
	}
	return method.Sel.Name == "Say" || slices.Contains([]string{"a.say", "lang.Errorf"}, types.ExprString(method))
}

// literal returns the value of a string literal, or "" for anything else.
func literal(e ast.Expr) (text string) {
	if l, ok := e.(*ast.BasicLit); ok {
		text, _ = strconv.Unquote(l.Value)
	}
	return text
}
