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

onSubmit(form, async () => {
  // Hidden files are a computer's litter on the card.
  const files = [...form.elements.files.files].filter(({ name }) => !name.startsWith("."));
  const values = valuesOf(form);
  if (files.length) values.batch = await upload(files);
  await post("/api/import", values);
  form.reset();
  refresh();
});
