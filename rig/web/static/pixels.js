// Shows drawn or clicked pixels one by one, takes a label for each by key or touch, and saves them together.

import { post } from "./api.js";
import { attempt, onSubmit, send } from "./forms.js";

const KEYS = {
  p: "plant", b: "background", arrowright: "skip", arrowleft: "back", backspace: "back", escape: "stop",
};
const LABELS = { plant: true, background: false };

const drawing = document.getElementById("draw");
const dialog = document.getElementById("labelling");
const form = dialog?.querySelector("form");
let pixels = [];
let answers = [];

// The content policy allows no data: URL, so the patch goes to a canvas.
async function withPicture({ patch, ...pixel }) {
  const bytes = Uint8Array.from(atob(patch), (letter) => letter.charCodeAt(0));
  return { ...pixel, shift: [0, 0], picture: await createImageBitmap(new Blob([bytes])) };
}

const position = () => Math.min(answers.length, pixels.length - 1);
const current = () => pixels[position()];
const place = ({ x, y, shift }) => ({ x: x + shift[0], y: y + shift[1] });

function show() {
  const { picture, shift } = current();
  const canvas = form.querySelector("canvas");
  const pen = canvas.getContext("2d");
  const side = canvas.width / picture.width;
  const [across, down] = shift.map((steps) => canvas.width / 2 + steps * side);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
  const sights = new Path2D();
  sights.rect(across - side / 2 - 2, down - side / 2 - 2, side + 4, side + 4);
  for (const [x, y] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) {
    sights.moveTo(across + 4 * side * x, down + 4 * side * y);
    sights.lineTo(across + 9 * side * x, down + 9 * side * y);
  }
  for (const [strokeStyle, lineWidth] of [["#000", 4], ["#fff", 2]]) {
    Object.assign(pen, { strokeStyle, lineWidth }).stroke(sights);
  }
  form.querySelector("output").value = `${position() + 1} of ${pixels.length}`;
  Object.assign(form.querySelector("progress"), { max: pixels.length, value: answers.length });
}

function take(answer) {
  if (form.hasAttribute("aria-busy")) return;
  if (answer === "discard") return dialog.close();
  if (answer === "stop") return labelled().length ? form.requestSubmit() : dialog.close();
  if (answer === "back") answers.pop();
  else if (answers.length < pixels.length) answers.push(answer);
  show();
  if (answers.length === pixels.length) form.requestSubmit();
}

function labelled() {
  return pixels
    .map((pixel, index) => ({ ...place(pixel), plant: LABELS[answers[index]] }))
    .filter(({ plant }) => plant !== undefined);
}

async function begin(given) {
  pixels = await Promise.all(given.map(withPicture));
  answers = [];
  form.querySelector(".error").replaceChildren();
  show();
  dialog.showModal();
}

// The pixel under a click, in an element that shows so many across and down.
function under({ clientX, clientY }, element, columns, rows) {
  const { left, top, width, height } = element.getBoundingClientRect();
  const cell = (share, cells) => Math.min(Math.max(Math.floor(share * cells), 0), cells - 1);
  return [cell((clientX - left) / width, columns), cell((clientY - top) / height, rows)];
}

const photoSize = () => document.querySelector("[data-pick-from]").dataset.pickFrom.split(" ").map(Number);

if (drawing && dialog) {
  const { photo } = drawing.dataset;

  onSubmit(drawing, async () => {
    await begin(await post("/api/pixels/draw", { photo, number: drawing.elements.number.value }));
  });

  addEventListener("click", (event) => {
    const picture = event.target.closest("[data-pick-from]");
    if (!picture) return;
    const [x, y] = under(event, picture, ...photoSize());
    attempt(drawing, async () => begin([await post("/api/pixels/pick", { photo, x, y })]));
  });

  form.querySelector("canvas").addEventListener("click", (event) => {
    const pixel = current();
    const { width } = pixel.picture;
    const [from, size] = [[pixel.x, pixel.y], photoSize()];
    pixel.shift = under(event, event.target, width, width).map((cell, axis) =>
      Math.min(Math.max(cell - (width - 1) / 2, -from[axis]), size[axis] - 1 - from[axis]),
    );
    show();
  });

  form.addEventListener("click", ({ target }) => {
    const answer = target.closest("button[value]")?.value;
    if (answer) take(answer);
  });

  dialog.addEventListener("keydown", (event) => {
    const answer = KEYS[event.key.toLowerCase()];
    if (!answer || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!event.repeat) take(answer);
  });

  dialog.addEventListener("cancel", (event) => {
    event.preventDefault(); // a phone's Back gesture
    take("stop");
  });

  onSubmit(form, async () => {
    if (!labelled().length) throw new Error("No pixel is labelled yet. Label some, or discard.");
    await send("/api/corrections/pixels", { photo: drawing.dataset.photo, pixels: labelled() });
    dialog.close();
  });

  addEventListener("beforeunload", (event) => dialog.open && answers.length && event.preventDefault());
}
