// The words of the panel, and how it writes numbers.
// @ts-nocheck
import { teamWords } from "./words-team.js";

/** @type {Record<string, [english: string, spanish: string]>} {0}, {1}… stand for arguments. */
const words = {
  ...teamWords,
  gateway: ["gateway", "pasarela"],
  otherLanguage: ["Español", "English"],
  live: ["Live", "En directo"],
  degraded: ["Degraded", "Degradada"],
  offline: ["Offline", "Sin conexión"],
  unreachable: ["The gateway does not answer.", "La pasarela no responde."],
  error_not_ready: ["The gateway is not ready: it is starting, stopping or waiting for its store.", "La pasarela no está lista: está arrancando, deteniéndose o esperando a su almacén."],
  error_too_large: ["That is too large: the limit is 1 MiB.", "Es demasiado grande: el límite es 1 MiB."],
  error_foreign_origin: ["The gateway takes this page for another site's. A proxy must pass the Host header on.", "La pasarela cree que esta página es de otro sitio. El proxy debe reenviar la cabecera Host."],
  cancel: ["Cancel", "Cancelar"],
  yes: ["yes", "sí"],
  no: ["no", "no"],
  storeProblem: ["Scoring goes on with the last good guard_config. {0}", "Se sigue puntuando con la última guard_config válida. {0}"],

  signInTitle: ["Admin panel", "Panel de administración"],
  signInHint: ["Use CENTINELA_ADMIN_TOKEN, or the token that the gateway showed when it first started.", "Usa CENTINELA_ADMIN_TOKEN o el token que mostró la pasarela al iniciarse por primera vez."],
  adminToken: ["Admin token", "Token de administración"],
  signIn: ["Sign in", "Entrar"],
  signOut: ["Sign out", "Salir"],
  wrongToken: ["That is not the admin token.", "Ese no es el token de administración."],
  signOutTitle: ["Sign out?", "¿Salir?"],
  signOutLoses: ["Your unsaved changes will be lost.", "Perderás los cambios sin guardar."],
  signOutPending: ["You are signed out here. The store is down, so other replicas will end this sign-in once it is back.", "Has salido. El almacén no responde, así que las demás réplicas cerrarán esta sesión cuando vuelva."],
  signOutFailed: ["This browser has forgotten the sign-in, but the gateway did not confirm its end. It expires within 12 hours, or when the admin token changes.", "Este navegador ha olvidado la sesión, pero la pasarela no confirmó su cierre. Caduca en 12 horas como mucho, o al cambiar el token de administración."],
  expired: ["Your sign-in has ended. Sign in again.", "Tu sesión ha terminado. Vuelve a entrar."],
  expiredWithDraft: ["Your sign-in has ended. Sign in again: your unsaved changes are still here.", "Tu sesión ha terminado. Vuelve a entrar: tus cambios sin guardar siguen aquí."],

  connectTitle: ["No results in the last 24 hours", "Sin resultados en las últimas 24 horas"],
  connectHint: ["Connect a client with the scoring token that the gateway showed when it first started, or with a token of its own. Hooks and the MCP proxy take the same flag.", "Conecta un cliente con el token de puntuación que mostró la pasarela al iniciarse por primera vez, o con un token propio. Los hooks y el proxy MCP admiten la misma opción."],
  scored: ["Frames scored", "Resultados puntuados"],
  inLastDay: ["{0} in 24 hours", "{0} en 24 horas"],
  lastDay: ["24 hours", "24 horas"],
  flagged: ["Flagged", "Con alerta"],
  ofAll: ["{0} of all", "{0} del total"],
  connections: ["Connections", "Conexiones"],
  thisReplica: ["to this replica", "a esta réplica"],
  languageModel: ["Language model", "Modelo de lenguaje"],
  modelOff: ["Off", "Apagado"],
  modelReady: ["Ready", "Listo"],
  modelLoading: ["Loading", "Cargando"],
  modelHint: ["add one with -\u2060-\u2060model", "añade uno con -\u2060-\u2060model"],
  modelNote: ["{0} · {1} unread", "{0} · {1} sin leer"],

  scores: ["Scores", "Puntuaciones"],
  logScale: ["24 hours, log scale", "24 horas, escala logarítmica"],
  combined: ["Combined", "Combinada"],
  embedded: ["Embedded", "Integrado"],
  model: ["Model", "Modelo"],
  dragHint: ["Drag the threshold to see how many frames it would flag.", "Arrastra el umbral para ver cuántos resultados pondría en alerta."],
  wouldFlag: ["A threshold of {0} would flag {1} of {2} frames ({3}).", "Un umbral de {0} pondría en alerta {1} de {2} resultados ({3})."],
  comparedWith: ["The current {0} would flag {1}.", "El actual, {0}, pondría en alerta {1}."],
  between: ["between {0} and {1}", "entre {0} y {1}"],
  noTraffic: ["No traffic yet", "Aún no hay tráfico"],
  topRules: ["Top rules", "Reglas más frecuentes"],
  noRules: ["No rule has matched yet.", "Aún no ha coincidido ninguna regla."],
  refusals: ["Refused: {0}", "Rechazos: {0}"],
  traffic: ["Traffic", "Tráfico"],
  perSecond: ["{0} frames/s", "{0} resultados/s"],
  latency: ["Latency", "Latencia"],
  quantiles: ["median {0} · p99 {1}", "mediana {0} · p99 {1}"],
  logPeak: ["{0}, log scale", "{0}, escala logarítmica"],
  fiveMinutesAgo: ["5 min ago", "hace 5 min"],
  now: ["now", "ahora"],

  tryTitle: ["Try a text", "Prueba un texto"],
  tryPlaceholder: ["Paste what a tool returned", "Pega lo que devolvió una herramienta"],
  tryHint: ["The score and the spans behind it appear here. Unsaved changes apply. The text is neither counted nor kept.", "Aquí aparecen la puntuación y los fragmentos que la explican. Se aplican los cambios sin guardar. El texto no se cuenta ni se conserva."],
  toolOptional: ["Tool (optional)", "Herramienta (opcional)"],
  score: ["Score", "Puntuar"],
  vouched: ["As in a hook or --host, where laxer per-tool values apply too", "Como en un hook o con --host, donde también valen los ajustes más laxos por herramienta"],
  scoring: ["Scoring…", "Puntuando…"],
  showSpan: ["Show it in the text", "Mostrarlo en el texto"],
  clientFlags: ["A client with the default settings still flags it by itself, at {0}: a gateway cannot lower a score.", "Un cliente con los ajustes por defecto lo pone en alerta por su cuenta, con {0}: una pasarela no puede bajar una puntuación."],
  isFlagged: ["Flagged", "Con alerta"],
  notFlagged: ["Not flagged", "Sin alerta"],
  scoreOf: ["score {0} · threshold {1}", "puntuación {0} · umbral {1}"],
  bothScores: ["embedded {0} · model {1}", "integrado {0} · modelo {1}"],
  unseen: ["{0} not read by the model", "{0} sin leer por el modelo"],
  withDraft: ["with your unsaved changes", "con tus cambios sin guardar"],

  version: ["version {0}", "versión {0}"],
  form: ["Form", "Formulario"],
  threshold: ["Threshold", "Umbral"],
  thresholdHint: ["0 to 1; lower is stricter", "De 0 a 1; más bajo, más estricto"],
  bias: ["Classifier bias", "Sesgo del clasificador"],
  shortBias: ["Bias", "Sesgo"],
  biasHint: ["−10 to 10; higher is stricter", "De −10 a 10; más alto, más estricto"],
  classifierOn: ["Use the embedded classifier", "Usar el clasificador integrado"],
  ruleWeights: ["Rules and weights", "Reglas y pesos"],
  weightsHint: ["A weight is the score of a passage with no other evidence. Leave it empty for the rule's own.", "El peso es la puntuación de un pasaje sin más indicios. Déjalo vacío para usar el de la regla."],
  weight: ["Weight", "Peso"],
  ownRules: ["Extra rules and allowed phrases", "Reglas adicionales y frases permitidas"],
  extra: ["Extra rules, in YAML", "Reglas adicionales, en YAML"],
  allow: ["Phrases that are never evidence, one a line", "Frases que nunca cuentan como indicio, una por línea"],
  perTool: ["Per-tool overrides", "Ajustes por herramienta"],
  toolsHint: ["Laxer values apply only where the agent's own program names the tool: hooks and --host.", "Los valores más laxos solo se aplican si es el programa del agente quien nombra la herramienta: hooks y --host."],
  tool: ["Tool", "Herramienta"],
  skipModel: ["Skip the model", "Omitir el modelo"],
  add: ["Add", "Añadir"],
  remove: ["Remove", "Quitar"],
  combine: ["Combine the two scores", "Combinar las dos puntuaciones"],
  joint: ["As learned in training", "Según lo aprendido"],
  max: ["The higher one", "La más alta"],
  mean: ["Their mean", "La media"],
  observe: ["Only show the model's", "Solo mostrar la del modelo"],
  timeout: ["Time for one frame (ms)", "Tiempo por resultado (ms)"],
  limits: ["Limits", "Límites"],
  maxMessage: ["Message (bytes)", "Mensaje (bytes)"],
  maxDecompressed: ["Decompressed piece (bytes)", "Fragmento descomprimido (bytes)"],
  maxText: ["Whole frame (bytes)", "Resultado completo (bytes)"],
  maxRate: ["Frames/s from one address", "Resultados/s por dirección"],
  jsonHint: ["A member that you leave out keeps its value. To empty a list or map, write [] or {}.", "El campo que omitas conserva su valor. Para vaciar una lista o un mapa, escribe [] o {}."],

  disabledRules: ["Disabled rules", "Reglas desactivadas"],
  allowedPhrases: ["Allowed phrases", "Frases permitidas"],
  extraRules: ["Extra rules", "Reglas adicionales"],
  unset: ["not set", "sin definir"],
  noOverrides: ["no overrides", "sin ajustes"],
  onlySpacing: ["only line ends or final spaces", "solo saltos de línea o espacios finales"],
  noChanges: ["No setting differs.", "No cambia ningún ajuste."],
  unsaved: ["Unsaved changes:", "Cambios sin guardar:"],
  unsavedJSON: ["Unsaved: the JSON is not an object yet.", "Sin guardar: el JSON aún no es un objeto."],
  changesNothing: ["This JSON changes nothing: a member that is left out keeps its value.", "Este JSON no cambia nada: el campo que se omite conserva su valor."],
  save: ["Save", "Guardar"],
  discard: ["Discard", "Descartar"],
  saved: ["Saved. Version {0} is in force.", "Guardado. La versión {0} está en vigor."],
  conflict: ["Someone else has changed guard_config meanwhile, so nothing was saved.", "Alguien ha cambiado guard_config mientras tanto, así que no se ha guardado nada."],
  rebase: ["Redo my changes on theirs", "Aplicar mis cambios sobre la versión nueva"],
  redone: ["Your changes now start from version {0}.", "Tus cambios parten ahora de la versión {0}."],
  conflictsTitle: ["You both changed the same thing", "Hay cambios que chocan"],
  conflictsHint: ["All other changes are kept, yours and theirs. Nothing is saved until you press Save.", "Se conservan todos los demás cambios, los tuyos y los ajenos. No se guarda nada hasta que pulses Guardar."],
  ours: ["Mine", "El mío"],
  theirs: ["Theirs", "El nuevo"],
  removed: ["removed", "eliminado"],
  keepThese: ["Keep these", "Usar lo elegido"],
  unconfirmedSave: ["The change was not confirmed, so it may or may not be in force. This page will tell you if it is, and trying again is safe.", "El cambio no se confirmó, así que puede estar en vigor o no. Si lo está, esta página te avisará; puedes reintentarlo sin riesgo."],
  notMade: ["The change was not made: another one came first.", "El cambio no se aplicó: otro llegó antes."],
  fixJSON: ["This is not a JSON object yet. Save names the line at fault.", "Aún no es un objeto JSON. Al guardar verás en qué línea está el error."],

  history: ["History", "Historial"],
  inForce: ["in force", "en vigor"],
  restore: ["Restore", "Restaurar"],
  restoreLabel: ["Restore version {0}", "Restaurar la versión {0}"],
  restoreTitle: ["Restore version {0}?", "¿Restaurar la versión {0}?"],
  restoreHint: ["It comes into force at once, with these changes to version {0}.", "Entra en vigor al instante, con estos cambios respecto a la versión {0}."],
  restoreKeepsDraft: ["Your unsaved changes will be redone on it.", "Tus cambios sin guardar se aplicarán sobre ella."],
  restoreConflict: ["guard_config has changed meanwhile, so nothing was restored. Look at the history again.", "guard_config ha cambiado mientras tanto, así que no se ha restaurado nada. Vuelve a mirar el historial."],
  restored: ["Version {0} is back in force, as version {1}.", "La versión {0} vuelve a estar en vigor, como versión {1}."],
  more: ["{0} more lines", "{0} líneas más"],
  source_default: ["defaults", "valores iniciales"],
  source_api: ["API", "API"],
  source_panel: ["panel", "panel"],
  source_file: ["file edited", "archivo editado"],
  source_rollback: ["back to v{0}", "vuelta a v{0}"],
};

const languageKey = "centinela.language";
let spanish = (localStorage.getItem(languageKey) ?? navigator.language).startsWith("es");

export const language = () => (spanish ? "es" : "en");

/** @param {string} key @param {...(string|number)} values */
export const t = (key, ...values) => (words[key]?.[Number(spanish)] ?? key).replace(/\{(\d)\}/g, (_, i) => values[i]);

export function translatePage() {
  document.documentElement.lang = language();
  for (const node of document.querySelectorAll("[data-t]")) node.textContent = t(node.dataset.t);
  for (const node of document.querySelectorAll("[data-label]")) node.setAttribute("aria-label", t(node.dataset.label));
  for (const node of document.querySelectorAll("[data-placeholder]")) node.placeholder = t(node.dataset.placeholder);
  Object.assign(document.getElementById("language"), { textContent: t("otherLanguage"), lang: spanish ? "en" : "es" });
}

export function switchLanguage() {
  spanish = !spanish;
  localStorage.setItem(languageKey, language());
  translatePage();
}

/** @param {number} n @param {Intl.NumberFormatOptions} [options] */
const number = (n, options) => n.toLocaleString(language(), options);

/** @param {number} n @param {string[]} units Each is a thousand of the one before. */
function scaled(n, units) {
  const i = Math.min(Math.max(Math.floor(Math.log10(n) / 3), 0), units.length - 1);
  return `${number(n / 1000 ** i, { maximumSignificantDigits: 3 })} ${units[i]}`;
}

/** @type {Record<string, (value: any) => string>} */
export const format = {
  count: (n) => number(n),
  rate: (n) => number(n, { maximumFractionDigits: n < 10 ? 1 : 0 }),
  setting: (n) => number(n, { maximumFractionDigits: 20 }),
  score: (n) => number(n, { minimumFractionDigits: 2, maximumFractionDigits: 20 }),
  exact: (n) => number(n, { minimumFractionDigits: 3, maximumFractionDigits: 6 }),
  brief: (n) => number(n, { minimumFractionDigits: 2, maximumFractionDigits: 2, roundingMode: "floor" }),
  share: (n) => number(n, { style: "percent", maximumFractionDigits: 1 }),
  bytes: (n) => scaled(n, ["B", "kB", "MB", "GB", "TB"]),
  duration: (seconds) => scaled(seconds * 1e6, ["µs", "ms", "s"]),
  instant: (text) => new Date(text).toLocaleString(language(), { dateStyle: "medium", timeStyle: "long" }),
  time: (text) => new Date(text).toLocaleString(language(), { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" }),
};
