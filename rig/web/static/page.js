// What every page runs.

import { connect, disconnect, station } from "./events.js";
import "./forms.js";
import { say } from "./toast.js";
import "./zoom.js";

const trouble = document.getElementById("trouble");
const sentences = (problems) => problems.map((problem) => problem.message).join(" ");

function warn(text) {
  trouble.hidden = !text;
  if (trouble.textContent !== text) trouble.textContent = text;
}

// The station page says all this in its own, larger way, and must hear it even when hidden.
if (!document.getElementById("verdict")) {
  let seen;
  station.addEventListener("lost", () => {
    warn("No connection to the station. This page may be out of date.");
  });
  station.addEventListener("status", ({ detail: { state, problems, outcome } }) => {
    const causes = problems.filter((problem) => problem.effect === "stops");
    warn(state === "blocked" ? `The station cannot take photos. ${sentences(causes)}` : "");
    const number = outcome?.number ?? 0;
    if (number > seen && outcome.result !== "accepted") {
      say(`The last press gave no good photo. ${sentences(outcome.problems)}`, { bad: true });
    }
    seen = number;
  });
  // A browser opens six connections to a server at most, so hidden tabs give theirs up.
  document.addEventListener("visibilitychange", () => (document.hidden ? disconnect() : connect()));
  addEventListener("DOMContentLoaded", () => document.hidden && disconnect()); // opened behind
}
