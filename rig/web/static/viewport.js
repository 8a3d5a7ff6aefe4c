// Zooming and panning an SVG's `.world`, by wheel, drag, pinch and keys.
// Points are complex numbers [x, y]. The view is `zoom * point + shift`, where zoom also turns.

export const plus = ([a, b], [c, d]) => [a + c, b + d];
export const minus = ([a, b], [c, d]) => [a - c, b - d];
export const times = ([a, b], [c, d]) => [a * c - b * d, a * d + b * c];
export const over = (z, [c, d]) => times(z, [c / (c * c + d * d), -d / (c * c + d * d)]);

const LEAST_ZOOM = 0.4;
const MOST_SCREEN_PX = 12; // for one of the photo's
const KEY_ZOOM = { "+": 1.4, "=": 1.4, "-": 1 / 1.4 };
const KEY_PAN = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Viewport extends EventTarget {
  #zoom = [1, 0];
  #shift = [0, 0];

  constructor(svg) {
    super();
    this.svg = svg;
    this.world = svg.querySelector(".world");
    const { x, y, width, height } = svg.viewBox.baseVal;
    this.middle = [x + width / 2, y + height / 2];
    this.span = Math.min(width, height);
    svg.addEventListener("wheel", (event) => {
      event.preventDefault();
      const lines = event.deltaMode ? 30 : 1;
      this.zoomBy(Math.exp((-event.deltaY * lines) / 400), this.#seen(event));
    }, { passive: false });
  }

  get screenPx() {
    return Math.hypot(...this.#zoom) * this.svg.getScreenCTM().a;
  }

  // The point of the photo in the middle, and the step from there to the right by the view's span.
  get spot() {
    return [this.#inPhoto(this.middle), over([this.span, 0], this.#zoom)];
  }

  set spot([centre, across]) {
    const zoom = over([this.span, 0], across);
    this.#show(zoom, minus(this.middle, times(zoom, centre)));
  }

  pointOf(event) {
    return this.#inPhoto(this.#seen(event));
  }

  reset() {
    this.#show([1, 0], [0, 0]);
  }

  zoomBy(wish, about = this.middle) {
    const least = LEAST_ZOOM / Math.hypot(...this.#zoom);
    const factor = [Math.min(Math.max(wish, least), Math.max(1, MOST_SCREEN_PX / this.screenPx)), 0];
    this.#show(times(factor, this.#zoom), plus(about, times(factor, minus(this.#shift, about))));
  }

  // One pointer has moved. With a second one held, that is a pinch.
  drag(from, to, held) {
    const [before, after] = [this.#seen(from), this.#seen(to)];
    const step = times(minus(after, before), [held ? 0.5 : 1, 0]);
    this.#show(this.#zoom, plus(this.#shift, step));
    if (!held) return;
    const other = this.#seen(held);
    const [was, is] = [before, after].map((point) => Math.hypot(...minus(point, other)));
    if (was) this.zoomBy(is / was, times(plus(after, other), [0.5, 0]));
  }

  // Whether the key was one of its own.
  press({ key, shiftKey }) {
    const step = [this.span / (shiftKey ? 200 : 20), 0];
    if (key in KEY_ZOOM) this.zoomBy(KEY_ZOOM[key]);
    else if (key in KEY_PAN) this.#show(this.#zoom, plus(this.#shift, times(KEY_PAN[key], step)));
    else if (key === "0") this.reset();
    else return false;
    return true;
  }

  #seen({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [x, y];
  }

  #inPhoto(seen) {
    return over(minus(seen, this.#shift), this.#zoom);
  }

  #show(zoom, shift) {
    [this.#zoom, this.#shift] = [zoom, shift];
    const [a, b] = zoom;
    this.world.setAttribute("transform", `matrix(${[a, b, -b, a, ...shift]})`);
    this.world.style.fontSize = `${1 / Math.hypot(a, b)}em`;
    this.world.style.setProperty("--upright", `${-Math.atan2(b, a)}rad`);
    this.dispatchEvent(new Event("moved"));
  }
}
