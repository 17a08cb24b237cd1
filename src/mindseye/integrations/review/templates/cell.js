// One value of the row, in a box that is held against its type as it is typed.
const MOST_OFFERS = 5;
const bare = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
const quoted = (value) => (value === null ? "not there" : `“${value}”`);

class Cell {
  static #line = ({ text }) => text || "not there";
  #asked = 0;

  constructor(row, spec, index, { picture, onfocus, onchange }) {
    Object.assign(this, spec, { row, picture, onchange, draft: `draft ${row.id} ${spec.name}` });
    const id = `cell-${index}`, list = Object.assign(element("ul", "options"), { id: `${id}-options`, role: "listbox", ariaLabel: "Offers" });
    this.box = Object.assign(element("textarea"), {
      id, rows: 1, spellcheck: false, placeholder: row.isAnswered ? "not there" : "no answer", ariaAutoComplete: "list", enterKeyHint: "done",
      value: kept.get(this.draft) ?? this.value ?? "",
      oninput: () => this.#typed(),
      onfocus: () => this.#entered(onfocus),
      onblur: () => this.#left(),
    });
    this.box.setAttribute("aria-describedby", `${id}-about`);
    this.box.setAttribute("aria-controls", list.id);
    this.verdict = Object.assign(element("p", "verdict"), { role: "status" });
    this.closeUp = Object.assign(element("canvas"), { hidden: true, ariaHidden: true });
    const form = this.type === "choice" ? row.cells.length > 1 && this.choices.join(", ") : !["text", this.name].includes(this.type) && this.type;
    const hint = [form, this.description].filter(Boolean).join(" · ");
    this.node = element("div", `field ${this.reason || this.conflict ? "doubted" : ""}`,
      Object.assign(element("label", "", this.name, " ", element("small", "", hint)), { htmlFor: id }),
      this.closeUp, this.box,
      Object.assign(element("div", "", this.verdict, element("p", "reason", this.reason), this.#conflict()), { id: `${id}-about` }),
      list);
    this.options = new Options(this.box, list, ({ text }) => this.fill(text));
    this.options.onmove = (offer) => {
      picture.light(offer?.words);
      if (offer?.words) picture.stage.reveal(around(offer.words));
    };
    if (this.isChanged) this.#check();
  }

  get isChanged() {
    return this.box.value !== (this.value ?? "");
  }

  focus() {
    this.box.focus();
    this.box.select();
  }

  fill(text) {
    if (this.box.readOnly) return;
    this.box.value = text;
    this.options.offer([]);
    kept.set(this.draft, text);
    this.onchange(this.#check(true).then((typed) => {
      if (typed && !typed.fault) this.box.value = typed.value ?? "";
      if (typed && document.activeElement === this.box) this.box.select();
    }));
  }

  revert() {
    this.saved(this.value);
    this.box.select();
    this.#offer();
  }

  // Text that was typed after `sent` stays.
  saved(value, sent = this.box.value) {
    const isAsSent = this.box.value === sent, isSelected = this.box.selectionEnd > this.box.selectionStart;
    this.value = value;
    if (!isAsSent) return;
    this.#asked += 1;
    if (this.isChanged) {
      this.box.value = value ?? "";
      if (isSelected && document.activeElement === this.box) this.box.select();
    }
    kept.drop(this.draft);
    this.judge({ value });
  }

  judge({ value, fault, readings = [] }) {
    this.box.ariaInvalid = Boolean(fault);
    this.verdict.textContent = fault ?? (value && value !== this.box.value.trim() ? `Goes in as ${value}` : "");
    this.node.querySelector(".reason").hidden = Boolean(fault?.startsWith(this.reason));
    if (readings.length && document.activeElement === this.box) this.options.offer(readings.map((text) => ({ text })), Cell.#line);
  }

  async showCloseUp() {
    if (this.page === null) return;
    const page = await this.picture.load(this.page), mark = page.marks.find(({ name }) => name === this.name);
    if (mark && this.node.isConnected) drawCloseUp(this.closeUp, page, mark.corners, this.box.offsetWidth);
  }

  #conflict() {
    return this.conflict && element("p", "conflict",
      `It was corrected in two ways. The sheet has ${quoted(this.value)}, and this page gave ${quoted(this.conflict.value)}. Accept the one that is right.`);
  }

  #typed() {
    kept.set(this.draft, this.box.value);
    this.#offer();
    this.#check();
  }

  // Typing then replaces the value, or goes on where it stopped.
  #entered(onfocus) {
    this.box.setSelectionRange(this.isChanged ? this.box.value.length : 0, this.box.value.length);
    onfocus(this);
    this.#offer();
  }

  #left() {
    this.options.offer([]);
    // Going to another window, to look something up, is not leaving the cell.
    if (this.isChanged && document.activeElement !== this.box && this.node.isConnected) this.onchange();
  }

  async #check(picked = false) {
    const asked = ++this.#asked;
    const typed = await ask("/typed", { name: this.name, text: this.box.value, picked }).catch(() => null);
    if (asked !== this.#asked || !typed) return null;
    this.judge(typed);
    return typed;
  }

  #offer() {
    const start = this.isChanged ? bare(this.box.value) : "";
    // Among several cells the arrows go from one to the next, so choices wait for a first letter.
    const choices = this.isChanged || this.row.cells.length === 1 ? this.choices : [];
    let offers = choices.filter((text) => bare(text).includes(start)).map((text) => ({ text }));
    if (this.conflict && !this.isChanged) offers = [{ text: this.conflict.value ?? "" }];
    else if (this.suggestion && !this.isChanged && this.suggestion !== this.value) offers = [{ text: this.suggestion }];
    else if (!this.choices.length && start) offers = this.#printed(start);
    this.options.offer(offers, Cell.#line);
  }

  // What the page prints that starts as the typed text does. A name may run on into the next line.
  #printed(start) {
    const { lines = [] } = this.picture.page ?? {}, isText = this.type === "text", offers = new Map();
    lines.forEach((line, number) => line.forEach((word, index) => {
      if (offers.size >= MOST_OFFERS || !bare(word.text)) return;
      const rest = line.slice(index), runsOn = start.length > 2 && !index && [...line, ...lines[number + 1] ?? []];
      for (const words of isText ? [rest, runsOn || rest, [word]] : [[word]]) {
        const text = textOf(words), plain = isText ? bare(text) : bare(text).replace(/^\D+/, "");
        if (plain.startsWith(start) && text !== this.box.value && !offers.has(text)) offers.set(text, { text, words });
      }
    }));
    return [...offers.values()].slice(0, MOST_OFFERS);
  }
}
