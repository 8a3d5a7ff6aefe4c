// Saves only what was changed on this page, so that nobody else's change is undone.

import { onSubmit, send, valuesOf } from "./forms.js";

for (const form of document.querySelectorAll("[data-section]")) {
  const read = () => ({ ...Object.fromEntries([...form.querySelectorAll("[name]")].map((f) => [f.name, ""])), ...valuesOf(form) });
  let saved = read();
  onSubmit(form, async () => {
    const now = read();
    const changed = Object.entries(now).filter(([key, value]) => String(value) !== String(saved[key]));
    await send("/api/settings", { changes: { [form.dataset.section]: Object.fromEntries(changed) } }, "Saved.");
    saved = now;
  });
}
