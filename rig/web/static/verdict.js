// What the banner says, given the station's status.

const messages = (problems) => problems.map((problem) => problem.message);
const HOLD = ["Hands off the box."];

export const LOST = {
  look: "lost",
  symbol: "alert",
  headline: "No connection",
  advice: ["This page cannot see the station. Do not trust a press until it is back."],
};

// `outcome` is the one still to be shown, if any, and `cancelled` says that a press came to nothing.
export function describe(status, outcome, cancelled) {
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
  if (outcome && !cancelled) return describeOutcome(outcome);
  const advice = [cancelled ? "Cancelled. No photo was taken." : "Put a box in the rig, and press."];
  return { look: "ready", symbol: "camera", headline: "Ready", advice };
}

function describeOutcome({ capture, problems }) {
  if (!capture) {
    return { look: "failed", symbol: "cross", headline: "No photo", advice: messages(problems) };
  }
  const box = { label: "Box", numeral: capture.box ?? "?", species: capture.species };
  const having = (...effects) => messages(problems.filter(({ effect }) => effects.includes(effect)));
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
  if (capture.questioned) {
    const advice = ["This box had a good photo today already. Check the number, and answer below."];
    return { ...box, look: "retake", symbol: "label", headline: "Same box?", warnings, advice };
  }
  return { ...box, look: "accepted", symbol: "check", headline: "Accepted", warnings, advice: ["Next box."] };
}
