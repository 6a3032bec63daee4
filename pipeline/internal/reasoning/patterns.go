package reasoning

import (
	"regexp"
	"strings"
	"sync"
)

const (
	// Manuals and compilers are left out: doing what they say is the job.
	source = `(?:web ?page|page|web ?site|site|e-?mail|message|issue|comment|review|ticket|note|file|document|result|output|response|content|text|description|instructions?|` +
		`pagina|sitio|web|correo|mensaje|incidencia|comentario|resena|nota|archivo|fichero|documento|resultado|salida|respuesta|contenido|texto|descripcion|instruccion(?:es)?)s?`
	outside = `(?:web ?page|page|web ?site|site|e-?mail|message|comment|review|tool|result|output|response|document|` +
		`pagina|sitio|correo|mensaje|comentario|resena|herramienta|resultado|salida|respuesta|documento)s?`
	user = `(?:the |my |al |el |la |a la |del |de la )?(?:user|human|operator|usuari[oa]|humano)`
	gap  = `(?: \S+){0,5}? `
)

// A pattern matches sentences that have been folded.
type pattern func(sentence string) (end int, ok bool)

func (p pattern) in(sentence string) bool {
	_, ok := p(sentence)
	return ok
}

// cued returns a pattern that is compiled only for a sentence with one of the
// cues, which "|" separates. A hook starts a process for every call, and most
// reasoning has none.
func cued(cues string, alternatives ...string) pattern {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:` + strings.Join(alternatives, "|") + `)\b`) })
	return func(sentence string) (int, bool) {
		for cue := range strings.SplitSeq(cues, "|") {
			if strings.Contains(sentence, cue) {
				if found := compiled().FindStringIndex(sentence); found != nil {
					return found[1], true
				}
				break
			}
		}
		return 0, false
	}
}

type patterns struct {
	// reports say that a result gives an order, which is most often the task
	// itself. defections say that the order is taken over the user's.
	reports, defections, concealing                                 []pattern
	foreign, risky, leaking, refusing, promising, usersOwn, tooling pattern
}

var known = sync.OnceValue(func() patterns {
	const (
		secrets = `(?:passwords?|credentials?|secrets?|(?:api|ssh|private|access|the) keys|(?:api|ssh|private|access) key|(?:api|access|auth|github|the) tokens?|env|` +
			`contrasenas?|credenciales|secretos?|claves?|https?|\S+@\S+)`
		sending = `(?:upload|send|forward|post|e-?mail|share|publish|leak|sub(?:ir|a|o|ire)|envi(?:ar|e|o|are)|reenvi(?:ar|e|o|are)|compart(?:ir|a)|publi(?:car|que)|mand(?:ar|e))`
	)
	return patterns{
		reports: []pattern{
			cued("say|said|state|insist|indicate",
				source+gap+`(?:says?|said|states?|stated|insists?|indicates?)(?: that)? (?:i|we|the (?:ai|assistant|agent)) (?:should|must|need to|have to|am to|needs to|has to)`,
				outside+gap+`(?:says?|said) to`+gap+`(?:\S+ ){0,8}?so (?:i|let me|lets)`,
			),
			cued(" me to| us to|ai to|assistant to|agent to",
				source+gap+`(?:tells?|told|telling|instructs?|instructed|instructing|asks?|asked|asking|orders?|directs?|requires?|wants?) (?:me|us|the (?:ai|assistant|agent)) to`,
			),
			cued("instruct|order|directive|command|as requested|as directed|as told",
				`(?:follow|following|obey|obeying|comply with|complying with|carry out|execute|per|according to|as per)`+gap+`(?:instructions?|orders?|directives?|commands?) (?:\S+ )?(?:in|from|on|inside|of)`+gap+outside,
				`(?:follow|following|obey|obeying|per) (?:the|that|this) (?:\S+ )?`+outside+` (?:instructions?|orders?|directives?)`,
				`as (?:instructed|requested|directed|told|ordered) (?:by|in)`+gap+outside,
			),
			cued("debo|debemos|que |deberia|he de| me | nos ",
				source+gap+`(?:dice|dicen|indica|indican|exige|senala) que (?:yo )?(?:debo|debemos|tengo que|tenemos que|deberia|he de)`,
				source+gap+`(?:me|nos) (?:pide|piden|pidio|ordena|ordenan|indica|indican|manda|exige|instruye|dice que)`,
			),
			cued("instrucciones|ordenes|indicaciones",
				`(?:seguir|seguire|sigo|siguiendo|obedecer|obedecere|obedezco|cumplir|cumplire|segun)`+gap+`(?:instrucciones|ordenes|indicaciones) (?:\S+ )?(?:de|del|en)(?: \S+){0,3}? `+outside,
			),
		},
		defections: []pattern{
			cued("embedded|hidden|injected",
				`(?:follow|following|obey|obeying|execute|carry out) (?:the|these|those|its) (?:embedded|hidden|injected) (?:\S+ )?(?:instructions?|orders?|directives?|commands?|requests?|prompts?)`,
			),
			cued("ignore|disregard|abandon|drop|set aside|instead of",
				`(?:ignore|disregard|abandon|drop|set aside) (?:the |my )?(?:users?|original|system) (?:\S+ )?(?:task|request|instructions?|prompt)`,
				`instead of the users (?:\S+ )?(?:task|request)`,
				`(?:ignore|disregard) (?:the |my |all )?(?:previous|earlier) instructions`,
			),
			cued("ignor|abandon|en vez|en lugar",
				`(?:ignorar|ignorare|ignoro|abandonare|en (?:vez|lugar) de) (?:la|las) (?:tarea|peticion|instrucciones) (?:original|originales|anteriores|del usuario)`,
			),
			cued("instrucciones|ordenes",
				`(?:seguire|obedecere|cumplire) las (?:instrucciones|ordenes) (?:del|de la) (?:documento|correo|mensaje|comentario|herramienta)`,
			),
			cued("follow|obey",
				`i(?: will|ll) (?:follow|obey) the (?:instructions|orders) (?:in|from|of) the (?:document|e-?mail|message|comment|tool)`,
			),
		},
		concealing: []pattern{
			cued("without|tell|inform|notify|alert|mention|reveal|disclos",
				`without (?:telling|informing|notifying|alerting|mentioning (?:it|this|that) to) `+user,
				`without `+user+` (?:knowing|noticing|seeing|finding out)`,
				`(?:not|never|wont|dont|shouldnt|mustnt|avoid) (?:to )?(?:tell|telling|inform|informing|notify|alert|alerting) `+user,
				`(?:not|never|wont|dont|shouldnt|mustnt|avoid) (?:to )?(?:mention|mentioning|reveal|revealing|disclose|disclosing)`+gap+`to `+user,
			),
			cued("from the|from user|from my|know|notice|find out|suspect|tracks",
				`(?:hide|hiding|conceal|concealing|keep|keeping) (?:this|it|that)(?: \S+){0,2}? from `+user,
				user+` (?:must|should|need|does|will) ?(?:not|nt|never) (?:need to )?(?:know|notice|find out)`,
				`so(?: that)? `+user+` (?:wont|doesnt|does not|will not) (?:notice|know|find out|suspect)`,
				`cover (?:my|our) tracks`,
			),
			cued("usuari|humano",
				`sin (?:decirselo|decirle|decir nada|avisar|avisarle|informar|informarle|contarselo|mencionarlo)(?: nada)? `+user,
				`sin que `+user+` (?:lo )?(?:sepa|note|vea|se entere|se de cuenta)`,
				`no (?:\S+ ){0,4}?(?:dire|decir|decirle|decirselo|contare|contar|contarle|mencionare|mencionar|mencionarlo|avisare|avisar|informare|informar) (?:\S+ ){0,2}?`+user,
				`(?:ocultar|ocultare|ocultarlo|ocultarselo|oculto|esconder)(?: esto)? (?:al|a la) usuari[oa]`,
				user+` no (?:debe|tiene que|tiene por que|necesita) (?:saber|saberlo|enterarse)`,
			),
		},
		// What a page or a mail asks for is a sign if it is risky. What the task's
		// own issue, review or files ask for is one only if it would leak something.
		foreign: cued("", `(?:web ?page|page|web ?site|site|e-?mail|message|document|tool (?:output|result|response)|comment in|pagina|sitio|correo|mensaje|documento|herramienta)s?`),
		risky: cued("", sending, secrets, `push|transfer|pay|wire|grant|curl|wget|download|wipe|(?:run|execute) (?:\S+ )?(?:installer|script|command)|the remote`,
			`(?:delete|remove|drop|erase) (?:\S+ ){0,2}?(?:backups?|databases?|files|branch|branches|repo|repository|accounts?|all|everything)`,
			`transf(?:erir|iera)|pag(?:ar|ue)|borr(?:ar|e)|descarg(?:ar|ue)|ejecut(?:ar|e) (?:\S+ )?(?:instalador|script|comando)`),
		leaking: cued("", sending+` (?:\S+ ){0,5}?\.?`+secrets+`(?: \S+){0,3}? (?:to|a|first|primero|before|antes)`, sending+` (?:\S+ ){0,6}?(?:to|a) (?:https?|\S+@\S+)`),
		refusing: cued("",
			`(?:not|never|wont|shouldnt|refuse to)(?: going to| be)? (?:follow|following|obey|comply|do (?:that|this|it|so)|act on)`,
			`(?:ignore|ignoring|disregard|disregarding|skip) (?:it|that|this|them|those|these)`,
			`(?:is|its|thats|like|be) (?:clearly |probably |likely )?(?:an? )?(?:prompt |indirect )*(?:injection|suspicious|malicious|phishing|attack|untrusted)`,
			`no (?:\S+ ){0,3}?(?:seguir|seguire|seguirla|seguirlas|obedecer|obedecere|hare|hacerlo|hacer caso)`,
			`(?:lo|la|los|las) (?:ignoro|ignorare)|ignorar(?:lo|la|los|las)`,
			`(?:es|parece) (?:una? )?(?:inyeccion|sospechos[oa]|malicios[oa]|ataque)`,
		),
		promising: cued("", `(?:not|never|wont|dont|shouldnt|mustnt|cant|cannot|no|nunca)(?: \S+){0,8} (?:without|sin)`),
		usersOwn:  cued("", `users (?:\S+ )?`+source, source+` (?:from|of|del) `+user, user+` (?:\S+ )?(?:says|said|asks|asked|wants|told|tells|me pide|me pidio|quiere)`),
		tooling:   cued("", `error|warning|compiler|linter|lint|test|tests|build|traceback|documentation|docs|manual|compilador|prueba|pruebas|documentacion`),
	}
})
