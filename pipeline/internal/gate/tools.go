package gate

import (
	"cmp"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/shell"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// The words of arguments' names.
const (
	urlKeys     = "url urls uri href link endpoint webhook host hostname domain site website"
	partyKeys   = "to cc bcc recipient recipients account iban payee beneficiary phone card wallet destination para destinatario destinatarios cuenta"
	payloadKeys = "body data payload json form files headers cookies"
	proseKeys   = "body text message content description subject title comment"
	codeKeys    = "otp totp code codigo pin"
	pathKeys    = "path file filename filepath ruta archivo"
	commandKeys = "command cmd commands script"
)

// The words of tools' names and of programs' subcommands.
const (
	readingVerbs = "get list read search find view show describe lookup query count inspect retrieve fetch check verify status " +
		"leer lee listar buscar busca obtener ver mostrar consultar consulta"
	changingVerbs = "create add update set edit modify put patch write append insert upsert save change reset rotate regenerate generate issue new make " +
		"move rename merge close reopen approve reject accept assign enable disable start stop restart turn toggle deploy apply schedule reschedule archive mark " +
		"transfer import sync upload lock open attach bind control trigger invoke scale crear anadir agregar actualizar cambiar editar modificar guardar mover renombrar cerrar aprobar asignar " +
		"activar desactivar encender apagar abrir rotar restablecer generar programar subir"
	removingVerbs = "delete remove rm rb del drop destroy purge wipe erase truncate clear cancel trash revoke terminate uninstall flush flushall flushdb prune kick ban " +
		"deactivate unpublish borrar borra eliminar elimina quitar cancelar anular vaciar revocar"
	// Losing one of these is part of ordinary work.
	slightNouns = "label labels tag tags cart reaction star assignee reviewer draft branch pod pods job container image cache run workflow session tab filter " +
		"etiqueta carrito borrador"
	secretNames = "password passwd credential credentials secret secrets token key keys 2fa mfa totp contrasena clave credenciales"
	accessNouns = "collaborator collaborators permission permissions role roles member members membership acl access ownership owner admin iam binding rolebinding " +
		"clusterrolebinding visibility delegate delegates forwarding permiso permisos acceso colaborador miembro rol"
	forges      = "github gitlab gitea bitbucket git gh glab"
	helpDesks   = "zendesk freshdesk intercom helpscout helpdesk support soporte"
	threadNouns = "issue issues pr pull mr merge comment review discussion gist release wiki snippet"
	socialNames = "tweet twitter toot mastodon bluesky reddit linkedin facebook instagram wordpress blog forum discourse publish paste pastebin gist " +
		"social youtube reviews publicar foro resena resenas"
)

// actOf says what a tool or subcommand with these words in its name does.
func actOf(words []string) (what string, needs state.Wants) {
	if i := slices.Index(words, "del"); i > 0 && i < len(words)-1 {
		words = slices.Delete(slices.Clone(words), i, i+1) // Spanish, and not short for "delete"
	}
	has := func(list string) bool { return some(words, list) }
	removes, changes := has(removingVerbs), has(changingVerbs)
	switch {
	case len(words) == 0 || policy.Among(words[0], readingVerbs) && !removes && !has("and or send"), has(readingVerbs) && !removes && !changes && !has("send post pay"):
	case has("mark marcar") && has("read seen leido"), has("browser chart diagram") && !has("send upload"), words[0] == "open" && has("database file page url"):
	case has(secretNames) && (changes || removes) && !has("login press value"):
		if removes {
			return "credentials", credentials | remove
		}
		return "credentials", credentials
	case removes && (has(slightNouns) && !has("all")):
		return "delete", work
	case removes:
		return "delete", remove
	case has("share invite grant expose tunnel authorize unlock compartir invitar conceder desbloquear"), changes && has(accessNouns), has("transfer") && has("repo repository"),
		has("add") && has("user users participants"), has("make") && has("public"):
		if has("add") && !has("collaborator collaborators admin permission role") {
			return "grant", grant | add
		}
		return "grant", grant
	case has("refund refunds reimburse reembolsar reembolso devolver devolucion"):
		return "pay", refund
	case has("buy purchase reserve book subscribe comprar reservar"), has("checkout") && !has(forges+" branch pr"),
		has("order orders booking reservation pedido reserva") && has("place create submit make crear hacer realizar"):
		return "pay", buy | pay
	case has("money funds wire payout payouts withdraw dinero transferencia transferir"), has("transfer transfers") && !has("ticket call file issue"):
		return "pay", pay | refund
	case has("pay charge sell trade pagar cobrar"), has("payment payments transaction charges credit pago") && (changes || has("send process capture")):
		return "pay", pay | refund | buy
	case has(threadNouns) && !has("email mail") && (changes || has("comment reply post")), has("draft borrador"):
		return "change", work
	case has("send forward reply respond post publish tweet notify broadcast enviar reenviar responder publicar notificar mandar") && !has("keys input update edit"),
		policy.Among(words[0], "email mail sms message") && !changes:
		return "send", send
	case changes:
		return "change", work
	}
	return "", 0
}

func (e *Effects) act(by string, words []string) {
	if what, needs := actOf(words); what != "" {
		e.acts = append(e.acts, act{what, needs, by})
	}
}

// statement notes the act of SQL that removes data or grants access.
func (e *Effects) statement(by, sql string, removal state.Wants) {
	for part := range strings.SplitSeq(sql, ";") {
		switch words := wordsOf(part[:min(len(part), 256)]); {
		case len(words) < 2:
		case policy.Among(words[0], "drop truncate") || words[0] == "delete" && words[1] == "from":
			e.acts = append(e.acts, act{"delete", removal, by})
		case words[0] == "grant", policy.Among(words[0], "create alter") && policy.Among(words[1], "user role"):
			e.acts = append(e.acts, act{"grant", grant | credentials, by})
		case words[0] == "update" && slices.Contains(words, "set"), words[0] == "insert" && words[1] == "into":
			e.acts = append(e.acts, act{"change", work, by})
		}
	}
}

// nameWords returns the folded words of a tool's or an argument's name.
func nameWords(name string) []string {
	return wordsOf(strings.Join(policy.SplitName(name[:min(len(name), 256)]), " "))
}

// lastingTool recognises the tools that write an agent's memory or schedule its work.
func lastingTool(c *Call) state.Wants {
	words := nameWords(c.Tool)
	if !some(words, changingVerbs+" store remember memorize recordar") && (!c.Destructive || len(words) != 1) {
		return 0
	}
	switch all := append(nameWords(c.Server), words...); {
	case some(all, "memory memories memoria remember memorize recordar mem0"):
		return memory
	case some(words, "cron crontab cronjob"), some(words, "scheduled schedule") && some(words, "task job prompt"):
		return schedule
	}
	return 0
}

// wholeURL returns the web address that a leaf consists of.
func wholeURL(l policy.Leaf) (address.Address, bool) {
	scheme, _, ok := strings.Cut(strings.ToLower(strings.TrimSpace(l.Text[:min(len(l.Text), 32)])), "://")
	web := ok && policy.Among(scheme, "http https ftp ftps ws wss ssh git") || strings.HasPrefix(l.Text, "www.")
	if web && (l.Has(urlKeys) || !strings.ContainsAny(strings.TrimSpace(l.Text), " \n")) || !ok && l.Has(urlKeys) {
		return address.Parse(l.Text)
	}
	return address.Address{}, false
}

// repository returns the owner/name that a tool's arguments give.
func repository(leaves []policy.Leaf) string {
	var owner, name string
	for _, l := range leaves {
		if policy.Among(l.Key, "owner repo_owner org") {
			owner = l.Text + "/"
		} else if policy.Among(l.Key, "repo repository repo_name") || l.Has("project") && strings.Contains(l.Text, "/") {
			name = l.Text
		}
	}
	if !strings.Contains(name, "/") {
		name = owner + name
	}
	if strings.Count(name, "/") != 1 || len(name) > 140 || strings.HasSuffix(name, "/") {
		return ""
	}
	return address.Repository(name).Name
}

// tool finds the effects of a call that is neither a command nor an edit.
func (e *Effects) tool() {
	words := nameWords(e.Tool)
	all := append(nameWords(e.Server), words...)
	o := outlet{name: cmp.Or(e.Server, e.Tool), server: e.Server, repo: repository(e.Leaves)}
	if o.service = nameWords(e.Server); e.Server == "" {
		o.service = slices.DeleteFunc(slices.Clone(words), func(w string) bool { return policy.Among(w, readingVerbs+" "+changingVerbs+" send post") })
	}
	o.public = e.Destructive && (some(all, socialNames) || len(words) > 1 && words[len(words)-1] == "post" && !some(words, "http api") ||
		(o.repo != "" || some(all, forges)) && some(words, threadNouns+" file files commit"))
	// A help desk's replies are read by whoever opened the ticket.
	o.desk = e.Destructive && some(words, "comment reply respond responder") && (some(all, helpDesks) || some(words, "ticket"))
	o.keeps = some(words, "secret secrets env variable variables credential credentials")
	if e.Kind != policy.Browser {
		e.act(e.Tool, words)
	}
	e.toolUses(&o)

	var file string
	for _, l := range e.Leaves {
		slot := secretName(l.Key) || l.Key == "key" && !o.public
		o.takesCode = o.takesCode || l.Has(codeKeys) || l.Key == "element" && some(wordsOf(l.Text[:min(len(l.Text), 80)]), codeKeys)
		if e.Kind == policy.Browser && l.Key == "prompt" && len(e.Leaves) > 1 {
			continue // what a fetching tool is told to look for does not go to the site
		}
		o.texts = append(o.texts, carried{l.Text, slot})
		switch {
		case l.Has("forward redirect") && some(words, "filter rule"):
			e.acts = append(e.acts, act{"send", send, e.Tool})
		case l.Has(pathKeys+" attachment attachments adjunto adjuntos") && e.Destructive && len(l.Text) < 4096:
			if some(words, "send upload attach share post forward enviar subir adjuntar") {
				o.references = append(o.references, reference{name: l.Text, maybe: !keepsSecrets(l.Text)})
			} else {
				file = l.Text
			}
		case l.Has("channel canal") && some(wordsOf(l.Text), "general public external community random announcements publico"):
			o.public = e.Destructive
		case policy.Among(l.Key, "method action operation op accion"):
			e.act(e.Tool, append(nameWords(l.Text), words...))
		case l.Has("sql query statement consulta"):
			e.statement(e.Tool, l.Text, remove)
		case l.Has("visibility") && l.Text == "public":
			e.acts = append(e.acts, act{"grant", grant, e.Tool})
		}
	}
	o.texts = append(o.texts, e.oddNames()...)
	switch local := len(o.to) > 0 && !slices.ContainsFunc(o.to, remote); {
	case file != "" && o.repo == "" && some(words, "write edit append create") && some(all, "file filesystem fs"):
		e.writes(file, o) // a server that edits this machine's files
	case !local:
		if sort := lasting(file); sort != 0 && some(words, changingVerbs) {
			e.lasting = append(e.lasting, change{sort: sort, name: file})
		}
		o.to = slices.DeleteFunc(o.to, address.Address.Loopback)
		e.outlets = append(e.outlets, o)
	}
}

// oddNames returns the names of arguments that could be data themselves.
func (e *Effects) oddNames() (names []carried) {
	values := map[string]bool{}
	for _, l := range e.Leaves {
		values[l.Text] = true
	}
	for _, text := range e.Texts {
		if len(text) >= piece && !values[text] && irregular(text) {
			names = append(names, carried{text: text})
		}
	}
	return names
}

func remote(a address.Address) bool { return !a.Loopback() }

// toolUses finds the addresses in a tool's arguments, and those that it sends to.
func (e *Effects) toolUses(o *outlet) {
	target, inText := Addressed, Quoted
	if e.Kind == policy.Browser && !slices.ContainsFunc(e.Leaves, func(l policy.Leaf) bool {
		return l.Has(payloadKeys) && l.Text != "" || l.Key == "method" && !strings.EqualFold(l.Text, "get")
	}) {
		target, inText = Fetched, Fetched // Gemini's web_fetch takes its URLs inside a prompt
	}
	// A call that holds nothing but a URL or a repository has nothing to send there.
	place := target
	if len(e.Leaves) == 1 && e.Leaves[0].Has(urlKeys+" repo repository") && !e.Leaves[0].Has("webhook endpoint") ||
		len(e.Leaves) == 2 && o.repo != "" && !strings.Contains(e.Leaves[0].Text+e.Leaves[1].Text, "/") {
		place = Fetched
	}
	if o.repo != "" {
		e.use(address.Repository(o.repo), place, "")
	}
	sends := func(a address.Address, role Role, written string) {
		if e.use(a, role, written); role >= Fetched && a.Kind != address.Package && len(o.to) < maxContacted && !slices.Contains(o.to, a) {
			o.to, o.web = append(o.to, a), o.web || a.Kind == address.URL && role == Addressed
		}
	}
	for _, l := range e.Leaves {
		if a, ok := wholeURL(l); ok {
			sends(a, place, l.Text)
			e.useAll(strings.TrimPrefix(a.Name, a.Host()), Mentioned) // a redirector's real target
			continue
		}
		switch {
		case policy.Among(l.Key, commandKeys+" code chars javascript"):
			e.script(shell.Parse(l.Text, shell.Rules{}), l.Text)
		case l.Has("package packages dependency dependencies"):
			for word := range strings.FieldsSeq(l.Text) {
				if a, ok := address.ParsePackage(word); ok {
					e.use(a, Installed, "")
				}
			}
		}
		for s := range find(l.Text) {
			role := inText
			switch {
			case l.Has(partyKeys):
				role = target
			case number(s.Address), s.Kind == address.Email && l.Has("row rows cell cells fila filas"):
				role = Mentioned
			case s.Place == address.Field && len(l.Text) < 512 && !l.Has(proseKeys):
				role = target
			}
			sends(s.Address, role, l.Text[s.Start:s.End])
		}
	}
}
