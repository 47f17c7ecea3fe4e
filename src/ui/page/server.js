// What the page knows of the server, and how it asks.

const BUSY_POLL_MS = 300;
const IDLE_POLL_MS = 1000;

const server = {
  overview: undefined,
  trouble: undefined,
  chosenId: undefined, // without one, the page follows the newest query
  report: undefined,
  view: undefined,
  paste: { isOpen: false, text: "", error: undefined, diagnosis: undefined },
};

async function ask(method, path, body) {
  const token = new URLSearchParams(location.search).get("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`api/${path}`, { method, headers, body }).catch(() => {
    throw new Error("The server does not answer. It may have stopped.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

const wantedQueryId = () => server.chosenId ?? server.overview.queries[0]?.id;

async function refreshReport() {
  const id = wantedQueryId();
  const shown = server.report?.query;
  if (id === undefined || (shown?.id === id && shown.state !== "running")) return;
  const report = await ask("GET", `query/${id}`);
  if (id !== wantedQueryId()) return; // the reader has moved on meanwhile
  const isNew = server.report?.query.id !== id;
  const hasMorePlans = !isNew && report.plans.length > server.report.plans.length;
  if (isNew) server.view = newView(firstPlanIndex(report));
  else if (hasMorePlans && !server.view.isSteered) Object.assign(server.view, newView(report.plans.length - 1));
  server.report = report;
}

async function refresh() {
  const picture = () => JSON.stringify([server.overview, server.trouble, server.report?.query]);
  const before = picture();
  try {
    server.overview = await ask("GET", "overview");
    await refreshReport();
    server.trouble = undefined;
  } catch (error) {
    server.trouble = error.message;
  }
  if (picture() !== before) render();
}

async function poll() {
  if (!document.hidden || !server.overview) await refresh();
  const isBusy = !server.trouble && server.overview.queries.some((query) => query.state === "running");
  setTimeout(poll, isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
}

function chooseQuery(id) {
  server.chosenId = id;
  server.paste.isOpen = false;
  refresh();
}

async function cancelQuery(id) {
  await ask("POST", `cancel/${id}`).catch(() => {}); // it has ended by itself, as the refresh will show
  await refresh();
}

async function diagnosePasted() {
  const { paste } = server;
  try {
    paste.diagnosis = newDiagnosis(await ask("POST", "doctor", paste.text));
    paste.error = undefined;
  } catch (error) {
    paste.error = error.message;
  }
  render();
}
