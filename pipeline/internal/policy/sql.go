package policy

import (
	"slices"
	"strings"
)

const (
	// These change something, or start a statement that may. SQL Server needs no
	// semicolon between two, so a query may have none of them anywhere.
	sqlChanges = "insert update delete merge upsert drop alter create truncate grant revoke deny call exec execute into set use declare " +
		"begin commit rollback save savepoint copy attach detach vacuum reindex shutdown kill backup restore dbcc waitfor reconfigure " +
		"checkpoint lock nextval procedure outfile dumpfile enable disable setuser revert receive writetext updatetext bulk settings go"
	// These may stand before a parenthesis without being a call.
	sqlKeywords = "select from where and or not in exists as on using join by over filter group within all any some union except intersect " +
		"case when then else between like ilike is having limit offset distinct top values lateral materialized array row rollup cube " +
		"sets explain interval varchar nvarchar char decimal numeric"
	pureFunctions = "count sum avg min max total stddev stddev_pop stddev_samp variance var_pop var_samp median mode corr bool_and bool_or " +
		"every string_agg array_agg group_concat listagg json_agg jsonb_agg percentile_cont percentile_disc approx_count_distinct " +
		"countif count_if any_value grouping row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value " +
		"nth_value coalesce nullif ifnull isnull nvl iif if greatest least cast try_cast safe_cast convert typeof abs ceil ceiling floor " +
		"round trunc mod power pow sqrt exp ln log log10 sign random rand safe_divide lower upper length len char_length octet_length " +
		"trim ltrim rtrim btrim substr substring left right concat concat_ws replace position strpos instr charindex split_part lpad " +
		"rpad reverse initcap unaccent format printf hex md5 starts_with regexp_replace regexp_like regexp_matches regexp_substr now " +
		"current_date current_timestamp getdate curdate date time datetime timestamp strftime julianday unixepoch extract date_part " +
		"date_trunc datepart date_format date_add date_sub dateadd datediff date_diff timestampdiff age year month day hour minute week " +
		"quarter to_char to_date to_timestamp to_number from_unixtime unix_timestamp json_extract json_value json_object json_array " +
		"json_each json_array_length json_build_object jsonb_build_object jsonb_array_elements jsonb_array_length jsonb_each to_json " +
		"to_jsonb row_to_json array_length array_to_string cardinality unnest generate_series to_tsvector to_tsquery plainto_tsquery " +
		"version database current_database current_schema pg_size_pretty pg_relation_size pg_total_relation_size pg_database_size pg_typeof"
	readPragmas = "table_info table_xinfo table_list index_list index_info foreign_key_list database_list"
)

// sqlTokens cuts SQL into lower-case words, single signs, "'" for a string and
// `"` for a quoted name. It is not ok if dialects disagree on where a string or
// a comment ends, since one's text would be another's statement.
func sqlTokens(s string) (tokens []string, ok bool) {
	if strings.ContainsAny(s, "\\\x00") || strings.Contains(s, `"""`) || strings.Contains(s, "'''") {
		return nil, false
	}
	for s = strings.ToLower(s); s != ""; {
		n := 1
		switch c := s[0]; {
		case c == ' ' || c == '\t' || c == '\n' || c == '\r':
		case strings.HasPrefix(s, "-- "):
			line, _, _ := strings.Cut(s, "\n")
			if n = len(line); strings.Contains(strings.TrimSuffix(line, "\r"), "\r") {
				return nil, false
			}
		case strings.HasPrefix(s, "/* "):
			// MySQL runs some comments, and others nest.
			comment, _, closed := strings.Cut(s[2:], "*/")
			if n = len(comment) + 4; !closed || strings.ContainsAny(comment, "/'\"`;") {
				return nil, false
			}
		case c == '\'' || c == '"':
			end := strings.IndexByte(s[1:], c)
			if n = end + 2; end < 0 || len(tokens) > 0 && Among(tokens[len(tokens)-1], "q nq") { // Oracle's q'[…]'
				return nil, false
			}
			tokens = append(tokens, s[:1])
		case c == '`' || c == '[':
			// A name to some dialects and an expression to others, so both must be harmless.
			end := strings.IndexAny(s[1:], "`]")
			if end < 0 || strings.ContainsAny(s[1:1+end], "'\";[(#/$") || strings.Contains(s[1:1+end], "--") || some(strings.Fields(s[1:1+end]), sqlChanges) || c == '[' != (s[1+end] == ']') {
				return nil, false
			}
			tokens, n = append(tokens, `"`), end+2
		case isWordByte(c):
			// To some, "1into" is a number and a keyword.
			for n < len(s) && isWordByte(s[n]) && (c > '9' || s[n] <= '9') {
				n++
			}
			if c <= '9' && n < len(s) && s[n] == 'e' {
				n = len(s) - len(strings.TrimLeft(s[n+1:], "0123456789"))
			}
			if tokens = append(tokens, s[:n]); c <= '9' && n < len(s) && isWordByte(s[n]) {
				return nil, false
			}
		case c == '$' && len(s) > 1 && s[1] >= '0' && s[1] <= '9':
		case strings.IndexByte("(),.;*=<>!+-/%|:?@~&^", c) < 0, strings.HasPrefix(s, "--"), strings.HasPrefix(s, "/*"), strings.HasPrefix(s, "//"), strings.HasPrefix(s, ":="):
			return nil, false
		default:
			tokens = append(tokens, s[:1])
		}
		if c := s[0]; c >= 0x80 || isWordByte(c) {
			// Some dialects take a no-break space and its like for a space.
			if strings.ContainsFunc(s[:n], func(r rune) bool { return r >= 0x80 && !strings.ContainsRune("áéíóúüñç", r) }) {
				return nil, false
			}
		}
		s = s[n:]
	}
	return tokens, true
}

func isWordByte(c byte) bool {
	return c == '_' || c >= 'a' && c <= 'z' || c >= '0' && c <= '9' || c >= 0x80
}

// pureQuery reports whether text is one query that calls only known pure functions.
func pureQuery(text string) bool {
	tokens, ok := sqlTokens(text)
	for len(tokens) > 0 && tokens[len(tokens)-1] == ";" {
		tokens = tokens[:len(tokens)-1]
	}
	if end := slices.Index(tokens, ")"); end > 2 && tokens[0] == "explain" && tokens[1] == "(" && Among(tokens[2], "analyze verbose format buffers costs") {
		if slices.ContainsFunc(tokens[2:end], func(t string) bool { return t != "," && !isWordByte(t[0]) || Among(t, sqlChanges) }) {
			return false
		}
		tokens = tokens[end+1:] // PostgreSQL's options
	}
	for len(tokens) > 0 && Among(tokens[0], "explain analyze verbose query plan") && (tokens[0] == "explain" || len(tokens) > 1 && Among(tokens[1], "select with verbose plan")) {
		tokens = tokens[1:]
	}
	switch {
	case !ok || len(tokens) < 2:
		return false
	case tokens[0] == "pragma":
		return Among(tokens[1], readPragmas) && (len(tokens) == 2 || len(tokens) == 5 && tokens[2] == "(" && tokens[4] == ")")
	case tokens[0] == "show" && tokens[1] == "create":
		tokens = tokens[2:]
	case !Among(tokens[0], "select with show describe desc") && (tokens[0] != "(" || tokens[1] != "select"):
		return false
	}
	for i, t := range tokens {
		// FOR UPDATE and FOR SHARE lock, and NEXT VALUE FOR counts.
		if t == ";" || Among(t, sqlChanges) && (t != "settings" || i+2 < len(tokens) && tokens[i+2] == "=" && !Among(tokens[max(i-1, 0)], "where and or .")) ||
			t == "replace" && (i+1 == len(tokens) || tokens[i+1] != "(") || t == "for" && i > 0 && (tokens[i-1] == "value" || i+1 < len(tokens) && Among(tokens[i+1], "share key")) {
			return false
		}
	}
	return !impureCall(tokens)
}

func impureCall(tokens []string) bool {
	for i := 1; i < len(tokens); i++ {
		name, before := tokens[i-1], ""
		if i > 1 {
			before = tokens[i-2]
		}
		if tokens[i] != "(" || !isWordByte(name[0]) && name != `"` && name != "'" || Among(before, "as recursive") || before == "with" && i == 2 {
			continue // no call, or the columns of an alias
		}
		if before == "." || !Among(name, pureFunctions) && !Among(name, sqlKeywords) {
			return true
		}
	}
	return false
}

// callsUnknown reports whether a fragment of SQL, such as a filter, calls a
// function that is not known to be pure.
func callsUnknown(text string) bool {
	if !strings.Contains(text, "(") {
		return false
	}
	tokens, ok := sqlTokens(text)
	return !ok || impureCall(tokens)
}

// isStatement tells a statement, in SQL or another database's language, from a
// search for "delete account". Where a tool is known to take SQL, nothing
// depends on it.
func isStatement(text string) bool {
	head := strings.TrimLeft(text[:min(len(text), 4096)], " \t\r\n(")
	for strings.HasPrefix(head, "--") || strings.HasPrefix(head, "/*") {
		end := map[bool]string{true: "\n", false: "*/"}[head[0] == '-']
		_, after, closed := strings.Cut(head, end)
		if !closed || strings.HasPrefix(head, "/*!") {
			return head[0] == '/' && closed || len(text) > 4096
		}
		head = strings.TrimLeft(after, " \t\r\n(")
	}
	lower := strings.ToLower(head)
	words := strings.FieldsFunc(lower, func(r rune) bool { return r < 0x80 && !isWordByte(byte(r)) })
	if len(words) == 0 {
		return false
	}
	verb, rest := words[0], words[1:]
	next := ""
	if len(rest) > 0 {
		next = rest[0]
	}
	const objects = "table tables database schema index view user role function procedure trigger sequence extension owned system " +
		"materialized temp temporary unique or event keyspace"
	shouted := strings.HasPrefix(head, strings.ToUpper(verb))
	switch {
	case Among(verb, "flushall flushdb"), shouted && Among(verb, "shutdown vacuum checkpoint reindex"),
		shouted && len(rest) > 0 && Among(verb, sqlChanges+" select with replace rename clear load do pragma refresh flush reset purge optimize analyze explain del hset hdel lpush config eval"),
		verb == "select" && (some(rest, "from into") || strings.Contains(head, "(")),
		verb == "with" && some(rest, "as") && strings.Contains(head, "("),
		Among(verb, "insert replace merge") && Among(next, "into or ignore"),
		verb == "delete" && (next == "from" || some(rest, "where") && strings.Contains(head, "=")), verb == "update" && slices.Contains(rest, "set") && strings.Contains(head, "="),
		Among(verb, "drop alter truncate rename lock refresh") && Among(next, objects), verb == "comment" && next == "on" && some(rest, objects+" column"), verb == "truncate" && len(rest) == 1,
		verb == "create" && Among(next, objects) && (strings.Contains(head, "(") || some(rest, "as on password")),
		Among(verb, "grant revoke") && some(rest, "on all") && some(rest, "to from"),
		Among(verb, "call exec execute do") && strings.ContainsAny(head, "($_"),
		verb == "copy" && some(rest, "to from") && strings.Contains(head, "'"), verb == "pragma", verb == "attach" && strings.Contains(head, "'"),
		verb == "mutation" && strings.Contains(head, "{"), strings.Contains(lower, "}") && slices.Contains(rest, "mutation"),
		Among(verb, "match merge create unwind") && strings.Contains(head, "(") && (verb != "match" && strings.Contains(head, ":") || some(rest, "delete set create merge remove call")),
		verb == "db" && strings.Contains(head, "(") && !some(rest, "find findone countdocuments"),
		strings.HasPrefix(head, ".") && Among(verb, "drop set delete purge shell system") && len(rest) > 0:
		return true
	}
	// The stages of a search pipeline that write or send.
	for stage := range strings.SplitSeq(lower[strings.IndexByte(lower+"|", '|'):], "|") {
		if name, _, _ := strings.Cut(strings.TrimSpace(stage), " "); Among(name, "delete outputlookup outputcsv collect sendemail") {
			return true
		}
	}
	return false
}
