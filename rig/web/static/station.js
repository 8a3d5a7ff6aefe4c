// The station page. The verdict is drawn straight from the event; photos and grid follow.

import { post } from "./api.js";
import { station } from "./events.js";
import { listenToKeys } from "./keys.js";
import { refresh } from "./live.js";
import { play } from "./sounds.js";
import { element, say } from "./toast.js";
import { LOST, describe } from "./verdict.js";

const LOST_ALARM_EVERY_MS = 30000;
const byId = (id) => document.getElementById(id);
const banner = byId("verdict");
const watching = "watching" in banner.dataset;

let status = null;
let connected = true;
let pressesAnswered = 0; // presses beyond these have no outcome: they were cancelled
let alarmedAt = -Infinity;
let drawn, ticker, sweep, broughtOn;

// The outcome with its photo as it now stands, since a person may have corrected it.
function currentOutcome() {
  const { outcome } = status;
  const shown = JSON.parse(byId("last").dataset.capture);
  const isBehind = (shown?.id ?? 0) < outcome?.capture?.id;
  byId("last").inert = isBehind; // its buttons are for an older photo
  if (outcome && !outcome.capture) return outcome;
  if (!outcome && !shown?.questioned) return null; // an open question outlasts a restart
  const capture = isBehind ? outcome.capture : shown;
  // A watched folder can bring a photo of an earlier day, and its verdict is still news.
  return (broughtOn ?? capture.session) < byId("strip").dataset.today ? null : { capture };
}

function draw() {
  if (connected && !status) return;
  const view = connected ? describe(status, currentOutcome(), status.presses > pressesAnswered, watching) : LOST;
  if (drawn === (drawn = JSON.stringify(view))) return; // or a screen reader would say it again
  banner.dataset.look = view.look;
  byId("numeral-label").textContent = view.label ?? "";
  byId("numeral").textContent = view.numeral ?? "";
  byId("symbol").setAttribute("href", `/static/icons.svg#${view.symbol}`);
  byId("headline").textContent = view.headline;
  byId("species").textContent = view.species ?? "";
  const warnings = (view.warnings ?? []).map((text) => element("li", text, { className: "warning" }));
  byId("advice").replaceChildren(...warnings, ...view.advice.map((text) => element("li", text)));
}

function showCountdown(seconds) {
  const counting = seconds !== null;
  const hadFocus = banner.contains(document.activeElement);
  [byId("press").hidden, byId("cancel").hidden] = [counting, !counting];
  if (hadFocus) byId("main").focus({ preventScroll: true });
  clearInterval(ticker);
  sweep?.cancel();
  byId("seconds").textContent = "";
  if (!counting) return;
  const end = performance.now() + seconds * 1000;
  const tick = () => {
    byId("seconds").textContent = (Math.max(end - performance.now(), 0) / 1000).toFixed(1);
  };
  tick();
  ticker = setInterval(tick, 100);
  const from = `scaleX(${Math.min(seconds / banner.dataset.delay, 1) || 0})`;
  sweep = byId("countdown").animate({ transform: [from, "scaleX(0)"] }, seconds * 1000);
}

function showNotices({ notices, problems }) {
  const texts = [...notices, ...problems.filter(({ effect }) => effect !== "stops")].map((p) => p.message);
  if (byId("notices").textContent === texts.join("")) return;
  byId("notices").replaceChildren(...texts.map((text) => element("li", text, { className: "notice" })));
}

const keyOf = (outcome) => outcome && `${outcome.number} ${outcome.capture?.id}`;

station.addEventListener("status", ({ detail }) => {
  const before = status;
  [status, connected, alarmedAt] = [detail, true, -Infinity];
  const concluded = before && keyOf(status.outcome) !== keyOf(before.outcome);
  if (concluded && watching) broughtOn = byId("strip").dataset.today;
  if (concluded || !before) pressesAnswered = status.presses - (status.state === "countdown");
  draw();
  if (status.countdown_s !== null || before?.countdown_s !== null) showCountdown(status.countdown_s);
  showNotices(status);
  if (concluded && status.outcome) {
    const { result, problems } = status.outcome;
    play(result === "accepted" && problems.length ? "warned" : result);
    refresh();
  } else if (before && status.presses > before.presses) {
    play("countdown");
  } else if (before && status.state === "blocked" && before.state !== "blocked") {
    play("failed");
  }
});

station.addEventListener("lost", () => {
  connected = false;
  showCountdown(null);
  draw();
  if (status?.state !== "stopped" && performance.now() - alarmedAt > LOST_ALARM_EVERY_MS) {
    alarmedAt = performance.now();
    play("failed");
  }
});

addEventListener("refreshed", draw);

function refuse(message) {
  say(message, { bad: true });
  play("failed");
}

// The station shows a press that it refuses (409) by itself. Any other failure is ours to show.
function command(url, body) {
  post(url, body, { anew: true }).catch((error) => error.status === 409 || refuse(error.message));
}

if (document.body.matches(".controls")) {
  const cancel = () => status?.state === "countdown" && command("/api/cancel");
  byId("press").onclick = () => command("/api/trigger?origin=page");
  byId("cancel").onclick = cancel;
  listenToKeys({
    studyCode: banner.dataset.studyCode,
    press: () => command("/api/trigger?origin=keyboard"),
    scan: (text) => command("/api/scan", { text }),
    cancel,
    refuse,
  });
}
