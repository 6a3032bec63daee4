package address

import (
	"bytes"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"
)

// forge reports whether the host's paths begin with owner/repository.
func forge(host string) bool {
	switch host {
	case "github.com", "raw.githubusercontent.com", "codeload.github.com", "gitlab.com", "bitbucket.org",
		"codeberg.org", "git.sr.ht", "gitee.com", "huggingface.co":
		return true
	}
	return false
}

// tenantDepth returns, for a host on which anyone can publish or receive, how
// many path segments tell one customer from another. Trust in one customer
// must not extend to the next, nor must suspicion.
func tenantDepth(host string) int {
	switch host {
	case "gist.github.com", "gist.githubusercontent.com", "webhook.site", "t.me", "bit.ly", "tinyurl.com", "t.co",
		"forms.gle", "medium.com", "x.com", "twitter.com", "storage.googleapis.com", "s3.amazonaws.com",
		"api.telegram.org", "ntfy.sh", "unpkg.com", "api.github.com":
		return 1
	case "pastebin.com", "npmjs.com", "pypi.org", "crates.io", "hooks.slack.com", "reddit.com":
		return 2
	case "discord.com", "drive.google.com", "script.google.com", "dropbox.com", "cdn.jsdelivr.net", "hub.docker.com":
		return 3
	case "docs.google.com":
		return 4
	}
	if forge(host) {
		return 1
	}
	return 0
}

// publicMail reports whether anyone can open a mailbox at the domain.
func publicMail(site string) bool {
	name, _, _ := strings.Cut(site, ".")
	switch name {
	case "gmail", "googlemail", "outlook", "hotmail", "live", "msn", "yahoo", "ymail", "aol", "icloud", "me", "mac",
		"proton", "protonmail", "pm", "tuta", "tutanota", "gmx", "web", "mail", "email", "zoho", "yandex", "fastmail",
		"qq", "163", "126", "naver", "uol", "bol", "terra", "orange", "libero", "mailinator", "duck":
		return true
	}
	return false
}

// Reference reports whether a URL is on a site of documentation whose
// operator is not a stranger who could read its access log.
func (a Address) Reference() bool {
	owner, _ := a.Owner()
	switch owner.Name {
	case "go.dev", "golang.org", "python.org", "mozilla.org", "nodejs.org", "rust-lang.org", "docs.rs", "wikipedia.org",
		"stackoverflow.com", "stackexchange.com", "w3.org", "whatwg.org", "ietf.org", "rfc-editor.org", "kernel.org",
		"gnu.org", "debian.org", "apache.org", "kubernetes.io", "postgresql.org", "sqlite.org", "git-scm.com",
		"typescriptlang.org", "react.dev", "cppreference.com", "man7.org", "arxiv.org":
		return a.Kind == URL
	}
	host := a.Host()
	return a.Kind == URL && (host == "docs.github.com" || host == "learn.microsoft.com" || host == "docs.docker.com")
}

// Manual reports whether a URL is laid out like documentation or source code.
// Anyone can make one that is, so this only tells which links are ordinary.
func (a Address) Manual() bool {
	if owner, _ := a.Owner(); owner.Kind == Repo {
		return true
	}
	for part := range strings.FieldsFuncSeq(a.Name, func(r rune) bool { return r == '.' || r == '/' || r == '?' }) {
		switch part {
		case "doc", "docs", "documentation", "manual", "guide", "guides", "reference", "wiki", "readthedocs", "developer",
			"developers", "dev", "tutorial", "help", "faq", "spec", "changelog", "issues", "errors":
			return true
		}
	}
	return false
}

// The top-level domains that are taken without a scheme or a path, besides those of
// countries. One that is also a word takes two labels before it.
const (
	plainDomains = "com net org edu gov io dev xyz biz onion example invalid"
	wordDomains  = "test site online top cloud live shop tech club fun pro website space"
)

var commonDomains = sync.OnceValue(func() map[string]bool {
	plain := map[string]bool{}
	for i, list := range []string{plainDomains, wordDomains} {
		for tld := range strings.FieldsSeq(list) {
			plain[tld] = i == 0
		}
	}
	return plain
})

// fileSuffix reports whether two letters end the names of files more than of hosts.
func fileSuffix(a, b byte) bool {
	switch string([]byte{a | 0x20, b | 0x20}) {
	case "go", "js", "ts", "md", "py", "sh", "rs", "pl", "pm", "cc", "so", "ps", "mk", "ml", "tf", "am", "ac", "in", "mo", "sc":
		return true
	}
	return false
}

// plausibleHost reports whether a dotted name that came without a scheme is a
// host rather than a file or an expression. Hundreds of English words are
// top-level domains ("user.name", "app.run"), so only a broad search takes them.
func plausibleHost(host []byte, broad bool) bool {
	var lower [18]byte // the longest top-level domain in letters
	last := host[bytes.LastIndexByte(host, '.')+1:]
	if len(last) > len(lower) {
		return false
	}
	tld := lower[:len(last)]
	for i, c := range last {
		tld[i] = c | 0x20
	}
	if len(tld) == 2 && fileSuffix(tld[0], tld[1]) {
		return false
	}
	if plain, common := commonDomains()[string(tld)]; common {
		return plain || broad || bytes.Count(host, []byte(".")) >= 2
	}
	switch string(tld) {
	case "zip", "mov", "java":
		return false
	case "id", "is", "as", "at", "to", "do", "it", "no", "by", "be", "my", "re", "st", "ms", "ok":
		if !broad {
			return false
		}
	}
	if len(tld) != 2 && !broad {
		return false
	}
	_, icann := publicsuffix.PublicSuffix(string(tld))
	return icann || string(tld) == "internal"
}
