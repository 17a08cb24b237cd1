// A column for each strategy, filled in as its thoughts and its answer arrive.

const ENDINGS = {
  ok: ["done"],
  unparsed: ["no answer", "The model replied, but its reply holds no answer of the kind that was asked for."],
  truncated: ["cut off", "The model reached its limit of words before it answered."],
};
const STEP_NAMES = { check: "checkpoint", text: "text read", zoom: "close-up", caption: "description" };
const TOOL_NAMES = {
  read: "the text reader", detect: "the object finder", segment: "the outline finder",
  depth: "the depth estimator", generate: "the image generator",
};
const LONGEST_UNFOLDED = { characters: 400, lines: 6 };

function showLoading(tools) {
  const names = tools.map((tool) => TOOL_NAMES[tool] ?? tool).join(" and ");
  byId("loading").textContent = names && `Loading ${names}. This happens once, and takes longer if it must be downloaded.`;
}

function passage(text) {
  const lines = text.split("\n"), words = text.split(/\s+/);
  if (text.length <= LONGEST_UNFOLDED.characters && lines.length <= LONGEST_UNFOLDED.lines) return element("p", "", text);
  const summary = `${words.join(" ").slice(0, 40)}… (${words.length} words)`;
  return element("details", "", element("summary", "", summary), element("p", "", text));
}

function whereItIs({ kind, regions }, asked) {
  return asked.map(({ file, preview }) => {
    const boxes = regions.filter((region) => region.image === preview.digest)
      .map(({ left, top, right, bottom }) => ({ label: STEP_NAMES[kind] ?? kind, kind: "crop", corners: [left, top, right, bottom] }));
    return boxes.length && picture(preview.url, `Where in ${file.name}`, boxes);
  });
}

// Thoughts of one kind in a row, such as the checks of several fields, share a heading.
function addThought(steps, thought, asked) {
  const { kind, text, images = [], pages = [] } = thought;
  const name = STEP_NAMES[kind] ?? kind.replaceAll("-", " ");
  const heading = name + (pages.length ? `, page${pages.length > 1 ? "s" : ""} ${pages.join(", ")}` : "");
  if (steps.lastChild?.firstChild.textContent !== heading) {
    steps.append(element("div", kind === "check" ? "step checkpoint" : "step", element("h5", "", heading)));
  }
  steps.lastChild.append(passage(text));
  if (images.length) {
    steps.lastChild.append(element("div", "sources", whereItIs(thought, asked), images.map(({ url }) => picture(url, name))));
  }
}

// A lone answer is shown above its cell already.
function cellRow([name, { written, confidence, review, reason, page }], named) {
  const facts = [confidence !== null && `${Math.floor(100 * confidence)}% sure`, page && `page ${page}`];
  return element("div", review ? "cell doubted" : "cell",
    element("p", "", named && [element("b", "", `${name}: `), written ?? element("i", "faint", "not there")],
      facts.filter(Boolean).map((fact) => element("span", "chip", fact))),
    reason && element("p", "reason", element("b", "", "To review: "), reason));
}

function markedPage({ url, page }) {
  return element("div", "", picture(url, page ? `Where it is on page ${page}` : "Where it is printed"), page && element("small", "faint", `page ${page}`));
}

function costOf({ tokens, images, flops, seconds }) {
  const counted = (count, unit) => count && `${count.toLocaleString("en")} ${unit}${count === 1 ? "" : "s"}`;
  const compute = flops && `${(flops / 1e12).toPrecision(2)} trillion operations`;
  const known = [counted(tokens, "token"), counted(images, "image"), compute, seconds && `${seconds.toFixed(1)} s`];
  return known.filter(Boolean).join(", ") || "Cost unknown";
}

class Column {
  state = element("span", "chip read", "thinking");
  answer = element("p", "prediction");
  steps = element("div", "steps");
  isOpen = true;

  constructor(strategy, question) {
    this.question = question;
    this.node = element("div", "trace", element("h4", "", strategy, this.state), this.answer, this.steps);
  }

  take(event) {
    if (event.error) return this.fail(troubleFrom(event.error));
    const { content, reasoning_content: reasoning } = event.choices[0].delta;
    for (const thought of event.thoughts ?? []) addThought(this.steps, thought, this.question.files);
    const isMoreThanTheAnswer = reasoning && reasoning.replace(content, "").trim().length > 1;
    if (isMoreThanTheAnswer) addThought(this.steps, { kind: "reasoning", text: reasoning });
    this.answer.append(content ?? "");
    if (event.status) this.finish(event);
  }

  finish({ answer, status, cells = {}, evidence = [], cost, answered_by: model, fallback_error: failure }) {
    const choice = /^[A-Z]$/.test(answer) && this.question.choices[answer.charCodeAt(0) - 65];
    if (choice) this.answer.textContent = `${answer}. ${choice}`;
    const rows = Object.entries(cells), named = this.question.fields.length > 0 || rows.some(([name]) => name !== "answer");
    const [ending, why] = ENDINGS[status], doubted = rows.filter(([, cell]) => cell.review).length;
    this.answer.hidden = named && rows.length > 0;
    this.answer.after(element("div", "",
      why && element("p", "reason", why),
      rows.map((row) => cellRow(row, named)),
      element("div", "evidence", evidence.map(markedPage)),
      model && element("p", "note answerer", `Answered by ${model}`),
      failure && explanation(new Trouble("The fallback failed, so this is the first model's reply.", { detail: failure })),
      element("p", "note cost", costOf(cost))));
    this.close(doubted ? `${named ? `${doubted} ` : ""}to review` : ending, doubted || why);
  }

  fail(error) {
    const isStopped = error.name === "AbortError";
    if (!isStopped) this.answer.after(explanation(error));
    this.answer.hidden = !this.answer.textContent;
    this.close(isStopped ? "stopped" : "failed", !isStopped);
  }

  close(word, isBad) {
    Object.assign(this.state, { className: isBad ? "chip hurts" : "chip", textContent: word });
    this.isOpen = false;
  }
}

function showQuestion({ text, choices, fields, files: asked }) {
  const names = asked.map(({ file, chosen }) => file.name + (chosen && `, pages ${chosen}`)).join("; ") || "No image";
  byId("asked").replaceChildren(
    ...asked.slice(0, 4).map(({ file, preview }) => picture(preview.url, file.name)),
    element("div", "",
      element("p", "question", text || fields.join(", ")),
      element("p", "note", choices.map((choice, index) => `${String.fromCharCode(65 + index)}. ${choice}`).join("  ·  ")),
      element("p", "note", names)));
  byId("results").classList.remove("stale");
  byId("results").hidden = false;
  byId("changed").hidden = true;
}

async function showAnswers(question, strategies, response) {
  const columns = new Map(strategies.map((strategy) => [strategy, new Column(strategy, question)]));
  showQuestion(question);
  byId("traces").replaceChildren(...[...columns.values()].map((column) => column.node));
  byId("results").scrollIntoView({ block: "nearest" });
  let cause = new Trouble("The server stopped before the answer came. Try again.");
  try {
    for await (const event of jsonLines(response)) {
      if (event.loading) showLoading(event.loading);
      else columns.get(event.strategy).take(event);
    }
  } catch (error) {
    cause = error;
  }
  showLoading([]);
  for (const column of columns.values()) if (column.isOpen) column.fail(cause);
}
