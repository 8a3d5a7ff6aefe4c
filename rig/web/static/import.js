// Sends the chosen files one by one, and then starts the import.

import { newBatch, post, sendFile } from "./api.js";
import { onSubmit, valuesOf } from "./forms.js";
import { refresh } from "./live.js";

const form = document.getElementById("import");
const sending = document.getElementById("sending");
const holdPage = (event) => event.preventDefault();

async function upload(files) {
  const batch = newBatch();
  addEventListener("beforeunload", holdPage);
  try {
    for (const [index, file] of files.entries()) {
      sending.textContent = `Sending ${index + 1} of ${files.length}. Stay on this page.`;
      await sendFile(batch, file);
    }
  } finally {
    removeEventListener("beforeunload", holdPage);
    sending.textContent = "";
  }
  return batch;
}

// What a preview has sent need not be sent again.
const sent = new Map();
form.addEventListener("change", ({ target }) => sent.delete(target));

async function batchOf(input) {
  // Hidden files are a computer's litter on the card.
  const files = [...input.files].filter(({ name }) => !name.startsWith("."));
  if (files.length && !sent.has(input)) sent.set(input, await upload(files));
  return sent.get(input);
}

onSubmit(form, async ({ submitter }) => {
  const dry_run = submitter?.value === "preview";
  const batch = await batchOf(form.elements.files);
  const manifest_batch = await batchOf(form.elements.manifest);
  await post("/api/import", { ...valuesOf(form), batch, manifest_batch, dry_run });
  if (!dry_run) {
    sent.clear();
    form.reset();
  }
  refresh();
});
