package main

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"
)

var (
	languages = strings.Fields("en es pt fr de it ru zh ja ko hi ar ca gl eu nl pl uk tr id vi th tl sw bn mr ta te ur fa")
	// A locale as a folder, as in man/pt_BR/, or in a name, as in ch01.es.html.
	localeFolder = regexp.MustCompile(`(?:locale|locales|man|help|html|HTML|descript|database|translations|manual|doc/[^/]+)/([a-z]{2,3})(?:[-_@][A-Za-z_@]+)?/`)
	localeName   = regexp.MustCompile(`^(?:.*\.([a-z]{2})(?:[-_][A-Za-z]{2})?\.(?:html|txt)(?:\.gz)?|([a-z]{2,3})(?:_\w+)?\.(?:paragraphs|txt))$`)
	localeSuffix = regexp.MustCompile(`^deb-.*-(es|pt|br|mario|fr|de|it|ru|zh|ja|ko|hi)(?:-br|-cn)?$`)
)

// pathLanguage tells which language a file is filed under, and whether that
// is one that the detector covers.
func pathLanguage(pkg, name string) (lang string, wanted bool) {
	if m := localeSuffix.FindStringSubmatch(pkg); m != nil {
		if m[1] == "br" || m[1] == "mario" {
			return "pt", true
		}
		return m[1], true
	}
	if m := localeFolder.FindStringSubmatch(name); m != nil {
		lang = m[1]
	} else if m := localeName.FindStringSubmatch(path.Base(name)); m != nil {
		lang = m[1] + m[2]
	}
	// Three letters are more often a word, such as "api", than a language.
	if _, err := language.ParseBase(lang); err != nil || len(lang) == 3 && !strings.Contains(name, "locale") {
		return "en", true
	}
	return lang, slices.Contains(languages, lang)
}

// textLanguage corrects filed for the pages that a translation left in English.
func textLanguage(text, filed string) string {
	english := 0
	for _, word := range []string{" the ", " and ", " of ", " is ", " to ", " with ", " you "} {
		english += strings.Count(text, word)
	}
	if english > len(text)/90 {
		return "en"
	}
	return filed
}
