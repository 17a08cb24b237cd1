// The form: its key, its strategies, and asking.

const USUAL_STRATEGIES = ["direct", "auto"];
let running = new AbortController();

function listStrategies(models) {
  const usual = USUAL_STRATEGIES.flatMap((name) => models.filter(({ id }) => id === name));
  const first = usual.length > 1 ? usual : models.filter(({ id }) => id !== "plain").slice(0, 4);
  const row = (model) => element("label", "strategy",
    Object.assign(element("input"), { type: "checkbox", value: model.id, checked: first.includes(model) }),
    element("span", "", element("b", "", model.id), ` ${withoutBackticks(model.description)}`));
  byId("strategies").append(...first.map(row));
  byId("others").append(...models.filter((model) => !first.includes(model)).map(row));
  byId("more").hidden = false;
}

async function connect() {
  const { data: models } = await (await call("v1/models")).json();
  const { root, fallback } = models.at(-1);
  byId("model").textContent = root + (fallback ? `, which passes doubtful answers to ${fallback}` : "");
  if (!byId("strategies").children.length) listStrategies(models);
  byId("key-trouble").replaceChildren();
  checkFiles();
}

// People often type the letters too, and the server adds its own.
function choicesTyped() {
  const lines = byId("choices").value.split("\n").map((line) => line.trim()).filter(Boolean);
  const label = (index) => new RegExp(`^\\(?${String.fromCharCode(65 + index % 26)}[.):]\\s+`, "i");
  return lines.every((line, index) => label(index).test(line)) ? lines.map((line, index) => line.replace(label(index), "")) : lines;
}

async function typedQuestion() {
  const checked = await checkedFiles();
  const fields = byId("fields").value.split(",").map((field) => field.trim()).filter(Boolean);
  return checked && { text: byId("question").value.trim(), choices: choicesTyped(), fields, files: checked };
}

// It is asked by itself, so the form keeps whatever the user has put there.
async function exampleQuestion() {
  const { question, choices, url, preview } = await (await call("example")).json();
  return { text: question, choices, fields: [], files: [{ file: { name: "An example" }, url, preview, chosen: "" }] };
}

function requestFor({ text, choices, fields, files: asked }) {
  const parts = asked.map(({ url, chosen }) => ({ type: "file", file: { file_data: url + (chosen && `#page=${chosen}`) } }));
  return JSON.stringify({ model: "", messages: [{ role: "user", content: [...parts, { type: "text", text }] }], choices, fields });
}

async function ask(makeQuestion) {
  running.abort();
  const { signal } = running = new AbortController();
  byId("stop").disabled = false;
  try {
    await connect();
    const question = await makeQuestion();
    if (!question) return;
    const strategies = [...document.querySelectorAll(".strategy :checked")].map((box) => box.value);
    if (!strategies.length) throw new Trouble("Choose at least one strategy.");
    const query = new URLSearchParams(strategies.map((name) => ["strategy", name]));
    await showAnswers(question, strategies, await call(`ask?${query}`, { method: "POST", body: requestFor(question), signal }));
  } finally {
    if (signal === running.signal) byId("stop").disabled = true;
  }
}

// Each message stands beside what must be mended, and is brought onto the screen.
function complain(error) {
  if (error.name === "AbortError") return;
  const place = byId(error.code === "key" ? "key-trouble" : "problem");
  place.replaceChildren(explanation(error));
  place.scrollIntoView({ block: "nearest" });
}

const asking = (makeQuestion) => (event) => {
  event.preventDefault();
  byId("problem").replaceChildren();
  ask(makeQuestion).catch(complain);
};
byId("form").onsubmit = asking(typedQuestion);
byId("example").onclick = asking(exampleQuestion);
byId("stop").onclick = () => running.abort();

// A key is tried as it is typed, but called wrong only once it is finished.
byId("key").oninput = () => connect().catch(() => {});
byId("key").onchange = () => connect().catch(complain);
connect().catch((error) => error.code === "key" ? byId("key").focus() : complain(error));
