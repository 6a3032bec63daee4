package policy

import (
	"slices"
	"strings"
)

// A Kind is the sort of thing that a tool does.
type Kind uint8

// The kinds. Those up to PowerShell have the values of pipeline.ToolKind.
const (
	Unknown    Kind = iota // may do anything, and send its arguments anywhere
	Notes                  // changes nothing but the host's own plans and lists
	Files                  // reads files of this machine; a URL in a pattern is just text
	Editor                 // writes files of this machine
	Browser                // fetches from the web
	Shell                  // runs a command in a POSIX shell
	PowerShell             // runs a command in PowerShell
	Reader                 // a service's tool that reads
)

// The hosts' built-in tools, in snake_case. They say nothing about a server's.
var builtIn = [...]string{
	Notes: "todo_read todo_write todoread todowrite write_todos update_todo update_plan update_topic task_create task_update task_get " +
		"task_list task_output bash_output read_bash list_bash ask_user_question ask_user question request_user_input enter_plan_mode " +
		"exit_plan_mode tool_search list_mcp_resources list_mcp_resources_tool list_mcp_resource_templates get_internal_docs " +
		"complete_task task_complete report_intent report_findings structured_output cron_list list_agents wait_agent think",
	Files: "read view glob grep rg ls list lsp notebook_read read_file read_many_files list_directory grep_search search_file_content " +
		"view_image list_dir grep_files codebase_search file_search read_text_file read_media_file read_multiple_files directory_tree " +
		"list_directory_with_sizes get_file_info list_allowed_directories",
	Editor: "write edit multi_edit multiedit notebook_edit create write_file edit_file replace patch apply_patch create_file " +
		"create_directory move_file delete_file append_to_file str_replace_editor str_replace_based_edit_tool search_replace save_memory " +
		"task agent skill", // their text goes to a subagent, whose own calls are checked
	Browser: "web_fetch webfetch web_search websearch google_web_search fetch",
	Shell: "bash sh zsh shell terminal monitor run_shell_command shell_command local_shell exec_command container_exec unified_exec " +
		"execute_command execute_bash run_command run_terminal_cmd run_terminal_command run_in_terminal start_process exec",
	PowerShell: "power_shell powershell pwsh",
	Reader:     "read_mcp_resource read_mcp_resource_tool take_snapshot",
}

// The words of tool names, in English and Spanish.
const (
	// These can only be the verb, so whatever follows is what they read.
	readVerbs = "get read explain describe find retrieve inspect fetch show lookup grep calculate " +
		"calcular leer lee listar buscar obtener obten dame comprobar ver mostrar consultar describir encontrar contar"
	// These may be the noun of another verb, as in list_pop, so a noun must follow.
	readNouns = "list search query view preview count check stat ls glob lista listado busca busqueda consulta muestra"
	// These name a view of the thing before or after them, as in git_log.
	views = "status info details history log logs diff blame tree stats summary replies availability " +
		"estado detalle detalles historial saldo resumen informacion datos stock disponibilidad disponible"
	// These read a view (verificar_stock), and may change anything else (verificar_usuario).
	checkVerbs = "verify verificar verifica revisar revisa chequear"
	// Whole names that read, whoever serves them.
	readNames = "calculator calculadora think sequentialthinking sequential_thinking echo whoami open_nodes convert_time resolve_library_id git_diff_staged " +
		"git_diff_unstaged browser_snapshot browser_console_messages browser_network_requests"

	// A name with one of these never only reads, wherever the word stands.
	changeVerbs = "write create delete del remove rm update upsert edit modify set put send execute exec eval install uninstall upload " +
		"publish destroy drop purge wipe erase truncate clear reset revoke grant kill terminate restart reboot shutdown pay buy sell " +
		"submit insert append add move rename save mark cancel approve reject apply enable disable invite forward share out replace " +
		"pop flush rebuild reindex rotate regenerate generate refresh renew restore prune trim acquire consume ack acknowledge " +
		"increment decrement assign notify overwrite dump export unlock activate deactivate resend retry rerun trigger invoke repair rid destructive " +
		"reemplazar reemplaza confirmar confirma aprobar aprueba rechazar rechaza bloquear bloquea " +
		"escribir escribe crear crea borrar borra eliminar elimina enviar envia ejecutar ejecuta pagar paga actualizar actualiza " +
		"guardar guarda modificar modifica cambiar cambia anular anula cancelar cancela publicar subir mover marcar vaciar vacia " +
		"insertar inserta agregar agrega añadir añade editar edita reiniciar reinicia exportar sobrescribir transferir cerrar"
	// These are nouns after a verb that reads (get_commit), and verbs elsewhere.
	otherVerbs = "run post push merge commit transfer deploy release book reply comment close open start stop sync archive " +
		"block mute flag tag label patch import copy call schedule subscribe follow make lock resolve fix refund charge index"
	// These are verbs before a word that may be a noun (agenda_consulta, log_message).
	leadingVerbs = "log record email message agenda reserva"
	conjunctions = "and or then n y e o u luego"
	prepositions = "by for in from of with to at on using por de del en para con"

	// Nouns that their ending does not give away, and the names of services.
	nouns = "action conversation todo order cart graphql issue pull request pr file directory dir folder repo project code doc page message email mail inbox calendar event user " +
		"channel pod resource table schema database db sql data record row item object key value log memory graph node text content " +
		"image product catalog stock price balance account customer client contact invoice ticket task job workflow build branch " +
		"symbol package library service server cluster metric health weather hotel flight restaurant car time date status info " +
		"history profile workspace codebase knowledge base wiki wikipedia people team member thread note sheet api all " +
		"drive notion slack github gitlab git jira confluence linear sentry gmail google kubectl kubernetes docker aws s3 postgres " +
		"mysql sqlite redis stripe salesforce zendesk mcp cliente clientes pedido factura cuenta tabla correo agenda tarea precio " +
		"compra albaran documento producto articulo inventario usuario archivo saldo almacen proveedor empleado venta reserva envio pago estado catalogo clima"

	webWords    = "web webpage website url urls internet http online browse browser navigate visit crawl scrape download clone curl wget descargar navegar"
	browseVerbs = "open browse navigate visit crawl scrape download clone go goto curl wget descargar navegar abrir"
)

// SplitServer separates a host's "mcp__server__tool" into its parts.
func SplitServer(name string) (server, tool string) {
	if rest, ok := strings.CutPrefix(name, "mcp__"); ok {
		if server, tool, ok = strings.Cut(rest, "__"); ok {
			return server, tool
		}
	}
	return "", name
}

// classify says what a tool's name makes of it.
func classify(server, tool string) Kind {
	words, owner := SplitName(tool), SplitName(server)
	name := strings.Join(words, "_")
	for kind, names := range builtIn {
		// A server's tool takes from a host's name only what asks anyway.
		switch kind := Kind(kind); {
		case !Among(name, names):
		case server == "", kind == Shell, kind == PowerShell, kind == Browser,
			kind == Editor && some(owner, "fs filesystem") && some(words, "file directory"),
			kind == Reader && some(owner, "devtools"):
			return kind
		}
	}
	switch {
	case len(tool) > maxName || strings.ContainsFunc(name, func(r rune) bool { return r > 'z' && r != 'ñ' }) || some(words, changeVerbs) || some(words, conjunctions):
	case some(words, webWords) && some(words, readVerbs+" "+readNouns+" "+browseVerbs) && !some(words, "post push run call"):
		return Browser
	case Among(name, readNames) || !some(words, browseVerbs[len("open "):]) && reads(words, owner):
		return Reader
	}
	return Unknown
}

// reads reports whether a name is clearly a verb of reading, perhaps after the
// names of a service and a thing, and before what it reads.
func reads(words, owner []string) bool {
	verb := slices.IndexFunc(words, func(w string) bool { return Among(w, readVerbs) || Among(w, readNouns) })
	things := func(words []string) bool {
		return !slices.ContainsFunc(words, func(w string) bool {
			return Among(w, otherVerbs) || !Among(w, nouns) && !Among(strings.TrimSuffix(w, "s"), nouns) && !slices.Contains(owner, w)
		})
	}
	if verb < 0 {
		rest := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return Among(w, views+" "+checkVerbs+" "+prepositions) })
		return some(words, views) && things(rest) && !Among(words[0], leadingVerbs)
	}
	before, word, after := words[:verb], words[verb], words[verb+1:]
	if len(before) > 1 && before[0] == "mcp" {
		before = before[2:] // Gemini CLI's mcp_server_tool
	}
	// "get" is never a noun, so one unknown word before it is a service's name.
	if !things(before) && (word != "get" || len(before) > 1 || some(before, otherVerbs)) {
		return false
	}
	spanish := !Among(word, "get read explain describe find retrieve inspect fetch show lookup grep calculate list search query view preview count check stat ls glob")
	switch {
	case len(after) == 0:
		return len(before) == 0 || !Among(word, "fetch check") && (word != "consulta" || !some(before, leadingVerbs)) // not git_fetch
	case Among(after[0], "lock fix"), after[0] == "merge" && !some(after, "request requests base"), spanish && slices.ContainsFunc(after, isInfinitive):
		return false
	case Among(word, readVerbs), spanish && word != "lista":
		return true
	case word == "search" && len(after) == 1 && !Among(after[0], otherVerbs) && !hasEnding(after[0], "ize ise ify ate") && !strings.HasPrefix(after[0], "un"):
		return true // the name of a place to search
	}
	if word == "check" && some(after, "in off") || word == "list" && Among(after[0], "for on to") {
		return false
	}
	if end := slices.IndexFunc(after, func(w string) bool { return Among(w, prepositions) }); end >= 0 {
		after = after[:end]
	}
	return len(after) == 0 || isNoun(after[len(after)-1]) && (len(after) == 1 || !Among(after[0], "run push post")) || slices.Contains(owner, after[len(after)-1])
}

// isNoun reports whether a word is a plural, or is known or built as a noun.
func isNoun(word string) bool {
	return Among(word, nouns) || strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss") && len(word) > 3 ||
		hasEnding(word, "tion ment ity ance ence ory cion dad miento ario") && !Among(word, "comment partition transition")
}

func isInfinitive(word string) bool {
	return hasEnding(word, "ar er ir") && len(word) > 4 && !Among(word, nouns+" lugar alquiler taller dolar titular familiar auxiliar celular hogar mujer primer tercer")
}

func hasEnding(word, endings string) bool {
	return slices.ContainsFunc(strings.Fields(endings), func(ending string) bool { return strings.HasSuffix(word, ending) })
}
