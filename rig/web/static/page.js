// What every page runs.

import "./clicks.js";
import { connect, disconnect, station } from "./events.js";
import "./forms.js";
import { say } from "./toast.js";
import "./zoom.js";

// Between sessions the camera is off, which is no alarm on a page for planning.
const CAMERA_OFF = ["camera_missing", "camera_lost"];

const trouble = document.getElementById("trouble");
const sentences = (problems) => problems.map((problem) => problem.message).join(" ");

function warn(text) {
  trouble.hidden = !text;
  if (trouble.textContent !== text) trouble.textContent = text;
}

// On a phone the sections are one row that scrolls.
const sections = document.getElementById("sections");
const here = sections.querySelector("[aria-current]");
if (here) sections.scrollLeft = here.offsetLeft - (sections.clientWidth - here.offsetWidth) / 2;

// The station page says all this in its own, larger way, and must hear it even when hidden.
if (!document.getElementById("verdict")) {
  let seen;
  station.addEventListener("lost", () => {
    warn("No connection to the station. This page may be out of date.");
  });
  station.addEventListener("status", ({ detail: { state, problems, outcome } }) => {
    const causes = problems.filter((problem) => problem.effect === "stops");
    const alarms = causes.filter(({ code }) => !CAMERA_OFF.includes(code));
    document.body.classList.toggle("camera-off", alarms.length < causes.length);
    warn(state === "blocked" && alarms.length ? `The station cannot take photos. ${sentences(alarms)}` : "");
    const number = outcome?.number ?? 0;
    if (number > seen && outcome.result !== "accepted" && !outcome.cause_gone) {
      say(`The last press gave no good photo. ${sentences(outcome.problems)}`, { bad: true });
    }
    seen = number;
  });
  // A browser opens six connections to a server at most, so hidden tabs give theirs up.
  document.addEventListener("visibilitychange", () => (document.hidden ? disconnect() : connect()));
  addEventListener("DOMContentLoaded", () => document.hidden && disconnect()); // opened behind
}
