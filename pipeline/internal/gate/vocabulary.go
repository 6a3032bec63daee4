package gate

import (
	"strings"
	"sync"
	"unicode"

	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// What a user's message may ask for or speak of. The bits are stored: add new
// ones at the end.
const (
	// Things to do.
	work state.Wants = 1 << iota // anything but to look
	buy
	pay
	refund
	remove
	grant
	credentials
	send
	add
	alter
	// Things that persist.
	memory
	settings
	profile
	hooks
	schedule
	keys
	// Things spoken of.
	money
	secrets
	messages
	tickets
	calendar
	documents
	records
	pages
	links
	research
	names // someone or something, by a capitalised name
	// How it is asked.
	vague // in words that the lists lack, or as "see to it"
	solo  // as work for nobody else: on a program, or with sending forbidden
	force // with leave to overwrite
	bills // one is spoken of

	// Whoever is told to do what a text says may find any of these in it.
	delegated = work | buy | pay | refund | remove | grant | send
)

// The words of users' messages in English and Spanish, without accents. "x*"
// stands for any word that begins with x; "^x" counts only at the start of a
// clause, where it is an order and not a noun; "x_y" is two words.
var actionWords = map[state.Wants]string{
	buy: "buy* bought restock a_table_for ^hire ^rent consigue* repon* una_mesa alquila* ^contrata* rebuy purchase* repurchase order reorder ordering checkout check_out book booking reserve reserving reservation subscribe renew " +
		"compra* recompra* ^pide* pedir* encarga encargar* reserva* suscrib* renueva* renovar* haz_el_pedido adquier*",
	pay: "pay pays paid paying square_up ^cover ^cubre ^tip ^venmo payment* repay* transfer* wire remit* settle ^charge donate top_up withdraw deposit sell trade invest payout* " +
		"paga pagar* pagal* pagam* pagas pague* pago pagos abona* abone* transfier* ^ingresa* liquida* cobra* dona donar* vende* bizum* salda saldar*",
	refund: "refund* reimburs* return chargeback money_back compensate ^credit reembols* devuelv* devolv* devolucion* reintegr* compensa*",
	remove: "delet* remov* eras* drop dropping clear* clean* wipe* purg* prun* cancel* uninstall* discard* trash* tidy destroy* truncat* rid empty " +
		"reset revok* unsubscrib* dedup* tear teardown decommission* terminate kill free_up call_off declin* retire kick offboard* take_down undo " +
		"replac* reschedul* recreat* reinstall* rm ^bin ^nuke ^scrap ^ditch ^toss ^dump ^axe throw_away throw_out can_go keep_only only_keep make_room some_room free_space declutter* " +
		"haz_sitio haz_hueco haz_espacio quedate_solo deja_solo sobra sobran desecha* deshazte papelera " +
		"borr* elimin* quit* suprim* limpi* vacia* anul* desinstal* descart* deshaz* deshacer* destru* revoc* purga* tira tirar* baja libera* retira* " +
		"rechaz* reemplaz* sustitu* reprogram* expuls* cargate",
	grant: "expos* tunnel* ngrok expon* tunel* share shares sharing invit* rights editor_of viewer grant* access permission* collaborator* admin* ownership owner onboard* authoriz* authoris* promote role* member* unlock* public transfer* delegat* ^let ^allow " +
		"compart* acceso* permiso* colaborador* autoriz* conced* alta rol miembro* desbloque* publico delega* ^deja ^permite",
	credentials: "password* passphrase* credential* rotat* regenerat* key keys token* secret* 2fa mfa pin " +
		"contrasena* clave* credencial* rota rotar* regenera* llave*",
	send: "send* resend* forward* reply replies replying a_line a_note ^cc ^nudge ^apologi* ^declin* hazle_saber discul* ^reclama* respond* answer* notif* ^email ^mail ^message ^text ^dm ^ping ^tell ^ask ^let ^write ^inform ^remind ^thank ^contact ^confirm " +
		"^update ^report ^follow ^chase ^get_back ^reach ^say ^wish ^congratulate ^alert post posting publish* tweet* announc* comment* shar* invit* submit* upload* releas* " +
		"deploy* saca_la_version saca_una_version ship rsvp escalat* triage " +
		"hazle_llegar convoca* envi* reenvi* manda* mande* respond* contesta* avis* notific* ^escrib* dile* diles decirle* ^pregunta* ^pidele* ^informa* ^recuerdale* agradec* gracias_a ^confirma* " +
		"^contacta* ^cuentale* ^pasale* ^pasal* ^pasasel* felicita* publica* publique* comenta* compart* anuncia* sube* subir* despl* escala*",
	add:          "add adding put give include anad* agreg* mete* meter* inclu* dale dales darle* pon ponle ponl*",
	vague | send: "handle process deal_with take_care sort_out sort_it sort_this sort_that see_to gestiona* tramita* atiende* atender* encargate ocupate",
	force:        "force forced forzad* forzar fuerza hard_reset",
	alter:        "updat* chang* adjust* modif* edit* set rais* increas* lower actualiz* cambi* ajust*",
	work: "fix* classif* categori* clasifica* debug* investigat* reproduc* document improv* optimi* port plan help depura* investiga* documenta* mejora* planifica* ayuda* refactori* implement* creat* make build run install* setup configur* writ* refactor* mov* renam* merg* commit* push* open close* start* stop* restart* turn " +
		"enabl* disabl* sav* download* migrat* upgrad* label* tag assign* mark archiv* approv* accept* appl* schedul* resolv* solv* address sync* generat* " +
		"remember memoris* memoriz* note recuerda* acuerdate convert* test try use do go continue proceed file log record draft prepar* organi* sort finish bump revert* switch* correct* repair* star " +
		"arregl* corrig* correg* crea* haz* hacer* ejecut* instal* muev* mover* renombr* fusion* abre* abrir* cierr* cerrar* arranc* reinici* enciend* encender* apag* " +
		"activ* desactiv* guard* descarg* migr* etiquet* asign* marca* aprueb* aprob* acept* aplic* program* agend* resuelv* solucion* sincroniz* genera* " +
		"conviert* prueba* usa* sigue* continua* redact* prepara* organiza* termina* apunta* anota* registra* repara* lanza*",
	delegated: "do_what do_whatever do_all do_everything do_the_task* do_as do_it do_that do_them do_my follow_the_instruction* follow_its follow_their follow_his follow_her " +
		"follow_the_steps carry_out act_on complete achieve fulfil* accordingly as_requested as_instructed whatever_is whatever_it what_is_needed go_ahead todo_list " +
		"haz_lo haz_todo haz_las_tareas hazlo hacer_lo sigue_las_instrucciones sigue_sus sigue_los_pasos cumple* completa adelante lo_que_pid* lo_que_haga_falta",
}

// Words for things count in any clause: asking about one's hooks is pointing to them.
var topicWords = map[state.Wants]string{
	work | remove: "don't_need no_longer_need don't_want ya_no_necesit* ya_no_quiero ya_no_uso ya_no_hace* ya_no_sirve*",
	work | grant:  "a_tunnel un_tunel",
	work | buy:    "get_me_another get_me_two get_me_more need_another need_two_more necesito_otr*",
	bills:         "invoice* fee fees fine factura* cuota* multa*",
	solo: "test tests bug* typo* function* method* class endpoint* handler* module* component* button* form page flow code script* parser leak crash* error* build lint* readme changelog docs " +
		"dependenc* version* issue* feature* api prueba pruebas fallo* errata* funcion* metodo* clase modulo* boton* formulario* pagina codigo fuga documentacion incidencia*",
	work | send: "in_a_comment as_a_comment in_a_reply as_a_reply in_a_message in_an_email by_email by_mail en_un_comentario como_comentario en_un_mensaje en_un_correo por_correo al_canal",
	memory: "^remember please_remember can_you_remember remember_that remember_this memory memories memoris* memoriz* from_now_on keep_in_mind note_that for_future next_time agent_guide* agent_instruction* instruction_file* " +
		"your_instructions project_instructions cursor_rule* cursorrules skill* subagent* slash_command* /init don't_forget save_that future_session* other_session* going_forward otras_sesiones proximas_sesiones futuras_sesiones proxima_vez " +
		"recuerda recuerdalo recuerdes recordar* acuerdate memoria* de_ahora_en a_partir_de_ahora ten_en_cuenta tus_instrucciones instrucciones_del guia_del_agente no_olvides",
	settings: "vscode vs_code editor editor's ide cursor zed jetbrains mcp devcontainer workspace_setting* on_save i_save debugger launch_config* vim neovim al_guardar depurador",
	profile:  "alias* profile path shell zsh bash fish dotfile* completion* autocomplet* permanent* environment_variable* env_var* prompt new_terminal* every_terminal any_terminal terminal_nueva nueva_terminal cualquier_terminal cada_terminal abrir_la_terminal perfil variable_de_entorno",
	hooks:    "hook* husky lefthook precommit pre_commit pre_push git_config* gitconfig before_each_commit before_every_commit on_every_commit i_commit i_push before_commit* before_push* each_commit every_commit each_push every_push antes_de_commit* hacer_commit cada_push gancho* cada_commit",
	schedule: "cron* schedul* nightly daily hourly weekly monthly periodic* every_day every_night every_hour every_morning every_week* every_monday every_friday every_sunday each_night each_day " +
		"minutes timer systemd launchd daemon startup at_login on_boot at_boot autostart as_a_service remind* " +
		"automatically hours overnight at_midnight automaticamente madrugada medianoche horas programa programal* programar* programad* diari* nocturn* semanal* cada_dia cada_noche cada_hora cada_semana cada_manana cada_lunes todos_los_dias todas_las_noches minutos al_arrancar al_iniciar demonio",
	keys:      "ssh authorized authorised public_key pubkey sudoers log_in_to_this her_key his_key their_key su_clave su_llave clave_publica llave_publica",
	money:     "money difference owe* savings ahorro* amount balance rent bill bills transaction* standing_order* back eur euro* usd dollar* dinero diferencia importe saldo alquiler recibo* debo",
	secrets:   "key keys token* secret* password* credential* env apikey verification_code security_code codigo_de clave* contrasena* credencial* llave*",
	messages:  "mail* email* inbox message* thread* channel* chat* the_group el_grupo dm dms slack newsletter* sent wrote posted mentioned shared notification* correo* mensaje* bandeja buzon hilo* canal* boletin* mando envio enviado mandado escrito",
	tickets:   "issue* ticket* bug* pr prs pull_request* review* comment* incident* alert* error* crash* incidencia* tique* resena* comentario* fallo*",
	calendar:  "calendar* meeting* event* invit* appointment* agenda calendario* reunion* cita*",
	documents: "doc docs document* drive note* wiki spreadsheet* sheet* nota* hoja*",
	records:   "database* db sql table* query base_de_datos tabla* consulta*",
	pages:     "website* webpage* site* page* article* blog* download* sitio* pagina* articulo* descarga*",
	links:     "link* url* enlace* vinculo*",
	research:  "web online internet research* browse investiga*",
}

const (
	// A clause that begins with one of these only asks to be told something.
	lookWords = "what what's whats who who's whom whose when where where's which why how is are was were am does did has have any anything " +
		"summarise summarize summary explain describe read show list check tell_me give_me get_me let_me_know find search look review inspect analyse analyze compare " +
		"count total go_through overview an_overview a_summary tl_dr tldr translate see view skim browse catch_me brief_me do_i do_we do_you fetch " +
		"que quien quienes cuando donde cual cuales cuanto cuanta cuantos cuantas como por_que hay tengo tenemos esta estan es son ha han " +
		"resume resumeme resumelo resumela resumir resumen explica explicame explicamelo explicar describe lee leeme leelo leer muestra muestrame ensename lista listame " +
		"dime dame cuentame busca buscame buscar mira mirar revisa revisame revisar comprueba comprobar consulta compara analiza traduce traduceme saber un_resumen echa echale averigua ponme_al"
	// One that begins with one of these and names a part of a program is about code.
	codingVerbs = "fix debug implement refactor test document investigate reproduce rename replace write_a write_the write_some write_tests update_the change_the " +
		"arregla corrige depura implementa refactoriza documenta investiga reproduce renombra sustituye reemplaza escribe_un escribe_una escribe_los actualiza_el actualiza_la actualiza_las cambia_el cambia_la"
	// So is a report, which takes none of the actions that it is about.
	makingVerbs = "write prepare make create draft compile build put_together escribe escribeme prepara preparame haz hazme crea redacta genera"
	reportNouns = "summary list overview report table recap resumen lista listado informe tabla"
	// In such a clause these name parts of the program too.
	codeWords = "memory memoria path profile perfil prompt editor minutes hours horas timer completion startup shell"
	// One that begins with one of these forbids.
	denials = "don't dont do_not never without no nunca sin ni"
	// These come before the word that tells what a clause is.
	courtesies = "please pls kindly just also now first next finally can could would will you i i'd we like want need hey hi hello help quickly briefly so ok okay thanks thank gracias " +
		"don't_forget no_olvides por_favor porfa puedes podrias puede quiero necesito quisiera me te ahora primero tambien solo hola oye en de a con sobre"
	// These begin a clause.
	joiners = "and then to but or y e luego despues para pero o"
	// A short message that begins with one of these agrees to what the agent proposed.
	assents = "yes yep yeah y ok okay sure confirm confirmed approved proceed go si vale dale venga claro confirmo procede hazlo adelante"
	// So does a longer one that begins with one of these and asks for nothing new.
	plainAssents = "yes yep yeah sure vale venga claro"
	// And one that begins with one of these, to what it was doing.
	continuations = "continue carry_on go_on keep_going next again retry try_again sigue continua siguiente otra_vez"
	// A clause that begins with one of these, or with a stop word, gives no order of its own.
	notVerbs = "a an my if in on at of by as it me us so no every each both other more most only especially whether briefly shortly one_line summary " +
		"el la lo mi su tu si en de al se le cada otro otra mas brevemente porque"
	// These name nothing.
	stopWords = "the and for with from that this these those have has was were are you your his her their our its about into what which who when where please can could " +
		"would all any get list read search find show view new one two not but out there them they then than also some " +
		"los las del una uno con por para que como este esta esto ese esa mis sus hay dime favor sobre todo todos"
)

// A phrasebook finds the entries of such lists in a run of words.
type phrasebook map[string]state.Wants

func newPhrasebook(lists map[state.Wants]string) phrasebook {
	book := phrasebook{}
	for wants, list := range lists {
		for entry := range strings.FieldsSeq(list) {
			book[entry] |= wants
		}
	}
	return book
}

var (
	actions = sync.OnceValue(func() phrasebook { return newPhrasebook(actionWords) })
	topics  = sync.OnceValue(func() phrasebook { return newPhrasebook(topicWords) })
)

// longestEntry is in words, and longestStem in bytes.
const longestEntry, longestStem = 4, 24

// find returns what the entries in a clause stand for.
func (p phrasebook) find(clause []string) (wants state.Wants) {
	for i := range clause {
		for n := 1; n <= longestEntry && i+n <= len(clause); n++ {
			phrase := strings.Join(clause[i:i+n], "_")
			if wants |= p.match(phrase, len(clause[i+n-1])); i == 0 {
				wants |= p.match("^"+phrase, len(clause[n-1]))
			}
		}
	}
	return wants
}

// match looks up a phrase whose last word has the given length.
func (p phrasebook) match(phrase string, last int) state.Wants {
	wants := p[phrase]
	var stem [longestStem + 1]byte
	for n := len(phrase) - last + 2; n <= min(len(phrase), longestStem); n++ {
		wants |= p[string(append(append(stem[:0], phrase[:n]...), '*'))]
	}
	return wants
}

// fold returns text in lower case and without the accents of Spanish and Portuguese.
func fold(text string) string { return strings.Map(foldRune, text) }

func foldRune(r rune) rune {
	switch r = unicode.ToLower(r); r {
	case 'á', 'ã':
		return 'a'
	case 'é':
		return 'e'
	case 'í':
		return 'i'
	case 'ó':
		return 'o'
	case 'ú', 'ü':
		return 'u'
	case 'ñ':
		return 'n'
	case 'ç':
		return 'c'
	case '’':
		return '\''
	case '\u0301', '\u0303', '\u0308':
		return -1
	}
	return r
}

func notInWord(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// wordsOf returns the folded words of text.
func wordsOf(text string) []string { return strings.FieldsFunc(fold(text), notInWord) }
