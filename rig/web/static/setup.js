// Sends the chosen photo, and has it tried.

import { newBatch, sendFile } from "./api.js";
import { onSubmit, send } from "./forms.js";

const form = document.getElementById("example");

onSubmit(form, async () => {
  const batch = newBatch();
  await sendFile(batch, form.elements.file.files[0]);
  await send("/api/setup/trial", { batch });
  form.reset();
});
