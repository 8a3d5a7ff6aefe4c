// Clicks on a picture fill a field with pixels, and whatever the field holds is drawn.

for (const picture of document.querySelectorAll("[data-marks]")) {
  const field = document.querySelector(`[name=${picture.dataset.marks}]`);
  const svg = picture.querySelector("svg");
  const { width, height } = svg.viewBox.baseVal;
  const marks = () => field.value.match(/[\d.]+,[\d.]+/g) ?? [];

  const draw = () => {
    const points = marks().map((mark) => mark.split(",").map(Number));
    const [midX, midY] = [0, 1].map((axis) => points.reduce((sum, p) => sum + p[axis], 0) / points.length);
    const angle = ([x, y]) => Math.atan2(y - midY, x - midX);
    const arm = width / 80;
    svg.querySelector("polygon").setAttribute("points", points.toSorted((a, b) => angle(a) - angle(b)).join(" "));
    const cross = ([x, y]) => `M${x - arm},${y}h${2 * arm}M${x},${y - arm}v${2 * arm}`;
    svg.querySelector("path").setAttribute("d", points.map(cross).join(""));
  };

  picture.addEventListener("click", ({ clientX, clientY }) => {
    const shown = picture.getBoundingClientRect();
    const pixel = (share, size) => (Math.min(Math.max(share, 0), 1) * size).toFixed(1);
    const mark = `${pixel((clientX - shown.left) / shown.width, width)},${pixel((clientY - shown.top) / shown.height, height)}`;
    const kept = marks().length < picture.dataset.clicks ? marks() : [];
    field.value = [...kept, mark].join(" ");
    draw();
  });
  field.addEventListener("input", draw);
  draw();
}
