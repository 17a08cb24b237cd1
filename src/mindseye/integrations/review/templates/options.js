// A list under a text box, from which the arrows and Enter, or a click, take one.
class Options {
  #choices = [];
  #at = -1;
  onmove = () => {};

  constructor(box, list, take) {
    Object.assign(this, { box, list, take });
    list.onmousedown = (event) => event.preventDefault(); // The box keeps the focus.
  }

  offer(choices, render, at = -1) {
    this.#choices = choices;
    this.list.replaceChildren(...choices.map((choice, index) => Object.assign(element("li", "", render(choice)), {
      id: `${this.list.id}-${index}`, role: "option", onclick: () => this.take(choice),
    })));
    this.#move(choices.length ? at : -1);
  }

  // Whether the list used the key. Past its ends it leaves the arrows to others.
  handles({ key, shiftKey, altKey }) {
    const count = this.#choices.length, step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (!count || shiftKey || altKey) return false;
    if (step && this.#at + step >= -1 && this.#at + step < count) this.#move(this.#at + step);
    else if (key === "Enter" && this.#at >= 0) this.take(this.#choices[this.#at]);
    else return false;
    return true;
  }

  #move(at) {
    this.#at = at;
    const items = [...this.list.children];
    items.forEach((item, index) => { item.ariaSelected = index === at; });
    this.box.setAttribute("aria-activedescendant", items[at]?.id ?? "");
    items[at]?.scrollIntoView({ block: "nearest" });
    this.onmove(this.#choices[at]);
  }
}
