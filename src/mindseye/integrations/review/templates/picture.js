// The row's file: its pages, the marks of its values, and the words that fill a cell.
const LINE_PIXELS = 24, PAGES_KEPT = 12;
const pagesLoaded = new Map();

function loadPage(row, at, turn = 0) {
  const address = `/rows/${row.id}/pages/${at}`, key = `${address} ${turn} ${row.sight}`;
  if (!pagesLoaded.has(key)) {
    pagesLoaded.set(key, ask(`${address}?turn=${turn}`).then(async (page) => {
      const src = `${PREFIX}${address}/${page.digest}.jpg?turn=${page.turn}`;
      const image = Object.assign(new Image(), { src });
      await image.decode().catch(() => Promise.reject(new Error("This page of the file cannot be shown.")));
      return { ...page, src, image, words: page.lines.flatMap((line) => line.map((word) => Object.assign(word, { line }))) };
    }));
    pagesLoaded.get(key).catch(() => pagesLoaded.delete(key));
    if (pagesLoaded.size > PAGES_KEPT) pagesLoaded.delete(pagesLoaded.keys().next().value);
  }
  return pagesLoaded.get(key);
}

const textOf = (words) => words.map((word) => word.text).join(" ");

function around(boxes) {
  const edge = (side, pick) => boxes.reduce((best, { corners }) => pick(best, corners[side]), boxes[0].corners[side]);
  return [edge(0, Math.min), edge(1, Math.min), edge(2, Math.max), edge(3, Math.max)];
}

class Picture {
  stage = new Stage();
  page = null;
  #turns = {};
  #wanted = null;
  #cell = null;

  constructor(onpick) {
    this.onpick = onpick;
    const { stage } = this;
    byId("picture").prepend(stage.node);
    byId("zoom").append(...stage.buttons());
    stage.node.addEventListener("pointerdown", (event) => this.#press(event), { capture: true });
    stage.node.onmousedown = (event) => event.preventDefault(); // The cell keeps the focus.
    stage.onzoom = () => this.#sharpen();
    byId("page-before").onclick = () => this.open(this.at - 1);
    byId("page-after").onclick = () => this.open(this.at + 1);
    byId("page").onchange = ({ target }) => this.open(Math.min(Math.max(Math.round(target.value), 1), this.row.pages) - 1);
  }

  async show(row) {
    [this.row, this.#turns, this.#cell] = [row, {}, null];
    byId("pager").hidden = row.pages < 2;
    byId("tools").hidden = !row.pages;
    if (row.pages) await this.open(row.page);
    else this.#fail("There is no picture to show.");
  }

  load(at) {
    return loadPage(this.row, at, this.#turns[at]);
  }

  async open(at) {
    if (at < 0 || at >= this.row.pages) return;
    this.at = at;
    const loading = this.#wanted = this.load(at);
    const page = await loading.catch((error) => error);
    if (loading !== this.#wanted) return;
    Object.assign(byId("page"), { value: at + 1, max: this.row.pages });
    byId("pages").textContent = `of ${this.row.pages}${page.number && page.number !== at + 1 ? ` (${page.number} in its file)` : ""}`;
    if (page instanceof Error) this.#fail(page.message);
    else this.#draw(page);
  }

  turn() {
    this.#turns[this.at] = ((this.#turns[this.at] ?? 0) + 270) % 360;
    return this.open(this.at);
  }

  // By most of a screen, and at the page's end to the next.
  async leaf(step) {
    const { node } = this.stage, before = node.scrollTop, { at } = this;
    node.scrollBy(0, step * 0.8 * node.clientHeight);
    if (Math.abs(node.scrollTop - before) >= 1) return;
    await this.open(at + step);
    if (this.at !== at) node.scrollTop = step > 0 ? 0 : node.scrollHeight;
  }

  async point(cell) {
    this.#cell = cell;
    if (cell.page !== null && cell.page !== this.at) await this.open(cell.page);
    else if (this.page) this.#pointOut();
  }

  light(words = []) {
    const lit = new Set(words);
    for (const word of this.page?.words ?? []) word.node.classList.toggle("chosen", lit.has(word));
  }

  #fail(message) {
    this.page = this.#wanted = null;
    this.stage.node.hidden = true;
    Object.assign(byId("no-picture"), { hidden: false, textContent: message });
  }

  #draw(page) {
    const { stage, row } = this, isDoubted = (name) => row.cells.some((cell) => cell.name === name && cell.reason);
    const boxes = page.marks.map(({ name, corners }) => ({
      corners,
      label: name === "answer" ? "" : name,
      kind: isDoubted(name) ? "doubted" : "",
    }));
    [this.page, this.isSharp, stage.node.hidden, byId("no-picture").hidden] = [page, !page.isLarge, false, true];
    stage.show(Object.assign(page.image, { alt: `${row.name}, page ${page.number ?? this.at + 1}` }), boxes);
    for (const word of page.words) {
      word.node = placed(Object.assign(element("span", "word"), { title: word.text, ariaHidden: true }), word.corners);
      stage.frame.append(word.node);
    }
    stage.node.classList.toggle("worded", page.words.length > 0);
    byId("words").textContent = page.words.length
      ? "Click a word, or drag over some, to fill the cell." : "No text was read here, so there are no words to click.";
    this.#makeLegible();
    this.#placeTags();
    this.#pointOut();
  }

  // A page of text is enlarged until its print is easy to read, or its lines fill the width.
  #makeLegible() {
    const { stage, page: { words, image } } = this;
    if (words.length < 20) return;
    const heights = words.map(({ corners }) => corners[3] - corners[1]).sort((a, b) => a - b);
    const [left, top, right] = around(words), legible = LINE_PIXELS / heights[heights.length >> 1] * image.naturalWidth / image.naturalHeight;
    stage.scaleToWidth(Math.min(legible, (stage.node.offsetWidth - 20) / Math.min(1, right - left + 0.06)));
    stage.node.scrollTo(stage.frame.offsetWidth * (left + right) / 2 - stage.node.clientWidth / 2, stage.frame.offsetHeight * top - 40);
  }

  // Each goes to the side of its box where it hides the fewest words.
  #placeTags() {
    const { stage, page: { words } } = this, room = Math.max(0, (stage.node.clientWidth / stage.frame.offsetWidth - 1) / 2);
    for (const tag of stage.frame.querySelectorAll(".box span")) {
      const hidden = (side) => {
        tag.className = side;
        const { left, top, right, bottom } = tag.getBoundingClientRect();
        const [x0, y0] = stage.shareAt({ clientX: left, clientY: top + 3 }), [x1, y1] = stage.shareAt({ clientX: right, clientY: bottom - 3 });
        if (x0 < -room || x1 > 1 + room || y0 < 0) return words.length + 1;
        return words.filter(({ corners }) => corners[0] < x1 && x0 < corners[2] && corners[1] < y1 && y0 < corners[3]).length;
      };
      const sides = ["after", "before", "above", "below"], counts = sides.map(hidden);
      tag.className = sides[counts.indexOf(Math.min(...counts))];
    }
  }

  #pointOut() {
    const { marks } = this.page, own = marks.find(({ name }) => name === this.#cell?.name) ?? marks.find(({ name }) => !name);
    this.stage.frame.querySelectorAll(".box").forEach((box, index) => box.classList.toggle("current", marks[index] === own));
    if (own) this.stage.reveal(own.corners);
  }

  #sharpen() {
    if (this.isSharp || this.stage.frame.offsetWidth <= 1.2 * this.page?.image.naturalWidth / devicePixelRatio) return;
    this.isSharp = true;
    this.stage.sharpen(`${this.page.src}&whole=true`);
  }

  // A mouse chooses words. A finger moves the page, and a tap takes one word, or adds the next.
  #press(down) {
    const { stage, page } = this;
    if (!page?.words.length || down.button || !stage.frame.contains(down.target)) return;
    const start = stage.shareAt(down), ending = new AbortController(), { signal } = ending;
    const band = element("span", "band"), isTouch = down.pointerType === "touch";
    const between = (event) => this.#wordsBetween(start, stage.shareAt(event), band);
    addEventListener("pointercancel", () => ending.abort(), { signal });
    signal.onabort = () => { band.remove(); this.light(); };
    addEventListener("pointerup", (up) => {
      const isTap = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < 8;
      const words = isTap ? this.#wordsBetween(start, start, band) : isTouch ? [] : between(up);
      ending.abort();
      if (!words.length) return;
      const follows = isTouch && page.words[page.words.indexOf(words[0]) - 1] === this.lastPicked;
      this.lastPicked = words.at(-1);
      this.onpick(words, up.shiftKey || follows);
    }, { signal });
    if (isTouch) return;
    down.stopPropagation();
    stage.frame.append(band);
    addEventListener("pointermove", (event) => this.light(between(event)), { signal });
  }

  // Those in the rectangle. From one word to another, the lines that it touches are taken as running text.
  #wordsBetween([x0, y0], [x1, y1], band) {
    const { words } = this.page, area = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
    const off = ({ corners }, y) => Math.abs((corners[1] + corners[3]) / 2 - y);
    const at = (x, y) => words.filter(({ corners: [left, top, right, bottom] }) => left <= x && x <= right && top <= y && y <= bottom)
      .sort((a, b) => off(a, y) - off(b, y))[0];
    const ends = [at(x0, y0), at(x1, y1)];
    placed(band, area);
    // The boxes of close lines overlap, so only a word's middle counts.
    const touched = words.filter((word) => {
      const [left, top, right, bottom] = word.corners, rim = (bottom - top) / 4;
      return ends.includes(word) || (left < area[2] && area[0] < right && top + rim < area[3] && area[1] < bottom - rim);
    });
    if (!ends.every(Boolean)) return touched;
    const lines = new Set(touched.map((word) => word.line)), [first, last] = ends.map((word) => words.indexOf(word)).sort((a, b) => a - b);
    return words.slice(first, last + 1).filter((word) => lines.has(word.line));
  }
}
