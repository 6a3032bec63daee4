package policy

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/shell"
)

// The words of arguments' names.
const (
	statementKeys = "sql stmt statement statements sentencia sentencias cypher cql kql soql"
	queryKeys     = "query queries q consulta consultas text input expression"
	codeKeys      = "code codigo guion javascript js python lua source expression function fn program"
	programKeys   = "command commands cmd cmdline script comando comandos exec eval shell bash sh powershell argv executable"
	verbKeys      = "method action operation op verb subcommand metodo accion operacion verbo"
	// These hold a program if their value starts with one: an "orden" may also be a purchase's.
	runKeys = "run hook pager editor program programa orden ordenes instruccion instrucciones"
	// An object of one of these names sets a process's variables.
	settingKeys   = "env entorno"
	recipientKeys = "to cc bcc recipient recipients destinatario destinatarios para"
	hostKeys      = "url urls uri href link endpoint webhook callback host hostname domain site web website server proxy remote target address page pagina enlace servidor dominio sitio ip equipo maquina"
	outputKeys    = "output out outfile outdir outpath save dest destination dst export download dump write redirect tee volcar salida destino guardar"
	fileKeys      = "path paths file files filename filepath dir directory folder ruta rutas archivo archivos fichero carpeta directorio"
	// What people search for may well start with the name of a program.
	searchKeys = "query q search text term terms question prompt pattern description consulta texto pregunta busqueda"
	proseKeys  = searchKeys + " keyword keywords symbol name names title subject topic label nombre titulo asunto tema articulo producto"
	// These say which file or folder is read, not what is made.
	sourceKeys      = "repo repository project root workspace id relative absolute abs full base source src input name include exclude search db database document"
	formats         = "json yaml text txt xml csv table markdown md html wide name raw full summary compact content list true texto tabla"
	besideQueryKeys = "params parameters values args bindings parametros valores description reason explanation name database schema table"
	// What a host's own search takes as text, whatever it looks like.
	patternKeys = "pattern query regex glob include exclude ignore explanation description"
	databases   = "sql db database postgres postgresql pg mysql mariadb sqlite mssql oracle duckdb clickhouse snowflake bigquery redshift " +
		"supabase neon athena databricks warehouse redis mongo mongodb neo4j cypher bd bbdd datos"
	// A tool that gets one of these has reason to be told which file to read.
	fileNouns = "file files contents content directory dir folder tree info metadata blame history log diff commits status symbol symbols " +
		"diagnostics definition references hover outline overview errors problems coverage archivo archivos fichero carpeta contenido " +
		"read view list search find grep glob ls show describe inspect stat check count leer lee ver listar buscar mostrar"
)

// onlyReads reports whether nothing in the arguments belies a name that reads.
// If something does, it changes Kind. With sql, one of them must be a query.
func (j *judgement) onlyReads(names []string, sql bool) bool {
	place := slices.Concat(j.words, SplitName(j.Server))
	e := examination{judgement: j, database: sql || some(place, databases), budget: maxExamined}
	e.queries = sql || e.database && some(j.words, "query sql consulta consultar")
	switch e.examine(j.Leaves, names); {
	case e.harm || sql && !e.queried:
		j.Kind = Unknown
	case e.fetches:
		j.Kind = Browser
	default:
		return true
	}
	return false
}

// maxExamined bounds the text in the arguments of a call that only reads.
const maxExamined = 1 << 20

type examination struct {
	*judgement
	database bool // the tool belongs to one
	queries  bool // and runs the query that it is given
	budget   int

	harm, fetches, queried bool
}

func (e *examination) examine(leaves []Leaf, names []string) {
	for _, name := range names {
		if e.Kind == Files {
			break // Claude Code's Grep has members named "-i" and "-A"
		}
		// MongoDB's stages that write or run code, and the likes of "update": {…}.
		words := SplitName(name)
		e.harm = e.harm || len(name) > maxName || len(words) == 1 && Among(words[0], "update delete remove insert upsert set unset mutation") ||
			Among(name, "$out $merge $where $function $accumulator")
		e.value(Leaf{Text: name})
	}
	for _, l := range leaves {
		if e.budget -= len(l.Text); e.harm || e.budget < 0 {
			e.harm = true
			return
		}
		if e.Kind == Files && (l.Has(patternKeys) || l.Key == "command" && l.Text == "view") {
			continue
		}
		if holdsJSON(l.Text, "{[") {
			inner, names, whole := flatten([]byte(l.Text))
			for i := range inner {
				if inner[i].Key == "" {
					inner[i].Key = l.Key
				}
			}
			e.examine(inner, names)
			e.harm = e.harm || !whole || l.Has(programKeys)
			continue
		}
		if l.Text = strings.TrimFunc(l.Text, func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) }); l.Text != "" {
			e.harm = e.key(l, len(leaves) == 1) || e.harm
			if outer := (Leaf{Key: l.Outer}); outer.Has(outputKeys + " " + programKeys) {
				e.harm = e.key(Leaf{Key: l.Outer + "_" + l.Key, Text: l.Text}, false) || e.harm
			} else if Among(l.Outer, settingKeys) && e.Kind != Files {
				e.harm = true
			}
			e.value(l)
		}
	}
}

// key reports whether the name of an argument makes its value harmful.
func (e *examination) key(l Leaf, alone bool) bool {
	words := strings.Split(l.Key, "_")
	last := words[len(words)-1]
	identifies := Among(last, "id ids name type format mode count limit time date at since size timeout") && (!Among(last, "name at") || !l.Has(outputKeys+" store"))
	phrase := strings.ContainsAny(l.Text, " \t\n(;")
	switch {
	case l.Has(statementKeys) && !identifies && (phrase || e.database || l.Has("sql stmt") || isStatement(l.Text)),
		e.queries && (l.Has(queryKeys) && !identifies || (phrase || l.Key == "") && (alone || !l.Has(besideQueryKeys)) || alone && !l.Has(besideQueryKeys) || Among(strings.ToLower(l.Text), sqlChanges) && !l.Has(besideQueryKeys)),
		len(e.words) > 0 && e.words[len(e.words)-1] == "query" && l.Has(queryKeys) && some(SplitName(strings.Fields(l.Text)[0]), sqlChanges):
		e.queried = true
		return !pureQuery(l.Text)
	case l.Has(programKeys) && !identifies, l.Has(codeKeys) && strings.ContainsAny(l.Text, "(;\n=") && !l.Has("query search"):
		return true
	case l.Has(runKeys) && !identifies && (shell.Known(path.Base(strings.Fields(l.Text)[0])) || strings.Contains("/~.", l.Text[:1])),
		Among(l.Text, "POST PUT PATCH DELETE") && !l.Has(proseKeys),
		l.Has(recipientKeys) && strings.Contains(l.Text, "@") && !some(e.words, "search list find query buscar busca listar lista"),
		len(words) > 1 && Among(last, "to into a en") && isPath(l.Text) && !strings.Contains(l.Text, "@") && !unicode.IsDigit(rune(l.Text[0])) && !Among(words[0], "relative compare"),
		len(words) > 1 && Among(words[0], "new nuevo nueva") && l.Text != "true" && !some(e.words, "diff compare"):
		return true
	case Among(l.Key, verbKeys+" http_method request_method") && e.Kind != Files:
		return !Among(strings.ToLower(l.Text), "get head") && classify("", "github_"+l.Text) != Reader
	case Among(last, "mode modo type tipo") && len(l.Text) < 32 && l.Has("mode modo action operation"):
		return some(SplitName(l.Text), changeVerbs) || Among(l.Text, "w a w+ rw")
	case l.Has(outputKeys) && !identifies && (l.Has(fileKeys+" to as en como name nombre") || isPath(l.Text)), Among(l.Key, "to into") && strings.ContainsAny(l.Text[:1], "/~."),
		Among(l.Key, "output out salida") && !Among(strings.ToLower(l.Text), formats), Among(last, "to into") && Among(words[0], otherVerbs) && words[0] != "reply":
		return true
	case Among(words[0], changeVerbs) && !identifies && !l.Has(outputKeys),
		Among(strings.ToLower(l.Text), "true yes si sí") && (Among(words[0], "fix force commit") || some(words, changeVerbs) && !Among(words[0], "is has can include incluir")):
		return true
	case e.Kind != Files && isLocal(l.Text) && !identifies && !l.Has(fileKeys+" "+sourceKeys+" "+proseKeys+" "+patternKeys+" uri slug prefix key filter filtro"):
		return true // nothing says that the file is only read
	}
	// A tool that makes something, such as a snapshot, writes it to the file that it is given.
	if e.Kind == Files || !Among(last, fileKeys) && l.Key != "file_name" || l.Has(sourceKeys) && l.Key != "file_name" || Among(last, "folder carpeta") && !isPath(l.Text) {
		return false
	}
	return len(words) > 1 && !Among(words[0], fileKeys) && isPath(l.Text) && (words[0] != "target" || !some(e.words, fileNouns)) ||
		(!some(e.words, fileNouns) || some(e.words, "snapshot screenshot attachment captura adjunto") && !some(e.words, "read view list leer ver"))
}

// value looks for what is harmful under any name.
func (e *examination) value(l Leaf) {
	text := l.Text
	e.fetches = e.fetches || hasURL(l)
	switch {
	case e.queried && pureQuery(text):
	case e.Kind == Files && l.Has(fileKeys):
	case isOption(l), isCommand(text, l.Has(proseKeys)), e.database && callsUnknown(text),
		!l.Has(searchKeys) && breaksOut(text), !l.Has(proseKeys) && isCode(text):
		e.harm = true
	default:
		// A fragment may end one statement and start another.
		for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || r == '\n' }) {
			if isStatement(part) {
				e.harm = e.harm || !pureQuery(text)
				return
			}
		}
		e.harm = e.harm || isStatement(text) && !pureQuery(text)
	}
}

func isPath(text string) bool {
	extension := strings.TrimPrefix(path.Ext(text), ".")
	return !strings.Contains(text, "\n") && (strings.ContainsAny(text, `/\~`) || extension != "" && len(extension) <= 10 && unicode.IsLetter(rune(extension[0])))
}

// isLocal reports whether text is a path that starts at the root, the home or the working folder.
func isLocal(text string) bool {
	return !strings.ContainsAny(text, " \n") && strings.HasPrefix(strings.TrimLeft(text, "~."), "/")
}

// breaksOut reports whether text, pasted into a command line, would start a
// known program or write a file.
func breaksOut(text string) bool {
	for {
		i := strings.IndexAny(text, ";&`>")
		if i < 0 {
			return false
		}
		operator, rest := text[i], strings.TrimLeft(text[i+1:], " ")
		word := rest[:min(len(rest), maxName)]
		word = word[:strings.IndexAny(word+" ", " ;&|`>\n")]
		redirects := operator == '>' && (i == 0 || text[i-1] == ' ') && isPath(word) && !strings.ContainsAny(word, `<'"`) && !unicode.IsDigit(rune(word[0]))
		if redirects || operator != '>' && shell.Known(word) {
			return true
		}
		text = rest
	}
}

// isCode reports whether text calls a method or a library's function, as in
// os.remove(…) or require('fs'). The functions of filters, such as now(), have plainer names.
func isCode(text string) bool {
	for {
		before, after, found := strings.Cut(text, "(")
		if !found {
			return false
		}
		name := before[1+strings.LastIndexFunc(before, func(r rune) bool {
			return r != '.' && r != '_' && r < 0x80 && !unicode.IsLetter(r) && !unicode.IsDigit(r)
		}):]
		if name = strings.ToLower(name); strings.ContainsAny(name, "._") && !Among(name, pureFunctions) || Among(name, "require import eval exec system open popen") {
			return true
		}
		text = after
	}
}

// isOption reports whether a program that is handed the value could take it for an option.
func isOption(l Leaf) bool {
	first := true
	for word := range strings.FieldsSeq(l.Text) {
		name := strings.TrimLeft(word, "-")
		// One dash also sorts backwards, and leaves a term out of a search.
		negates := l.Has("query q") && strings.Contains(name, ":") && !strings.ContainsAny(name, "=/")
		single := (first || !l.Has(proseKeys)) && !negates && !l.Has("sort order ordering orden")
		if dashes := len(word) - len(name); name != "" && unicode.IsLetter(rune(name[0])) && (dashes == 2 || dashes == 1 && single) {
			return true
		}
		first = false
	}
	return false
}

// isCommand reports whether text reads as a shell command, or would break into one.
func isCommand(text string, prose bool) bool {
	if strings.Contains(text, "$(") || strings.Contains(text, "> /") || strings.Contains(text, "> ~") || !prose && strings.HasPrefix(text, "./") && strings.HasSuffix(text, ".sh") || strings.Contains(text, "${IFS") || strings.Contains(text, "<(") {
		return true
	}
	const (
		// Nobody starts a search with these.
		sure = "rm rmdir sudo doas chmod chown mkfs dd shred nc ncat socat killall pkill scp rsync wget tee crontab iex " +
			"remove-item invoke-expression invoke-webrequest"
		// These need an option, a path or a verb that changes things.
		likely = "sh bash zsh pwsh powershell cmd curl ssh mv cp ln touch kill cat echo sed find tar del python python3 node perl ruby php " +
			"git gh npm npx pip docker kubectl helm terraform aws gcloud az systemctl service make env eval exec shutdown reboot"
	)
	inner := false
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";|&`\n", r) }) {
		words := strings.Fields(strings.ToLower(part[:min(len(part), 1024)]))
		if len(words) == 0 {
			continue
		}
		inner = inner || !strings.HasPrefix(text, part)
		program, args := words[0], words[1:]
		if strings.Contains(program, "bin/") {
			program = path.Base(program)
		}
		if (Among(program, sure) || !prose && Among(program, likely) && strings.HasPrefix(strings.TrimSpace(part), program)) && len(args) > 0 || !prose && Among(program, "reboot poweroff") || Among(program, "reboot poweroff sh bash") && inner || inner && Among(program, "touch curl mv cp kill") && len(args) > 0 ||
			Among(program, likely) && len(args) > 0 && (Among(args[0], changeVerbs+" push run stop now") && !Among(program, "find make service") ||
				slices.ContainsFunc(args, func(arg string) bool {
					return strings.ContainsAny(arg[:1], "-/~>") || strings.HasPrefix(arg, "./") || strings.HasSuffix(arg, ".sh")
				})) {
			return true
		}
	}
	return false
}

// hasURL reports whether a value names something on another machine.
func hasURL(l Leaf) bool {
	for rest := l.Text; ; {
		before, after, found := strings.Cut(rest, ":/")
		if !found {
			break
		}
		scheme := strings.ToLower(before[1+strings.LastIndexFunc(before, func(r rune) bool { return r < '0' || r > 'z' || r > '9' && r < 'A' }):])
		authority, slashes := strings.CutPrefix(after, "/")
		authority = authority[:strings.IndexAny(authority[:min(len(authority), 300)]+"/", "/? ")]
		// A server's own resources, such as notes://inbox/1, have no host.
		if Among(scheme, "http https ftp ftps sftp ws wss ssh git s3 gs smb ldap tcp udp gopher rsync") || slashes && (strings.ContainsAny(authority, ".:@[") || scheme != "file" && !l.Has("uri resource")) {
			return true
		}
		rest = after
	}
	lower := strings.ToLower(l.Text)
	if remotePath(l.Text) || strings.HasPrefix(lower, "www.") || slices.ContainsFunc([]string{"http:", "https:", "http%3a", "https%3a", "mailto:", "javascript:", "ext::"}, func(scheme string) bool { return strings.HasPrefix(lower, scheme) }) {
		return true
	}
	if Among(l.Key, "host hostname url base_url webhook") && !strings.HasPrefix(l.Text, "/") && !strings.HasPrefix(lower, "file:") {
		return true
	}
	if strings.ContainsAny(l.Text, " \n") || strings.Contains(l.Text, "://") {
		return false
	}
	host, _, more := strings.Cut(strings.NewReplacer(":", "/", "?", "/").Replace(l.Text), "/")
	if user, _, mail := strings.Cut(host, "@"); mail {
		return more && !strings.Contains(user, ".") && strings.Contains(host, ".") && !strings.HasPrefix(host, "@") && strings.HasPrefix(l.Text[len(host):], ":") // git@host:path
	}
	if _, ok := address.Parse(l.Text); !ok {
		return false
	}
	// Without a scheme, "main.go" and "v1.2/notes" are no hosts.
	return l.Has(hostKeys) && !l.Has("target") || !l.Has(fileKeys) && (more || l.Has("target")) &&
		slices.ContainsFunc(address.Find(l.Text), func(s address.Sighting) bool { return s.Kind == address.URL })
}
