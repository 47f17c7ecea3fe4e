// When each stage ran, and each task within it. A task far longer than its stage's median is skew.

const SKEW_FACTOR = 3;
const SLOWEST_IN_SAMPLE = 50; // see "Report format" in docs/doctor.md
const MAX_LANES = 32;
const NOTICEABLE_MS = 10;

// One bar may stand for `count` short tasks in a row.
const taskTime = (task) => (task.end_ms - task.start_ms) / (task.count ?? 1);

function medianTaskTime(stage) {
  const tasks = stage.tasks.toSorted((a, b) => taskTime(a) - taskTime(b));
  const shown = tasks.reduce((sum, task) => sum + (task.count ?? 1), 0);
  // In a sample, each task but the slowest stands for several.
  const weight = shown < stage.task_count ? (stage.task_count - SLOWEST_IN_SAMPLE) / (shown - SLOWEST_IN_SAMPLE) : 1;
  let remaining = stage.task_count / 2;
  const median = tasks.find((task) => (remaining -= (task.count ?? 1) * weight) <= 0);
  return median ? taskTime(median) : 0;
}

// Spark's tasks name no worker, so each takes the lane that has been free the longest, or a new one.
function taskLanes(tasks) {
  const ends = [];
  return tasks.map((task) => {
    if (task.worker !== undefined) return task.worker;
    const soonest = ends.indexOf(Math.min(...ends));
    const lane = ends[soonest] <= task.start_ms || ends.length === MAX_LANES ? soonest : ends.length;
    ends[lane] = task.end_ms;
    return lane;
  });
}

// However a task compares, it matters only if it is most of its stage, or a good part that the stage ends with.
function holdsUp(task, stage, axis) {
  const length = stage.end_ms - stage.start_ms;
  const isLast = stage.end_ms - task.end_ms < length / 10;
  const isNoticeable = taskTime(task) >= Math.max(NOTICEABLE_MS, axis.length / 20);
  return isNoticeable && taskTime(task) > length / (isLast ? 4 : 2);
}

function describeTask(task) {
  return [
    `${task.count > 1 ? `${task.count} tasks in ` : ""}${formatTime(task.end_ms - task.start_ms)}`,
    task.rows !== undefined && formatRows(task.rows),
    task.bytes !== undefined && formatBytes(task.bytes),
  ]
    .filter(Boolean)
    .join(", ");
}

function stageRow(scene, stage, axis) {
  const median = medianTaskTime(stage);
  const slowest = greatest(stage.tasks.map(taskTime));
  const isSkewed = (task) => taskTime(task) > SKEW_FACTOR * median && holdsUp(task, stage, axis);
  const lanes = taskLanes(stage.tasks);
  const laneCount = greatest(lanes) + 1;
  const laneHeight = Math.max(2, Math.min(12, Math.floor(72 / laneCount)));
  const bars = stage.tasks.map((task, index) =>
    element("span.task", {
      classes: [isSkewed(task) && "skewed", task.end_ms - task.start_ms > axis.length / 100 && "apart"],
      title: describeTask(task),
      style: {
        left: percentWidth((task.start_ms - axis.start) / axis.length),
        width: percentWidth((task.end_ms - task.start_ms) / axis.length),
        top: `${lanes[index] * laneHeight}px`,
        height: `${laneHeight - 1}px`,
      },
    }),
  );
  const node = scene.plan?.nodes.find((node) => node.id === stage.node_id || node.stage === stage.id);
  const ratio = median > 0 ? `${Math.round(slowest / median)}× the median` : formatTime(slowest);
  return text(
    "div.stage",
    element(
      "button.link.clip",
      { title: stage.name, disabled: !node && "", onclick: () => goToNode(scene, node) },
      scene.report.findings.filter((finding) => finding.stage === stage.id).map(scene.pin),
      `${stage.id} · ${stage.name}`,
    ),
    element("div.lanes", { style: { height: `${laneCount * laneHeight}px` } }, bars),
    stage.tasks.some(isSkewed)
      ? text("b.skew", `skew: ${ratio}`)
      : text("span.faint", `${plural(stage.task_count, "task")} · ${formatTime(stage.end_ms - stage.start_ms)}`),
  );
}

function timeline(scene) {
  const stages = scene.report.stages.filter((stage) => stage.plan === scene.view.planIndex);
  if (!stages.length) return null;
  const start = Math.min(...stages.map((stage) => stage.start_ms));
  const axis = { start, length: greatest(stages.map((stage) => stage.end_ms - start)) || 1 };
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((part) => text("span", formatTime(part * axis.length)));
  const shown = stages.filter(
    (stage) =>
      stage.end_ms - stage.start_ms >= axis.length / 200 ||
      scene.report.findings.some((finding) => finding.stage === stage.id),
  );
  const brief = shown.length < stages.length && `and ${plural(stages.length - shown.length, "brief stage")}`;
  return section(
    "timeline",
    "Timeline",
    shown.map((stage) => stageRow(scene, stage, axis)),
    text("div.stage.axis", text("span.faint", brief), text("div.line.faint", ticks), text("span")),
  );
}
