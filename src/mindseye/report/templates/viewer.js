// A picture at full size, with zoom and boxes. Text only ever enters the page as text nodes.
"use strict";
const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}

function button(label, onclick, description = label) {
  return Object.assign(element("button", "", label), { type: "button", onclick, ariaLabel: description });
}

// Corners are left, top, right and bottom, as shares of the picture.
function placed(node, [left, top, right, bottom]) {
  const sides = { left, top, width: right - left, height: bottom - top };
  for (const [side, share] of Object.entries(sides)) node.style[side] = `${100 * share}%`;
  return node;
}

const boxOf = ({ label, kind, corners }) => placed(element("span", `box ${kind}`, element("span", "", label)), corners);
const withBoxes = (image, boxes) => element("span", "framed", image, boxes.map(boxOf));

// A picture that can be moved and enlarged by mouse, touch and keys. At a zoom of 1 all of it shows.
class Stage {
  static MOST_ZOOM = 32;
  node = Object.assign(element("div", "stage"), { tabIndex: 0, role: "group", ariaLabel: "Picture. Plus and minus zoom, and the arrows move it" });
  zoom = 1;
  onzoom = () => {};
  #pointers = new Map();

  constructor() {
    const { node } = this;
    node.onpointerdown = (event) => this.#grab(event);
    node.onpointermove = (event) => this.#drag(event);
    node.onlostpointercapture = (event) => this.#pointers.delete(event.pointerId);
    node.ondblclick = (event) => this.scale(2, event);
    node.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return; // A pinch on a touchpad comes as Ctrl and the wheel.
      event.preventDefault();
      this.scale(Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 100), event);
    };
    node.onkeydown = (event) => {
      const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5, 0: 0 }[event.key];
      if (factor !== undefined && !event.ctrlKey && !event.metaKey) this.scale(factor);
    };
    new ResizeObserver(() => this.scale(1)).observe(node, { box: "border-box" });
  }

  show(image, boxes = []) {
    this.image = Object.assign(image, { draggable: false, onload: () => this.scale(1) });
    this.frame = withBoxes(image, boxes);
    this.node.replaceChildren(this.frame);
    this.scale(0);
  }

  // A sharper file takes the picture's place, if the browser can find and read it.
  sharpen(src) {
    const { image } = this;
    Object.assign(new Image(), { onload: () => { image.src = src; }, src });
  }

  buttons() {
    return [
      button("+", () => this.scale(2), "Zoom in"),
      button("−", () => this.scale(0.5), "Zoom out"),
      button("Fit", () => this.scale(0), "Fit the whole picture"),
    ];
  }

  // What lies under the pointer, or else in the middle, stays where it is.
  scale(factor, pointer = this.#middle()) {
    if (!this.image?.naturalWidth || !this.node.isConnected) return;
    const [x, y] = this.shareAt(pointer);
    this.zoom = Math.min(Math.max(this.zoom * factor, 1), Stage.MOST_ZOOM);
    this.frame.style.width = `${Math.floor(this.#fitted() * this.zoom)}px`;
    this.#bring(x, y, pointer);
    this.onzoom();
  }

  scaleToWidth(pixels) {
    this.scale(pixels / (this.#fitted() * this.zoom));
  }

  // Moves the picture only if the box is not well in sight.
  reveal([left, top, right, bottom]) {
    const seen = this.node.getBoundingClientRect(), room = seen.height / 8;
    const [x0, y0] = this.shareAt({ clientX: seen.left, clientY: seen.top + room });
    const [x1, y1] = this.shareAt({ clientX: seen.right, clientY: seen.bottom - room });
    if (left < x0 || top < y0 || right > x1 || bottom > y1) this.#bring((left + right) / 2, (top + bottom) / 2, this.#middle());
  }

  shareAt({ clientX, clientY }) {
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    return [(clientX - left) / width, (clientY - top) / height];
  }

  #fitted() {
    const { width, height } = this.node.getBoundingClientRect();
    return Math.min(width, (height - 1) * this.image.naturalWidth / this.image.naturalHeight);
  }

  #middle() {
    const { left, top } = this.node.getBoundingClientRect();
    return { clientX: left + this.node.clientWidth / 2, clientY: top + this.node.clientHeight / 2 };
  }

  #bring(x, y, { clientX, clientY }) {
    const { left, top, width, height } = this.frame.getBoundingClientRect();
    this.node.scrollBy(left + x * width - clientX, top + y * height - clientY);
  }

  #grab(event) {
    const isOnScrollbar = event.target === this.node && event.pointerType === "mouse";
    if (event.button || isOnScrollbar) return;
    this.node.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
  }

  #drag(now) {
    const last = this.#pointers.get(now.pointerId);
    if (!last) return;
    this.#pointers.set(now.pointerId, now);
    const other = [...this.#pointers.values()].find((one) => one !== now);
    const gap = (one) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
    if (other) this.scale(gap(now) / gap(last), other);
    else this.node.scrollBy(last.clientX - now.clientX, last.clientY - now.clientY);
  }
}

// The dialog has an entry of its own in the history, so that Back closes it.
function view(src, alt, boxes = [], original = null) {
  const dialog = byId("viewer"), stage = new Stage();
  const tools = element("div", "filters", stage.buttons(), button("Close", () => dialog.close()));
  dialog.replaceChildren(tools, stage.node);
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  dialog.onclose = () => history.state?.viewer && history.back();
  history.pushState({ viewer: true }, "");
  addEventListener("popstate", () => dialog.close(), { once: true });
  dialog.showModal();
  stage.show(Object.assign(new Image(), { src, alt }), boxes);
  stage.node.focus();
  if (original) stage.sharpen(original);
}
