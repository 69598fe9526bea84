"use strict";

// The meters are packed, and unpacked only when someone looks one up. lookup.py has the layout.
const TOP = 254, GAP = 255, MOST_MATCHES = 8;
const CHART = { width: 900, height: 250, left: 62, right: 10, top: 24, bottom: 24 };
let meters;

function bytesOf(base64) {
  return Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
}

async function unpackMeters() {
  const packed = new Blob([bytesOf(document.getElementById("meters").textContent)]);
  const content = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json();
  return { ...content, curves: bytesOf(content.curves) };
}

// Text goes in only as text nodes, so no id or attribute can become markup.
function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

function shape(name, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  made.append(...children);
  return made;
}

function roundStep(highest) {
  const power = 10 ** Math.floor(Math.log10(highest / 4));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= highest / 4);
}

function dateTicks(edges) {
  const days = (edges.at(-1) - edges[0]) / 86400;
  const dates = edges.map((seconds) => new Date(1000 * seconds));
  const byMonth = days > 70;
  const firsts = dates.filter((date, at) => !byMonth || (at && date.getUTCMonth() !== dates[at - 1].getUTCMonth()));
  const format = { timeZone: "UTC", month: "short", [byMonth ? "year" : "day"]: "numeric" };
  const stride = Math.ceil(firsts.length / 8);
  return firsts.slice(0, -1).filter((_, at) => at % stride === 0)
    .map((date) => [date / 1000, date.toLocaleDateString("en-GB", format)]);
}

function chart({ edges, curves, tops, unit }, row, cases) {
  const highest = tops[row] || 1, width = edges.length - 1;
  const floor = CHART.height - CHART.bottom, right = CHART.width - CHART.right;
  const share = (seconds) => Math.min(Math.max((seconds - edges[0]) / (edges[width] - edges[0]), 0), 1);
  const x = (seconds) => CHART.left + share(seconds) * (right - CHART.left);
  const y = (value) => floor - (value / highest) * (floor - CHART.top);
  const parts = [shape("text", { x: CHART.left, y: 13 }, unit)];
  for (const { start, end } of cases) {
    const size = { width: Math.max(x(end) - x(start), 2), height: floor - CHART.top };
    parts.push(shape("rect", { class: "case", x: x(start), y: CHART.top, ...size }));
  }
  for (let value = 0; value <= highest; value += roundStep(highest)) {
    parts.push(shape("line", { x1: CHART.left, x2: right, y1: y(value), y2: y(value) }));
    parts.push(shape("text", { x: CHART.left - 6, y: y(value) + 4, "text-anchor": "end" }, value.toLocaleString("en")));
  }
  for (const [seconds, label] of dateTicks(edges)) {
    parts.push(shape("line", { x1: x(seconds), x2: x(seconds), y1: floor, y2: floor + 5 }));
    parts.push(shape("text", { x: x(seconds), y: CHART.height - 5, "text-anchor": "middle" }, label));
  }
  const levels = curves.subarray(row * width, (row + 1) * width);
  const steps = [...levels].map((level, at) => {
    if (level === GAP) return "";
    const height = y(tops[row] * (level / TOP) ** 2).toFixed(1);
    const move = at && levels[at - 1] !== GAP ? "L" : "M";
    return `${move}${x(edges[at]).toFixed(1)} ${height}H${x(edges[at + 1]).toFixed(1)}`;
  });
  parts.push(shape("path", { d: steps.join("") }));
  const about = { viewBox: `0 0 ${CHART.width} ${CHART.height}`, role: "img", "aria-label": `Use over time, in ${unit}` };
  return shape("svg", about, ...parts);
}

function card(content, row) {
  const { rows, starts, ends, texts } = content.cases;
  const cases = rows.flatMap((own, at) => (own === row ? [{ start: starts[at], end: ends[at], text: texts[at] }] : []));
  const facts = content.facts.filter(([, values]) => values[row] !== null)
    .flatMap(([name, values]) => [element("dt", {}, name), element("dd", {}, values[row])]);
  const troubles = cases.length
    ? element("ul", {}, ...cases.map(({ text }) => element("li", {}, text)))
    : element("p", {}, "No alert was raised on this meter.");
  const curve = row < content.tops.length
    ? chart(content, row, cases)
    : element("p", { className: "aside" }, "This page has no room for its curve.");
  const print = element("button", { type: "button", onclick: () => window.print() }, "Print this meter's page");
  return element("article", { id: "card" }, element("h3", {}, content.ids[row]), curve, troubles, element("dl", {}, ...facts), print);
}

const lookup = document.querySelector("#lookup input");
const found = document.querySelector("#lookup output");

async function lookUp() {
  const content = await (meters ??= unpackMeters());
  const typed = lookup.value.trim(), wanted = typed.toLowerCase();
  const ids = content.ids.map((id) => id.toLowerCase());
  const exact = content.ids.includes(typed) ? content.ids.indexOf(typed) : ids.indexOf(wanted);
  const rows = exact >= 0 ? [exact] : ids.flatMap((id, row) => (id.includes(wanted) ? [row] : []));
  if (!wanted) found.replaceChildren();
  else if (!rows.length) found.replaceChildren("No such meter.");
  else if (rows.length === 1) found.replaceChildren(card(content, rows[0]));
  else found.replaceChildren(...rows.slice(0, MOST_MATCHES).map((row) => meterButton(content.ids[row])));
}

function meterButton(id) {
  const show = () => {
    lookup.value = id;
    lookUp().then(() => lookup.scrollIntoView());
  };
  return element("button", { type: "button", className: "meter", onclick: show }, id);
}

lookup.addEventListener("input", lookUp);
for (const cell of document.querySelectorAll("td[data-meter]")) cell.replaceChildren(meterButton(cell.textContent));
