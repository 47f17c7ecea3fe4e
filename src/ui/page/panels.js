// What stands beside the graph.

const RANKING_LENGTH = 5;

function rankingPanel(scene) {
  const { costs } = scene;
  if (!costs?.measure) return null;
  const rows = costs.ranked
    .slice(0, RANKING_LENGTH)
    .map((node) =>
      element(
        "button.rank",
        { classes: [node === scene.selected && "selected"], onclick: () => goToNode(scene, node) },
        text(
          "span.line",
          text("span.clip", text("b", node.name), " ", text("span.faint", node.detail)),
          text("span", costs.describe(node), " · ", text("b", formatShare(costs.share(node)))),
        ),
        meter(costs.share(node)),
      ),
    );
  const caveat =
    scene.report.source === "log" &&
    text("p.note", "Spark times fused operators together, so a time may include those below it.");
  return section("ranking", `Operators by ${costs.measure.noun}`, rows, caveat);
}

function operatorPanel({ selected: node }) {
  if (!node) return null;
  const facts = [
    ["Time", node.time_ms, formatTime],
    ["Rows out", node.rows, (rows) => rows.toLocaleString("en")],
    ["Bytes", node.bytes, formatBytes],
    ["Memory", node.memory_bytes, formatBytes],
    ["Spilled", node.spill_bytes, formatBytes],
    ["Stage", node.stage, String],
  ].filter(([, value]) => value !== undefined);
  return section(
    "operator",
    "Selected operator",
    text("h3", node.name),
    node.detail ? text("pre", node.detail) : null,
    text(
      "dl",
      facts.map(([name, value, format]) => text("div", text("dt", name), text("dd", format(value)))),
    ),
  );
}

function goToFinding(scene, finding) {
  const planIndex = finding.plan ?? scene.report.stages.find((stage) => stage.id === finding.stage)?.plan;
  Object.assign(scene.view, newView(planIndex), { nodeId: finding.node_id });
}

function findingCard(scene, finding) {
  const isSelected = scene.selected && scene.findingsAt(scene.selected).includes(finding);
  const hasPlace = finding.plan !== undefined || finding.stage !== undefined;
  return element(
    "article.finding",
    { classes: [finding.severity, isSelected && "selected"] },
    text("h3", scene.pin(finding), finding.title),
    text("p.faint", `${finding.severity} · ${finding.rule}`, finding.count > 1 && ` · in ${finding.count} executions`),
    element(
      "button.link.clip",
      { title: finding.node, disabled: !hasPlace && "", onclick: action(() => goToFinding(scene, finding)) },
      finding.node,
    ),
    finding.place?.file ? text("pre", `${finding.place.file}:${finding.place.line}: ${finding.place.text ?? ""}`) : null,
    text("p", finding.evidence),
    text("p", text("b", "Fix: "), finding.fix),
    finding.code ? text("pre", finding.code) : null,
    finding.firesteel ? text("p", text("b", "Here: "), finding.firesteel) : null,
  );
}

function findingsPanel(scene) {
  const { findings, source } = scene.report;
  if (!findings.length) return source !== "query" && section("findings", "Findings", text("p", "No findings."));
  return section(
    "findings",
    plural(findings.length, "finding"),
    findings.map((finding) => findingCard(scene, finding)),
  );
}

function rewritesPanel({ plan }) {
  if (!plan?.rewrites?.length) return null;
  const items = plan.rewrites.map(({ rule, text: sentence }) => text("p", sentence, " ", text("span.faint", rule)));
  return section("rewrites", "What the optimizer did", items);
}
