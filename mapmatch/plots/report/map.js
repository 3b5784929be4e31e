
"use strict";
// The map: layers on a canvas, in decimetres east and north.

const data = JSON.parse(document.getElementById("data").textContent);
const colours = data.colours;

/** A context in CSS pixels, on a canvas that has been cleared and sized for the screen. */
function cleared(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.lineCap = pen.lineJoin = "round";
  return pen;
}

/** Lines as paths with their boxes, one path for each owner or for each tile of the map. */
function pathsOf({ steps, counts, owners }) {
  const TILE = 20000, paths = new Map();
  let x = 0, y = 0, at = 0;
  counts.forEach((count, line) => {
    const tile = [x + steps[at], y + steps[at + 1]].map((value) => Math.floor(value / TILE)).join();
    const key = owners ? owners[line] : tile;
    if (!paths.has(key)) paths.set(key, { key, path: new Path2D(), box: emptyBox() });
    const { path, box } = paths.get(key);
    for (let point = 0; point < count; point++) {
      x += steps[at++];
      y += steps[at++];
      if (point) path.lineTo(x, y); else path.moveTo(x, y);
      include(box, x, y);
    }
  });
  return [...paths.values()];
}

function emptyBox() {
  return [Infinity, Infinity, -Infinity, -Infinity];
}

function include(box, x, y) {
  box[0] = Math.min(box[0], x);
  box[1] = Math.min(box[1], y);
  box[2] = Math.max(box[2], x);
  box[3] = Math.max(box[3], y);
}

function polygon(pen, x, y, size, corners) {
  pen.beginPath();
  for (const [east, south] of corners) pen.lineTo(x + size * east, y + size * south);
  pen.closePath();
}

function circle(pen, x, y, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function fill(pen, colour) {
  pen.fillStyle = colour;
  pen.fill();
}

function stroke(pen, colour, width) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

function segment(pen, from, to, colour, width) {
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(...to);
  stroke(pen, colour, width);
}

const marks = {
  fix(pen, x, y, size) {
    circle(pen, x, y, 2.8 * size);
    fill(pen, colours.fix);
  },
  fused(pen, x, y, size) {
    polygon(pen, x, y, 3.6 * size, [[0, -1], [1, 0], [0, 1], [-1, 0]]);
    fill(pen, "white");
    stroke(pen, colours.reckoned, 1.3 * size);
  },
  reckoned(pen, x, y, size) {
    polygon(pen, x, y, 4 * size, [[0, -1], [1, 0], [0, 1], [-1, 0]]);
    fill(pen, colours.reckoned);
  },
  rejected(pen, x, y, size) {
    circle(pen, x, y, 5.5 * size);
    stroke(pen, colours.rejected, 2 * size);
  },
  ignored(pen, x, y, size) {
    polygon(pen, x, y, 5.5 * size, [[0, -1], [1, 0.8], [-1, 0.8]]);
    fill(pen, "white");
    stroke(pen, colours.fix, 1.5 * size);
  },
  wrong(pen, x, y, size) {
    const arm = 4 * Math.max(size, 0.8);
    for (const [colour, width] of [["white", 1.3 * arm], [colours.wrong, 0.8 * arm]]) {
      segment(pen, [x - arm, y - arm], [x + arm, y + arm], colour, width);
      segment(pen, [x - arm, y + arm], [x + arm, y - arm], colour, width);
    }
  },
};

const rawXy = (scene) => (scene.fused ? scene.fixes.gnssXy : scene.fixes.xy);
const located = (scene, i) => scene.fixes.xy[0][i] !== null;

// From the bottom up. A layer has lines or marks, but for the roads and the ties.
const layers = [
  { id: "roads", label: "Roads", colour: colours.main_road, width: 4 },
  { id: "outages", label: "GNSS outage", lines: "outages", colour: colours.outage, width: 18 },
  { id: "truth", label: "True route", lines: "trueRoutes", colour: colours.truth, width: 9 },
  { id: "ties", label: "Fix to match", colour: colours.fix, width: 0.6 },
  { id: "fixes", label: "Raw fix", mark: marks.fix, has: (s, i) => rawXy(s)[0][i] !== null },
  { id: "fused", label: "Fused fix", mark: marks.fused, has: (s, i) => s.fused && !s.fixes.reckoned[i] && located(s, i) },
  { id: "reckoned", label: "Dead-reckoned fix", mark: marks.reckoned, has: (s, i) => s.fixes.reckoned[i] && located(s, i) },
  { id: "route", label: "Matched route", lines: "routes", colour: colours.route, width: 2.8 },
  { id: "rejected", label: "Score under Tm", mark: marks.rejected, has: (s, i) => s.fixes.rejected[i] },
  { id: "ignored", label: "Outlier or off road", mark: marks.ignored, has: (s, i) => s.fixes.ignored[i] },
  { id: "wrong", label: "Wrong or no match", mark: marks.wrong, has: (s, i) => s.fixes.wrong[i] },
];

class MapView {
  constructor(canvas) {
    this.canvas = canvas;
    this.roads = data.basemap.groups.map((group) => ({ ...group, paths: pathsOf(group) }));
    this.hidden = new Set();
    this.centre = [0, 0];
    this.pixelsPerUnit = 1;
  }

  /** trace: its number, or null for all. */
  show(scene, trace) {
    scene.paths ??= Object.fromEntries(layers.filter((l) => l.lines).map((l) => [l.id, pathsOf(scene[l.lines])]));
    Object.assign(this, { scene, trace });
    this.fixes = [...scene.fixes.trace.keys()].filter((i) => trace === null || scene.fixes.trace[i] === trace);
  }

  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  /** Where on the screen the i-th of some points lies; null if it has no position. */
  screen([xs, ys], i) {
    if (xs[i] === null) return null;
    const k = this.pixelsPerUnit;
    return [this.halfSize[0] + (xs[i] - this.centre[0]) * k, this.halfSize[1] - (ys[i] - this.centre[1]) * k];
  }

  /** A fix's position on its road if `onRoad`, or as measured; the other stands in, or else the truth. */
  placeOf(i, onRoad) {
    const { xy, matchedXy, trueXy } = this.scene.fixes;
    const [first, second] = onRoad ? [matchedXy, xy] : [xy, matchedXy];
    return this.screen(first, i) ?? this.screen(second, i) ?? (trueXy && this.screen(trueXy, i));
  }

  markOf(layer, i) {
    return layer.id === "fixes" ? this.screen(rawXy(this.scene), i) : this.placeOf(i, layer.id === "wrong");
  }

  fit([west, south, east, north]) {
    const [width, height] = this.size, least = 1200;
    this.centre = [(west + east) / 2, (south + north) / 2];
    this.pixelsPerUnit = 0.9 * Math.min(width / Math.max(east - west, least), height / Math.max(north - south, least));
  }

  pan(right, down) {
    this.centre = [this.centre[0] - right / this.pixelsPerUnit, this.centre[1] + down / this.pixelsPerUnit];
  }

  zoom(factor, [x, y] = this.halfSize) {
    const right = x - this.halfSize[0], down = y - this.halfSize[1];
    this.pan(-right, -down);
    this.pixelsPerUnit = Math.min(Math.max(this.pixelsPerUnit * factor, 2e-6), 5);
    this.pan(right, down);
  }

  /** The fix whose visible mark is nearest to a point of the screen, or null. */
  fixAt([x, y]) {
    let nearest = null, least = 14;
    for (const layer of layers.filter((l) => l.mark && !this.hidden.has(l.id))) {
      for (const i of this.fixes) {
        const place = layer.has(this.scene, i) && this.markOf(layer, i);
        const distance = place ? Math.hypot(place[0] - x, place[1] - y) : Infinity;
        if (distance <= least) [nearest, least] = [i, distance];
      }
    }
    return nearest;
  }

  draw() {
    const pen = cleared(this.canvas), [width, height] = this.size;
    this.halfSize = [width / 2, height / 2];
    pen.fillStyle = colours.land;
    pen.fillRect(0, 0, width, height);
    const inView = (p) => p && p[0] > -40 && p[0] < width + 40 && p[1] > -40 && p[1] < height + 40;
    const visible = this.fixes.filter((i) => inView(this.placeOf(i, false)) || inView(this.placeOf(i, true)));
    // Marks shrink as they grow in number, or they would hide the roads.
    const size = Math.min(Math.max((250 / (visible.length + 1)) ** 0.2, 0.5), 1);
    for (const layer of layers.filter(({ id }) => !this.hidden.has(id))) {
      if (layer.lines) {
        const paths = this.scene.paths[layer.id].filter(({ key }) => this.trace === null || key === this.trace);
        this.strokePaths(pen, paths, layer.colour, layer.width * size ** 0.7);
      } else if (layer.mark) {
        for (const i of visible) if (layer.has(this.scene, i)) layer.mark(pen, ...this.markOf(layer, i), size);
      } else if (layer.id === "roads") {
        this.drawRoads(pen);
      } else if (visible.length < 2000) {
        for (const i of visible) segment(pen, this.placeOf(i, false), this.placeOf(i, true), layer.colour, layer.width);
      }
    }
  }

  drawRoads(pen) {
    const width = Math.min(Math.max(4.5 * (10 * this.pixelsPerUnit) ** 0.85, 0.45), 6);
    for (const group of this.roads) {
      const colour = group.width > 1.5 ? colours.main_road : colours.road;
      this.strokePaths(pen, group.paths, colour, width * group.width, group.tunnel);
    }
  }

  strokePaths(pen, paths, colour, width, dashed = false) {
    const k = this.pixelsPerUnit, [x, y] = this.centre, [across, up] = this.halfSize.map((half) => (half + 20) / k);
    pen.save();
    pen.translate(...this.halfSize);
    pen.scale(k, -k);
    pen.translate(-x, -y);
    Object.assign(pen, { strokeStyle: colour, lineWidth: width / k, lineCap: dashed ? "butt" : "round" });
    pen.setLineDash(dashed ? [1.6 * width / k, width / k] : []);
    for (const { path, box } of paths) {
      if (box[0] < x + across && box[2] > x - across && box[1] < y + up && box[3] > y - up) pen.stroke(path);
    }
    pen.restore();
  }
}
