// Calls to the command that serves this page.
const UNREACHABLE = "The command has stopped. All that you accepted is saved. Run mindseye review again, and this page goes on.";

async function ask(path, body) {
  const options = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const reply = await fetch(PREFIX + path, options).catch(() => Promise.reject(new Error(UNREACHABLE)));
  const said = await reply.json().catch(() => null);
  if (!reply.ok || !said) throw new Error(said?.error?.message ?? "The command failed. Its terminal has the cause.");
  return said;
}

// What this tab must not lose in a reload: half-typed text, and what can be undone.
const kept = {
  get: (name) => JSON.parse(sessionStorage.getItem(`${PREFIX} ${name}`)),
  set: (name, value) => sessionStorage.setItem(`${PREFIX} ${name}`, JSON.stringify(value)),
  drop: (name) => sessionStorage.removeItem(`${PREFIX} ${name}`),
};
