// The page of a running server: its queries, its memory, and the box for a Spark plan.

function queryProgress({ progress }) {
  if (!progress) return null;
  const fraction = progress.count ? progress.done / progress.count : 0;
  const label = progress.step ? `${Math.floor(Math.min(fraction, 1) * 100)}% of step ${progress.step}` : "planning";
  return text("span.progress", meter(fraction), text("span", label));
}

const stateBadge = ({ state }) => element("span.state", { classes: [state] }, state);
const clockTime = ({ started_at_ms }) => new Date(started_at_ms).toLocaleTimeString("en-GB");

function queryItem(query) {
  const isShown = !server.paste.isOpen && query.id === server.report?.query.id;
  return element(
    "button.query",
    { classes: [isShown && "selected"], "data-id": query.id, onclick: action(() => chooseQuery(query.id)) },
    text("span.clip", query.title),
    text(
      "span.line.faint",
      text("span", stateBadge(query), ` ${clockTime(query)}`),
      text("span", formatTime(query.duration_ms)),
    ),
    queryProgress(query),
  );
}

function enginePanel({ memory_bytes, memory_limit_bytes, spill_bytes, cache }) {
  const fact = (name, value) => text("div.line", text("span", name), text("b", value));
  const cachedBytes = cache.reduce((sum, entry) => sum + entry.bytes, 0);
  const entries = cache.map(({ description, bytes, rows, is_filled }) =>
    element(
      "div.line.faint.cached",
      { title: description },
      text("span.clip", description),
      text("span", is_filled ? `${rows ? `${formatRows(rows)} · ` : ""}${formatBytes(bytes)}` : "not filled"),
    ),
  );
  return section(
    "engine",
    "Engine",
    fact("Memory", `${formatBytes(memory_bytes)} of ${formatBytes(memory_limit_bytes)}`),
    meter(memory_bytes / memory_limit_bytes),
    fact("Spilled so far", formatBytes(spill_bytes)),
    fact("Cache", `${plural(cache.length, "frame")} · ${formatBytes(cachedBytes)}`),
    entries,
  );
}

function sidebar() {
  const { overview, paste, trouble } = server;
  const togglePaste = action(() => (paste.isOpen = !paste.isOpen));
  return text(
    "nav",
    text(
      "div.title",
      text("h1.brand", "Firesteel"),
      element(
        "button.control",
        { id: "open-paste", "aria-pressed": String(paste.isOpen), onclick: togglePaste },
        "Paste a Spark plan",
      ),
    ),
    trouble && element("p.error", { id: "trouble" }, trouble),
    section("queries", "Queries", overview?.queries.map(queryItem)),
    overview && enginePanel(overview),
  );
}

function queryView(report) {
  const { query, sql, error } = report;
  const heading = [
    text(
      "div.title",
      text("h1.clip", sql === undefined ? query.title : "SQL"),
      text("span.faint", stateBadge(query), ` ${clockTime(query)} · ${formatTime(query.duration_ms)}`),
      queryProgress(query),
      query.state === "running" &&
        element("button.control", { id: "cancel", onclick: () => cancelQuery(query.id) }, "Cancel"),
    ),
    sql !== undefined && element("pre", { id: "sql" }, sql),
    error && element("pre.error", { id: "error" }, error),
  ];
  const shown = reportView(report, server.view, heading);
  shown.onpointerdown = () => (server.chosenId = query.id); // a new query must not take away what is being read
  return shown;
}

function pasteView() {
  const { paste } = server;
  if (paste.diagnosis) {
    const again = action(() => (paste.diagnosis = undefined));
    return diagnosisView(paste.diagnosis, element("button.control", { onclick: again }, "Edit the text"));
  }
  return element(
    "main",
    { id: "paste" },
    text("h1", "Why is it slow on Spark?"),
    text("p.faint", "Paste what df.explain() printed, in any mode. It goes to this server, and is not kept."),
    element(
      "textarea",
      {
        "aria-label": "A Spark plan",
        placeholder: "== Physical Plan ==",
        spellcheck: "false",
        wrap: "off",
        oninput: (event) => (paste.text = event.target.value),
      },
      paste.text,
    ),
    text(
      "div.title",
      element("button.control", { id: "diagnose", onclick: diagnosePasted }, "Diagnose"),
      paste.error && text("p.error", paste.error),
    ),
  );
}

function liveView() {
  const waiting = () => element("main", { id: "empty" }, text("p.faint", "Queries appear here as they run."));
  return [sidebar(), server.paste.isOpen ? pasteView() : server.report ? queryView(server.report) : waiting()];
}
