// The editor on a photo's plants. It only gathers points; the server makes outlines of them.
// Each tool's radio button says how many clicks it takes, or that it takes a stroke.

import { attempt, send } from "./forms.js";
import { Viewport, minus, over, plus, times } from "./viewport.js";

const EDIT = "/api/corrections/outline";
const DRAG_PX = 5;
const MOST_POINTS = 2000;

const editor = document.getElementById("editor");
const view = new Viewport(editor.querySelector("svg.outlines"));
const { svg } = view;
const [sketch, full, apply] = [".sketch", ".full", "[data-apply]"].map((s) => editor.querySelector(s));
const facts = () => JSON.parse(document.getElementById("plant-layer").dataset.facts);
const tool = () => editor.querySelector("[name=tool]:checked") ?? { value: "", dataset: {} };
const brushPx = () => Math.min(500, Math.max(1, Math.round(editor.querySelector("[name=brush]").value / view.screenPx)));
const pointers = new Map();
let points = [];
let press = null;
let sent = Promise.resolve();

function draw() {
  const { stroke, brush } = tool().dataset;
  const path = points.map((point, index) => `${stroke && index ? "L" : "M"}${point}l0 0`);
  sketch.setAttribute("d", path.join(""));
  sketch.style.strokeWidth = brush ? 2 * brushPx() : (stroke ? 3 : 12) / view.screenPx;
  if (apply) apply.disabled = points.length < (brush ? 1 : 2);
}

function clear() {
  points = [];
  draw();
}

function add([x, y]) {
  const [width, height] = facts().frame;
  const within = (value, side) => Math.round(Math.min(Math.max(value, 0), side - 1));
  if (points.length < MOST_POINTS) points.push([within(x, width), within(y, height)]);
  draw();
}

async function finish() {
  if (!points.length) return;
  const values = { photo: facts().photo, tool: tool().value, points };
  if (tool().dataset.brush) values.radius_px = brushPx();
  points = [];
  sent = sent.then(() => attempt(svg, () => send(EDIT, values))); // a quick hand loses no stroke
  await sent;
  draw();
}

function click(point) {
  add(point);
  if (points.length === Number(tool().dataset.clicks)) finish();
}

svg.addEventListener("pointerdown", (event) => {
  if (event.button === 2) return;
  pointers.set(event.pointerId, event);
  const draws = tool().dataset.stroke && event.button === 0 && pointers.size === 1;
  if (press?.draws) clear(); // a second finger makes it a pinch
  press = { start: event, draws, moved: pointers.size > 1 };
  if (draws) add(view.pointOf(event));
});

addEventListener("pointermove", (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) return;
  press.moved ||= Math.hypot(event.x - press.start.x, event.y - press.start.y) > DRAG_PX;
  if (!press.moved) return;
  pointers.set(event.pointerId, event);
  if (press.draws) add(view.pointOf(event));
  else view.drag(last, event, [...pointers.values()].find((other) => other !== event));
});

addEventListener("pointerup", (event) => {
  if (!pointers.delete(event.pointerId) || pointers.size) return;
  if (press.draws) finish();
  else if (!press.moved && tool().value && event.button === 0) click(view.pointOf(event));
  press.draws = false;
});

addEventListener("pointercancel", (event) => pointers.delete(event.pointerId) && press.draws && clear());
svg.addEventListener("dragstart", (event) => event.preventDefault());
svg.addEventListener("click", (event) => (tool().value || press?.moved) && event.preventDefault());

addEventListener("keydown", (event) => {
  const { key } = event;
  const target = svg.contains(event.target) ? svg : event.target; // a clicked outline takes the focus
  const typing = target.matches("input:not([type=radio], [type=checkbox], [type=range]), select, textarea");
  if (typing || target.closest("dialog") || event.altKey) return;
  if (event.ctrlKey || event.metaKey) {
    if (key === "z") document.querySelector("#toast [data-posts]")?.click();
    return;
  }
  const control = target.closest("a, button, input");
  const bound = editor.querySelector(`[aria-keyshortcuts="${CSS.escape(key.toUpperCase())}"]`);
  if (key === "Escape") clear();
  else if (key === "Enter" && points.length && !target.closest("a, button")) finish();
  else if (key === " " && target === svg && tool().value) click(view.spot[0]);
  else if (bound && !event.repeat) {
    bound.click();
    svg.focus({ preventScroll: true });
  } else if ((control && key.startsWith("Arrow")) || !view.press(event)) return;
  event.preventDefault();
});

editor.addEventListener("change", ({ target }) => target.name === "tool" && clear());

editor.addEventListener("click", (event) => {
  const { zoomBy, apply: applies, confirms, day } = event.target.closest("a, button")?.dataset ?? {};
  if (zoomBy !== undefined) Number(zoomBy) ? view.zoomBy(Number(zoomBy)) : view.reset();
  if (applies !== undefined) finish();
  if (day !== undefined) keepSpot(event.target.closest("a"));
  if (confirms) {
    attempt(event.target.closest("button"), async () => {
      await send(EDIT, { photo: facts().photo, tool: "confirm", plant: Number(confirms) });
      location.assign(editor.querySelector("[data-next]").href);
    });
  }
});

// The spot travels in the box's own millimetres, since each day the box is put down anew.
function keepSpot(link) {
  const { pose } = facts();
  if (!pose) return;
  const [centre, across] = view.spot;
  link.hash = [plus(times(pose[0], centre), pose[1]), times(pose[0], across)].flat().map((n) => n.toFixed(2));
}

function arrive() {
  const { pose, focus } = facts();
  const spot = location.hash.slice(1).split(",").map(Number);
  if (pose && spot.length === 4 && spot.every(Number.isFinite) && Math.hypot(...spot.slice(2))) {
    view.spot = [over(minus(spot.slice(0, 2), pose[1]), pose[0]), over(spot.slice(2), pose[0])];
  } else if (focus) {
    const [x, y, width, height] = focus;
    view.spot = [[x + width / 2, y + height / 2], [Math.max(2 * width, 2 * height, view.span / 5), 0]];
  }
}

view.addEventListener("moved", () => {
  if (view.screenPx * devicePixelRatio > full.dataset.from) full.setAttribute("href", full.dataset.href);
  draw();
});
arrive();
