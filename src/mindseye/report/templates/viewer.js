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

// Each box has a label, a class and its corners as shares of the picture.
function withBoxes(image, boxes) {
  return element("span", "framed", image, boxes.map(({ label, kind, corners: [left, top, right, bottom] }) => {
    const box = element("span", `box ${kind}`, element("span", "", label));
    const sides = { left, top, width: right - left, height: bottom - top };
    for (const [side, share] of Object.entries(sides)) box.style[side] = `${100 * share}%`;
    return box;
  }));
}

// `original` takes the place of `src` if the browser can find and read it.
function view(src, alt, boxes = [], original = null) {
  const dialog = byId("viewer"), image = Object.assign(new Image(), { src, alt });
  const frame = withBoxes(image, boxes), stage = Object.assign(element("div", "stage", frame), { tabIndex: 0 });
  let zoom = 1;

  function scale(factor, x = 0.5, y = 0.5) {
    const fitted = Math.min(stage.clientWidth, stage.clientHeight * image.naturalWidth / image.naturalHeight);
    zoom = Math.min(Math.max(zoom * factor, 1), 32);
    frame.style.width = `${fitted * zoom}px`;
    stage.scrollTo(frame.offsetWidth * x - stage.clientWidth / 2, frame.offsetHeight * y - stage.clientHeight / 2);
  }
  const aboutMiddle = (factor) => () => scale(
    factor, (stage.scrollLeft + stage.clientWidth / 2) / stage.scrollWidth, (stage.scrollTop + stage.clientHeight / 2) / stage.scrollHeight);

  image.onload = aboutMiddle(1);
  image.onclick = (event) => scale(2, event.offsetX / image.width, event.offsetY / image.height);
  const tools = element("div", "filters",
    button("+", aboutMiddle(2), "Zoom in"), button("−", aboutMiddle(0.5), "Zoom out"), button("Close", () => dialog.close()));
  dialog.replaceChildren(tools, stage);
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  dialog.showModal();
  if (original) Object.assign(new Image(), { onload: () => { image.src = original; }, src: original });
}
