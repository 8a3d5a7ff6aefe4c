// Ticked rows. `data-pick` boxes hold one number each; `data-pick-all` holds those of every page.

const ticked = new Set();

const boxes = () => [...document.querySelectorAll("[data-pick]")];

function numbersIn(spans) {
  return spans.split(", ").filter(Boolean).flatMap((span) => {
    const [first, last = first] = span.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

export const pickedNumbers = () => [...ticked].sort((a, b) => a - b);

export function picked() {
  const runs = [];
  for (const number of pickedNumbers()) {
    if (runs.at(-1)?.[1] === number - 1) runs.at(-1)[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(", ");
}

export function clearPicks() {
  ticked.clear();
  show();
}

function show() {
  const every = document.querySelector("[data-pick-all]");
  const listed = new Set(numbersIn(every?.dataset.pickAll ?? ""));
  for (const number of ticked) if (!listed.has(number)) ticked.delete(number);
  if (!every) return;
  for (const box of boxes()) box.checked = ticked.has(Number(box.value));
  every.checked = ticked.size > 0 && ticked.size === listed.size;
  every.indeterminate = ticked.size > 0 && !every.checked;
  document.querySelector("[data-pick-count]").textContent = ticked.size ? `${ticked.size} selected` : "";
}

addEventListener("change", ({ target }) => {
  const spans = target.matches("[data-pick]") ? target.value : target.dataset.pickAll;
  if (spans === undefined) return;
  for (const number of numbersIn(spans)) ticked[target.checked ? "add" : "delete"](number);
  show();
});
addEventListener("refreshed", show);
