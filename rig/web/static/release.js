// A version is frozen with the dialog's fields and the page's options together. So the dialog shows
// what those options mean, and keeps what was typed until it has been used.

import { post } from "./api.js";
import { attempt, valuesOf } from "./forms.js";
import { refresh } from "./live.js";
import { element } from "./toast.js";

const TYPED = ["title", "authors", "licence", "version", "doi"];
const KEPT = "freeze";
const PAUSE_MS = 700;
const dialog = document.getElementById("freeze");
const page = document.getElementById("export");
const form = dialog?.querySelector("form");
const error = form?.querySelector(".error");
let shown = null; // the options that the dialog describes
let asked = 0;

async function describe() {
  const options = valuesOf(page);
  const { choices, unsettled } = await post("/api/export/preview", options, { anew: true });
  document.getElementById("freeze-choices").replaceChildren(
    ...choices.flatMap(({ name, value, unusual }) => {
      const description = element("dd", "");
      description.append(unusual ? element("mark", value) : value);
      return [element("dt", name), description];
    }),
  );
  const gaps = document.getElementById("freeze-gaps");
  gaps.hidden = !unsettled.length;
  gaps.querySelector("ul").replaceChildren(...unsettled.map((line) => element("li", line)));
  shown = options;
}

function opened() {
  const typed = JSON.parse(sessionStorage.getItem(KEPT) ?? "{}");
  for (const [name, value] of Object.entries(typed)) form.elements[name].value = value;
  form.elements.omit_unsettled.checked = page.elements.omit_unsettled.checked;
  shown = null;
  document.getElementById("freeze-choices").replaceChildren();
  attempt(form, describe).then(showError);
}

// A bad name or DOI is told at a pause in the typing. On leaving the field, the message would move
// the button that is being pressed.
function checkSoon() {
  const turn = ++asked;
  const { version, doi } = valuesOf(form);
  error.replaceChildren();
  setTimeout(async () => {
    try {
      if (turn === asked) await post("/api/export/preview", { version, doi }, { anew: true });
    } catch ({ message }) {
      if (turn === asked) error.textContent = message;
    }
  }, PAUSE_MS);
}

function showError() {
  if (error.textContent) error.scrollIntoView({ block: "nearest" });
}

function nameOptionsSet() {
  const differs = (f) => (f.type === "checkbox" ? f.checked !== f.defaultChecked : f.value !== "");
  const set = [...page.querySelectorAll("details input")].filter(differs).length;
  document.getElementById("options-set").textContent = set ? `${set} changed` : "";
}

if (dialog) {
  dialog.addEventListener("toggle", ({ newState }) => newState === "open" && opened());
  form.addEventListener("input", ({ target }) => {
    if (target.name === "omit_unsettled") page.elements.omit_unsettled.checked = target.checked;
    if (!TYPED.includes(target.name)) return;
    const typed = JSON.parse(sessionStorage.getItem(KEPT) ?? "{}");
    sessionStorage.setItem(KEPT, JSON.stringify({ ...typed, [target.name]: target.value }));
  });
  for (const name of ["version", "doi"]) form.elements[name].addEventListener("input", checkSoon);
  dialog.addEventListener("submit", (event) => {
    event.preventDefault();
    event.stopPropagation();
    asked++;
    attempt(form, async () => {
      if (!shown) return describe(); // nothing is frozen unseen
      await post(form.dataset.api, { ...shown, ...valuesOf(form) });
      sessionStorage.removeItem(KEPT);
      dialog.close();
      refresh();
    }).then(showError);
  });
  page.addEventListener("input", nameOptionsSet);
  addEventListener("pageshow", nameOptionsSet); // a browser may fill the fields in again
}
