// The members of guard_config and their values, in the words of the form.
import { format, t } from "./words.js";

const labels = new Map(Object.entries({
  "threshold": "threshold", "classifier.enabled": "classifierOn", "classifier.bias": "bias",
  "rules.weights": "ruleWeights", "rules.disable": "disabledRules", "rules.allow": "allowedPhrases", "rules.extra": "extraRules",
  "model.combine": "combine", "model.timeout_ms": "timeout", "tools": "perTool",
  "limits.max_message_bytes": "maxMessage", "limits.max_decompressed_bytes": "maxDecompressed", "limits.max_text_bytes": "maxText",
  "limits.max_connections": "connections", "limits.texts_per_second": "maxRate",
}));
const toolLabels = new Map(Object.entries({ threshold: "threshold", bias: "shortBias", skip_model: "skipModel" }));

/** @param {string} member Of a tool. */
const toolLabel = (member) => t(toolLabels.get(member) ?? "") || member;

/** @param {string} field Such as "limits.max_connections". */
export function fieldName(field) {
  const label = labels.get(field);
  if (label) return t(label);
  const [, tool, member] = /^tools\.(.*?)(?:\.(threshold|bias|skip_model))?$/s.exec(field) ?? [];
  if (tool) return `${t("tool")} ${tool}${member ? ` · ${toolLabel(member)}` : ""}`;
  return field.replace(/^rules\.weights\./, `${t("weight")} · `).replace(/^rules\.extra\.(rules\.)?/, `${t("extraRules")} · `);
}

/** @param {string} field @param {unknown} value @returns {string} */
export function valueName(field, value) {
  if (value === undefined) return t("unset");
  if (typeof value === "boolean") return t(value ? "yes" : "no");
  if (typeof value === "number") return format.setting(value);
  if (field === "model.combine" && ["joint", "max", "mean", "observe"].includes(String(value))) return t(String(value));
  if (field.startsWith("tools.") && value?.constructor === Object) {
    return Object.entries(value).map(([member, each]) => `${toolLabel(member)} ${valueName("", each)}`).join("; ") || t("noOverrides");
  }
  return JSON.stringify(value);
}

/** Words a refusal for someone who sees the form, and no JSON. @param {import("./types.js").Failure} error */
export function formError({ message, field }) {
  const rest = message.replace(/^(line|línea) \d+: /, "");
  return field && rest.startsWith(`${field}: `) ? fieldName(field) + rest.slice(field.length) : rest;
}
