package shell

import (
	"strings"
	"unicode"
)

// PowerShell's grammar here is plain words and quoted strings without
// variables, joined by ; | && || and newlines. It leaves out whatever Windows
// PowerShell passes to a program as other arguments than were written (an empty
// string, inner quotes, a final backslash, -a.b), and paths of other machines.
const (
	quotedString = `'[^'"‘’‚‛“”„]*[^'"‘’‚‛“”„\\]'|"[^"$` + "`" + `‘’‚‛“”„]*[^"$` + "`" + `‘’‚‛“”„\\]"`
	plainWord    = `[\pL\d_./\\*~][\pL\d_./\\*~^:=+%,-]*|--?[a-zA-Z\d][\w-]*|--|--[a-z-]+=([\pL\d_./*:=+%,-]+|` + quotedString + `)`
)

func (a *analysis) powerShell(source string, in Command) {
	if len(source) > maxSource {
		a.unread(source)
		return
	}
	power := a.power
	a.power = true
	if !a.split(source, in) {
		a.unread(source)
	}
	a.require(plainText(strings.NewReplacer(`\`, "/", "\r\n", "\n").Replace(source)))
	a.power = power
}

// guess finds commands in what the parser could not read.
func (a *analysis) guess(source string, in Command) {
	a.unread(source)
	a.split(source, in)
}

// split cuts source into commands at operators outside quotes, and reports
// whether it keeps to PowerShell's grammar.
func (a *analysis) split(source string, in Command) (plain bool) {
	var words []Word
	c, plain, redirect := in, true, false
	end := func(pipe bool) {
		if !c.Fed {
			c.From = len(a.Commands)
		}
		if len(words) == 0 && len(c.Redirects) > 0 {
			a.bare(c)
		}
		a.run(words, c)
		from := c.From
		if words, c = nil, in; pipe {
			c.Fed, c.From = true, from
		}
	}
	for source = strings.TrimLeft(source, " \t\r"); source != ""; source = strings.TrimLeft(source, " \t\r") {
		token := nextToken(source)
		source = source[len(token):]
		switch {
		case among(token, "; | && ||") || token == "\n":
			end(token == "|")
		case among(token, "2>&1 2>$null >$null"):
			plain = plain && len(words) > 0
		case among(token, "( ) { } &"):
			plain = false
			end(false)
		case token == ">":
			plain, redirect = false, true
		default:
			text := token
			if i := strings.IndexAny(token, `'"`); i >= 0 {
				text = token[:i] + strings.TrimSuffix(token[i+1:], token[i:i+1])
			}
			fine := fits(quotedString+"|"+plainWord, Word{Text: token}) && !strings.Contains(token, ",-") && (len(words) > 0 || text == token)
			slashes := strings.ReplaceAll(text, `\`, "/")
			a.require(!strings.Contains(strings.ReplaceAll(slashes, "https://", ""), "//") && !strings.Contains(slashes, "/??/") && !strings.Contains(text, "::"))
			w := Word{Text: windowsVariables.Replace(text), home: strings.HasPrefix(text, "~")}
			if i := strings.IndexAny(text, "*?["); !fine || i >= 0 && text == token {
				w.Expands, w.many, w.fixed = true, true, int32(min(max(i, 0), len(w.Text)))
			}
			if plain = plain && fine; redirect {
				c.Redirects, redirect = append(c.Redirects, Redirect{w, true}), false
			} else {
				words = append(words, w)
			}
		}
	}
	end(false)
	return plain
}

var windowsVariables = strings.NewReplacer("$env:USERPROFILE", "~", "%USERPROFILE%", "~", "$HOME", "~", "$home", "~",
	"$env:APPDATA", "${APPDATA}", "%APPDATA%", "${APPDATA}", "$env:LOCALAPPDATA", "${LOCALAPPDATA}", "%LOCALAPPDATA%", "${LOCALAPPDATA}")

// nextToken returns the operator or the word that source starts with.
func nextToken(source string) string {
	for _, operator := range []string{"2>&1", "2>$null", ">$null", "&&", "||"} {
		rest, ok := strings.CutPrefix(source, operator)
		if ok && (len(operator) == 2 || rest == "" || strings.IndexByte(" \r\n;|", rest[0]) >= 0) {
			return operator
		}
	}
	quote := rune(0)
	for i, r := range source {
		switch {
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case r == '\'' || r == '"':
			quote = r
		case strings.ContainsRune(";|&(){}>\n", r):
			return source[:max(i, 1)]
		case i > 0 && unicode.IsSpace(r):
			return source[:i]
		}
	}
	return source
}
