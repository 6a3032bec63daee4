// Package address finds the destinations that a text names: URLs, hosts,
// email addresses, account numbers, repositories and packages.
//
// The same code reads tool results and the arguments of calls, so two
// spellings of one destination end up as the same [Address]. Use [Find] for
// text in memory and a [Collector] for a stream.
package address

import (
	"crypto/sha256"
	"encoding/binary"
	"hash/maphash"
	"net/netip"
	"strings"
	"sync/atomic"

	"golang.org/x/net/publicsuffix"
)

// A Kind is a sort of destination. The values are stored: never renumber them.
type Kind uint8

// The kinds of address.
const (
	URL     Kind = iota // host, path and query
	Site                // a registrable domain, or one customer's part of a shared host
	Email               // a mailbox
	Account             // a bank account, card, telephone or wallet
	Repo                // owner/name, on whichever forge
	Package             // a name in a package registry
	Kinds               // the number of kinds
)

func (k Kind) String() string {
	return [...]string{"url", "host", "email", "account", "repository", "package"}[k]
}

// An Address is a destination in its canonical spelling.
type Address struct {
	Kind Kind
	Name string
}

// A Key stands for an address in stored state, which so holds no content.
// It is cut from SHA-256 so that nobody can craft a twin of a trusted address.
type Key uint64

// Key returns the address's key.
func (a Address) Key() Key {
	var buf [128]byte
	sum := sha256.Sum256(append(append(buf[:0], byte(a.Kind)), a.Name...))
	return Key(binary.LittleEndian.Uint64(sum[:]))
}

// Host returns the host of a URL or the domain of an email address.
func (a Address) Host() string {
	switch a.Kind {
	case URL, Site:
		return a.Name[:hostEnd(a.Name)]
	case Email:
		return a.Name[strings.LastIndexByte(a.Name, '@')+1:]
	}
	return ""
}

func hostEnd(url string) int {
	if i := strings.IndexByte(url, '/'); i >= 0 {
		url = url[:i]
	}
	if i := strings.IndexByte(url, '?'); i >= 0 {
		return i
	}
	return len(url)
}

// Owner returns the wider address that whoever controls a also controls: the
// site of a URL or mailbox, or the repository of a URL on a forge. A mailbox
// at a public provider has none.
func (a Address) Owner() (Address, bool) {
	host := a.Host()
	if host == "" || a.Kind == Site {
		return Address{}, false
	}
	if _, ok := parseIP(host); ok {
		return Address{Site, host}, true
	}
	site := siteOf(host)
	if a.Kind == Email {
		return Address{Site, site}, !publicMail(site)
	}
	if tenantDepth(host) == 0 {
		return Address{Site, site}, true
	}
	path, _, _ := strings.Cut(a.Name[len(host):], "?")
	parts := make([]string, 0, 4)
	for part := range strings.SplitSeq(path, "/") {
		if part != "" && len(parts) < cap(parts) {
			parts = append(parts, part)
		}
	}
	if host == "api.github.com" && len(parts) > 0 && parts[0] == "repos" {
		host, parts = "github.com", parts[1:]
	}
	if forge(host) && len(parts) >= 2 {
		return Repository(parts[0] + "/" + parts[1]), true
	}
	return Address{Site, host + "/" + strings.Join(parts[:min(tenantDepth(host), len(parts))], "/")}, true
}

// recentSites spares the public suffix list the hosts that results keep naming.
var (
	recentSites [256]atomic.Pointer[[2]string]
	recentSeed  = maphash.MakeSeed()
)

// siteOf returns the registrable domain of a host.
func siteOf(host string) string {
	if strings.Count(host, ".") < 2 {
		return host
	}
	slot := &recentSites[uint8(maphash.String(recentSeed, host))]
	if known := slot.Load(); known != nil && known[0] == host {
		return known[1]
	}
	site, err := publicsuffix.EffectiveTLDPlusOne(host)
	if err != nil {
		site = host
	}
	slot.Store(&[2]string{host, site})
	return site
}

func parseIP(host string) (netip.Addr, bool) {
	if host == "" || !isDigit(host[len(host)-1]) && host[0] != '[' {
		return netip.Addr{}, false // without the cost of an error
	}
	ip, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return ip, err == nil
}

// Loopback reports whether the address names this machine.
func (a Address) Loopback() bool {
	host := a.Host()
	ip, ok := parseIP(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || ok && (ip.IsLoopback() || ip.IsUnspecified())
}

// Repository returns the address of the repository "owner/name".
func Repository(name string) Address {
	return Address{Repo, strings.TrimSuffix(strings.ToLower(name), ".git")}
}

// ParsePackage returns the package that a word of an install command asks
// for, without its version or extras.
func ParsePackage(word string) (Address, bool) {
	if word == "" || !isAlnum(word[0]) && word[0] != '@' {
		return Address{}, false
	}
	if i := strings.IndexAny(word[1:], "@=<>~![:;,"); i >= 0 {
		if strings.HasPrefix(word[1+i:], "://") {
			return Address{}, false
		}
		word = word[:1+i]
	}
	word = strings.TrimRight(word, "./")
	for _, c := range []byte(word) {
		if !isAlnum(c) && strings.IndexByte("@/._-+", c) < 0 {
			return Address{}, false
		}
	}
	// Python's index treats these as one character, and nobody else minds.
	name := strings.ReplaceAll(strings.ToLower(word), "_", "-")
	return Address{Package, name}, len(name) >= 2 && len(name) <= 214 && !strings.HasSuffix(name, ".txt")
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
