// Keeps the page current. An element with an id and `data-live` is replaced when the server
// renders it differently. Fields that a person types in must lie outside such elements.

import { station } from "./events.js";

const FOCUSABLE = "a, button, input";
const served = new Map([...document.querySelectorAll("[data-live]")].map((e) => [e.id, e.outerHTML]));
let running = null;
let again = false;
let pointerUp = Promise.resolve();

// A button that is replaced between press and release would never be clicked.
addEventListener("pointerdown", () => {
  pointerUp = new Promise((resolve) => {
    for (const end of ["pointerup", "pointercancel"]) {
      addEventListener(end, () => setTimeout(resolve, 50), { once: true });
    }
    setTimeout(resolve, 1500);
  });
});

const scrollers = (root) => [root, ...root.querySelectorAll(".table")];

function replace(old, fresh) {
  const focused = old.contains(document.activeElement) ? document.activeElement : null;
  const scrolled = scrollers(old).map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop]);
  old.replaceWith(fresh);
  scrollers(fresh).forEach((scroller, index) => scroller.scrollTo(...(scrolled[index] ?? [0, 0])));
  if (focused) {
    const same = (e) => e.outerHTML === focused.outerHTML.replace(' aria-busy="true"', "");
    const twin = [...fresh.querySelectorAll(FOCUSABLE)].find(same);
    (twin ?? document.getElementById("main")).focus({ preventScroll: true });
  }
}

async function fetchAndReplace() {
  const response = await fetch(location.href).catch(() => null);
  const html = response?.ok && (await response.text().catch(() => null));
  if (!html) return; // the station's status says why
  await pointerUp;
  const page = new DOMParser().parseFromString(html, "text/html");
  for (const fresh of page.querySelectorAll("[data-live]")) {
    if (served.get(fresh.id) !== fresh.outerHTML) {
      served.set(fresh.id, fresh.outerHTML);
      replace(document.getElementById(fresh.id), fresh);
    }
  }
  document.body.dataset.version = page.body.dataset.version;
  dispatchEvent(new Event("refreshed"));
}

export function refresh() {
  again = true;
  running ??= (async () => {
    try {
      while (again) {
        again = false;
        await fetchAndReplace();
      }
    } finally {
      running = null;
    }
  })();
  return running;
}

station.addEventListener("study", ({ detail: version }) => {
  if (version !== document.body.dataset.version) refresh();
});
