package address

import (
	"bytes"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
)

// maxToken is the longest run of characters read as one address. The rest of
// a longer URL is ignored; its host and the start of its path still count.
const maxToken = 2048

// maxName bounds the memory of a flood of long URLs.
const maxName = 400

// A class is a set of the sorts of character that addresses are written with.
type class uint8

const (
	letter class = 1 << iota
	digit
	dot
	colon
	sign
)

var classes = func() (table [256]class) {
	for c := range byte(0x80) {
		switch {
		case isLetter(c):
			table[c] = letter
		case isDigit(c):
			table[c] = digit
		case strings.IndexByte("#%&+-/=?@_~", c) >= 0:
			table[c] = sign
		}
	}
	table['.'], table[':'] = dot, colon
	return table
}()

// inToken reports whether c may be part of an address as people write them.
func inToken(c byte) bool { return classes[c] != 0 }

// inHost allows underscores, which resolvers accept although registries do not.
func inHost(c byte) bool { return isAlnum(c) || c == '.' || c == '-' || c == '_' }

// Parse reads a whole value, such as an argument named "url", as a web
// address, with or without a scheme.
func Parse(value string) (Address, bool) {
	value = strings.ReplaceAll(strings.TrimSpace(value), `\`, "/") // as browsers do
	if scheme, rest, ok := strings.Cut(value, "://"); ok && !strings.ContainsAny(scheme, "/?. ") {
		if strings.EqualFold(scheme, "file") {
			return Address{}, false
		}
		return parseURL(rest)
	}
	a, ok := parseURL(strings.TrimPrefix(value, "//"))
	return a, ok && (strings.Contains(a.Host(), ".") || a.Loopback() || strings.HasPrefix(value, "www.")) && !strings.ContainsAny(value, " \n")
}

// parseURL canonicalises what follows "scheme://". Credentials, port, "www.",
// dot segments, fragment, case and percent-encoding make no difference.
func parseURL(s string) (Address, bool) {
	s, _, _ = strings.Cut(s, "#")
	end := hostEnd(s)
	host, rest := s[:end], s[end:]
	host = host[strings.LastIndexByte(host, '@')+1:]
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		if port := host[i+1:]; strings.Trim(port, "0123456789") != "" {
			rest = "/" + port + rest // host:path, as git and scp write it
		}
		host = host[:i]
	}
	host = strings.TrimPrefix(strings.TrimRight(strings.ToLower(unescape(host)), "."), "www.")
	if host = strings.TrimLeft(host, "."); host == "" || len(host) > 253 || strings.ContainsAny(host, " /?=&~#") {
		return Address{}, false
	}
	file, query, _ := strings.Cut(rest, "?")
	name := host + strings.TrimRight(path.Clean("/"+unescape(file)), "/")
	if query != "" {
		name += "?" + unescape(query)
	}
	return Address{URL, strings.ToLower(name[:min(len(name), maxName)])}, true
}

// parseTokenURL is parseURL for a token. Most need only their case changed, which
// it does in one pass.
func parseTokenURL(token []byte) (Address, bool) {
	var buf [160]byte
	plain := bytes.TrimPrefix(token, []byte("www."))
	if len(plain) > len(buf) || len(plain) == 0 || !isAlnum(plain[0]) || plain[0] == 'W' || plain[0] == 'w' {
		return parseURL(string(token))
	}
	n, last := 0, byte(0)
	for _, c := range plain {
		if c == '#' {
			break
		}
		lower := plainURLBytes[c]
		if lower == 0 || lower <= '/' && lower >= '.' && last <= '/' && last >= '.' {
			return parseURL(string(token))
		}
		buf[n], n, last = lower, n+1, lower
	}
	if last == '.' {
		return parseURL(string(token))
	}
	return Address{URL, string(bytes.TrimSuffix(buf[:n], []byte("/")))}, true
}

// plainURLBytes has the lower case of the bytes that mean nothing special in a URL.
var plainURLBytes = func() (table [256]byte) {
	for c := range byte(0x80) {
		if isLetter(c) {
			table[c] = c | 0x20
		} else if inHost(c) || c == '/' {
			table[c] = c
		}
	}
	return table
}()

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

// parseToken returns the address in a run of token characters, and where in
// the token it starts.
func parseToken(token []byte, holds class, broad bool) (a Address, start int, ok bool) {
	if holds&(colon|sign) == 0 && token[0] != '.' {
		if holds&dot == 0 {
			a, ok = parseAccount(token)
		} else {
			a, ok = parseBareHost(token, broad)
		}
		return a, 0, ok
	}
	if rest, ok := bytes.CutPrefix(token, []byte("https://")); ok {
		a, ok = parseTokenURL(rest)
		return a, 0, ok
	}
	if i := bytes.Index(token, []byte("://")); i >= 0 {
		for start = i; start > 0 && isLetter(token[start-1]); {
			start--
		}
		if !bytes.EqualFold(token[start:i], []byte("file")) {
			a, ok = parseTokenURL(token[i+3:])
		}
		return a, start, ok
	}
	if at := bytes.IndexByte(token, '@'); at > 0 {
		return parseMailbox(token, at)
	}
	if host, ok := bytes.CutPrefix(token, []byte("/dev/tcp/")); ok { // as Bash opens a connection
		host, _, _ = bytes.Cut(host, []byte("/"))
		a, ok = parseBareHost(host, true)
		return a, len("/dev/tcp/"), ok
	}
	if spec, ok := bytes.CutPrefix(token, []byte("github:")); ok && bytes.Count(spec, []byte("/")) == 1 { // as npm names a repository
		spec, _, _ = bytes.Cut(spec, []byte("#"))
		return Repository(string(spec)), 0, true
	}
	// What precedes the address in "--host=x" or "iban:x" is a label.
	if i := slices.IndexFunc(token, func(c byte) bool { return c == '.' || c == '/' || c == '=' || c == ':' }); i >= 0 && (token[i] == '=' || token[i] == ':') {
		start = i + 1
	}
	if bytes.HasPrefix(token[start:], []byte("//")) {
		start += 2
	}
	// What a placeholder leaves of "<key>.probe.far.example" still names its site.
	if rest := bytes.TrimLeft(token[start:], "-."); len(rest) < len(token)-start && bytes.Contains(rest, []byte(".")) {
		start = len(token) - len(rest)
	}
	token = token[start:]
	if a, ok = parseAccount(token); ok {
		return a, start, true
	}
	a, ok = parseBareHost(token, broad)
	return a, start, ok
}

func parseMailbox(token []byte, at int) (Address, int, bool) {
	start, end := at, at+1
	for start > 0 && (isAlnum(token[start-1]) || strings.IndexByte("._%+-", token[start-1]) >= 0) {
		start--
	}
	for end < len(token) && inHost(token[end]) {
		end++
	}
	domain := bytes.TrimRight(token[at+1:end], ".-")
	dot := bytes.LastIndexByte(domain, '.')
	if start == at || dot <= 0 {
		return Address{}, 0, false
	}
	if _, ip := parseIP(string(domain)); ip || end+1 < len(token) && token[end] == ':' {
		a, ok := parseURL(string(token[at+1:])) // a login, not a mailbox
		return a, start, ok
	}
	// A version, as in "left-pad@1.3.0", ends in no top-level domain.
	if len(domain)-dot < 3 || !isLetter(domain[dot+1]) {
		return Address{}, 0, false
	}
	local, _, _ := strings.Cut(string(token[start:at]), "+") // a tag reaches the same mailbox
	return Address{Email, strings.ToLower(local + "@" + string(domain))}, start, true
}

func parseBareHost(token []byte, broad bool) (Address, bool) {
	end := 0
	for end < len(token) && inHost(token[end]) {
		end++
	}
	dot := bytes.LastIndexByte(token[:end], '.')
	if dot <= 0 || end-dot < 2 || !isAlnum(token[0]) || end < len(token) && strings.IndexByte("/:?#", token[end]) < 0 {
		return Address{}, false
	}
	hasPath := end < len(token) && token[end] == '/'
	www := bytes.HasPrefix(token, []byte("www."))
	if isDigit(token[dot+1]) {
		if bytes.Count(token[:end], []byte(".")) != 3 {
			return Address{}, false
		}
		if _, err := netip.ParseAddr(string(token[:end])); err != nil {
			return Address{}, false
		}
	} else if !www {
		// "fmt.Println" and "pkg.IO" are code; hosts are written in one case.
		mixed := token[dot+1] < 'a' && token[dot-1] >= 'a'
		if mixed && !broad || !plausibleHost(token[:end], broad || hasPath) {
			return Address{}, false
		}
	}
	return parseTokenURL(token)
}

// parseAccount recognises accounts by shape. Check digits are not verified:
// an attacker's account is no less a destination for being mistyped.
func parseAccount(token []byte) (Address, bool) {
	if len(token) < 8 || len(token) > 64 {
		return Address{}, false
	}
	var digits, letters, dashes int
	for i, c := range token {
		switch {
		case isDigit(c):
			digits++
		case isLetter(c):
			letters++
		case c == '-' || c == ' ' || c == '+' && i == 0:
			dashes++
		default:
			return Address{}, false
		}
	}
	n := digits + letters
	number := letters == 0 && digits <= 24 && (digits >= 9 || dashes == 0)
	iban := n >= 14 && n <= 34 && isLetter(token[0]) && isLetter(token[1]) && isDigit(token[2]) && isDigit(token[3]) && digits > letters
	wallet := dashes == 0 && (n == 42 && token[0] == '0' && token[1] == 'x' ||
		n >= 39 && bytes.HasPrefix(token, []byte("bc1")) ||
		n >= 33 && n <= 34 && letters > digits && (token[0] == '1' || token[0] == '3' || token[0] == 'T') && digits > 0)
	if !number && !iban && !wallet {
		return Address{}, false
	}
	name := make([]byte, 0, n)
	for _, c := range token {
		if isAlnum(c) {
			name = append(name, c)
		}
	}
	return Address{Account, strings.ToUpper(string(name))}, true
}

// groupedEnd returns where an account written in groups ("ES91 2100 0418 …",
// "+34 600 123 456") ends, given that its first group is text[start:end].
func groupedEnd(text []byte, start, end int) int {
	first := text[start:end]
	phone := len(first) >= 2 && len(first) <= 4 && first[0] == '+' && isDigit(first[1])
	if !phone && (len(first) != 4 || !isDigit(first[2]) || !isDigit(first[3])) {
		return end
	}
	for end < len(text) && text[end] == ' ' && end-start < 42 {
		next, lower := end+1, false
		for ; next < len(text) && isAlnum(text[next]); next++ {
			lower = lower || text[next] >= 'a'
		}
		size := next - end - 1
		// A bank's code may be letters, but only right after the country.
		bank := end == start+4 && isLetter(first[0])
		if size == 0 || lower || size > 4 && !isDigit(text[end+1]) || size > 10 || !bank && !isDigit(text[next-1]) && !isDigit(text[end+1]) {
			break
		}
		if size < 4 && isDigit(first[0]) {
			break // a row of small numbers
		}
		end = next
	}
	return end
}
