// A page that holds a report shows it. Any other came from a server, and asks that.

let embeddedDiagnosis;
let tasksAfterRender = [];

// For what needs the sizes of elements.
function afterRender(task) {
  tasksAfterRender.push(task);
}

function render() {
  const content = embeddedDiagnosis ? diagnosisView(embeddedDiagnosis) : liveView();
  update(document.getElementById("app"), element("div", { id: "app" }, content));
  const tasks = tasksAfterRender;
  tasksAfterRender = [];
  for (const task of tasks) task();
}

addEventListener("DOMContentLoaded", () => {
  const embedded = document.getElementById("report").textContent;
  if (embedded) embeddedDiagnosis = newDiagnosis(JSON.parse(embedded));
  else poll();
  render();
});
addEventListener("resize", render);
