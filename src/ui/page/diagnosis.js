// The doctor's report on one input, or its comparison of two.

const UNIT_FORMATS = { count: (n) => formatCount(n), bytes: (n) => formatBytes(n), ms: (n) => formatTime(n) };

const newDiagnosis = (result) => ({ result, side: "after", view: newView(firstPlanIndex(result.after ?? result)) });

function doctorHeading({ source, totals }) {
  const facts = [
    plural(totals.plans, "plan"),
    totals.stages !== undefined && plural(totals.stages, "stage"),
    totals.tasks !== undefined && plural(totals.tasks, "task"),
    totals.duration_ms !== undefined && formatTime(totals.duration_ms),
    totals.shuffle_bytes > 0 && `${formatBytes(totals.shuffle_bytes)} shuffled`,
    totals.spill_bytes > 0 && `${formatBytes(totals.spill_bytes)} spilled`,
  ];
  return [
    text("h1", source === "log" ? "A Spark event log" : "A Spark plan"),
    text("span.faint.clip", facts.filter(Boolean).join(" · ")),
  ];
}

function comparisonPanel({ gone, stayed, came, changes }) {
  const group = (id, label, findings) =>
    findings.length > 0 &&
    element(
      "div",
      { id },
      text("h3", `${label}: ${findings.length}`),
      findings.map(({ title, subject }) => text("p", title, " ", text("span.faint", subject))),
    );
  const rows = changes.map(({ name, unit, before, after }) =>
    text(
      "tr",
      text("th", name.replace(/_(ms|bytes)$/, "").replace("_", " ")),
      [before, after].map((value) => text("td", UNIT_FORMATS[unit](value))),
    ),
  );
  return section(
    "comparison",
    "What changed",
    group("gone", "Findings gone", gone),
    group("came", "New", came),
    group("stayed", "Still there", stayed),
    rows.length
      ? text("table", text("tr", text("th"), text("td.faint", "before"), text("td.faint", "after")), rows)
      : text("p", "No total or operator count differs."),
  );
}

function diagnosisView(diagnosis, ...controls) {
  const { result, view } = diagnosis;
  if (!result.before) return reportView(result, view, text("div.title", doctorHeading(result), controls));
  const sideButton = (side, label) =>
    element(
      "button.control",
      {
        id: side,
        "aria-pressed": String(diagnosis.side === side),
        onclick: action(() => Object.assign(diagnosis, { side, view: newView(firstPlanIndex(result[side])) })),
      },
      label,
    );
  const report = result[diagnosis.side];
  const heading = text(
    "div.title",
    doctorHeading(report),
    sideButton("before", "Before"),
    sideButton("after", "After"),
  );
  return reportView(report, view, heading, comparisonPanel(result));
}
