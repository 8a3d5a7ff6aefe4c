// Everything that writes, declared in the templates:
//   <form data-api=URL>      posts its fields as JSON; empty ones are left out
//   <button data-posts=URL>  posts its data-values
//   <button data-opens=ID>   opens that dialog, filled with its data-values and data-subject;
//                            data-picked names the field that takes the ticked rows, or number
//                            fields that take one each
// data-done is what to say afterwards. A correction says its own summary, and offers Undo.

import { DONE_ALREADY, answerIn, isReplay, request } from "./api.js";
import { refresh } from "./live.js";
import { clearPicks, picked, pickedNumbers } from "./picks.js";
import { element, say } from "./toast.js";

const CORRECTIONS = "/api/corrections/";
const UNDO = `${CORRECTIONS}undo`;

export function signer() {
  return document.getElementById("strip").dataset.operator || sessionStorage.getItem("who") || "";
}

export function valuesOf(form) {
  const values = {};
  for (const field of form.querySelectorAll("[name]:not([type=file])")) {
    if (field.type !== "checkbox") {
      if (field.value !== "") values[field.name] = field.value;
    } else if (field.hasAttribute("value")) {
      values[field.name] = [...(values[field.name] ?? []), ...(field.checked ? [field.value] : [])];
    } else {
      values[field.name] = field.checked;
    }
  }
  return values;
}

// The API quotes a field by its name, and she knows it by its label.
function withLabels(message, form) {
  const labelOf = (name) => form.elements?.[name]?.labels?.[0]?.querySelector("span")?.textContent;
  return message.replace(/“(\w+)”/g, (_, name) => `“${labelOf(name) ?? name}”`);
}

// Runs `work` once at a time for `source`, and shows a refusal in the form, or else as a toast.
export async function attempt(source, work) {
  if (source.hasAttribute("aria-busy")) return;
  const error = source.querySelector(".error");
  source.setAttribute("aria-busy", "true");
  error?.replaceChildren();
  try {
    await work();
  } catch ({ message, codes }) {
    if (codes?.includes("tried_before")) source.closest("dialog")?.close(); // or one more click would do it
    if (error && source.checkVisibility()) error.textContent = withLabels(message, source);
    else say(message, { bad: true });
  } finally {
    source.removeAttribute("aria-busy");
  }
}

export function onSubmit(form, work) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(form, () => work(event));
  });
}

export async function send(url, values, done) {
  const corrects = url.startsWith(CORRECTIONS);
  const response = await request("POST", url, corrects ? { who: signer(), ...values } : values);
  const answer = await answerIn(response);
  const preface = isReplay(response) ? `${DONE_ALREADY} ` : "";
  if (values.who) sessionStorage.setItem("who", values.who);
  if (corrects && answer) {
    const button = element("button", "Undo", { type: "button" });
    button.dataset.posts = UNDO;
    button.dataset.values = JSON.stringify({ entry: answer.id, who: answer.who });
    say(preface + answer.summary, url === UNDO ? {} : { button }); // a redo is for History
  } else if (corrects || done) {
    say(preface + (done || "That was so already."));
  }
  refresh();
}

function open({ opens, values, subject, picked: pickedField }) {
  const dialog = document.getElementById(opens);
  const form = dialog.querySelector("form");
  const filling = { who: signer(), ...JSON.parse(values) };
  const names = pickedField?.split(" ") ?? [];
  if (form.elements[names[0]]?.type === "number") {
    const numbers = pickedNumbers();
    if (numbers.length <= names.length) names.forEach((name, index) => (filling[name] = numbers[index]));
  } else if (pickedField) {
    filling[pickedField] = picked();
    if (form.elements[pickedField].type === "hidden") {
      if (!picked()) return say(`Tick some ${pickedField} first.`);
      subject = `Selected ${pickedField}: ${picked()}`;
    }
  }
  form.reset();
  form.querySelector(".error").replaceChildren();
  form.querySelector(".subject").textContent = subject;
  for (const field of form.querySelectorAll("[name]")) {
    const value = filling[field.name];
    if (field.type === "checkbox") field.checked = Boolean(value?.includes(field.value));
    else field.value = value ?? "";
  }
  dialog.showModal();
  [...form.querySelectorAll("input:not([type=hidden]), select")].find((f) => !f.value)?.focus();
}

addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const { opens, posts, values, done, closes } = button?.dataset ?? {};
  if (opens) open(button.dataset);
  if (posts) attempt(button, () => send(posts, JSON.parse(values), done));
  if (closes !== undefined) button.closest("dialog").close();
});

addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.api) return;
  event.preventDefault();
  attempt(form, async () => {
    await send(form.dataset.api, valuesOf(form), form.dataset.done);
    form.closest("dialog")?.close();
    clearPicks();
    dispatchEvent(new Event("settled"));
  });
});
