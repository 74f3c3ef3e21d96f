// Steps through the evidence in a report. Text from a model goes into the page as text nodes only.
"use strict";

const { stories, sources, colours } = JSON.parse(document.getElementById("data").textContent);
const KEYWORDS = "sort|cons|map|var|eqn|act|glob|proc|init|struct|sum|dist|allow|block|hide|rename|comm|delta|tau";
const TOKENS = new RegExp(`(%.*)|(?<![\\w'])(?:${KEYWORDS}|forall|exists|lambda|whr|end|true|false)(?![\\w'])`, "g");
const START = -1; // the position before the first step
const ROOM = 24; // pixels that are kept in view round what is revealed

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function tinted(node, component) {
  node.style.setProperty("--lane", colours[component % colours.length]);
  return node;
}

function highlighted(text) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(TOKENS)) {
    parts.push(text.slice(end, match.index), element("span", match[1] ? "comment" : "keyword", match[0]));
    end = match.index + match[0].length;
  }
  return [...parts, text.slice(end)];
}

// Scrolls a pane, and never the page, just far enough.
function reveal(pane, nodes, top = 0) {
  for (const node of nodes) {
    const outer = pane.getBoundingClientRect(), inner = node.getBoundingClientRect();
    if (inner.top < outer.top + top + ROOM) pane.scrollTop -= outer.top + top + ROOM - inner.top;
    else if (inner.bottom > outer.bottom - ROOM) pane.scrollTop += inner.bottom - outer.bottom + ROOM;
  }
}

function revealSideways(pane, node) {
  const outer = pane.getBoundingClientRect(), inner = node.getBoundingClientRect();
  pane.scrollLeft += Math.max(0, inner.right - outer.right + 2 * ROOM) - Math.max(0, outer.left + 2 * ROOM - inner.left);
}

class SourcePane {
  constructor(pane, lines) {
    this.pane = pane;
    this.lines = new Map();
    this.marked = [];
    this.folds = [];
    for (const [number, text] of lines) {
      const code = element("code", "", ...highlighted(text));
      const row = element("div", "line", element("span", "number", String(number)), code);
      this.lines.set(number, { row, code, text });
      pane.append(row);
    }
  }

  // Each mark has a place and a component. Columns count code points, as Python does.
  mark(marks) {
    for (const line of this.marked) {
      line.code.replaceChildren(...highlighted(line.text));
      line.row.classList.remove("here");
    }
    this.marked = [];
    for (const number of new Set(marks.map((mark) => mark.place.line))) {
      const line = this.lines.get(number);
      if (!line) continue;
      const letters = Array.from(line.text), parts = [];
      const own = marks.filter((mark) => mark.place.line === number).sort((a, b) => a.place.column - b.place.column);
      let end = 0;
      for (const { place, component } of own) {
        const start = place.column - 1;
        if (start < end) continue;
        parts.push(...highlighted(letters.slice(end, start).join("")));
        end = start + place.span[1] - place.span[0];
        parts.push(tinted(element("mark", "", letters.slice(start, end).join("")), component));
      }
      line.code.replaceChildren(...parts, ...highlighted(letters.slice(end).join("")));
      tinted(line.row, own[0].component).classList.add("here");
      this.marked.push(line);
    }
    this.fold();
    reveal(this.pane, this.marked.map((line) => line.row).reverse());
  }

  // Components that act together may stand far apart. Then the lines between them make way.
  fold() {
    for (const unfold of this.folds.splice(0)) unfold();
    const rows = this.marked.map((line) => line.row).sort((a, b) => a.offsetTop - b.offsetTop);
    if (rows.length < 2 || rows.at(-1).offsetTop - rows[0].offsetTop < this.pane.clientHeight - 4 * ROOM) return;
    rows.slice(1).forEach((end, index) => {
      const between = [];
      for (let row = rows[index].nextSibling; row !== end; row = row.nextSibling) between.push(row);
      const hidden = between.slice(1, -1);
      if (hidden.length < 2) return;
      const button = element("button", "fold", `${hidden.length} more lines`);
      const unfold = () => {
        button.remove();
        for (const row of hidden) row.classList.remove("folded");
      };
      for (const row of hidden) row.classList.add("folded");
      hidden[0].before(button);
      button.addEventListener("click", unfold);
      this.folds.push(unfold);
    });
  }
}

class Stepper {
  constructor(section, story) {
    this.section = section;
    this.story = story;
    this.rows = [...section.querySelectorAll(".step")];
    const pane = section.querySelector(".source");
    this.source = pane && new SourcePane(pane, sources[story.source]);
    this.rows.forEach((row, position) => row.addEventListener("click", () => this.go(position)));
    section.querySelector(".back").addEventListener("click", () => this.go(this.position - 1));
    section.querySelector(".forward").addEventListener("click", () => this.go(this.position + 1));
    for (const step of story.steps) this.edgeOf(step)?.classList.add("taken");
    this.go(Infinity); // the end is what needs explaining
  }

  go(position) {
    const { section, story } = this, last = story.steps.length - 1;
    this.position = Math.max(START, Math.min(position, last));
    const step = story.steps[this.position];
    for (const node of section.querySelectorAll(".current")) node.classList.remove("current");
    const state = step ? step.target : story.steps[0]?.source;
    const current = [this.rows[this.position], step && this.edgeOf(step), section.querySelector(`[data-state="${state}"]`)];
    for (const node of current) node?.classList.add("current");
    section.querySelector(".counter").textContent = step ? `${this.position + 1} / ${last + 1}` : "start";
    section.querySelector(".back").disabled = !step;
    section.querySelector(".forward").disabled = this.position === last;
    const chart = section.querySelector(".chart");
    if (step) reveal(chart, [this.rows[this.position]], section.querySelector(".lanes").offsetHeight);
    else chart.scrollTop = 0;
    const dots = this.rows[this.position]?.querySelectorAll("circle") ?? [];
    for (const dot of [...dots].reverse()) revealSideways(chart, dot);
    if (this.source) this.showState(step?.moves ?? [], this.position === last && story.deadlock);
  }

  edgeOf(step) {
    const edges = [...this.section.querySelectorAll(`[data-edge="${step.source} ${step.target}"]`)];
    return edges.find((edge) => edge.querySelector("text")?.textContent === step.label) ?? edges[0];
  }

  components() {
    const way = [], components = [...this.story.components];
    for (let step = this.story.steps[this.position]; step; step = this.story.steps[step.after]) way.push(step);
    for (const step of way.reverse()) for (const move of step.moves) components[move.component] = move.after;
    return components;
  }

  // In a deadlock, what the components offer matters more than the step that led there.
  showState(moves, deadlock) {
    const components = deadlock || this.components();
    const rows = components.map((component, index) => {
      const move = moves.find((move) => move.component === index);
      const row = element("div", move ? "component moved" : "component", ...componentCells(component, move));
      return tinted(row, index);
    });
    this.section.querySelector(".state").replaceChildren(...rows);
    const marks = (owners, placesOf) =>
      owners.flatMap((owner, index) => placesOf(owner).map((place) => ({ place, component: owner.component ?? index })));
    if (deadlock) this.source.mark(marks(deadlock, (own) => own.offers.map((offer) => offer.place)));
    else if (this.position !== START) this.source.mark(marks(moves, (move) => move.places));
    else this.source.mark(marks(components, (own) => (own.position ? [own.position.place] : [])));
  }
}

function componentCells({ name, position, offers }, move) {
  const nameCell = element("span", "name", name);
  if (!position) return [nameCell, element("span", "where", "terminated"), element("span", "values")];
  const values = Object.entries(position.values).map(([variable, value]) =>
    element("code", move && Object.hasOwn(move.changes, variable) ? "changed" : "", `${variable} = ${value}`));
  const offered = (offers ?? []).map((offer) => element("code", "offer", `offers ${offerText(offer)}`));
  if (offers?.length === 0) offered.push(element("code", "offer", "offers nothing"));
  const where = element("span", "where", `${position.process}, line ${position.place.line}`);
  return [nameCell, where, element("span", "values", ...values, ...offered)];
}

function offerText({ actions, time, variables, condition }) {
  const open = Object.entries(variables).map(([name, sort]) => `${name}: ${sort}`).join(", ");
  const parts = [actions.join("|") || "tau", time && `@ ${time}`, open && `for any ${open}`, condition && `if ${condition}`];
  return parts.filter(Boolean).join(" ");
}

const tabs = [...document.querySelectorAll("nav button")];
const sections = [...document.querySelectorAll("main > section")];
const steppers = [];
let shown = 0;

function show(index) {
  shown = (index + sections.length) % sections.length;
  sections.forEach((section, own) => (section.hidden = own !== shown));
  tabs.forEach((tab, own) => tab.setAttribute("aria-pressed", own === shown));
  const formula = sections[shown].querySelector(".formula"), panes = sections[shown].querySelector(".panes");
  formula?.scrollTo(0, formula.scrollHeight); // past its comments
  panes?.style.setProperty("--above", `${panes.offsetTop}px`);
  if (panes) steppers[shown] ??= new Stepper(sections[shown], stories[shown]);
}

document.addEventListener("keydown", (event) => {
  if (event.metaKey || (event.altKey !== event.ctrlKey)) return; // both together are AltGr, which types brackets
  const stepper = steppers[shown], at = stepper?.position;
  const targets = { ArrowRight: at + 1, j: at + 1, ArrowLeft: at - 1, k: at - 1, Home: START, End: Infinity };
  if (event.key === "[" || event.key === "]") show(shown + (event.key === "]" ? 1 : -1));
  else if (stepper && event.key in targets) stepper.go(targets[event.key]);
  else return;
  event.preventDefault();
});

for (const formula of document.querySelectorAll(".formula")) formula.replaceChildren(...highlighted(formula.textContent));
tabs.forEach((tab, index) => tab.addEventListener("click", () => show(index)));
show(Math.max(0, tabs.findIndex((tab) => tab.matches(".fails, .found"))));
