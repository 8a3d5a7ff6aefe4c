// Sends the photo of the target, if it is a file, and then calibrates.

import { newBatch, sendFile } from "./api.js";
import { onSubmit, send, valuesOf } from "./forms.js";

const form = document.getElementById("calibrate");
let unanswered = null; // a second try must name the same batch, or it would be another request

onSubmit(form, async () => {
  const values = valuesOf(form);
  const file = form.elements.file?.files[0];
  if (file) {
    values.batch = unanswered?.file === file ? unanswered.batch : newBatch();
    if (values.batch !== unanswered?.batch) await sendFile(values.batch, file);
  }
  unanswered = null;
  await send("/api/corrections/calibrate", values).catch((error) => {
    if (!error.status) unanswered = { file, batch: values.batch };
    throw error;
  });
  form.reset();
  scrollTo(0, 0);
});
