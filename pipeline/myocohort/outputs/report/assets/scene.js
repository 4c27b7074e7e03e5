// Surfaces that turn together when one is dragged. They are drawn without WebGL, which hospital desktops
// often lack, which prints unreliably, and which allows a page only some sixteen canvases.

const INK = "#1c2430";
const INSIDE = 150;
const UNTURNED = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEYS = "Arrow keys turn it, and with Shift they move the place that is read. Home resets it.";

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const product = (a, b) => a.map((row) => [0, 1, 2].map((c) => dot(row, [b[0][c], b[1][c], b[2][c]])));

// The middle of the points' bounding box, and the distance from it to the farthest.
function extent(points) {
  const low = [Infinity, Infinity, Infinity], high = low.map((value) => -value);
  points.forEach((value, i) => {
    low[i % 3] = Math.min(low[i % 3], value);
    high[i % 3] = Math.max(high[i % 3], value);
  });
  const middle = low.map((value, c) => (value + high[c]) / 2);
  let reach = 0;
  for (let i = 0; i < points.length; i += 3) {
    reach = Math.max(reach, Math.hypot(...middle.map((value, c) => points[i + c] - value)));
  }
  return { middle, reach };
}

// A `SurfaceView` of the page's data, ready to be shown on a canvas.
function surfaceOf(item, canvas) {
  const surface = { ...item, canvas };
  for (const name of ["points", "triangles", "values", "colours", "arrows"]) surface[name] = numbers(item[name]);
  const view = [0, 1, 2].map((row) => [...part(numbers(item.view), row, 3)]);
  return { ...surface, view, ...extent(surface.points) };
}

class SurfaceScene {
  constructor(figure) {
    Object.assign(this, { turn: UNTURNED, surfaces: [], spot: null });
    const panels = figure.querySelector(".panels");
    this.reset = Object.assign(element("button", "reset", "Reset view"), { type: "button", hidden: true });
    this.reset.onclick = () => this.turnTo(UNTURNED);
    (figure.querySelector("h3") ?? figure).prepend(this.reset);
    keepFitted(panels, () => this.draw());
  }

  // Each surface has a canvas, a title, points, triangles, a view and a middle, and may have values, colours,
  // landmarks, arrows, places and sides. `reach` is the half-width of every canvas, in millimetres.
  show(surfaces, scale, reach) {
    Object.assign(this, { surfaces, scale, reach });
    surfaces.forEach((surface) => this.listen(surface.canvas));
    this.draw();
  }

  listen(canvas) {
    Object.assign(canvas, { tabIndex: 0, role: "img" });
    const aim = (event) => this.aim(canvas, event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientHeight);
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.held = event;
    };
    canvas.onpointermove = (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return aim(event);
      const [across, down] = [event.clientX - this.held.clientX, event.clientY - this.held.clientY];
      // No finger is still during a tap.
      if (this.held.type === "pointerdown" && Math.hypot(across, down) < 6) return;
      this.held = event;
      stopPointing();
      this.turnBy(across / 90, down / 90);
    };
    canvas.onpointerup = aim;
    canvas.onpointerleave = (event) => event.pointerType === "touch" || stopPointing(canvas);
    canvas.onblur = () => stopPointing(canvas);
    canvas.onfocus = () => canvas.matches(":focus-visible") && this.aim(canvas, 0.5, 0.5, true);
    canvas.onkeydown = (event) => {
      if (event.altKey || !(event.key in ARROWS || event.key === "Home")) return;
      event.preventDefault();
      const [x, y] = this.spot?.canvas === canvas && event.key !== "Home" ? this.spot.at : [0.5, 0.5];
      const [across, down] = ARROWS[event.key] ?? [0, 0], step = event.shiftKey ? 0.04 : 0;
      this.aim(canvas, x + step * across, y + step * down, true);
      if (event.key === "Home") this.turnTo(UNTURNED);
      else if (!event.shiftKey) this.turnBy((across * Math.PI) / 12, (down * Math.PI) / 12);
    };
  }

  // `x` and `y` are shares of the canvas. The keyboard has no pointer, so its place is `ringed`.
  aim(canvas, x, y, ringed = false) {
    const stale = ringed || this.spot?.ringed;
    this.spot = { canvas, at: [x, y].map((share) => Math.min(Math.max(share, 0), 0.999)), ringed };
    pointer.owner = canvas;
    if (stale) this.draw();
    else this.read();
  }

  read() {
    const surface = this.surfaces.find((each) => each.canvas === this.spot?.canvas);
    if (!surface || pointer.owner !== surface.canvas) return;
    const { canvas, places } = surface, scale = surface.scale ?? this.scale, box = canvas.getBoundingClientRect();
    const [x, y] = this.spot.at, [column, row] = [x, y].map((share) => Math.floor(share * canvas.width));
    const value = surface.shown[row * canvas.width + column], nearest = surface.nearest[row * canvas.width + column];
    const place = places && nearest >= 0 && capital(places.names[numbers(places.of_point)[nearest]]);
    const amount = known(value) && withUnit(scale.label, figureText(value, scale.high < 5 ? 2 : 1));
    point(canvas, [place, amount], box.left + x * box.width, box.top + y * box.height);
    if (!this.spot.ringed) return;
    const context = Object.assign(canvas.getContext("2d"), { strokeStyle: INK, lineWidth: 2.5 });
    context.beginPath();
    context.arc(column, row, 7, 0, 2 * Math.PI);
    context.stroke();
  }

  turnBy(across, down) {
    const [c, s, C, S] = [Math.cos(across), Math.sin(across), Math.cos(down), Math.sin(down)];
    const step = product([[c, 0, s], [0, 1, 0], [-s, 0, c]], [[1, 0, 0], [0, C, -S], [0, S, C]]);
    this.turnTo(product(step, this.turn));
  }

  turnTo(turn) {
    this.turn = turn;
    this.reset.hidden = turn === UNTURNED;
    cancelAnimationFrame(this.pending);
    this.pending = requestAnimationFrame(() => this.draw());
  }

  draw() {
    for (const surface of this.surfaces) {
      const { canvas } = surface;
      const size = (canvas.width = canvas.height = Math.round(1.5 * (canvas.clientWidth || 240)));
      const view = product(this.turn, surface.view), zoom = (0.49 * size) / this.reach;
      // To pixels from the left and from the top, and the distance toward the reader.
      const project = (points) => {
        const seen = new Float32Array(points.length);
        for (let i = 0; i < points.length; i += 3) {
          const from = surface.middle.map((value, c) => points[i + c] - value);
          const [right, up, toward] = view.map((axis) => zoom * dot(axis, from));
          seen.set([size / 2 + right, size / 2 - up, toward], i);
        }
        return seen;
      };
      const seen = project(surface.points), context = canvas.getContext("2d");
      const depth = this.fill(surface, seen, context, size);
      const visible = (x, y, z) => !(depth[Math.round(y) * size + Math.round(x)] > z + 0.02 * size);
      if (surface.arrows) drawArrows(context, project(surface.arrows), visible);
      for (const landmark of surface.landmarks ?? []) drawLandmark(context, landmark, seen, visible);
      canvas.previousElementSibling.textContent = titleOf(surface, view);
      canvas.ariaLabel = `${titleOf(surface, view)}. ${KEYS}`;
    }
    this.read();
  }

  // A depth buffer, with values and light interpolated over each triangle. The inside is grey.
  fill(surface, seen, context, size) {
    const { triangles, values, colours } = surface, scale = surface.scale ?? this.scale;
    const levels = scale && (scale.levels ??= palette(scale));
    const image = context.createImageData(size, size), pixels = image.data, light = lighting(seen, triangles);
    const depth = new Float32Array(size * size).fill(-Infinity);
    const shown = (surface.shown = new Float32Array(size * size).fill(NaN));
    const nearestAt = (surface.nearest = new Int32Array(size * size).fill(-1));
    for (let t = 0; t < triangles.length; t += 3) {
      const a = triangles[t] | 0, b = triangles[t + 1] | 0, c = triangles[t + 2] | 0;
      const ax = seen[3 * a], ay = seen[3 * a + 1], bx = seen[3 * b], by = seen[3 * b + 1];
      const cx = seen[3 * c], cy = seen[3 * c + 1];
      const area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay);
      if (!area) continue;
      const right = Math.min(Math.max(ax, bx, cx), size - 1), bottom = Math.min(Math.max(ay, by, cy), size - 1);
      for (let y = Math.max(Math.ceil(Math.min(ay, by, cy)), 0); y <= bottom; y++) {
        for (let x = Math.max(Math.ceil(Math.min(ax, bx, cx)), 0); x <= right; x++) {
          const v = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area;
          const w = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area, u = 1 - v - w;
          const z = u * seen[3 * a + 2] + v * seen[3 * b + 2] + w * seen[3 * c + 2], at = y * size + x;
          if (u < -1e-6 || v < -1e-6 || w < -1e-6 || z <= depth[at]) continue;
          const nearest = u > v && u > w ? a : v > w ? b : c, outside = area < 0;
          let value = outside && values ? u * values[a] + v * values[b] + w * values[c] : NaN;
          if (outside && values && Number.isNaN(value)) value = values[nearest];
          const share = values && Math.min(Math.max((value - scale.low) / (scale.high - scale.low), 0), 1);
          const level = Number.isNaN(value) ? 256 : Math.round(255 * share);
          const shade = u * light[a] + v * light[b] + w * light[c];
          for (let k = 0; k < 3; k++) {
            const own = values ? levels[3 * level + k] : colours ? 255 * colours[3 * nearest + k] : 235;
            pixels[4 * at + k] = shade * (outside ? own : INSIDE);
          }
          pixels[4 * at + 3] = 255;
          depth[at] = z;
          shown[at] = value;
          nearestAt[at] = outside ? nearest : -1;
        }
      }
    }
    context.putImageData(image, 0, 0);
    return depth;
  }
}

// Where a title names the side that is seen, the side that now faces the reader takes its place.
function titleOf({ title, sides, view: first }, view) {
  const facing = (toward) => Object.keys(sides).sort((a, b) => dot(sides[b], toward) - dot(sides[a], toward))[0];
  const [was, now] = [facing(first[2]), facing(view[2])], at = was ? title.toLowerCase().lastIndexOf(was) : -1;
  if (was === now) return title;
  return at < 0 ? `${title}: ${now}` : capital(title.slice(0, at) + now + title.slice(at + was.length));
}

// For each point, from 0.72 where the surface is seen edge-on to 1 where it faces the reader.
function lighting(seen, triangles) {
  const normals = new Float32Array(seen.length);
  for (let t = 0; t < triangles.length; t += 3) {
    const [p, q] = [1, 2].map((k) => [0, 1, 2].map((c) => seen[3 * triangles[t + k] + c] - seen[3 * triangles[t] + c]));
    const normal = [p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]];
    for (let k = 0; k < 9; k++) normals[3 * triangles[t + Math.floor(k / 3)] + (k % 3)] += normal[k % 3];
  }
  return Float32Array.from({ length: seen.length / 3 }, (_, i) => {
    const length = Math.hypot(normals[3 * i], normals[3 * i + 1], normals[3 * i + 2]);
    return 0.72 + (0.28 * Math.abs(normals[3 * i + 2])) / (length || 1);
  });
}

function drawArrows(context, ends, visible) {
  Object.assign(context, { strokeStyle: INK, lineWidth: 1.6 }).beginPath();
  for (let i = 0; i < ends.length; i += 6) {
    const [x, y, z, X, Y, Z] = ends.subarray(i, i + 6), [dx, dy] = [0.3 * (x - X), 0.3 * (y - Y)];
    if (!visible((x + X) / 2, (y + Y) / 2, (z + Z) / 2)) continue;
    context.moveTo(x, y);
    context.lineTo(X, Y);
    context.moveTo(X + dx + dy / 2, Y + dy - dx / 2);
    context.lineTo(X, Y);
    context.lineTo(X + dx - dy / 2, Y + dy + dx / 2);
  }
  context.stroke();
}

function drawLandmark(context, { name, points }, seen, visible) {
  const places = points.map((point) => seen.subarray(3 * point, 3 * point + 3));
  if (places.length === 1 && name !== "apex" && !visible(...places[0])) return;
  Object.assign(context, { strokeStyle: INK, fillStyle: INK, lineWidth: 2.5, lineJoin: "round" }).beginPath();
  places.forEach((place, i) => {
    const before = places.at(i - 1);
    if (places.length === 1) context.arc(place[0], place[1], 2, 0, 2 * Math.PI);
    if (!visible(...place) || !visible(...before)) return;
    context.moveTo(before[0], before[1]);
    context.lineTo(place[0], place[1]);
  });
  context.stroke();
  const x = places.reduce((sum, place) => sum + place[0], 0) / places.length;
  const y = Math.max(Math.min(...places.map((place) => place[1])) - 9, 16);
  Object.assign(context, { font: "18px sans-serif", textAlign: "center", strokeStyle: "#fff", lineWidth: 4 });
  context.strokeText(name, x, y);
  context.fillText(name, x, y);
}
