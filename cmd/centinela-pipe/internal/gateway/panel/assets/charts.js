// The live figures and charts.
// @ts-nocheck
import { $, el, svg, tabs } from "./dom.js";
import { reaching, sum } from "./histogram.js";
import { format, t } from "./words.js";

/** @typedef {{x: number, width: number, height: number, kind: string, title: string}} Bar x, width and height run from 0 to 1. */

/** @type {any} The latest answer of admin/api/status. */
let status = null;
let series = "scores";
let thresholds = { saved: 0.7, draft: 0.7 };

tabs($("series"), (value) => {
  series = value;
  drawHistogram();
});

const percent = (share) => `${share * 100}%`;

/** @param {HTMLElement} box @param {Bar[]} bars @param {string} peak @param {string[]} ticks @param {string} label */
function draw(box, bars, peak, ticks, label) {
  const plot = svg("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none", role: "img", "aria-label": label });
  for (const bar of bars.filter((b) => b.height > 0)) {
    const height = Math.max(bar.height * 100, 1.5);
    const rect = svg("rect", { x: bar.x * 1000, width: bar.width * 850, y: 100 - height, height, class: bar.kind });
    rect.appendChild(svg("title", {})).append(bar.title);
    plot.append(rect);
  }
  const last = ticks.length - 1;
  box.replaceChildren(
    plot,
    plot.childElementCount ? el("span", { className: "peak" }, peak) : el("span", { className: "empty" }, t("noTraffic")),
    ...ticks.map((text, i) =>
      el("span", { className: `tick ${i === 0 ? "first" : i === last ? "last" : ""}`, style: { left: percent(i / last) } }, text)),
  );
}

function drawHistogram() {
  const histogram = status?.stats?.[series] ?? { bins: Array(101).fill(0), top: [] }, { bins } = histogram;
  const { saved, draft } = thresholds;
  const shown = [...bins.slice(0, 99), bins[99] + bins[100]];
  const peak = Math.max(...shown, 1);
  const bars = shown.map((n, i) => ({
    x: i / 100, width: 0.01, height: Math.log1p(n) / Math.log1p(peak),
    kind: i / 100 >= draft ? "hot" : (i + 1) / 100 > draft ? "mixed" : "calm", title: `${format.score(i / 100)}: ${format.count(n)}`,
  }));
  draw($("histogram"), bars, draft < 0.15 ? "" : format.count(peak), [0, 0.25, 0.5, 0.75, 1].map(format.score), t("scores"));
  $("histogram").append(
    el("span", { className: "marker old", style: { left: percent(saved) } }),
    el("span", { className: "marker", style: { left: percent(draft) } }),
    el("span", { className: "flag", style: { left: percent(draft) } }, format.score(draft)),
  );

  const total = sum(bins);
  const flagged = (threshold, write = format.count) => {
    const { fewest, most } = reaching(histogram, threshold);
    return write(fewest) === write(most) ? write(most) : t("between", write(fewest), write(most));
  };
  let sentence = total ? t("wouldFlag", format.score(draft), flagged(draft), format.count(total), flagged(draft, (n) => format.share(n / total))) : t("dragHint");
  if (total && draft !== saved) sentence += " " + t("comparedWith", format.score(saved), flagged(saved));
  // It is a live region: screen readers would repeat it every second.
  if ($("would-flag").textContent !== sentence) $("would-flag").textContent = sentence;
}

function drawTimeline(stats) {
  const points = stats.traffic, ticks = [t("fiveMinutesAgo"), t("now")];
  const perSecond = (p) => p.texts / p.seconds;
  const bars = (kind, value, peak, describe) =>
    points.map((p, i) => ({ x: i / points.length, width: 1 / points.length, height: value(p) / peak, kind, title: describe(p) }));
  const rate = (n) => t("perSecond", format.rate(n));
  const quantiles = (l) => t("quantiles", format.duration(l.p50), format.duration(l.p99));

  const busiest = Math.max(...points.map(perSecond));
  const describe = (p) => rate(perSecond(p));
  draw($("traffic"), [...bars("calm", perSecond, busiest, describe), ...bars("hot", (p) => p.flagged / p.seconds, busiest, describe)],
    rate(busiest), ticks, t("traffic"));
  $("rate").textContent = rate(perSecond(points.at(-2))); // the last point is still filling

  const slowest = Math.max(...points.map((p) => p.latency.p99));
  const height = (seconds) => Math.log1p(seconds / 5e-6);
  const latency = (kind, quantile) => bars(kind, (p) => height(p.latency[quantile]), height(slowest), (p) => quantiles(p.latency));
  draw($("latency"), [...latency("faint", "p99"), ...latency("calm", "p50")], t("logPeak", format.duration(slowest)), ticks, t("latency"));
  $("latency-now").textContent = slowest ? quantiles(stats.latency) : "";
}

function drawRules({ rules, refusals }, descriptions) {
  const rows = rules.slice(0, 8).map(({ name, count }) =>
    el("li", { title: descriptions[name] }, el("code", {}, name), el("span", {}, format.count(count)),
      el("span", { className: "bar", style: { width: percent(count / rules[0].count) } })));
  $("top-rules").replaceChildren(...(rows.length ? rows : [el("li", { className: "hint" }, t("noRules"))]));
  $("refusals").textContent = refusals.length ? t("refusals", refusals.map((r) => `${r.name} (${format.count(r.count)})`).join(", ")) : "";
}

/** @param {any} latest An answer of admin/api/status. */
export function showStatus(latest) {
  // While the store is down there are no counts, and the last ones stay up.
  status = { ...latest, stats: latest.stats ?? status?.stats };
  const { stats, model } = status;
  $("connections").textContent = format.count(status.connections);
  $("model-state").textContent = t(!model ? "modelOff" : model.ready ? "modelReady" : "modelLoading");
  $("model-note").textContent = model ? t("modelNote", model.name, format.bytes(stats?.unseen_bytes ?? 0)) : t("modelHint");
  $("series").hidden = !model;
  drawHistogram();
  if (!stats) return;
  $("connect").hidden = stats.texts > 0;
  $("texts").textContent = format.count(stats.texts);
  $("bytes").textContent = t("inLastDay", format.bytes(stats.bytes));
  $("flagged").textContent = format.count(stats.flagged);
  $("flagged-share").textContent = t("ofAll", format.share(stats.flagged / (stats.texts || 1)));
  drawTimeline(stats);
  drawRules(stats, status.descriptions);
}

/** @param {number} saved @param {number} draft */
export function showThresholds(saved, draft) {
  thresholds = { saved, draft };
  drawHistogram();
}
