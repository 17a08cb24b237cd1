"use strict";
const FIRST_CHOSEN = ["direct", "caption", "zoom"];
const byId = (id) => document.getElementById(id);
let images = Promise.resolve([]);
let running = new AbortController();

// Strings given to append stay text, whatever markup they hold.
function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function picture(src, alt) {
  return Object.assign(new Image(), { src, alt });
}

function complain(message) {
  Object.assign(byId("problem"), { textContent: message, hidden: !message });
}

async function call(path, options = {}) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${byId("key").value}` };
  const response = await fetch(path, { ...options, headers });
  if (response.status === 401) byId("key-field").hidden = false;
  if (!response.ok) throw new Error(response.status === 401 ? "Enter the server's key." : (await response.json()).error.message);
  return response;
}

async function listStrategies() {
  const { data } = await (await call("v1/models")).json();
  complain("");
  byId("model").textContent = data[0].root;
  const chosen = data.some(({ id }) => FIRST_CHOSEN.includes(id)) ? FIRST_CHOSEN : data.map(({ id }) => id);
  byId("strategies").replaceChildren(...data.map(({ id }) => {
    const button = Object.assign(make("button", "", id), { type: "button", ariaPressed: chosen.includes(id) });
    button.onclick = () => { button.ariaPressed = button.ariaPressed !== "true"; };
    return button;
  }));
}

function take(files) {
  if (!files.length) return;
  images = Promise.all([...files].map((file) => new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: () => reject(reader.error) });
    reader.readAsDataURL(file);
  })));
  images.then((urls) => byId("shown").replaceChildren(...urls.map((url) => picture(url, "Your image"))), (error) => complain(error.message));
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", read; !(read = await reader.read()).done;) {
    const parts = (rest + read.value).split("\n\n");
    rest = parts.pop();
    for (const part of parts) if (part !== "data: [DONE]") yield JSON.parse(part.slice("data: ".length));
  }
}

function step(label, text, pictures = []) {
  const buttons = pictures.map(({ url }) => Object.assign(make("button", "", picture(url, label)), {
    onclick() {
      byId("viewer").replaceChildren(picture(url, label));
      byId("viewer").showModal();
    },
  }));
  return make("div", "step", make("h5", "", label), make("p", "", text), make("div", "pictures", ...buttons));
}

function costOf(cost) {
  const amounts = [[cost.tokens, "tokens"], [cost.images, "images"], [cost.flops && cost.flops / 1e9, "GFLOP"]];
  const known = amounts.filter(([value]) => value).map(([value, unit]) => `${Math.round(value).toLocaleString("en")} ${value === 1 ? unit.replace(/s$/, "") : unit}`);
  return [...known, ...(cost.seconds ? [`${cost.seconds.toFixed(1)} s`] : [])].join(", ") || "Cost unknown";
}

async function think(model, request, signal) {
  const state = make("span", "chip read", "thinking"), answer = make("p", "prediction"), cost = make("p", "note cost");
  const column = make("div", "trace", make("h4", "", model, state), answer, cost);
  byId("traces").append(column);
  try {
    const body = JSON.stringify({ ...request, model, stream: true });
    for await (const event of events(await call("v1/chat/completions", { method: "POST", body, signal }))) {
      if (event.error) throw new Error(event.error.message);
      const { delta } = event.choices[0];
      for (const thought of event.thoughts ?? []) column.append(step(thought.kind, thought.text, thought.images));
      if (delta.reasoning_content) column.append(step("reasoning", delta.reasoning_content));
      answer.append(delta.content ?? "");
      if (!event.cost) continue;
      const choice = event.answer && request.choices[event.answer.charCodeAt(0) - 65];
      if (choice && answer.textContent !== event.answer) column.append(step("reply", answer.textContent));
      if (choice) answer.textContent = `${event.answer}. ${choice}`;
      cost.textContent = costOf(event.cost);
      Object.assign(state, { className: "chip", textContent: event.status === "ok" ? "done" : event.status });
    }
  } catch (error) {
    Object.assign(state, { className: "chip hurts", textContent: signal.aborted ? "stopped" : "error" });
    if (!signal.aborted) cost.textContent = error.message;
  }
}

byId("form").onsubmit = async (event) => {
  event.preventDefault();
  const chosen = [...document.querySelectorAll("#strategies [aria-pressed=true]")].map((button) => button.textContent);
  complain(chosen.length ? "" : "Choose at least one strategy.");
  running.abort();
  const { signal } = running = new AbortController();
  const content = [...(await images).map((url) => ({ type: "image_url", image_url: { url } })), { type: "text", text: byId("question").value }];
  const choices = byId("choices").value.split("\n").map((line) => line.trim()).filter(Boolean);
  byId("traces").replaceChildren();
  byId("results").hidden = byId("stop").disabled = !chosen.length;
  await Promise.all(chosen.map((model) => think(model, { messages: [{ role: "user", content }], choices }, signal)));
  if (signal === running.signal) byId("stop").disabled = true;
};
byId("stop").onclick = () => running.abort();
byId("viewer").onclick = () => byId("viewer").close();
byId("files").onchange = (event) => take(event.target.files);
document.onpaste = (event) => take(event.clipboardData.files);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  take(event.dataTransfer.files);
};
byId("key").onchange = () => listStrategies().catch((error) => complain(error.message));
byId("key").onchange();
