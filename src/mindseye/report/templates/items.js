// The list of items. Text from users and models only ever enters the page as text nodes.
const PAGE_SIZE = 10;
const read = (id) => JSON.parse(byId(id).textContent);
const { strategies, styles, baseline, methods, advised, originals, noCategory } = read("settings");
const items = read("item-data").sort((a, b) => a.row - b.row);
const pictures = read("picture-data");
const base = strategies.indexOf(baseline);
const START = { filter: "all", page: "0", strategy: "", category: "", search: "", item: "" };
const LONG_TEXT = 700, SHORT_TRACE = 3;
const TONES = { better: "helps", worse: "hurts", 1: "helps", 0: "hurts" };
let state = { ...START };

const filters = {
  all: () => true,
  better: (result, item) => result.score > item.results[base]?.score,
  worse: (result, item) => result.score < item.results[base]?.score,
  "partly right": (result) => result.score > 0 && result.score < 1,
  wrong: (result) => result.score === 0 && result.status === "ok",
  unparsed: (result) => result.status === "unparsed",
  truncated: (result) => result.status === "truncated",
  errors: (result) => result.status === "error",
  judged: (result) => result.judged,
  repaired: (result) => result.cells?.some((one) => one.first),
  doubted: (result) => result.cells?.some((one) => one.reason),
};

function gallery(numbers, description, boxes = []) {
  return numbers && element("div", "pictures", numbers.map((number) => {
    if (!pictures[number]) return element("span", "note", "[picture not included]");
    const { url, name, page } = pictures[number], own = boxes.filter((box) => box.picture === number);
    const image = Object.assign(new Image(), { src: url, alt: description });
    const enlarge = () => view(url, description, own, originals && name && `${originals}/${name}`);
    return button([withBoxes(image, own), page && element("small", "", `page ${page}`)], enlarge, `Enlarge: ${description}`);
  }));
}

// A long reply gives its answer at the end, so the middle is what folds away.
function passage(className, text) {
  const lines = text.split("\n");
  if (text.length <= LONG_TEXT && lines.length <= 12) return element("p", className, text);
  const start = lines.slice(0, 4).join("\n").slice(0, LONG_TEXT / 2), end = lines.slice(-4).join("\n").slice(-LONG_TEXT / 2);
  const more = button("… show all …", () => shown.replaceChildren(text));
  const shown = element("p", `${className} folded`, start, more, end);
  return shown;
}

function step({ kind, asked, text, images }) {
  const checkpoint = /^check(,|$)/.test(kind);
  return element("div", checkpoint ? "step checkpoint" : "step",
    element("h5", "", checkpoint ? kind.replace("check", "checkpoint") : kind),
    gallery(images, kind),
    asked && passage("asked", asked),
    text && passage("", text));
}

function cell({ name, written, first, correct, confidence, reason }) {
  const facts = [confidence && `confidence ${confidence}`, first && `repaired from ${first}`];
  return element("div", `step cell ${reason ? "doubted" : ""}`,
    element("h5", "", name, correct !== undefined && element("span", ["wrong", "right"][correct], [" wrong", " right"][correct])),
    element("p", "", written ?? "(absent)"),
    element("p", "note", facts.filter(Boolean).join(" · ")),
    reason && element("p", "", `To review: ${reason}`));
}

// A long trace would push all else off the screen, so it folds away behind its last picture.
function thinking(thoughts = [], unfolded) {
  const length = thoughts.reduce((sum, one) => sum + (one.text?.length ?? 0), 0);
  if (unfolded || (thoughts.length <= SHORT_TRACE && length <= LONG_TEXT / 2)) return thoughts.map(step);
  const pictured = thoughts.findLast((one) => one.images);
  const whole = element("details", "steps", element("summary", "", `Thoughts (${thoughts.length})`), thoughts.map(step));
  return [whole, pictured && step({ kind: pictured.kind, images: pictured.images })];
}

function outcome(result) {
  if (result.status !== "ok") return result.status;
  if (result.score === undefined) return "not graded";
  // A score just short of 1 must not read as the full one.
  return { 0: "wrong", 1: "right" }[result.score] ?? `score ${Math.min(result.score, 0.99).toFixed(2)}`;
}

function column(item, index) {
  const result = item.results[index];
  const name = element("b", styles[index], strategies[index]);
  if (!result) return element("div", "trace", element("h4", "", name), element("p", "note", "Not run."));
  const change = ["better", "worse"].find((kind) => filters[kind](result, item));
  const facts = [
    methods[result.method],
    result.confidence && `confidence ${result.confidence}`,
    result.judged && "graded by a judge model",
    result.cost,
  ];
  return element("div", `trace ${change ?? ""}`,
    element("h4", "", name, element("span", `chip ${TONES[change ?? result.score] ?? ""}`, change && `${change}: `, outcome(result))),
    !result.cells?.[1] && element("p", result.prediction?.length > 40 ? "prediction long" : "prediction", result.prediction),
    result.cells?.map(cell) ?? (result.missed && element("p", "note", `Wrong: ${result.missed.join(", ")}`)),
    thinking(result.thoughts, item.id === state.item),
    result.reasoning && step({ kind: "reasoning", text: result.reasoning }),
    result.reply && result.reply !== result.prediction && step({ kind: "reply", text: result.reply }),
    result.error && step({ kind: "error", text: result.error }),
    element("p", "note", facts.filter(Boolean).join(" · ")),
    result.calls && element("details", "", element("summary", "", "Calls"), result.calls.map(step)));
}

function boxesOf(item, shown) {
  const box = (label, kind) => ([picture, ...corners]) => ({ picture, corners, label, kind });
  const crops = shown.flatMap((index) => (item.results[index]?.crops ?? []).map(box(`crop of ${strategies[index]}`, "crop")));
  const places = shown.flatMap((index) => (item.results[index]?.cells ?? []).filter((one) => one.place)
    .map((one) => box(`${one.name} of ${strategies[index]}`, "value")(one.place)));
  return [...crops, ...places, ...(item.boxes ?? []).map(box("gold box", "truth"))];
}

function card(item, chosen) {
  const accepted = [item.answer, ...(item.accepted ?? [])];
  const choices = (item.choices ?? []).map((text, index) => {
    const letter = String.fromCharCode(65 + index);
    return element("li", accepted.includes(letter) ? "gold" : "", `${letter}. ${text}`);
  });
  const shown = strategies.map((_, index) => index).filter((index) => chosen < 0 || index === base || index === chosen);
  const link = Object.assign(element("a", "", item.id), { href: address({ item: item.id }), title: "A link to this item", onclick: keepPlace });
  const others = item.accepted ? `. Also accepted: ${item.accepted.join("; ")}` : "";
  return element("article", "item",
    element("div", "problem",
      gallery(item.images, `Image of item ${item.id}`, boxesOf(item, shown)),
      element("div", "",
        element("p", "note", link, [item.category, ...(item.files ?? [])].filter((text) => text && text !== item.id).map((text) => ` · ${text}`)),
        item.question && element("p", "question", item.question),
        element("ul", "", choices),
        element("p", "note", item.answer ? `Gold answer: ${item.answer}${others}` : "No gold answer"),
        item.evidencePages && element("p", "note", `Evidence on page ${item.evidencePages.join(", ")}`),
        item.lost && element("p", "note", `Images that were not found: ${item.lost}. Give their folder to mindseye grade with --images.`),
        item.unseen && element("p", "note", `Other pages, which are left out here: ${item.unseen}`))),
    element("div", "traces", shown.map((index) => column(item, index))));
}

function resultsOf(item, chosen) {
  return (chosen < 0 ? item.results ?? [] : [item.results?.[chosen]]).filter(Boolean);
}

function searchable(item, chosen) {
  const replies = resultsOf(item, chosen).flatMap((result) =>
    [result.reply, result.reasoning, result.error, ...(result.thoughts ?? []).map((one) => one.text)]);
  return (item.texts ??= {})[chosen] ??= [item.id, item.question, ...(item.choices ?? []), ...replies].join("\n").toLowerCase();
}

function passes(item, filter, chosen) {
  return filter === "all" || resultsOf(item, chosen).some((result) => filters[filter](result, item));
}

function address(wanted) {
  return `#items?${new URLSearchParams(Object.entries(wanted).filter(([name, value]) => value !== START[name]))}`;
}

function show() {
  const chosen = strategies.indexOf(state.strategy), words = state.search.trim().toLowerCase();
  const pool = items.filter((item) =>
    (!state.item || item.id === state.item) &&
    (!state.category || (item.category ?? noCategory) === state.category) &&
    (!words || searchable(item, chosen).includes(words)));
  for (const one of byId("filter").children) {
    one.setAttribute("aria-pressed", one.value === state.filter);
    one.lastChild.textContent = pool.filter((item) => passes(item, one.value, chosen)).length.toLocaleString("en");
  }
  const found = pool.filter((item) => passes(item, state.filter, chosen));
  const start = state.page * PAGE_SIZE, end = Math.min(start + PAGE_SIZE, found.length);
  byId("list").replaceChildren(...found.slice(start, end).map((item) => card(item, chosen)));
  byId("position").textContent = start < end ? `${start + 1} to ${end} of ${found.length.toLocaleString("en")}` : "No items match.";
  byId("previous").disabled = start === 0;
  byId("next").disabled = end >= found.length;
  byId("everything").hidden = !state.item;
}

function change(changes) {
  state = { ...state, page: "0", item: "", ...changes };
  history.replaceState(null, "", address(state));
  show();
}

function turn(pages) {
  change({ page: String(Number(state.page) + pages) });
  byId("items").scrollIntoView();
}

// Back returns to the entry that the reader left, whose address need not say what the list showed.
function keepPlace() {
  history.replaceState({ list: address(state), top: scrollY }, "");
}

function followAddress() {
  const left = history.state?.list ? history.state : null, hash = left?.list ?? location.hash;
  if (!hash.startsWith("#items?")) return;
  const given = new URLSearchParams(hash.slice("#items?".length));
  state = Object.fromEntries(Object.entries(START).map(([name, usual]) => [name, given.get(name) ?? usual]));
  if (!Object.hasOwn(filters, state.filter)) state.filter = START.filter;
  if (!/^\d+$/.test(state.page)) state.page = START.page;
  for (const id of FIELDS) byId(id).value = state[id];
  show();
  if (left) scrollTo(0, left.top);
  else byId("items").scrollIntoView();
}

function showExample() {
  const chosen = strategies.indexOf(advised);
  const better = chosen < 0 ? [] : items.filter((item) => passes(item, "better", chosen));
  const right = better.filter((item) => item.results[chosen].score === 1);
  const sure = right.filter((item) => !passes(item, "doubted", chosen));
  const example = sure.find((item) => item.results[chosen].crops) ?? sure[0] ?? right[0] ?? better[0];
  if (example) byId("example").append(element("h3", "", `An item on which ${advised} did better`), card(example, chosen));
}

const FIELDS = ["strategy", "category", "search"];
const always = strategies.length > 1 ? ["all", "better", "worse"] : ["all"];
for (const filter of Object.keys(filters)) {
  if (!always.includes(filter) && !items.some((item) => passes(item, filter, -1))) continue;
  byId("filter").append(Object.assign(element("button", "", `${filter} `, element("small")), { value: filter, onclick: () => change({ filter }) }));
}
strategies.forEach((name) => byId("strategy").add(new Option(name, name)));
const categories = [...new Set(items.map((item) => item.category ?? noCategory))].sort();
categories.forEach((name) => byId("category").add(new Option(name, name)));
byId("category").hidden = !items.some((item) => item.category);
for (const id of FIELDS) byId(id).oninput = () => change({ [id]: byId(id).value });
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
byId("everything").onclick = () => change({});
window.onhashchange = followAddress;
showExample();
show();
followAddress();
