// Numbers as people read them.

const threeDigits = (value) => (value >= 100 ? String(Math.round(value)) : String(Number(value.toPrecision(3))));

function scaled(value, step, units) {
  let unit = 0;
  for (; value >= step && unit < units.length - 1; unit++) value /= step;
  return threeDigits(value) + units[unit];
}

const formatCount = (count) => scaled(count, 1000, ["", "K", "M", "B", "T"]);
const formatRows = (rows) => `${formatCount(rows)} ${rows === 1 ? "row" : "rows"}`;
const formatBytes = (bytes) => scaled(bytes, 1024, [" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"]);

function formatTime(ms) {
  if (ms < 1000) return `${ms < 1 ? Number(ms.toFixed(2)) : threeDigits(ms)} ms`;
  return scaled(ms / 1000, 60, [" s", " min", " h"]);
}

const formatShare = (share) => (share > 0 && share < 0.01 ? "<1%" : `${Math.round(share * 100)}%`);
const percentWidth = (fraction) => `${(Math.min(fraction, 1) * 100).toFixed(3)}%`;
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const greatest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
