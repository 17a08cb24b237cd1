// The user's images and documents.

// A file stays listed through any other trouble, such as a missing key, and is checked later.
const FAULTS_OF_A_FILE = ["unreadable", "invalid_request", "body_too_large", "image_too_large"];
// Each has its `file` and the pages `chosen`. Once checked, it has a data `url` and the server's `preview`.
let files = [];
let checking = Promise.resolve();

function picture(src, label, boxes = []) {
  const image = Object.assign(new Image(), { src, alt: label });
  return element("div", "pictures", button(withBoxes(image, boxes), () => view(src, label, boxes), `Enlarge: ${label}`));
}

function markAnswersStale() {
  byId("changed").hidden = false;
  byId("results").classList.add("stale");
}

function pageChooser(entry) {
  const input = Object.assign(element("input"), {
    placeholder: `1-${entry.preview.pages}`,
    pattern: "\\s*(\\d+(\\s*[\\-–]\\s*\\d+)?)?\\s*",
    title: "One page, or a range such as 2-5",
  });
  input.oninput = () => {
    entry.chosen = input.value.replace(/\s/g, "").replace("–", "-");
    markAnswersStale();
  };
  return element("label", "", `Pages, of ${entry.preview.pages}`, input);
}

function setFiles(changed) {
  for (const entry of files) if (!changed.includes(entry)) entry.figure.remove();
  files = changed;
  files.forEach((entry, index) => { entry.title.textContent = `${index + 1}. ${entry.file.name}`; });
}

function listed(file) {
  const entry = { file, chosen: "", title: element("span"), state: element("p", "note", "Opening…") };
  const remove = () => {
    setFiles(files.filter((other) => other !== entry));
    markAnswersStale();
  };
  entry.figure = element("figure", "", entry.state,
    element("figcaption", "", entry.title, button("Remove", remove, `Remove ${file.name}`)));
  byId("shown").append(entry.figure);
  return entry;
}

async function opened(file) {
  const url = await new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Trouble("It is a folder, or cannot be read. Add the images themselves.", { code: "unreadable" }));
    reader.readAsDataURL(file);
  });
  return { url, preview: await (await call("preview", { method: "POST", body: file })).json() };
}

async function check(entry) {
  try {
    Object.assign(entry, await opened(entry.file));
    entry.state.replaceWith(picture(entry.preview.url, entry.file.name));
    if (entry.preview.pages > 1) entry.figure.append(pageChooser(entry));
    markAnswersStale();
  } catch (error) {
    if (!FAULTS_OF_A_FILE.includes(error.code)) {
      entry.state.textContent = error.code === "key" ? "Waiting for the key" : "Waiting for the server";
      entry.trouble = error;
      return;
    }
    setFiles(files.filter((other) => other !== entry));
    byId("refused").append(explanation(error, `${entry.file.name} was not added. `));
    byId("refused").scrollIntoView({ block: "nearest" });
  }
}

// One at a time, which leaves the browser's few connections free.
function checkFiles() {
  return checking = checking.then(async () => {
    for (const entry of files) if (!entry.preview && files.includes(entry)) await check(entry);
  });
}

function add(added) {
  if (!added.length) return;
  byId("refused").replaceChildren();
  setFiles([...files, ...added.map(listed)]);
  checkFiles();
}

// Null if one was refused just now: the question is not asked without it.
async function checkedFiles() {
  const refusals = byId("refused").children.length;
  await checkFiles();
  const waiting = files.find((entry) => !entry.preview);
  if (waiting) return waiting.trouble ? Promise.reject(waiting.trouble) : checkedFiles();
  return byId("refused").children.length > refusals ? null : files;
}

byId("files").onchange = ({ target }) => {
  add([...target.files]);
  target.value = "";
};
document.onpaste = (event) => add([...event.clipboardData.files]);
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  if (event.dataTransfer.files.length) event.preventDefault();
  add([...event.dataTransfer.files]);
};
