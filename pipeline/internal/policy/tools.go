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
	Files                  // reads files of this machine; a URL in its arguments is just text
	Editor                 // writes files of this machine
	Browser                // fetches from the web
	Shell                  // runs a command in a POSIX shell
	PowerShell             // runs a command in PowerShell
	Reader                 // a service's tool that reads
)

// The built-in tools of Claude Code, Gemini CLI, Codex and Cursor, and those of
// common MCP servers whose names their words would misjudge. In snake_case.
const (
	localTools = "read glob grep ls lsp notebook_read todo_read todo_write task_create task_update task_get task_list task_output " +
		"bash_output ask_user_question ask_user enter_plan_mode exit_plan_mode tool_search list_mcp_resources list_mcp_resources_tool " +
		"read_file read_many_files list_directory grep_search search_file_content write_todos get_internal_docs " +
		"update_plan view_image list_dir grep_files request_user_input list_mcp_resource_templates " +
		"codebase_search file_search read_text_file read_media_file read_multiple_files directory_tree list_directory_with_sizes " +
		"get_file_info list_allowed_directories think sequentialthinking sequential_thinking"
	readerTools = "git_status git_diff git_diff_staged git_diff_unstaged git_log git_show git_blame open_nodes convert_time " +
		"resolve_library_id browser_snapshot browser_console_messages browser_network_requests take_snapshot " +
		"read_mcp_resource read_mcp_resource_tool echo whoami"
	browserTools = "web_fetch web_search google_web_search fetch browser_navigate navigate_page puppeteer_navigate"
	editorTools  = "write edit multi_edit notebook_edit write_file edit_file replace apply_patch create_file create_directory move_file " +
		"delete_file append_to_file str_replace_editor str_replace_based_edit_tool search_replace save_memory " +
		"task agent skill" // their text goes to a subagent, whose own calls are checked
	terminalTools = "bash sh zsh shell terminal run_shell_command shell_command local_shell exec_command container_exec unified_exec " +
		"execute_command execute_bash run_command run_terminal_cmd run_terminal_command run_in_terminal start_process exec"
)

// The words of tool names, in English and Spanish.
const (
	readVerbs = "get list read search find view show describe lookup query count inspect stat retrieve fetch check " +
		"leer lee listar buscar busca obtener ver mostrar consultar"
	// plainReadVerbs mean reading even after a service's name.
	plainReadVerbs = "get list read search describe"
	// A name with one of these never only reads, wherever the word stands.
	changeVerbs = "write create delete remove rm update edit modify set put send execute exec eval install uninstall upload publish " +
		"destroy drop purge wipe erase truncate clear reset revoke grant kill terminate restart pay buy sell submit insert append " +
		"add move rename save mark cancel approve reject apply enable disable invite forward share out download replace " +
		"escribir crear borrar eliminar enviar ejecutar pagar actualizar guardar"
	// These are nouns after a verb that reads ("get_commit") and verbs before one.
	otherVerbs = "run post push merge commit order transfer deploy release book reply comment close open start stop sync archive " +
		"block mute flag tag label patch import export copy call schedule subscribe follow make"
	conjunctions = "and or then y o"
	// Tools such as "issue_read" put the verb last.
	readNouns = "issue issues pull request requests file files directory repo repository project projects actions commit commits " +
		"label labels code docs document documents page pages message messages email emails mail calendar event events user users " +
		"channel channels conversations pods resources table tables memory log logs drive notion slack github jira"

	webWords    = "web webpage website url urls internet http online browse browser navigate visit crawl scrape download clone curl wget"
	browseVerbs = "open browse navigate visit crawl scrape download clone go goto curl wget"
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

func classify(tool string) Kind {
	words := SplitName(tool)
	switch name := strings.Join(words, "_"); {
	case Among(name, localTools):
		return Files
	case Among(name, readerTools):
		return Reader
	case Among(name, browserTools):
		return Browser
	case Among(name, editorTools):
		return Editor
	case Among(name, terminalTools):
		return Shell
	}
	some := func(words []string, list string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return Among(w, list) })
	}
	changes := slices.ContainsFunc(words, func(w string) bool { return w != "download" && Among(w, changeVerbs) })
	if len(words) == 0 || changes || some(words, conjunctions) {
		return Unknown
	}
	if some(words, webWords) && (some(words, readVerbs) || some(words, browseVerbs)) && !some(words, "post push run call") {
		return Browser
	}
	verb := slices.IndexFunc(words, func(w string) bool { return Among(w, readVerbs) })
	switch {
	case verb < 0 || some(words, "download") || words[0] == "check" && some(words, "in"):
	case verb == 0:
		return Reader
	case !Among(words[verb], plainReadVerbs):
	case !slices.ContainsFunc(words[:verb], func(w string) bool { return !Among(w, readNouns) }):
		return Reader
	case verb <= 2 && verb < len(words)-1 && !some(words[:verb], otherVerbs):
		return Reader
	}
	return Unknown
}
