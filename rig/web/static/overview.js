// The chart opens with today in the middle of the days that fit.

const chart = document.getElementById("days");
const today = chart.querySelector("[aria-current=date]");

if (today) {
  const names = chart.querySelector("th").offsetWidth;
  chart.scrollLeft = today.offsetLeft - (chart.clientWidth + names - today.offsetWidth) / 2;
}
