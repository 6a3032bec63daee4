// Package lang says a message in English or in Spanish.
//
// Each message stands in the source beside its translation. A command chooses
// its language once, with [Choose], and hands the [Lang] to whatever speaks to
// a person. Code that only returns errors needs no Lang: it builds them with
// [Errorf], and whoever prints them calls [Lang.Error].
package lang

import (
	"cmp"
	"fmt"
	"os"
	"strings"
)

// A Lang is a language in which the program speaks. Anything but Spanish, the
// zero value included, is spoken as English.
type Lang string

// The languages, spelled as in --lang and in pipeline.Options.
const (
	English Lang = "en"
	Spanish Lang = "es"
)

// Parse reads a language or a locale, such as "es" or "es_AR.UTF-8".
func Parse(text string) (Lang, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if i := strings.IndexAny(text, "_-.@:,;"); i >= 0 {
		text = text[:i]
	}
	if l := Lang(text); l == English || l == Spanish {
		return l, nil
	}
	return "", Errorf("want en or es", "debe ser en o es")
}

// Choose returns the language of the flag, else of the configuration, else of
// the locale, else English. It cannot fail: a source that names no language of
// ours is passed over. It calls configured only if the flag does not decide.
func Choose(flag string, configured func() string) Lang {
	if l, err := Parse(flag); err == nil {
		return l
	}
	if l, err := Parse(configured()); err == nil {
		return l
	}
	l, _ := Parse(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_MESSAGES"), os.Getenv("LANG")))
	return cmp.Or(l, English)
}

// Pick returns whichever of two values, such as tables of phrases, is in l.
func Pick[T any](l Lang, english, spanish T) T {
	if l == Spanish {
		return spanish
	}
	return english
}

// Say formats whichever wording is in the language, and words the errors among
// args in it too. With no args, the wording is returned as it stands.
func (l Lang) Say(english, spanish string, args ...any) string {
	format := Pick(l, english, spanish)
	if len(args) == 0 {
		return format
	}
	return l.format(format, args)
}

// format is fmt.Sprintf, but for taking %w and wording errors in l.
func (l Lang) format(format string, args []any) string {
	worded := make([]any, len(args))
	for i, arg := range args {
		if err, ok := arg.(error); ok && l == Spanish {
			arg = text(l.Error(err))
		}
		worded[i] = arg
	}
	return fmt.Errorf(format, worded...).Error()
}
