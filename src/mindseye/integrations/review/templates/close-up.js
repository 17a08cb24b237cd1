// The print of a value, to stand right above the cell that should say the same.
function drawCloseUp(canvas, { image, words }, corners, room) {
  const { naturalWidth, naturalHeight } = image;
  const inPixels = (shares) => shares.map((share, side) => share * (side % 2 ? naturalHeight : naturalWidth));
  const [left, top, right, bottom] = inPixels(corners), width = right - left, height = bottom - top;
  const level = words.map((word) => ({ line: word.line, edges: inPixels(word.corners) }))
    .filter(({ edges }) => top < (edges[1] + edges[3]) / 2 && (edges[1] + edges[3]) / 2 < bottom);
  const lines = Math.min(3, new Set(level.filter(({ edges }) => left < edges[2] && edges[0] < right).map(({ line }) => line)).size);
  const rim = lines ? 0.15 * height / lines : 0;
  // A little of what follows shows whether the value was cut short.
  const length = Math.min(width + 7 * rim, naturalWidth - left + rim);
  const scale = Math.min(room / length, (lines ? 12 + 20 * lines : 130) / (height + 2 * rim));
  // What is printed to its left is often its label. A wide gap between them is cut out.
  const before = level.filter(({ edges }) => edges[0] + edges[2] < 2 * left).sort((a, b) => a.edges[0] - b.edges[0]);
  const label = before.filter(({ line }) => line === before.at(-1).line), labelEnd = label.at(-1)?.edges[2] + rim;
  const gap = Math.min(left - rim - labelEnd, height), spare = room / scale - length - gap;
  const labelStart = label.map(({ edges }) => edges[0] - rim).find((edge) => labelEnd - edge <= spare);
  const lead = labelStart === undefined ? 0 : labelEnd - labelStart + gap;
  const [shownWidth, shownHeight] = [lead + length, height + 2 * rim];

  Object.assign(canvas, { width: shownWidth * scale * devicePixelRatio, height: shownHeight * scale * devicePixelRatio, hidden: false });
  canvas.style.width = `${shownWidth * scale}px`;
  const pen = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high", fillStyle: "#5fb4ff30" });
  pen.scale(scale * devicePixelRatio, scale * devicePixelRatio);
  const copy = (from, to, wide) => pen.drawImage(image, from, top - rim, wide, shownHeight, to, 0, wide, shownHeight);
  if (lead) copy(labelStart, 0, lead);
  copy(left - rim, lead, length);
  if (lines) pen.fillRect(lead + rim, rim, width, height);
}
