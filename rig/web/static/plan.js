// The plan's preview and upload, and the labels' download.

import { post, request } from "./api.js";
import { attempt, onSubmit, signer, valuesOf } from "./forms.js";
import { refresh } from "./live.js";
import { element, say } from "./toast.js";

const form = document.getElementById("plan");
const preview = document.getElementById("preview");
const { meant } = form.elements;
let previewed = null; // the very bytes and options that are shown are the ones applied

async function showPreview() {
  previewed = null;
  preview.hidden = true;
  const [file] = form.elements.file.files;
  if (!file) return;
  const merge = form.elements.merge.checked;
  const plan = { bytes: new Blob([await file.arrayBuffer()]), query: { name: file.name, merge } };
  const { summary, lines, consent } = await post(`/api/plan/preview?${new URLSearchParams(plan.query)}`, plan.bytes);
  if (file !== form.elements.file.files[0] || merge !== form.elements.merge.checked) return showPreview();
  const rows = lines.map((cells) => {
    const row = element("tr", "");
    row.append(...cells.map((cell) => element("td", cell)));
    return row;
  });
  document.getElementById("preview-summary").textContent = summary;
  preview.querySelector("tbody").replaceChildren(...rows);
  for (const part of preview.querySelectorAll("table, button")) part.hidden = !rows.length;
  document.getElementById("questions").hidden = !consent;
  Object.assign(meant, { checked: false, required: Boolean(consent) });
  preview.hidden = false;
  previewed = { ...plan, query: { ...plan.query, consent } };
}

form.addEventListener("change", ({ target }) => target === meant || attempt(form, showPreview));
// Otherwise choosing the same file again, after mending it, would be no change.
form.elements.file.addEventListener("click", ({ target }) => {
  target.value = "";
  attempt(form, showPreview);
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!previewed) return;
  attempt(form, async () => {
    const query = new URLSearchParams({ ...previewed.query, who: signer() });
    const { summary } = await post(`/api/plan?${query}`, previewed.bytes).catch(async (refusal) => {
      await showPreview(); // the study may have changed since, and raise other questions
      throw refusal;
    });
    form.reset();
    await showPreview();
    say(`${summary} History can undo it.`);
    refresh();
  });
});

const labels = document.getElementById("labels");
onSubmit(labels, async () => {
  const response = await request("GET", `/api/labels.pdf?${new URLSearchParams(valuesOf(labels))}`);
  element("a", "", { href: URL.createObjectURL(await response.blob()), download: "labels.pdf" }).click();
});
