// How a client is pointed at this gateway, for the pages that have nothing to show yet.
import { byId } from "./elements.js";

const url = new URL("v1/score", location.href.replace(/^http/, "ws"));
const insecure = url.protocol === "ws:" && !/^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);

byId("connect-command").textContent =
  `export CENTINELA_GATEWAY_TOKEN=…\ntool | centinela-pipe --gateway ${url}${insecure ? " --gateway-insecure" : ""} | agent`;
byId("connect-reports").textContent =
  `gateway:\n  url: ${url}\n  token_file: …\n  report: true${insecure ? "\n  insecure: true" : ""}`;
