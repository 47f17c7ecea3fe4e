// The plan as a graph. Rows flow upward, along edges whose width tells how many.

const COMFORTABLE_ZOOM = 0.75;
const LEGIBLE_ZOOM = 0.3;
const MINIMAP_WIDTH = 220;
const MINIMAP_HEIGHT = 150;

const viewport = () => document.getElementById("viewport");

function nodeFigures(node) {
  const bytes = node.bytes ?? node.memory_bytes;
  return [node.rows !== undefined && formatRows(node.rows), bytes !== undefined && formatBytes(bytes)].filter(Boolean);
}

function selectNode({ view }, node) {
  view.nodeId = node.id;
  afterRender(() => {
    const panel = document.querySelector(".finding.selected") ?? document.getElementById("operator");
    panel.scrollIntoView({ block: "nearest" });
  });
}

function nodeCard(scene, node) {
  const { costs, layout } = scene;
  const { x, y } = layout.places[node.id];
  const findings = scene.findingsAt(node);
  const isCostliest = node === costs.ranked[0];
  const size = { width: `${NODE_WIDTH}px`, height: `${NODE_HEIGHT}px` };
  return element(
    "button.node",
    {
      classes: [isCostliest && "costliest", node === scene.selected && "selected", findings[0]?.severity],
      style: { left: `${x}px`, top: `${y}px`, ...size, "--heat": costs.heat(node).toFixed(2) },
      title: `${node.name} ${node.detail}`,
      onclick: action(() => selectNode(scene, node)),
    },
    text("span.line", text("b.clip", node.name), node.spill_bytes > 0 && text("b.spills", "spills")),
    text("span.clip.detail", node.detail || " "),
    text(
      "span.line",
      text("span.clip", nodeFigures(node).join(" · ")),
      node.time_ms !== undefined && text("b", formatTime(node.time_ms)),
    ),
    isCostliest && text("span.flag", `${costs.measure.label} · ${formatShare(costs.share(node))}`),
    text("span.pins", findings.slice(0, 3).map(scene.pin)),
  );
}

function edges({ plan, layout }) {
  const mostRows = greatest(plan.nodes.map((node) => node.rows ?? 0)) || 1;
  const paths = plan.nodes.flatMap((node) =>
    node.children.map((child) => {
      const [top, bottom] = [layout.places[node.id], layout.places[child]];
      const [fromX, toX, fromY] = [top.x + NODE_WIDTH / 2, bottom.x + NODE_WIDTH / 2, top.y + NODE_HEIGHT];
      return element("path", {
        d: `M${fromX} ${fromY}V${(fromY + bottom.y) / 2}H${toX}V${bottom.y}`,
        "stroke-width": (1.5 + 7 * Math.sqrt((plan.nodes[child].rows ?? 0) / mostRows)).toFixed(1),
      });
    }),
  );
  return element("svg.edges", { width: layout.width, height: layout.height }, paths);
}

// The middle of the viewport, in the layout's coordinates.
function viewCentre({ view }) {
  const port = viewport();
  const sheet = port.firstChild;
  return {
    x: (port.scrollLeft + port.clientWidth / 2 - sheet.offsetLeft) / view.zoom,
    y: (port.scrollTop + port.clientHeight / 2 - sheet.offsetTop) / view.zoom,
  };
}

function centreOn({ view }, { x, y }) {
  const port = viewport();
  port.scrollTo(x * view.zoom - port.clientWidth / 2, y * view.zoom - port.clientHeight / 2);
}

const fittingZoom = ({ layout }) =>
  Math.min(1, (viewport().clientWidth - 2) / layout.width, (viewport().clientHeight - 2) / layout.height);

function zoomTo(scene, zoom, centre = viewCentre(scene)) {
  scene.view.zoom = Math.max(fittingZoom(scene), Math.min(zoom, 1.5));
  render();
  centreOn(scene, centre);
  showViewOnMinimap(scene);
}

// Brings a node to the middle, large enough to read.
function revealNode(scene, node) {
  const { x, y } = scene.layout.places[node.id];
  const zoom = Math.max(fittingZoom(scene), COMFORTABLE_ZOOM);
  zoomTo(scene, zoom, { x: x + NODE_WIDTH / 2, y: y + NODE_HEIGHT / 2 });
}

function goToNode(scene, node) {
  scene.view.nodeId = node.id;
  revealNode(scene, node);
  viewport().scrollIntoView({ block: "nearest" });
}

function showViewOnMinimap(scene) {
  const port = viewport();
  const map = document.getElementById("minimap");
  const { width, height } = scene.layout;
  const { zoom } = scene.view;
  map.classList.toggle("hidden", zoom <= fittingZoom(scene));
  Object.assign(map.lastChild.style, {
    left: percentWidth(port.scrollLeft / zoom / width),
    top: percentWidth(port.scrollTop / zoom / height),
    width: percentWidth(port.clientWidth / zoom / width),
    height: percentWidth(port.clientHeight / zoom / height),
  });
}

function minimap(scene) {
  const { plan, layout, costs } = scene;
  const scale = Math.min(MINIMAP_WIDTH / layout.width, MINIMAP_HEIGHT / layout.height);
  // A very wide or very tall plan is stretched, or its map would be a line.
  const [width, height] = [Math.max(layout.width * scale, 60), Math.max(layout.height * scale, 60)];
  const [scaleX, scaleY] = [width / layout.width, height / layout.height];
  const mark = (node, name, least) => {
    const { x, y } = layout.places[node.id];
    const size = { width: Math.max(NODE_WIDTH * scaleX, least), height: Math.max(NODE_HEIGHT * scaleY, least) };
    const corner = {
      x: (x + NODE_WIDTH / 2) * scaleX - size.width / 2,
      y: (y + NODE_HEIGHT / 2) * scaleY - size.height / 2,
    };
    return element(name, { ...corner, ...size });
  };
  const follow = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    if (event.buttons) centreOn(scene, { x: (event.clientX - box.x) / scaleX, y: (event.clientY - box.y) / scaleY });
  };
  const notable = plan.nodes.filter((node) => costs.heat(node) > 0.25 || scene.findingsAt(node).length);
  return element(
    "div",
    { id: "minimap", onpointerdown: follow, onpointermove: follow },
    element(
      "svg",
      { width, height },
      plan.nodes.map((node) => mark(node, "rect", 1)),
      notable.map((node) => mark(node, "rect.notable", 4)),
      costs.ranked.slice(0, 1).map((node) => mark(node, "rect.costliest", 7)),
    ),
    text("div.view"),
  );
}

function graph(scene) {
  const { plan, layout, view } = scene;
  const drag = (event) => {
    if (event.buttons !== 1 || event.pointerType !== "mouse") return;
    view.isSteered = true;
    viewport().scrollBy(-event.movementX, -event.movementY);
  };
  const wheel = (event) => {
    view.isSteered = true;
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomTo(scene, view.zoom * (event.deltaY < 0 ? 1.15 : 1 / 1.15));
  };
  const zoomButton = (label, title, zoom) => element("button", { title, onclick: () => zoomTo(scene, zoom()) }, label);
  const sheet = element(
    "div.sheet",
    { style: { width: `${layout.width * view.zoom}px`, height: `${layout.height * view.zoom}px` } },
    element(
      "div.drawing",
      { classes: [view.zoom < LEGIBLE_ZOOM && "distant"], style: { "--zoom": view.zoom } },
      edges(scene),
      plan.nodes.map((node) => nodeCard(scene, node)),
    ),
  );
  return element(
    "div",
    { id: "graph", onpointerdown: () => (view.isSteered = true) },
    element(
      "div",
      { id: "viewport", onpointermove: drag, onwheel: wheel, onscroll: () => showViewOnMinimap(scene) },
      sheet,
    ),
    text(
      "div.zoom",
      zoomButton("+", "Zoom in", () => view.zoom * 1.3),
      zoomButton("−", "Zoom out", () => view.zoom / 1.3),
      zoomButton(`Fit all ${plan.nodes.length}`, "Show the whole plan", () => 0),
    ),
    minimap(scene),
  );
}

// Until the reader moves the graph, it follows the node that matters most.
function settleGraph(scene) {
  const { view, selected } = scene;
  if (!viewport()) return;
  if (view.isSteered || view.revealedId === selected.id) return showViewOnMinimap(scene);
  view.revealedId = selected.id;
  revealNode(scene, selected);
}
