"use strict";
const byId = (id) => document.getElementById(id);
const drawings = JSON.parse(byId("drawings").textContent);
const sentences = [...document.querySelectorAll("#text .sentence")];
const ROW = 29, INDENT = 22, LETTER = 7.9, BOX = 22;
let current = 0;

function add(parent, name, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  parent.append(element);
  return element;
}

// A row for each edge, indented as in PENMAN, so that no labels overlap however large the graph is.
// Each node is written out at its shallowest place, and named again wherever else an edge reaches it.
function rowsOf({ root, nodes, edges }) {
  const branches = nodes.map(() => []), placed = new Set([root]), waiting = new Set(edges);
  while (waiting.size) {
    const open = [...waiting];
    const edge = open.find(([source]) => placed.has(source)) ?? open.find(([, , target]) => placed.has(target));
    if (!edge) break;
    waiting.delete(edge);
    const [source, role, target] = edge;
    const [near, name, far] = placed.has(source) ? [source, role, target] : [target, `${role}-of`, source];
    branches[near].push({ node: far, role: `:${name}`, repeated: placed.has(far) });
    placed.add(far);
  }
  const rows = [], stack = [{ node: root, role: "", depth: 0 }];
  while (stack.length) {
    const row = stack.pop(), parent = rows.push(row) - 1;
    if (row.repeated) continue;
    const ordered = branches[row.node].sort((a, b) => b.role.localeCompare(a.role, "en", { numeric: true }));
    stack.push(...ordered.map((branch) => ({ ...branch, depth: row.depth + 1, parent })));
  }
  return rows;
}

function draw(drawing) {
  const rows = rowsOf(drawing), largest = Math.max(1e-12, ...drawing.nodes.map(([, score]) => Math.abs(score)));
  byId("graph").replaceChildren();
  const svg = add(byId("graph"), "svg", { height: rows.length * ROW, role: "group", "aria-label": "AMR graph" });
  const lines = add(svg, "g", {});
  let width = 0;
  rows.forEach((row, number) => {
    const [label, score] = drawing.nodes[row.node], share = row.repeated ? 0 : Math.abs(score) / largest;
    const text = row.repeated ? `= ${label}` : label + (share >= 0.4 ? (score > 0 ? " ▲" : " ▼") : "");
    const start = row.depth * INDENT + 1, left = start + (row.role ? row.role.length * 7.3 + 8 : 0);
    const top = number * ROW + 2, size = text.length * LETTER + 14;
    if (row.role) {
      add(lines, "path", { d: `M${start - INDENT + 8},${row.parent * ROW + 2 + BOX}V${top + BOX / 2}H${start - 2}` });
      add(svg, "text", { x: start, y: top + 15, class: "role" }, row.role);
    }
    const fill = `rgba(var(${score > 0 ? "--up" : "--down"}), ${0.4 * share})`;
    const outline = { stroke: "#8a94a1", "stroke-dasharray": row.repeated ? "3 2" : "none" };
    add(svg, "rect", { x: left, y: top, width: size, height: BOX, rx: 6, style: `fill: ${fill}`, ...outline });
    add(svg, "text", { x: left + 7, y: top + 15 }, text);
    width = Math.max(width, left + size + 2);
  });
  svg.setAttribute("width", width);
}

function choose(number, focus = true) {
  sentences[current].removeAttribute("aria-current");
  sentences[current].tabIndex = -1;
  current = Math.min(Math.max(number, 0), sentences.length - 1);
  const sentence = sentences[current], [concepts, relations] = drawings[current].parts;
  sentence.setAttribute("aria-current", "true");
  sentence.tabIndex = 0;
  byId("score").textContent = sentence.title;
  byId("quoted").textContent = sentence.textContent;
  byId("concepts").textContent = concepts.length ? `Concepts that mattered: ${concepts.join(", ")}` : "";
  byId("relations").textContent = relations.length ? `Relations: ${relations.join("; ")}` : "";
  draw(drawings[current]);
  if (!focus) return;
  sentence.focus({ preventScroll: true });
  sentence.scrollIntoView({ block: "nearest" }); // Unlike focus, this also brings it out from behind the panel.
}

sentences.forEach((sentence, number) => sentence.addEventListener("click", () => choose(number)));
const shortcuts = [...document.querySelectorAll("[data-goes-to]")];
for (const button of shortcuts) button.addEventListener("click", () => choose(Number(button.dataset.goesTo)));
byId("text").addEventListener("keydown", (event) => {
  const moves = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, Home: -Infinity, End: Infinity, Enter: 0, " ": 0 };
  if (!(event.key in moves) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  choose(sentences.indexOf(event.target) + moves[event.key]);
});
choose(Number(shortcuts[0]?.dataset.goesTo ?? 0), false);
