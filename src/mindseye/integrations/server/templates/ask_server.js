// Calls to the server, and its errors in words for the person at the page.

// The server's own messages name flags and parts of the request, so these stand before them.
const REFUSALS = {
  body_too_large: "That is more than the server takes at once. Use smaller files, or fewer.",
  context_length_exceeded: "That is more than the model can read at once. Use fewer images or pages, or a shorter question.",
  foreign_origin: "The server does not answer at this address. Open the address that it printed when it started.",
  image_too_large: "The image is too large. Scale it down.",
  internal_error: "Something went wrong in the server.",
  model_error: "The model, or a tool that it needs, failed. Try again.",
  model_not_found: "The server no longer offers these strategies. Reload the page.",
  queue_full: "The server is busy. Try again in a moment.",
  unsupported_parameter: "The strategy plain cannot fill in fields. Untick it, or ask a question instead.",
};
const REWORDED = [
  [/^--fields: /, "Check the fields: "],
  [/--fields/, "fields"],
  [/^Cannot read (choices|fields): List should have at most (\d+).*/, "Give at most $2 $1."],
  [/Name fewer, as in .*/, "Choose fewer pages."],
  [/^The request('s)?/, "The question$1"],
];
const TERMINAL_WORDS = /(^|\s)--?[a-z]|`|\bpip install\b/;

class Trouble extends Error {
  constructor(message, { code, detail } = {}) {
    super(message);
    Object.assign(this, { code, detail });
  }
}

const withoutBackticks = (text) => text.replaceAll("`", "");

function troubleFrom({ code, message }) {
  if (code in REFUSALS) return new Trouble(REFUSALS[code], { code, detail: message });
  const reworded = REWORDED.reduce((text, [from, to]) => text.replace(from, to), message);
  if (TERMINAL_WORDS.test(reworded)) return new Trouble("The server cannot do this as it was asked.", { code, detail: message });
  return new Trouble(reworded, { code });
}

function forOperator(detail) {
  return element("details", "", element("summary", "", "For whoever runs the server"), withoutBackticks(detail));
}

function explanation(error, lead = "") {
  return element("div", "trouble", element("p", "", lead + error.message), error.detail && forOperator(error.detail));
}

function unreachable(error) {
  if (error.name === "AbortError") throw error;
  throw new Trouble("The server cannot be reached. Check that it is still running, and try again.");
}

async function call(path, options = {}) {
  const key = byId("key").value.trim();
  const wrongKey = new Trouble("That key is wrong. Enter the one that the server was started with.", { code: "key" });
  if (/[^ -~]/.test(key)) throw wrongKey;
  const response = await fetch(path, { ...options, headers: { Authorization: `Bearer ${key}` } }).catch(unreachable);
  if (response.ok) return response;
  if (response.status === 401) {
    byId("key-field").hidden = false;
    throw key ? wrongKey : new Trouble("Enter the server's key.", { code: "key" });
  }
  const body = await response.json().catch(() => null);
  throw troubleFrom(body?.error ?? { code: "internal_error", message: `It answered with status ${response.status}.` });
}

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", read; !(read = await reader.read().catch(unreachable)).done;) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
