import { drawChart } from "./chart.js";
import { byId, bytes, duration, exact, html, short } from "./dom.js";
import { Graph } from "./graph.js";

const causes = {
  undecodable: "could not be decoded",
  untimely: "had no usable event time",
  rejected: "rejected by the step",
  unwritable: "could not be written",
  late: "came after its window closed",
};

let graph, graphShape;

function showState(word, reason) {
  byId("state").textContent = word;
  byId("state").className = `pill ${word.replace(" ", "-")}`;
  byId("reason").textContent = reason;
  byId("reason").hidden = !reason;
  document.body.classList.toggle("stale", word === "unreachable");
}

function showProgress({ Restored, ToRestore, Done, Total }) {
  const [what, done, total] = ToRestore ? ["Restoring state", Restored, ToRestore] : ["Running to the end", Done, Total];
  const [label, bar] = byId("progress").children;
  byId("progress").hidden = !total;
  label.textContent = `${what}: ${exact(done)} of ${exact(total)} offsets`;
  Object.assign(bar, { max: total || 1, value: done });
}

function showFigures(view, now, letters) {
  const figure = (name, value, unit, note, mood = "") =>
    html("div", { class: `card figure ${mood}` },
      html("h2", {}, name), html("strong", {}, value, html("small", {}, unit)), html("span", { class: "muted" }, note));
  const failed = letters.reduce((sum, letter) => sum + letter.Count, 0);
  const share = view.Read ? `${Number(((100 * failed) / view.Read).toPrecision(2))}% of records read` : "nothing read yet";
  byId("figures").replaceChildren(
    figure("Read", short(now.Read), "/s", `${exact(view.Read)} in all`),
    figure("Written", short(now.Written), "/s", `${exact(view.Written)} in all`),
    figure("Lag", short(now.Lag), "", now.Read && now.Lag > now.Read ? `${duration(now.Lag / now.Read)} of work` : "offsets"),
    figure("Commit", view.CommitMillis ? short(view.CommitMillis) : "–", view.CommitMillis ? "ms" : "", `${short(view.Commits)} done, ${short(view.Aborts)} aborted`),
    figure("State", ...bytes(view.StateBytes).split(" "), `${bytes(view.DiskBytes)} on disk`),
    figure("Dead letters", short(failed), "", share, failed ? "bad" : ""));
}

function showTable(id, heads, rows, empty) {
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  byId(id).replaceChildren(rows.length
    ? html("table", {}, html("thead", {}, row("th", heads)), html("tbody", {}, ...rows.map((cells) => row("td", cells))))
    : html("p", { class: "muted" }, empty));
}

function taskRow(task) {
  const phase = html("span", { class: "phase" }, html("span", { class: `pill ${task.Phase}` }, task.Phase));
  if (task.Phase === "restoring" && task.ToRestore) phase.append(html("progress", { max: task.ToRestore, value: task.Restored }));
  const time = new Date(task.Watermark); // a drained job's is past any date
  const eventTime = isNaN(time) ? "–" : time.toISOString().replace("T", " ").replace(/\.\d+/, "");
  return [String(task.Index), phase, eventTime, bytes(task.StateBytes), exact(task.Lag)];
}

function show(view) {
  const { Steps, Edges } = view, tasks = view.Tasks ?? [], letters = view.DeadLetters ?? [], history = view.History ?? [];
  document.title = `${view.Name} · Braid`;
  byId("name").textContent = view.Name;
  byId("about").textContent = [view.ID !== view.Name && `id ${view.ID}`, view.Instance && `instance ${view.Instance}`, `up ${duration(view.UptimeSeconds)}`, `Braid ${view.Version}`].filter(Boolean).join(" · ");
  showState(view.NotReady ? "not ready" : "running", view.NotReady);
  showProgress(view);
  showFigures(view, history.at(-1) ?? { Read: 0, Written: 0, Lag: 0 }, letters);

  // An edited job may come back at the same address.
  const shape = JSON.stringify([Steps.map((s) => [s.Name, s.Kind, s.Topic]), Edges?.map((e) => [e.From, e.To, e.Branch])]);
  if (shape !== graphShape) [graph, graphShape] = [new Graph(byId("graph"), Steps, Edges ?? []), shape];
  graph.update(Steps, Edges ?? [], letters);

  drawChart(byId("throughput"), history, ["Written", "Read"]);
  drawChart(byId("lag"), history, ["Lag"]);
  byId("share").textContent = `${tasks.length} of the job's ${view.JobTasks} run here`;
  showTable("tasks", ["Task", "Phase", "Event time", "State", "Lag"], tasks.map(taskRow), "This instance has no tasks.");
  showTable("letters", ["Step", "Cause", "Records"], letters.map((l) => [l.Step, causes[l.Cause] ?? l.Cause, exact(l.Count)]), "None.");
}

async function refresh() {
  let view;
  try {
    view = await (await fetch("status.json", { signal: AbortSignal.timeout(5000) })).json();
  } catch {
    showState("unreachable", "The instance does not answer. These are its last figures.");
  }
  setTimeout(() => requestAnimationFrame(refresh), 1000); // a hidden tab gets no frames, so it asks for nothing
  if (view) show(view);
}

refresh();
