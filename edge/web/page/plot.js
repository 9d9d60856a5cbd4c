// A row for each trace, under the hands' bones if there are any.

const LABEL_WIDTH = 110;
const ranges = new WeakMap();

export function draw(canvas, { traces, bones }, { rowHeight, isLabelled }) {
  const width = canvas.clientWidth, rows = Object.entries(traces);
  const top = rows.some(([name]) => name.endsWith(".thumb_tip.x")) ? 0.75 * width : 0, height = top + rows.length * rowHeight;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d"), style = getComputedStyle(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { strokeStyle: style.getPropertyValue("--accent"), fillStyle: style.color, lineCap: "round" });
  Object.assign(pen, { font: `13px ${style.fontFamily}`, lineWidth: isLabelled ? 2 : 1.25, lineJoin: "round" });
  const scale = Math.min(top, width / Math.max(...bones.map(([x]) => x), 4 / 3));
  for (const [x1, y1, x2, y2] of bones) {
    pen.moveTo(x1 * scale, y1 * scale);
    pen.lineTo(x2 * scale, y2 * scale);
  }
  if (!ranges.has(canvas)) ranges.set(canvas, new Map());
  rows.forEach(([name, values], row) => {
    const y = top + row * rowHeight, left = isLabelled ? LABEL_WIDTH : 0;
    if (isLabelled) {
      pen.fillText(name, 0, y + 14, left - 6);
      pen.fillText(String(values.at(-1) ?? "none"), 0, y + 28, left - 6);
    }
    trace(pen, values, widened(ranges.get(canvas), name, values), [left, y + 2, width - left, rowHeight - 4]);
  });
  pen.stroke();
}

// The widest range so far, or a resting sensor's noise would fill its row.
function widened(known, name, values) {
  const seen = [...values.filter((value) => value !== null), ...(known.get(name) ?? [])];
  if (seen.length) known.set(name, [Math.min(...seen), Math.max(...seen)]);
  return known.get(name) ?? [0, 0];
}

function trace(pen, values, [least, most], [left, top, width, height]) {
  values.forEach((value, step) => {
    if (value === null) return;
    const share = most > least ? (value - least) / (most - least) : 0.5;
    const point = [left + (width * step) / Math.max(values.length - 1, 1), top + height * (1 - share)];
    if ((values[step - 1] ?? null) === null) pen.moveTo(...point);
    else pen.lineTo(...point);
  });
}
