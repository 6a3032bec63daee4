// Requests to the gateway. Paths are relative, so a proxy may put a prefix in front.
import { language, t } from "./words.js";

const csrfKey = "centinela.csrf";

export const hasSession = () => localStorage.getItem(csrfKey) !== null;

/**
 * Sends a request and returns the answer's JSON. A failure is thrown as an Error
 * with the members status and field; status is 0 if there was no answer.
 * @param {string} method @param {string} path @param {object|string} [body]
 */
export async function request(method, path, body) {
  let response, answer;
  try {
    response = await fetch(path, {
      method,
      headers: { "Accept-Language": language(), "Content-Type": "application/json", "X-Centinela-Csrf": localStorage.getItem(csrfKey) ?? "" },
      body: typeof body === "object" ? JSON.stringify(body) : body,
      signal: AbortSignal.timeout(method === "GET" ? 10_000 : 90_000),
    });
    answer = response.status === 204 ? {} : await response.json();
  } catch {
    throw Object.assign(new Error(t("unreachable")), { status: 0 });
  }
  if (response.ok) return answer;
  if (response.status === 401) forget();
  throw Object.assign(new Error(answer.message), { status: response.status, field: answer.field });
}

function forget() {
  localStorage.removeItem(csrfKey);
  dispatchEvent(new Event("signedout"));
}

/** @param {string} token */
export async function signIn(token) {
  localStorage.setItem(csrfKey, (await request("POST", "admin/api/session", { token })).csrf);
}

export async function signOut() {
  forget();
  await request("DELETE", "admin/api/session").catch(() => {}); // the cookie is useless alone
}
