// What the banner says, given the station's status.

const messages = (problems) => problems.map((problem) => problem.message);
const HOLD = ["Hands off the box."];
const ASKED = "retake_after_others"; // the warning that "Same box?" says already

export const LOST = {
  look: "lost",
  symbol: "alert",
  headline: "No connection",
  advice: ["This page cannot see the station. Do not trust a press until it is back."],
};

// `outcome` is the one still to be shown, if any, and `cancelled` says that a press came to nothing.
export function describe(status, outcome, cancelled, watching) {
  const scanned = { label: "Scanned", numeral: status.scanned_box };
  switch (status.state) {
    case "starting":
      return { look: "starting", symbol: "clock", headline: "Starting", advice: ["Looking for the camera."] };
    case "countdown":
      return { look: "busy", symbol: "clock", headline: "Hold still", advice: HOLD, ...scanned };
    case "shooting":
      return { look: "busy", symbol: "camera", headline: "Taking the photo", advice: HOLD };
    case "checking":
      return { look: "busy", symbol: "eye", headline: "Checking", advice: ["Leave the box in the rig."] };
    case "stopped":
      return { look: "failed", symbol: "cross", headline: "Stopped", advice: ["The station was shut down."] };
    case "blocked": {
      const advice = messages(status.problems.filter((problem) => problem.effect === "stops"));
      return { look: "failed", symbol: "alert", headline: "Not ready", advice };
    }
  }
  if (outcome && !cancelled) return outcome.capture ? describePhoto(outcome.capture) : describeFailure(outcome);
  const advice = [cancelled ? "Cancelled. No photo was taken." : `Put a box in the rig, and ${watching ? "take its photo" : "press"}.`];
  return { look: "ready", symbol: "camera", headline: "Ready", advice };
}

function describeFailure({ problems, cause_gone }) {
  if (!cause_gone) return { look: "failed", symbol: "cross", headline: "No photo", advice: messages(problems) };
  const [warnings, advice] = [["The last press gave no photo."], ["The station works again. Press again for that box."]];
  return { look: "ready", symbol: "camera", headline: "Ready", warnings, advice };
}

function describePhoto(capture) {
  const { problems } = capture;
  const box = { label: "Box", numeral: capture.box ?? "?", species: capture.species };
  const having = (...effects) => messages(problems.filter(({ effect }) => effects.includes(effect)));
  if (capture.state === "rejected" && problems.some(({ code }) => code === "scale_target")) {
    return { look: "ready", symbol: "eye", headline: "Scale target", advice: messages(problems) };
  }
  if (capture.questioned) {
    const advice = ["This box has another photo today. Compare the two, and answer below."];
    const warnings = messages(problems.filter(({ code, effect }) => effect !== "unfiles" && code !== ASKED));
    return { ...box, look: "retake", symbol: "label", headline: "Same box?", warnings, advice };
  }
  switch (capture.state) {
    case "unfiled":
      return { ...box, look: "retake", symbol: "label", headline: "Which box?", advice: messages(problems) };
    case "rejected":
      return { ...box, look: "retake", symbol: "retake", headline: "Retake", advice: having("rejects", "warns") };
    case "excluded":
      return { ...box, look: "retake", symbol: "cross", headline: "Excluded", advice: ["This photo does not count."] };
    case "superseded":
      return { ...box, look: "accepted", symbol: "check", headline: "Kept", advice: ["Another photo counts for today. Next box."] };
  }
  const warnings = having("warns");
  return { ...box, look: "accepted", symbol: "check", headline: "Accepted", warnings, advice: ["Next box."] };
}
