// The flow from row to row. Text from files and models only ever enters the page as text nodes.
const POLL_MS = 1000, UNDOS_KEPT = 500;
// A phone's keyboard would cover the page, so there a cell waits for a tap.
const hasKeyboard = matchMedia("(hover: hover)").matches || !navigator.maxTouchPoints;
const picture = new Picture((words, adds) => current?.fill(adds ? `${current.box.value} ${textOf(words)}`.trim() : textOf(words)));
let state = { next: [] }, row = null, cells = [], current = null, failure = null;
let waiting = Promise.resolve(), moving = 0;

// One thing at a time, so that each is sent with what the one before left.
function inTurn(work) {
  waiting = waiting.then(work).catch(fail);
  return waiting;
}

// Keys that come while the row changes are dropped: they would vouch for a row that was never seen.
async function move(work) {
  if (moving) return;
  setMoving(1);
  await inTurn(() => { failure = null; return work(); });
  setMoving(-1);
}

// The row may be changed from elsewhere between a key and its turn.
function onThisRow(work) {
  const shown = row;
  return move(() => row === shown && work());
}

function setMoving(step) {
  moving += step;
  byId("row").ariaBusy = moving > 0;
  for (const { box } of cells) box.readOnly = moving > 0;
}

function fail(error) {
  failure = error.message;
  showProblem();
}

function showProblem() {
  const message = failure ?? (state.fault && `${state.fault} Your changes are kept, and go into the sheet as soon as they can.`);
  byId("problem").hidden = !message;
  say("problem", message ?? "");
  if (failure === UNREACHABLE) say("saving", "Not connected");
}

function take(newState) {
  state = newState;
  showProgress(state);
  showProblem();
  byId("undo").disabled = byId("undo-last").disabled = !kept.get("undos")?.length;
}

function remember(number) {
  if (number) kept.set("undos", [...kept.get("undos") ?? [], number].slice(-UNDOS_KEPT));
}

async function open(id, { remembered = true } = {}) {
  const opened = id ? await ask(`/rows/${id}`) : null;
  if (opened?.pages) await loadPage(opened, opened.page).catch(() => {});
  if (location.hash !== (id ? `#${id}` : "")) history[remembered ? "pushState" : "replaceState"](null, "", id ? `#${id}` : "/");
  [row, cells, current] = [opened, [], null];
  byId("row").hidden = byId("picture").hidden = !row;
  byId("done").hidden = Boolean(row);
  if (!row) return showDone();
  await picture.show(row);
  showRow();
  loadAhead();
}

function showRow() {
  say("name", row.name);
  say("question", row.question ?? "");
  showFacts();
  byId("notes").replaceChildren(...row.notes.map((note) => element("p", "warning", note)));
  cells = row.cells.map((spec, index) => new Cell(row, spec, index, { picture, onfocus: makeCurrent, onchange }));
  byId("cells").replaceChildren(...cells.map((cell) => cell.node));
  byId("side").scrollTop = 0;
  scrollTo(0, 0);
  const first = cells.find((cell) => cell.isChanged) ?? cells.find((cell) => cell.reason || cell.conflict) ?? cells[0];
  if (hasKeyboard) first.box.focus();
  makeCurrent(first);
  showCloseUps();
}

function showCloseUps() {
  for (const cell of cells) cell.showCloseUp().catch(() => {}); // The picture itself says what failed.
}

function showFacts() {
  const facts = [row.confidence !== null && `confidence ${row.confidence.toFixed(2)}`, row.answeredBy && `by ${row.answeredBy}`];
  byId("facts").replaceChildren(element("span", `chip ${row.kind}`, KINDS[row.kind]), ...facts.filter(Boolean).map((text) => element("span", "chip", text)));
}

function showDone() {
  const { rows, checked, skipped } = state;
  say("done-title", checked < rows ? "Only skipped rows are left." : rows === 1 ? "The row is checked." : `All ${figure(rows)} rows checked.`);
  Object.assign(byId("resume"), { hidden: !skipped, textContent: `Go to the ${figure(skipped)} skipped` });
  byId(skipped ? "resume" : "done-title").focus();
}

function makeCurrent(cell) {
  if (cell === current) return;
  current = cell;
  for (const one of cells) one.node.classList.toggle("current", one === cell);
  picture.point(cell);
}

async function loadAhead() {
  for (const id of state.next.filter((one) => one !== row.id).slice(0, 2)) {
    await ask(`/rows/${id}`).then((next) => next.pages && loadPage(next, next.page)).catch(() => {});
  }
}

const goOn = () => open(state.next.find((id) => id !== row?.id));

// With `whole`, the person vouches for every cell. Gives whether all went in as it was typed.
async function send(changed, whole) {
  const texts = Object.fromEntries(changed.map((cell) => [cell.name, cell.box.value]));
  const seen = Object.fromEntries(cells.map((cell) => [cell.name, cell.value]));
  const said = await ask(`/rows/${row.id}/check`, { seen, texts, whole });
  if (said.faults) {
    const faulty = cells.filter((cell) => Object.hasOwn(said.faults, cell.name));
    if (whole) faulty[0].focus();
    for (const cell of faulty) cell.judge(said.faults[cell.name]);
    return false;
  }
  remember(said.number);
  take(said.state);
  for (const cell of changed) cell.saved(said.row.values[cell.name], texts[cell.name]);
  Object.assign(row, said.row, { confidence: null });
  showFacts();
  const isAsSeen = cells.every((cell) => cell.value === row.values[cell.name]);
  if (row.kind !== "conflict" && (whole || isAsSeen)) return true;
  await open(row.id);
  return false;
}

// A cell may still be putting a picked word into its type's form.
const onchange = (ready) => inTurn(() => Promise.resolve(ready).then(saveChanges));

async function saveChanges() {
  const changed = cells.filter((cell) => cell.isChanged && cell.box.ariaInvalid !== "true");
  // Changing one cell does not settle the conflict of another.
  if (changed.length && cells.every((cell) => !cell.conflict || cell.isChanged)) await send(changed, false);
}

async function accept() {
  if (!row.isAnswered && !row.isWarned && cells.every((cell) => !cell.box.value)) {
    row.isWarned = true;
    throw new Error("The model gave no answer here. Fill in the cells, or accept again to say that nothing is there.");
  }
  if (!await send(cells.filter((cell) => cell.isChanged), true)) return;
  say("last", `${KINDS[row.kind]} ${row.name}.`);
  await goOn();
}

async function skip() {
  const said = await ask(`/rows/${row.id}/skip`, {});
  remember(said.number);
  take(said.state);
  say("last", `Skipped ${row.name}.`);
  await goOn();
}

async function undo() {
  const numbers = kept.get("undos") ?? [];
  if (!numbers.length) return say("last", "There is nothing to undo.");
  const said = await ask(`/undo/${numbers.pop()}`, {});
  kept.set("undos", numbers);
  take(said.state);
  if (said.id) await open(said.id);
  say("last", said.id ? "Undone." : "That was undone already, or its row is gone.");
}

// Another tab, `predict` or a spreadsheet may have changed the sheet.
async function poll() {
  const before = state.revision, now = await ask("/state");
  if (failure === UNREACHABLE) failure = null;
  take(now);
  if (now.revision === before || moving) return;
  if (!row) return now.next.length > now.skipped ? open(now.next[0]) : showDone();
  const fresh = await ask(`/rows/${row.id}`).catch(() => null);
  if (fresh && fresh.kind === row.kind && cells.every((cell) => cell.value === fresh.values[cell.name])) return;
  if (fresh && cells.some((cell) => cell.isChanged)) return;
  say("last", fresh ? "This row was just changed elsewhere." : `${row.name} is no longer in the sheet.`);
  await open(fresh ? row.id : now.next[0], { remembered: false });
}

function stepCell(step) {
  cells[(cells.indexOf(current) + step + cells.length) % cells.length].focus();
}

const find = makeFinder((id) => move(() => open(id)), fail);
const ANYWHERE = {
  "Ctrl z": () => (current?.isChanged ? current.revert() : move(undo)),
  "Ctrl k": find,
  F1: () => byId("keys").showModal(),
};
const ON_A_ROW = {
  "Shift Enter": () => onThisRow(skip),
  PageDown: () => picture.leaf(1),
  PageUp: () => picture.leaf(-1),
  "Alt ArrowUp": () => picture.stage.scale(1.5),
  "Alt ArrowDown": () => picture.stage.scale(1 / 1.5),
  "Alt r": () => picture.turn().then(showCloseUps),
};
const IN_A_CELL = {
  Escape: () => current.revert(),
  "Alt Enter": () => document.execCommand("insertText", false, "\n"),
};
const IN_ONE_LINE = { ArrowDown: () => stepCell(1), ArrowUp: () => stepCell(-1) };

addEventListener("keydown", (event) => {
  if (event.isComposing || event.getModifierState("AltGraph") || document.querySelector("dialog[open]")) return;
  const { target } = event, isInCell = target === current?.box;
  if (isInCell && !moving && current.options.handles(event)) return event.preventDefault();
  // Another alphabet, or a Mac's Option, gives other letters for the same keys.
  const key = /^[a-z]$/i.test(event.key) ? event.key.toLowerCase() : /^Key(.)$/.exec(event.code)?.[1].toLowerCase() ?? event.key;
  const chord = [(event.ctrlKey || event.metaKey) && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift", key].filter(Boolean).join(" ");
  const action = {
    ...ANYWHERE,
    ...row && ON_A_ROW,
    ...row && !target.matches("button, input") && { Enter: () => onThisRow(accept) },
    ...isInCell && IN_A_CELL,
    ...isInCell && !target.value.includes("\n") && IN_ONE_LINE,
  }[chord];
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not accept row after row.
  if (!event.repeat || !["Enter", "z"].includes(key)) action();
});

for (const id of ["actions", "tools"]) byId(id).onmousedown = (event) => event.target.closest("button") && event.preventDefault();
byId("row").onsubmit = (event) => {
  event.preventDefault();
  onThisRow(accept);
};
byId("absent").onclick = () => current.fill("");
byId("skip").onclick = () => onThisRow(skip);
byId("undo").onclick = byId("undo-last").onclick = ANYWHERE["Ctrl z"];
byId("resume").onclick = () => move(goOn);
byId("turn").onclick = ON_A_ROW["Alt r"];
byId("find").onclick = find;
byId("help").onclick = ANYWHERE.F1;

function followAddress() {
  const named = /^#([0-9a-f]+)$/.exec(location.hash)?.[1], next = () => open(state.next[0], { remembered: false });
  return named ? open(named).catch(next) : next();
}

addEventListener("popstate", () => inTurn(followAddress));
move(async () => {
  take(await ask("/state"));
  await followAddress();
}).then(async () => {
  for (;;) {
    await new Promise((done) => { setTimeout(done, POLL_MS); });
    await inTurn(poll);
  }
});
