// The page around the map. Text from the data is only ever added as text nodes.

const byId = (id) => document.getElementById(id);
const view = new MapView(byId("map"));
let stripTrace = null; // the trace whose scores are shown under the map
let stripPoints = [];
let drawPending = false;

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const tableRow = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, ...[cell].flat())));
const traceOf = (number) => view.scene.traces.find((trace) => trace.number === number);

function roadName(way) {
  const { wayNames, wayIds } = view.scene;
  return wayNames[way] ? `${wayNames[way]} (${wayIds[way]})` : `way ${wayIds[way]}`;
}

function rivalsOf(fix) {
  const { first } = view.scene.rivals;
  return Array.from({ length: first[fix + 1] - first[fix] }, (_, rank) => first[fix] + rank);
}

function describe(fix) {
  const { fixes, rivals, threshold, statusNames } = view.scene, trace = traceOf(fixes.trace[fix]);
  const seconds = fixes.seconds[fix], date = new Date(1000 * (trace.start + seconds));
  const dated = trace.start > 1e8 && !isNaN(date) ? `, ${date.toISOString().slice(0, 19).replace("T", " ")} UTC` : "";
  const verdict = fixes.accepted[fix] ? ", accepted" : fixes.rejected[fix] ? `, under Tm = ${threshold}` : "";
  const source = fixes.outage[fix] ? "in an outage" : fixes.reckoned[fix] && "raw fix refused by the filter";
  const status = [statusNames[fixes.status[fix]], source, fixes.wrong[fix] && "wrong"];
  const facts = [
    ["Time", seconds === null ? null : `${seconds} s${dated}`],
    ["Status", status.filter(Boolean).join(", ")],
    ["Road", fixes.way[fix] < 0 ? null : roadName(fixes.way[fix])],
    ["Score", fixes.score[fix] === null ? null : fixes.score[fix].toFixed(2) + verdict],
    ["Confidence", fixes.matchedXy[0][fix] === null ? null : fixes.confidence[fix]?.toFixed(3)],
    ["Error", fixes.error?.[fix] == null ? null : `${fixes.error[fix]} m from the true place`],
  ];
  const factTable = element("table", ...facts.filter(([, text]) => text).map((cells) => tableRow("td", cells)));
  factTable.className = "facts";
  const rivalRows = rivalsOf(fix).map((i, rank) => tableRow("td", [
    `${rank + 1}. ${roadName(rivals.way[i])}`, rivals.score[i].toFixed(2), `${rivals.distance[i]} m`, `${rivals.angle[i]}°`,
  ]));
  const heading = tableRow("th", rivalRows.length ? ["Rivals", "Score", "D", "Δθ'"] : [located(view.scene, fix) ? "No rival road nearby" : ""]);
  return [element("b", `Trace ${trace.name}, row ${fixes.row[fix]}`), factTable, element("table", heading, ...rivalRows)];
}

/** Mark a fix, its match, its true place and its rivals, and describe them. null clears all that. */
function pointAt(fix) {
  const pen = cleared(byId("pointer")), tip = byId("tip"), { fixes, rivals } = view.scene;
  const place = fix === null ? null : view.placeOf(fix, false);
  if (fix !== null) stripTrace = fixes.trace[fix];
  drawStrip(fix);
  tip.hidden = fix === null;
  if (fix === null) return;
  const spot = (at, colour, radius) => {
    if (!at || !place) return;
    segment(pen, place, at, colours.ink, 1);
    circle(pen, ...at, radius);
    fill(pen, colour);
    stroke(pen, colours.ink, 1.2);
  };
  Object.assign(pen, { font: "bold 10px system-ui", textAlign: "center", textBaseline: "middle" });
  for (const [rank, i] of [...rivalsOf(fix).entries()].reverse()) {
    spot(view.screen(rivals.xy, i), "white", 7);
    pen.fillStyle = colours.ink;
    pen.fillText(rank + 1, ...view.screen(rivals.xy, i));
  }
  spot(fixes.trueXy && view.screen(fixes.trueXy, fix), colours.truth, 6);
  spot(view.screen(fixes.matchedXy, fix), colours.route, 5);
  spot(place, colours.ink, 4);

  tip.replaceChildren(...describe(fix));
  const [width, height] = view.size, [x, y] = place ?? [0, 0];
  const clear = Math.min(30 + 500 * view.pixelsPerUnit, 220); // of the rivals, which lie within some 50 m
  const within = (value, room) => `${Math.max(6, Math.min(value, room - 6))}px`;
  tip.style.left = within(x > width / 2 ? x - clear - tip.offsetWidth : x + clear, width - tip.offsetWidth);
  tip.style.top = within(y - tip.offsetHeight / 2, height - tip.offsetHeight);
}

function drawStrip(pointed) {
  const canvas = byId("scores"), pen = cleared(canvas), { fixes, threshold } = view.scene;
  const all = view.fixes.filter((i) => fixes.trace[i] === stripTrace);
  const scored = all.filter((i) => fixes.score[i] !== null), scores = scored.map((i) => fixes.score[i]);
  const timed = all.some((i) => fixes.seconds[i] !== null), clock = timed ? fixes.seconds : fixes.row;
  const times = all.map((i) => clock[i]).filter((time) => time !== null), start = times[0], end = times.at(-1);
  const low = Math.min(threshold - 0.5, ...scores), high = Math.max(threshold + 0.5, ...scores);
  const [left, right, top, bottom] = [64, canvas.clientWidth - 14, 28, canvas.clientHeight - 10];
  const xOf = (i) => left + (right - left) * (clock[i] - start) / (end - start || 1);
  const yOf = (score) => bottom - (bottom - top) * (score - low) / (high - low);
  stripPoints = scored.map((i) => [i, xOf(i)]);
  if (!all.length) return;

  pen.fillStyle = colours.outage;
  all.forEach((i, n) => {
    const from = xOf(all[n - 1] ?? i), to = xOf(all[n + 1] ?? i);
    if (fixes.outage[i]) pen.fillRect(from, top - 4, to - from, bottom - top + 8);
  });
  Object.assign(pen, { font: "12px system-ui", textBaseline: "middle", fillStyle: colours.ink });
  pen.fillText(`Scores of trace ${traceOf(stripTrace).name}, ${timed ? `${start} to ${end} s` : "by row"}`, 10, 13);
  pen.fillText(`Tm ${threshold}`, 10, yOf(threshold));
  segment(pen, [left, yOf(threshold)], [right, yOf(threshold)], colours.main_road, 1.5);
  if (pointed !== null) segment(pen, [xOf(pointed), top - 4], [xOf(pointed), bottom + 4], colours.ink, 1);
  for (const [i, x] of stripPoints) {
    (fixes.wrong[i] ? marks.wrong : fixes.rejected[i] ? marks.rejected : marks.fix)(pen, x, yOf(fixes.score[i]), 0.7);
  }
}

function drawScale() {
  const longest = 140 / view.pixelsPerUnit / 10, power = 10 ** Math.floor(Math.log10(longest));
  const metres = power * ([5, 2].find((factor) => factor * power <= longest) ?? 1);
  byId("scale").textContent = metres < 1000 ? `${metres} m` : `${metres / 1000} km`;
  byId("scale").style.width = `${10 * metres * view.pixelsPerUnit}px`;
}

function draw(pointed = null) {
  drawPending = false;
  view.draw();
  drawScale();
  pointAt(pointed);
}

function drawSoon() {
  if (!drawPending) requestAnimationFrame(() => draw());
  drawPending = true;
}

function fitShown() {
  const { xy, matchedXy } = view.scene.fixes, box = emptyBox();
  const [xs, ys] = view.fixes.some((i) => matchedXy[0][i] !== null) ? matchedXy : xy;
  for (const i of view.fixes) if (xs[i] !== null) include(box, xs[i], ys[i]);
  view.fit(view.trace !== null && isFinite(box[0]) ? box : view.scene.extent);
  draw();
}

function goTo(fix) {
  const { xy, matchedXy, trueXy } = view.scene.fixes;
  const [xs, ys] = [matchedXy, xy, trueXy].find((points) => points[0][fix] !== null);
  view.fit([xs[fix] - 1200, ys[fix] - 1200, xs[fix] + 1200, ys[fix] + 1200]);
  draw(fix);
}

function showChoice() {
  const number = byId("matcher").selectedIndex, scene = data.scenes[number], wanted = byId("trace").value;
  const options = scene.traces.map((trace) => new Option(trace.name, trace.number, false, `${trace.number}` === wanted));
  byId("trace").replaceChildren(new Option(`All ${scene.traces.length}`, ""), ...options);
  view.show(scene, byId("trace").value === "" ? null : Number(byId("trace").value));
  stripTrace = view.trace ?? scene.fixes.trace[0];
  byId("thinned").textContent = scene.thinned.join(" ");
  byId("worst").disabled = scene.worstFix === null;
  [...byId("metrics").rows].forEach((row, n) => row.classList.toggle("shown", data.scenes.length > 1 && n === number + 1));
  for (const layer of layers) {
    const some = layer.lines ? scene[layer.lines].counts.length : !layer.has || scene.fixes.row.some((_, i) => layer.has(scene, i));
    byId(`layer-${layer.id}`).parentElement.hidden = !some;
  }
}

function layerSwitch(layer) {
  const box = Object.assign(element("input"), { type: "checkbox", checked: true, id: `layer-${layer.id}` });
  const sample = element("canvas"), pen = cleared(sample, 24, 16);
  if (layer.mark) layer.mark(pen, 12, 8, 1);
  else segment(pen, [5, 8], [19, 8], layer.colour, Math.min(layer.width, 10));
  box.onchange = () => {
    view.hidden[box.checked ? "delete" : "add"](layer.id);
    draw();
  };
  return element("label", box, sample, layer.label);
}

function listenToMap(canvas) {
  const touches = new Map(), at = (event) => [event.offsetX, event.offsetY];
  const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) || 1;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    touches.set(event.pointerId, at(event));
    pointAt(view.fixAt(at(event)));
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => touches.delete(event.pointerId);
  canvas.onpointerleave = (event) => event.pointerType === "mouse" && pointAt(null);
  canvas.onpointermove = (event) => {
    const now = at(event), before = touches.get(event.pointerId);
    if (!before) return pointAt(view.fixAt(now));
    const other = [...touches].find(([id]) => id !== event.pointerId)?.[1];
    if (other) view.zoom(apart(now, other) / apart(before, other), other);
    else view.pan(now[0] - before[0], now[1] - before[1]);
    touches.set(event.pointerId, now);
    drawSoon();
  };
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    view.zoom(2 ** (-event.deltaY / (event.deltaMode ? 8 : 250)), at(event));
    drawSoon();
  }, { passive: false });
  canvas.onkeydown = (event) => {
    const pan = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] }[event.key];
    const zoom = { "+": 2, "=": 2, "-": 0.5 }[event.key];
    if ((!pan && !zoom) || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (pan) view.pan(...pan); else view.zoom(zoom);
    drawSoon();
  };
}

function listenToControls() {
  const on = (id, type, ...steps) => byId(id).addEventListener(type, (event) => steps.forEach((step) => step(event)));
  const stripFix = ({ offsetX }) => stripPoints.reduce(
    (best, point) => (Math.abs(point[1] - offsetX) < Math.abs(best[1] - offsetX) ? point : best), [null, Infinity],
  )[0];
  on("matcher", "change", showChoice, () => draw());
  on("trace", "change", showChoice, fitShown);
  on("fit", "click", () => (byId("trace").value = ""), showChoice, fitShown);
  on("worst", "click", () => (byId("trace").value = view.scene.fixes.trace[view.scene.worstFix]), showChoice,
    () => goTo(view.scene.worstFix));
  on("zoom-in", "click", () => view.zoom(2), () => draw());
  on("zoom-out", "click", () => view.zoom(0.5), () => draw());
  on("scores", "pointermove", (event) => pointAt(stripFix(event)));
  on("scores", "pointerleave", () => pointAt(null));
  on("scores", "click", (event) => stripFix(event) !== null && goTo(stripFix(event)));
  addEventListener("resize", drawSoon);
}

function fillPage() {
  const { columns, rows } = data.metrics;
  document.title = `${data.title}: mapmatch report`;
  byId("title").textContent = data.title;
  byId("credit").textContent = data.basemap.credit;
  byId("settings").append(...data.settings.split(/(?<=\n\n)/).map((table) => element("span", table)));
  byId("settings-card").hidden = !data.settings;
  byId("intervals").hidden = !rows.flat().some(([, remark]) => remark.includes(" to "));
  byId("metrics").append(
    tableRow("th", columns),
    ...rows.map((cells) => tableRow("td", cells.map(([value, range]) => [value, element("small", range)]))),
  );
  byId("matcher").append(...data.scenes.map((scene, n) => new Option(scene.label, n, false, n === data.mainScene)));
  byId("layers").append(...layers.map(layerSwitch).reverse());
}

fillPage();
listenToMap(byId("map"));
listenToControls();
showChoice();
fitShown();
