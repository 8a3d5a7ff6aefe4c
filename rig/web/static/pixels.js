// Shows drawn pixels one by one, takes a label for each by key or touch, and saves them together.

import { post } from "./api.js";
import { onSubmit, send } from "./forms.js";

const KEYS = { p: "plant", b: "background", arrowright: "skip", arrowleft: "back", backspace: "back" };
const LABELS = { plant: true, background: false };

const drawing = document.getElementById("draw");
const dialog = document.getElementById("labelling");
const form = dialog?.querySelector("form");
let pixels = [];
let answers = [];

// The content policy allows no data: URL, so the patch goes to a canvas.
async function withPicture({ patch, ...pixel }) {
  const bytes = Uint8Array.from(atob(patch), (letter) => letter.charCodeAt(0));
  return { ...pixel, picture: await createImageBitmap(new Blob([bytes])) };
}

function show() {
  const index = Math.min(answers.length, pixels.length - 1);
  const { picture } = pixels[index];
  const canvas = form.querySelector("canvas");
  const pen = canvas.getContext("2d");
  const [side, middle] = [canvas.width / picture.width, canvas.width / 2];
  pen.imageSmoothingEnabled = false;
  pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
  const sights = new Path2D();
  sights.rect(middle - side / 2 - 2, middle - side / 2 - 2, side + 4, side + 4);
  for (const [x, y] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) {
    sights.moveTo(middle + 4 * side * x, middle + 4 * side * y);
    sights.lineTo(middle + 9 * side * x, middle + 9 * side * y);
  }
  for (const [strokeStyle, lineWidth] of [["#000", 4], ["#fff", 2]]) {
    Object.assign(pen, { strokeStyle, lineWidth }).stroke(sights);
  }
  form.querySelector("output").value = `${index + 1} of ${pixels.length}`;
  Object.assign(form.querySelector("progress"), { max: pixels.length, value: answers.length });
}

function take(answer) {
  if (form.hasAttribute("aria-busy")) return;
  if (answer === "back") answers.pop();
  else if (answers.length < pixels.length) answers.push(answer);
  show();
  if (answers.length === pixels.length) form.requestSubmit();
}

if (drawing && dialog) {
  onSubmit(drawing, async () => {
    const asked = { photo: drawing.dataset.photo, number: drawing.elements.number.value };
    pixels = await Promise.all((await post("/api/pixels/draw", asked)).map(withPicture));
    answers = [];
    form.querySelector(".error").replaceChildren();
    show();
    dialog.showModal();
  });

  form.addEventListener("click", ({ target }) => {
    const answer = target.closest("button[value]")?.value;
    if (answer) take(answer);
  });

  dialog.addEventListener("keydown", (event) => {
    const answer = KEYS[event.key.toLowerCase()];
    if (!answer || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    take(answer);
  });

  onSubmit(form, async () => {
    const labelled = pixels
      .map(({ x, y }, index) => ({ x, y, plant: LABELS[answers[index]] }))
      .filter(({ plant }) => plant !== undefined);
    if (!labelled.length) throw new Error("No pixel is labelled yet. Label some, or discard.");
    await send("/api/corrections/pixels", { photo: drawing.dataset.photo, pixels: labelled });
    dialog.close();
  });

  addEventListener("beforeunload", (event) => dialog.open && answers.length && event.preventDefault());
}
