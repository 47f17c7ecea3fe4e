// One report: a query of ours, or what the doctor made of Spark's plan or log.

// How a report is being looked at. Without a `planIndex`, it shows the stages that belong to no plan.
const newView = (planIndex) => ({ planIndex, nodeId: undefined, revealedId: undefined, isSteered: false, zoom: 1 });

// The plan with the worst finding, or else the slowest.
function firstPlanIndex({ findings, plans }) {
  if (!plans.length) return undefined;
  const durations = plans.map((plan) => plan.duration_ms ?? 0);
  return findings.find((finding) => finding.plan !== undefined)?.plan ?? durations.indexOf(greatest(durations));
}

// All that the parts of the page draw from.
function makeScene(report, view) {
  const numbers = new Map(report.findings.map((finding, index) => [finding, index + 1]));
  const pin = (finding) => element("span.pin", { classes: [finding.severity] }, String(numbers.get(finding)));
  const plan = report.plans[view.planIndex];
  if (!plan?.nodes.length) return { report, view, pin };

  const pinned = report.findings.filter((finding) => finding.plan === view.planIndex && finding.node_id !== undefined);
  const costs = planCosts(plan);
  const foremost =
    costs.measure?.noun === "time" ? costs.ranked[0] : (plan.nodes[pinned[0]?.node_id] ?? costs.ranked[0]);
  return {
    report,
    view,
    pin,
    plan,
    costs,
    layout: layOut(plan),
    selected: plan.nodes[view.nodeId] ?? foremost ?? plan.nodes[plan.root],
    findingsAt: (node) => pinned.filter((finding) => finding.node_id === node.id),
  };
}

function planChooser({ report, view }) {
  const choices = report.plans.map(({ title, duration_ms }, index) => ({
    index,
    label: `${index + 1}. ${title.slice(0, 120)}${duration_ms === undefined ? "" : ` (${formatTime(duration_ms)})`}`,
  }));
  if (report.stages.some((stage) => stage.plan === undefined)) choices.push({ label: "Stages outside any plan" });
  if (choices.length < 2) return null;
  const choose = action((event) => Object.assign(view, newView(choices[event.target.selectedIndex].index)));
  return element(
    "select",
    { id: `plan-${view.planIndex}`, "aria-label": "Plan", onchange: choose },
    choices.map(({ index, label }) => element("option", { selected: index === view.planIndex && "" }, label)),
  );
}

function costliestBanner(scene) {
  const { costs } = scene;
  if (costs?.measure?.noun !== "time") return null;
  const node = costs.ranked[0];
  return element(
    "button.line",
    { id: "costliest", onclick: () => goToNode(scene, node) },
    text("b", `${node.name} takes ${formatShare(costs.share(node))} of the time`),
    text("span.clip", `${costs.describe(node)} · ${node.detail}`),
  );
}

// `heading` stands above the graph, and `lead` above the panels.
function reportView(report, view, heading, lead) {
  const scene = makeScene(report, view);
  const panels = [rankingPanel(scene), operatorPanel(scene), findingsPanel(scene), rewritesPanel(scene)];
  afterRender(() => scene.plan && settleGraph(scene));
  return element(
    "main",
    { id: "result" },
    text(
      "div.centre",
      text(
        "header",
        heading,
        report.notes.map((note) => text("p.note", note)),
        planChooser(scene),
        costliestBanner(scene),
      ),
      scene.plan && graph(scene),
      timeline(scene),
    ),
    text("aside", lead, panels),
  );
}
