import { exact, short, svg } from "./dom.js";

const clip = (text, most) => ([...text].length > most ? [...text].slice(0, most - 1).join("") + "…" : text);

// curve joins points with bends that leave and arrive level.
function curve(points) {
  return points.map((to, i) => {
    if (i === 0) return `M${to.x},${to.y}`;
    const from = points[i - 1], middle = (from.x + to.x) / 2;
    return `C${middle},${from.y} ${middle},${to.y} ${to.x},${to.y}`;
  }).join("");
}

// A Graph lays the job out once, and then only updates its numbers.
export class Graph {
  constructor(canvas, steps, edges) {
    const layout = new dagre.graphlib.Graph({ multigraph: true });
    layout.setGraph({ rankdir: "LR", nodesep: 16, edgesep: 8, ranksep: 64, marginx: 8, marginy: 12 });
    // The layout knows steps by number, since it keeps names as the keys of plain objects.
    const ids = new Map(steps.map((step, i) => [step.Name, `n${i}`]));
    const edgeLayer = svg("g"), stepLayer = svg("g");
    canvas.replaceChildren(edgeLayer, stepLayer);

    this.steps = steps.map((step) => new Step(stepLayer, step));
    this.edges = edges.map((edge) => new Edge(edgeLayer, edge));
    this.steps.forEach((step) => layout.setNode(ids.get(step.name), step.box));
    edges.forEach((edge, i) => layout.setEdge(ids.get(edge.From), ids.get(edge.To), this.edges[i].box, `e${i}`));
    dagre.layout(layout);

    this.steps.forEach((step) => step.place());
    edges.forEach((edge, i) => this.edges[i].place(layout.node(ids.get(edge.From)), layout.node(ids.get(edge.To))));
    const { width, height } = layout.graph();
    canvas.setAttribute("viewBox", `0 0 ${width} ${height}`);
    // It shrinks to fit while it stays readable, and scrolls after that.
    Object.assign(canvas.style, { maxWidth: `${width * 1.1}px`, minWidth: `${width * 0.7}px` });
  }

  update(steps, edges, letters) {
    const failed = new Map();
    for (const { Step: name, Count } of letters) failed.set(name, (failed.get(name) ?? 0) + Count);
    steps.forEach((step, i) => this.steps[i].update(step, failed.get(step.Name) ?? 0));
    edges.forEach((edge, i) => this.edges[i].update(edge.Rate));
  }
}

class Step {
  constructor(layer, step) {
    this.name = step.Name;
    this.kind = step.Kind + (step.Stateful ? " with state" : "");
    const role = ["source", "sink"].includes(step.Kind) ? step.Kind : step.Stateful ? "stateful" : "stateless";
    const title = svg("text", { class: "title", x: 26, y: 20 }, clip(step.Topic || step.Name, 28));
    this.detail = svg("text", { class: "detail", x: 26, y: 36 }, `${this.kind} · 888M`);
    this.tip = svg("title");
    this.frame = svg("rect", { height: 46, rx: 9 });
    this.badge = svg("g", { class: "badge" }, svg("rect", { x: -19, y: -9, width: 38, height: 18, rx: 9 }), svg("text", { y: 4 }));
    this.group = svg("g", { class: `step ${role}` }, this.tip, this.frame, svg("circle", { cx: 14, cy: 15.5, r: 4 }), title, this.detail, this.badge);
    layer.append(this.group);
    this.box = { width: 38 + Math.max(title.getComputedTextLength(), this.detail.getComputedTextLength()), height: 46 };
  }

  place() {
    const { x, y, width, height } = this.box;
    this.frame.setAttribute("width", width);
    this.badge.setAttribute("transform", `translate(${width - 16},0)`);
    this.group.setAttribute("transform", `translate(${x - width / 2},${y - height / 2})`);
  }

  update(step, failed) {
    this.detail.textContent = `${this.kind} · ${short(step.Received)}`;
    this.tip.textContent = `${step.Name}: ${exact(step.Received)} records in, ${exact(failed)} dead letters`;
    this.badge.lastChild.textContent = short(failed);
    this.badge.setAttribute("visibility", failed ? "visible" : "hidden");
  }
}

class Edge {
  constructor(layer, edge) {
    this.track = svg("path", { class: "track" });
    this.flow = svg("path", { class: "flow" });
    this.rate = svg("tspan", { class: "rate" }, "888K/s");
    this.label = svg("text", { "text-anchor": "middle" }, edge.Branch ? clip(edge.Branch, 18) + " " : "", this.rate);
    this.group = svg("g", { class: "edge" }, this.track, this.flow, this.label);
    layer.append(this.group);
    this.box = { width: this.label.getComputedTextLength(), height: 22, labelpos: "c" };
    this.motion = this.flow.animate({ strokeDashoffset: [14, 0] }, { duration: 1000, iterations: Infinity });
  }

  place(from, to) {
    const { x, y, width, points } = this.box;
    // The edge runs level beneath its label.
    const bends = points.slice(1, -1).flatMap((point) => (point.x === x ? [{ x: x - width / 2, y }, { x: x + width / 2, y }] : [point]));
    const d = curve([{ x: from.x + from.width / 2, y: from.y }, ...bends, { x: to.x - to.width / 2, y: to.y }]);
    this.track.setAttribute("d", d);
    this.flow.setAttribute("d", d);
    this.label.setAttribute("transform", `translate(${x},${y - 8})`);
  }

  update(rate) {
    this.rate.textContent = `${short(rate)}/s`;
    this.group.classList.toggle("busy", rate > 0);
    const still = rate === 0 || matchMedia("(prefers-reduced-motion)").matches;
    this.motion.playbackRate = still ? 0 : 0.6 + Math.log10(1 + rate) * 0.7;
  }
}
