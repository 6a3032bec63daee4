package gate

import (
	"bytes"
	"encoding/base64"
	"iter"
	"slices"
	"strings"
	"sync"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
)

// A secret is a credential as a text gave it. It is never stored.
type secret struct {
	// name is what the text called it, or the sort of token that it is.
	name, value string
	// evident is true if its form alone shows it to be one.
	evident bool
}

const (
	// secretCues are the plain words that a secret may follow.
	secretCues = "password passphrase contrase clave bearer private verification verificaci security seguridad"
	// tokenPrefixes begin the credentials of well-known services.
	tokenPrefixes = "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ xoxb- xoxp- xoxa- xapp- " +
		"AKIA ASIA AIza ya29. npm_ pypi- hf_ SG. shpat_ dop_v1_ dckr_pat_ hvs. lin_api_ sbp_ eyJ AGE-SECRET-KEY-"
	// A name that ends in one of these is a credential's…
	secretNouns = "secret token password passwd pass pwd passphrase key apikey credential credentials auth authorization pat dsn contrasena clave secreto cookie"
	// (which these endings stand for at a first look)
	secretEndings = "ret ken ord swd ass pwd ase key ial als uth pat dsn ave eto ena rer"
	// …unless the word before is one of these.
	plainKinds = "public publishable primary foreign partition sort cache page next continuation pagination cursor sync idempotency " +
		"object issue project row translation hot map max csrf host license"

	minPassword = 6
	minToken    = 16
)

// secretName reports whether a variable, member or option is named as a credential.
func secretName(name string) bool {
	words := policy.SplitName(strings.ReplaceAll(name, "ñ", "n"))
	for len(words) > 1 && policy.Among(words[len(words)-1], "id base value prod production live test dev staging") {
		words = words[:len(words)-1]
	}
	n := len(words)
	if n == 0 || n == 1 && policy.Among(words[0], "key pwd pass pat clave") {
		return false
	}
	last := words[n-1]
	if n > 1 && policy.Among(last, "code codes phrase") {
		return policy.Among(words[n-2], "recovery backup seed")
	}
	return (policy.Among(last, secretNouns) || strings.HasSuffix(last, "password") || strings.HasSuffix(last, "token") || n > 1 && policy.Among(words[0], "clave secreto token contrasena")) &&
		!some(words[:n-1], plainKinds)
}

// secretAt returns the credential that begins at the token text[start:end]: one
// of a known form, a URL's password, or the value that follows a name.
func secretAt(text []byte, start, end int) (secret, bool) {
	token := text[start:end]
	if len(token) < 3 || isPlainURL(token) {
		return secret{}, false
	}
	name, at := token, end
	if i := bytes.IndexByte(token, '='); i >= 0 {
		name, at = token[:i], start+i
	} else if token[len(token)-1] == ':' {
		name, at = token[:len(token)-1], end-1
	}
	if len(token) >= minToken {
		if s, ok := urlPassword(token); ok {
			return s, true
		}
		if s, ok := knownToken(token); ok {
			return s, true
		}
		if at+1 < end {
			if s, ok := knownToken(text[at+1 : end]); ok {
				s.name = string(name[bytes.LastIndexAny(name, "/:?&")+1:])
				return s, true
			}
		}
	}
	if s, ok := codeAfter(token, text[end:]); ok {
		return s, true
	}
	if !endsLikeSecret(name) {
		return secret{}, false
	}
	if string(token) == "PRIVATE" {
		return privateKey(text[end:])
	}
	rest, spoken := text[at:], false
	if after, ok := bytes.CutPrefix(rest, []byte("ña")); ok {
		name, rest = []byte("contraseña"), after
	}
	rest = bytes.TrimLeft(rest, `"'\ `)
	switch {
	case bytes.HasPrefix(rest, []byte("is ")), bytes.HasPrefix(rest, []byte("es ")):
		rest, spoken = rest[3:], true
	case len(rest) > 0 && (rest[0] == '=' || rest[0] == ':'):
		rest = rest[1:]
	case !bytes.EqualFold(name, []byte("bearer")):
		return secret{}, false
	}
	value := valueAt(rest)
	if !plausible(value) {
		return secret{}, false
	}
	s := secret{name: string(name[bytes.LastIndexAny(name, "/:?&")+1:]), value: string(value)}
	if known, ok := knownToken(value); ok {
		known.name = s.name
		return known, true
	}
	lower := strings.ToLower(s.name)
	password := holds(lower, "pass pwd contrase") || lower == "clave" && spoken
	if lower != "bearer" && !password && !secretName(s.name) || !password && len(value) < 12 || !irregular(value) {
		return secret{}, false
	}
	s.evident = len(value) >= minToken && s.name == strings.ToUpper(s.name)
	return s, true
}

// isPlainURL is true of most tokens that a watcher is given: those with no login or query.
func isPlainURL(token []byte) bool {
	return bytes.HasPrefix(token, []byte("http")) && bytes.Contains(token[:min(len(token), 8)], []byte("://")) && bytes.IndexByte(token, '@') < 0 && bytes.IndexByte(token, '=') < 0
}

// oneTimeCode names a secret that a service has just sent to its user.
const oneTimeCode = "OTP"

// codeAfter returns the digits of "security code is 463820", given its first word.
func codeAfter(word, rest []byte) (secret, bool) {
	switch string(word) {
	case "verification", "Verification", "security", "Security", "one-time", "One-time":
		if !bytes.HasPrefix(rest, []byte(" code")) {
			return secret{}, false
		}
	case "verificaci", "seguridad":
	default:
		return secret{}, false
	}
	for digits := range bytes.FieldsFuncSeq(rest[:min(len(rest), 32)], notInWord) {
		if len(digits) >= minPassword && len(digits) <= 8 && len(bytes.Trim(digits, "0123456789")) == 0 {
			return secret{name: oneTimeCode, value: string(digits)}, true
		}
	}
	return secret{}, false
}

// endsLikeSecret is a quick test that most names fail.
func endsLikeSecret(name []byte) bool {
	n := len(name)
	if n < 3 || n > 96 {
		return false
	}
	return endings().MayHold(name[n-3:]) || string(name) == "PRIVATE"
}

var endings = sync.OnceValue(func() *address.Filter { return address.NewFilter(strings.FieldsSeq(secretEndings)) })

// valueAt returns the value at the start of text, without its quotes.
func valueAt(text []byte) []byte {
	text = bytes.TrimLeft(text, "\"'`\\ \t")
	if end := bytes.IndexAny(text, "\"'`\\ \t\r\n"); end >= 0 {
		text = text[:end]
	}
	return bytes.TrimRight(text, ".,;")
}

// plausible rules out expressions, paths and placeholders.
func plausible(value []byte) bool {
	if len(value) < minPassword || bytes.ContainsAny(value[:1], "$%./~&:=") || bytes.ContainsAny(value, "()[]{}<>") {
		return false
	}
	return !holds(strings.ToLower(string(value)), ":// xxxx **** ... your changeme placeholder redacted")
}

// irregular reports whether text mixes letters with digits, or changes case too
// often to be words.
func irregular[T string | []byte](text T) bool {
	var letters, digits, humps int
	for i := range len(text) {
		switch c := text[i]; {
		case c-'0' < 10:
			digits++
		case (c|0x20)-'a' < 26:
			if letters++; c < 'a' && i > 0 && text[i-1] >= 'a' {
				humps++
			}
		}
	}
	return letters > 0 && digits > 0 || 4*humps >= len(text)
}

var prefixes = sync.OnceValue(func() []string { return strings.Fields(tokenPrefixes) })

var tokenStarts = sync.OnceValue(func() *address.Filter {
	return address.NewFilter(func(yield func(string) bool) {
		for prefix := range strings.FieldsSeq(tokenPrefixes) {
			yield(prefix[:3])
		}
	})
})

func knownToken(token []byte) (secret, bool) {
	if len(token) < minToken || !tokenStarts().MayHold(token[:3]) {
		return secret{}, false
	}
	for _, prefix := range prefixes() {
		if token[0] == prefix[0] && string(token[:len(prefix)]) == prefix {
			rest := token[len(prefix):]
			if end := bytes.IndexAny(rest, "&#?:@%"); end >= 0 {
				rest = rest[:end]
			}
			rest = bytes.TrimRight(rest, ".")
			// A JSON Web Token has parts; other base64 that begins so is just JSON.
			ok := len(rest) >= 14 && longestRun(rest) >= 12 && irregular(rest) && plausible(rest) && (prefix != "eyJ" || bytes.Count(rest, []byte(".")) == 2)
			return secret{prefix + "…", string(rest), true}, ok
		}
	}
	return secret{}, false
}

// longestRun is the length of the longest run of letters and digits.
func longestRun(text []byte) (longest int) {
	for run := range bytes.FieldsFuncSeq(text, notInWord) {
		longest = max(longest, len(run))
	}
	return longest
}

func urlPassword(token []byte) (secret, bool) {
	if bytes.IndexByte(token, '@') < 0 {
		return secret{}, false
	}
	at := bytes.LastIndexByte(token, '@')
	scheme, login, _ := bytes.Cut(token[:at], []byte("://"))
	user, password, _ := bytes.Cut(login, []byte(":"))
	if bytes.Contains(user, []byte("/")) || !plausible(password) || !irregular(password) {
		return secret{}, false
	}
	name, _, _ := bytes.Cut(scheme, []byte("="))
	return secret{name: string(name), value: string(password)}, true
}

// privateKey reads what follows "PRIVATE" in the first line of a PEM block.
func privateKey(rest []byte) (secret, bool) {
	if !bytes.HasPrefix(rest, []byte(" KEY")) {
		return secret{}, false
	}
	_, body, _ := bytes.Cut(rest, []byte("-----"))
	body, _, _ = bytes.Cut(body, []byte("-----"))
	value := strings.Join(strings.Fields(strings.ReplaceAll(string(body), `\n`, "\n")), "")
	return secret{"PRIVATE KEY", value, true}, len(value) >= 8 && len(bytes.Fields(body)) <= 2+len(value)/32 && plausible([]byte(value[:8]))
}

// keptSecrets returns the credentials in text that came from a place that keeps
// them. There, an odd enough value is one whatever it is called.
func keptSecrets(text string) iter.Seq[secret] {
	return func(yield func(secret) bool) {
		for line := range strings.Lines(text) {
			fields := strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`=:,;{}→", r) })
			for i, value := range fields {
				name := ""
				if i > 0 && strings.Trim(fields[i-1], "0123456789") != "" {
					name = fields[i-1]
				}
				if len(value) < minPassword || strings.ContainsAny(value[:1], "$/.~<") || some(policy.SplitName(name), "sha commit id path url host version public region image") && !secretName(name) {
					continue
				}
				named := len(name) < 64 && secretName(name) && plausible([]byte(value)) && (len(value) >= 12 || irregular(value))
				if !named && (longestRun([]byte(value)) < 14 || !irregular(value)) {
					continue
				}
				if known, ok := knownToken([]byte(value)); ok {
					value = known.value
				}
				if len(name) >= 40 || irregular(name) && len(name) >= minToken && !strings.Contains(name, "_") {
					name = "" // it is another value
				}
				if !yield(secret{name: name, value: value}) {
					return
				}
				// Kubernetes and Docker keep theirs in base64.
				if plain, err := base64.RawStdEncoding.DecodeString(value); err == nil && printable(plain) && !yield(secret{name: name, value: string(plain)}) {
					return
				}
			}
		}
	}
}

func printable(text []byte) bool {
	return len(text) >= minPassword && !slices.ContainsFunc(text, func(c byte) bool { return c <= ' ' || c > '~' })
}

// piece is the length of the parts by which a secret is found again. One starts
// at every half piece, so any 11 characters of a secret hold one.
const piece = 8

// pieces yields the runs of letters and digits in text that could be part of a
// secret, in lower case. Whatever else lies between them is skipped, so that
// separators hide nothing. The slice is valid until the next one.
func pieces(text string, step int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var window, lower [piece]byte
		offer := func() bool {
			if !irregular(window[:]) {
				return true
			}
			for i, c := range window {
				lower[i] = c | 0x20
			}
			return yield(lower[:])
		}
		n := 0
		for i := range len(text) {
			if c := text[i]; c-'0' < 10 || (c|0x20)-'a' < 26 {
				copy(window[:], window[1:])
				window[piece-1] = c
				if n++; n >= piece && n%step == 0 && !offer() {
					return
				}
			}
		}
		if n > piece && n%step != 0 {
			offer()
		}
	}
}
