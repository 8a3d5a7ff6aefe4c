// A double click or tap on a button is one click. Its second half would land on whatever has
// taken the button's place, such as Cancel. Inside `data-rapid`, every click counts.

const WITHIN_MS = 600;
const WITHIN_PX = 24;
let first = null;

addEventListener(
  "click",
  (event) => {
    if (!event.detail) return; // a key
    const isSecond =
      first &&
      event.timeStamp - first.timeStamp < WITHIN_MS &&
      Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) < WITHIN_PX;
    if (isSecond) {
      event.preventDefault();
      event.stopImmediatePropagation();
      dispatchEvent(new Event("settled"));
    } else {
      first = event.target.closest("button:not([data-rapid] *)") && event;
    }
  },
  true,
);
