// Sends the photo of the target, if it is a file, and then calibrates.

import { newBatch, sendFile } from "./api.js";
import { onSubmit, send, valuesOf } from "./forms.js";

const form = document.getElementById("calibrate");

onSubmit(form, async () => {
  const values = valuesOf(form);
  const file = form.elements.file?.files[0];
  if (file) {
    values.batch = newBatch();
    await sendFile(values.batch, file);
  }
  await send("/api/corrections/calibrate", values);
  form.reset();
  scrollTo(0, 0);
});
