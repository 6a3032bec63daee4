// Requests to the gateway. Paths are relative, so a proxy may put a prefix in front.
// @ts-nocheck
import { language, t } from "./words.js";

/**
 * Where the CSRF token is kept: under the page's path, since several gateways may
 * share an origin. It is "" after a sign-in has expired, and absent after signing out.
 */
export const sessionKey = `centinela.csrf:${location.pathname}`;

export const hasSession = () => Boolean(localStorage.getItem(sessionKey));

let leaving = false;

/** The refusals that the gateway words for programs, and the panel for people. */
const reworded = ["not_ready", "too_large", "foreign_origin"];

/**
 * Sends a request and returns the answer's JSON. A failure is thrown as an Error
 * with the members status, code and field; status is 0 if there was no answer.
 * @param {string} method @param {string} path @param {object|string} [body]
 */
export async function request(method, path, body) {
  const csrf = localStorage.getItem(sessionKey) ?? "";
  let response, answer;
  try {
    response = await fetch(path, {
      method,
      headers: { "Accept-Language": language(), "Content-Type": "application/json", "X-Centinela-Csrf": csrf },
      body: typeof body === "object" ? JSON.stringify(body) : body,
      signal: AbortSignal.timeout(method === "GET" || method === "DELETE" ? 10_000 : 90_000),
    });
    answer = response.status === 204 ? {} : await response.json();
  } catch {
    throw Object.assign(new Error(t("unreachable")), { status: 0 });
  }
  if (response.ok) return answer;
  if (response.status === 401 && csrf && csrf === localStorage.getItem(sessionKey) && !leaving) {
    localStorage.setItem(sessionKey, "");
    dispatchEvent(new Event("signedout"));
  }
  const message = reworded.includes(answer.error) ? t(`error_${answer.error}`) : (answer.message ?? t("unreachable"));
  throw Object.assign(new Error(message), { status: response.status, code: answer.error, field: answer.field });
}

/** Reports whether a change that failed so may have been made. A failure without a code is a proxy's. */
export const isUnconfirmed = (error) => error.code === "unconfirmed" || (error.status !== undefined && !error.code);

/** @param {string} token */
export async function signIn(token) {
  localStorage.setItem(sessionKey, (await request("POST", "admin/api/session", { token })).csrf);
}

export async function signOut() {
  leaving = true;
  await request("DELETE", "admin/api/session").finally(() => localStorage.removeItem(sessionKey));
}
