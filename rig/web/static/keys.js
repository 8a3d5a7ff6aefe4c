// The keyboard at the station: the space bar, Escape, and a hand scanner that types.
// All that was typed is sent, pauses or not. The station judges whether it is a whole label.

const SILENCE_MS = 1000; // ends a scan; long, for a wireless scanner's hiccups
const BURST_GAP_MS = 50; // a key, on average: no fingers keep this up
const SLOW_GAP_MS = 200;
const CODED_LENGTH = 10;
const CONTROLS = "button, input, select, textarea, dialog";
const TOO_SLOW = "Those keys came too slowly for a scan. Scan again, or shorten the scanner's delay between keys.";
const NO_ENDING = "The scan did not arrive whole. Scan again. If this repeats, set the scanner to send Enter after each code.";

// LF arrives as Ctrl-J, and CR as Enter or Ctrl-M.
const isTerminator = ({ key, ctrlKey }) =>
  key === "Enter" || key === "Tab" || (ctrlKey && ["j", "m"].includes(key.toLowerCase()));

export function listenToKeys({ studyCode, press, cancel, scan, refuse }) {
  const ownLabel = new RegExp(`${studyCode}\\d{${CODED_LENGTH - studyCode.length}}$`);
  let typed = "";
  let firstKeyAt, unended;
  let lastKeyAt = -Infinity;
  let scanEndedAt = -Infinity;

  // In a field a person types too, so there it takes this study's label, or a machine's pace.
  function scanIn(field, gap) {
    if (!field) return typed.length >= CODED_LENGTH || gap <= SLOW_GAP_MS ? typed : "";
    const isBurst = /^\d+$/.test(typed) && typed.length >= CODED_LENGTH && gap <= BURST_GAP_MS;
    return isBurst ? typed : typed && field.value.match(ownLabel)?.[0];
  }

  addEventListener("keydown", (event) => {
    const { key, target, timeStamp } = event;
    if (timeStamp - lastKeyAt > SILENCE_MS || event.repeat) typed = "";
    const field = target.matches("input:not([type=checkbox])") ? target : null;

    if (isTerminator(event)) {
      clearTimeout(unended);
      const text = scanIn(field, (timeStamp - firstKeyAt) / typed.length);
      if (text) {
        if (field?.value.endsWith(text)) field.value = field.value.slice(0, -text.length);
        scan(text);
        scanEndedAt = timeStamp;
      } else if (!field && /^\d+$/.test(typed)) {
        refuse(TOO_SLOW);
        scanEndedAt = timeStamp;
      }
      if (timeStamp - scanEndedAt <= SLOW_GAP_MS) event.preventDefault(); // the LF of a CR LF too
      typed = "";
    } else if (event.ctrlKey || event.metaKey || event.altKey) {
      return;
    } else if (key === "Escape") {
      if (!target.closest("dialog")) cancel();
    } else if (key === " " && !(typed && timeStamp - lastKeyAt <= SLOW_GAP_MS)) {
      if (target.closest(CONTROLS)) return;
      event.preventDefault();
      if (!event.repeat) press();
    } else if (key.length === 1) {
      if (key === " " && !field) event.preventDefault();
      if (!typed) firstKeyAt = timeStamp;
      typed += key;
      lastKeyAt = timeStamp;
      clearTimeout(unended);
      if (!field && /^\d+$/.test(typed)) unended = setTimeout(refuse, SILENCE_MS, NO_ENDING);
    }
  });

  // Left on a button, the focus would turn the next space into another click of that button.
  const release = () => {
    if (!document.querySelector("dialog[open]")) {
      document.getElementById("main").focus({ preventScroll: true });
    }
  };
  addEventListener("click", (event) => event.detail && event.target.closest("button") && release());
  addEventListener("close", release, true);
  addEventListener("settled", release);
  release(); // the work is then the first Tab stops, and the sections are behind it
}
