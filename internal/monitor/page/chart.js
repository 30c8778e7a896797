import { short, svg } from "./dom.js";

// ceiling returns a round number, at or above n, whose half is round too.
function ceiling(n) {
  const unit = 10 ** Math.floor(Math.log10(n));
  return unit * [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].find((step) => step * unit >= n);
}

// drawChart draws the named fields of the points against time.
export function drawChart(chart, points, fields) {
  const { width, height } = chart.getBoundingClientRect();
  const box = { left: 42, right: width - 4, top: 8, bottom: height - 20 };
  const end = points.at(-1)?.Time ?? 0;
  const span = Math.max(1, Math.round((end - (points[0]?.Time ?? 0)) / 60000 + 0.49)) * 60000;
  const top = ceiling(Math.max(10, ...points.flatMap((point) => fields.map((field) => point[field]))));
  const x = (time) => box.right - ((end - time) / span) * (box.right - box.left);
  const y = (value) => box.bottom - (value / top) * (box.bottom - box.top);

  const grid = [0, top / 2, top].flatMap((value) => [
    svg("line", { class: "grid", x1: box.left, x2: box.right, y1: y(value), y2: y(value) }),
    svg("text", { x: box.left - 8, y: y(value) + 4, "text-anchor": "end" }, short(value)),
  ]);
  const times = [[span, "start"], [span / 2, "middle"], [0, "end"]].map(([ago, anchor]) =>
    svg("text", { x: x(end - ago), y: height - 3, "text-anchor": anchor }, ago >= 60000 ? `${ago / 60000} min ago` : ago ? `${ago / 1000} s ago` : "now"));
  const series = points.length < 2 ? [] : fields.map((field) => {
    const line = "M" + points.map((point) => `${x(point.Time).toFixed(1)},${y(point[field]).toFixed(1)}`).join("L");
    return svg("g", { class: field.toLowerCase() },
      svg("path", { class: "area", d: `${line}V${box.bottom}H${x(points[0].Time)}Z` }),
      svg("path", { class: "line", d: line }));
  });
  chart.replaceChildren(...grid, ...times, ...series);
}
