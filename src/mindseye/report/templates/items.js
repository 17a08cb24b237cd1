// The list of items. Text from users and models only ever enters the page as text nodes.
"use strict";
const PAGE_SIZE = 10;
const byId = (id) => document.getElementById(id);
const read = (id) => JSON.parse(byId(id).textContent);
const { strategies, styles, baseline, methods } = read("settings");
const items = read("item-data").sort((a, b) => a.row - b.row);
const pictures = read("picture-data");
const base = strategies.indexOf(baseline);
const state = { filter: "all", page: 0 };

const filters = {
  all: () => true,
  fixed: (result, item) => result.correct === 1 && item.results[base]?.correct === 0,
  broken: (result, item) => result.correct === 0 && item.results[base]?.correct === 1,
  wrong: (result) => result.correct === 0,
  unparsed: (result) => result.status === "unparsed",
  truncated: (result) => result.status === "truncated",
  errors: (result) => result.status === "error",
  judged: (result) => result.judged,
};

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}

function gallery(numbers, description) {
  return numbers && element("div", "pictures", numbers.map((number) => {
    if (!pictures[number]) return element("span", "note", "[picture not included]");
    const image = element("img");
    image.src = pictures[number];
    image.alt = description;
    const button = element("button", "", image);
    button.onclick = () => {
      byId("viewer").replaceChildren(image.cloneNode());
      byId("viewer").showModal();
    };
    return button;
  }));
}

function step({ kind, asked, text, images }) {
  return element("div", "step",
    element("h5", "", kind),
    gallery(images, kind),
    asked && element("p", "asked", asked),
    text && element("p", "", text));
}

function outcome(result) {
  if (result.status !== "ok") return result.status;
  if (result.partial) return `score ${result.partial}`;
  return ["wrong", "right"][result.correct] ?? "not graded";
}

function column(item, index) {
  const result = item.results[index];
  const name = element("b", styles[index], strategies[index]);
  if (!result) return element("div", "trace", element("h4", "", name), element("p", "note", "Not run."));
  const change = ["fixed", "broken"].find((kind) => filters[kind](result, item));
  const facts = [
    methods[result.method],
    result.confidence && `confidence ${result.confidence}`,
    result.judged && "graded by a judge model",
    result.cost,
  ];
  return element("div", `trace ${change ?? ""}`,
    element("h4", "", name, element("span", `chip ${["hurts", "helps"][result.correct] ?? ""}`, change ?? outcome(result))),
    element("p", "prediction", result.prediction ?? (change && result.status)),
    (result.thoughts ?? []).map(step),
    result.reasoning && step({ kind: "reasoning", text: result.reasoning }),
    result.reply && result.reply !== result.prediction && step({ kind: "reply", text: result.reply }),
    result.error && step({ kind: "error", text: result.error }),
    element("p", "note", facts.filter(Boolean).join(" · ")),
    result.calls && element("details", "", element("summary", "", "Calls"), result.calls.map(step)));
}

function card(item) {
  const choices = (item.choices ?? []).map((text, index) => {
    const letter = String.fromCharCode(65 + index);
    return element("li", letter === item.answer ? "gold" : "", `${letter}. ${text}`);
  });
  const chosen = byId("strategy").value;
  const shown = strategies.map((_, index) => index).filter((index) => !chosen || index === base || index === +chosen);
  return element("article", "item",
    element("div", "problem",
      gallery(item.images, `Image of item ${item.id}`),
      element("div", "",
        element("p", "note", [item.id, item.category].filter(Boolean).join(" · ")),
        item.question && element("p", "question", item.question),
        element("ul", "", choices),
        element("p", "note", item.answer ? `Gold answer: ${item.answer}` : "No gold answer"))),
    element("div", "traces", shown.map((index) => column(item, index))));
}

function searchable(item) {
  const replies = (item.results ?? []).flatMap((result) =>
    result ? [result.reply, result.reasoning, result.error, ...(result.thoughts ?? []).map((one) => one.text)] : []);
  return [item.id, item.question, ...(item.choices ?? []), ...replies].join("\n").toLowerCase();
}

function passes(item, filter, chosen) {
  const results = chosen ? [item.results[chosen]] : item.results ?? [];
  return filter === "all" || results.some((result) => result && filters[filter](result, item));
}

function show() {
  const chosen = byId("strategy").value, category = byId("category").value;
  const words = byId("search").value.trim().toLowerCase();
  const pool = items.filter((item) =>
    (!category || item.category === category) && (!words || (item.text ??= searchable(item)).includes(words)));
  for (const button of byId("filter").children) {
    button.setAttribute("aria-pressed", button.value === state.filter);
    button.lastChild.textContent = pool.filter((item) => passes(item, button.value, chosen)).length.toLocaleString("en");
  }
  const found = pool.filter((item) => passes(item, state.filter, chosen));
  const start = state.page * PAGE_SIZE, end = Math.min(start + PAGE_SIZE, found.length);
  byId("list").replaceChildren(...found.slice(start, end).map(card));
  byId("position").textContent = found.length ? `${start + 1} to ${end} of ${found.length.toLocaleString("en")}` : "No items match.";
  byId("previous").disabled = start === 0;
  byId("next").disabled = end === found.length;
}

function restart(filter = state.filter) {
  Object.assign(state, { filter, page: 0 });
  show();
}

function turn(pages) {
  state.page += pages;
  show();
  byId("items").scrollIntoView();
}

const always = strategies.length > 1 ? ["all", "fixed", "broken"] : ["all"];
for (const filter of Object.keys(filters)) {
  if (!always.includes(filter) && !items.some((item) => passes(item, filter, ""))) continue;
  const button = element("button", "", `${filter} `, element("small"));
  button.value = filter;
  button.onclick = () => restart(filter);
  byId("filter").append(button);
}
strategies.forEach((name, index) => byId("strategy").add(new Option(name, index)));
const categories = [...new Set(items.map((item) => item.category).filter(Boolean))].sort();
categories.forEach((name) => byId("category").add(new Option(name, name)));
byId("category").hidden = !categories.length;
for (const id of ["strategy", "category", "search"]) byId(id).oninput = () => restart();
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
byId("viewer").onclick = () => byId("viewer").close();
show();
