// Which operators cost the most.

// In order of preference. Spark's plan text has no times, and often no figures at all.
const COST_MEASURES = [
  { field: "time_ms", format: (ms) => formatTime(ms), noun: "time", label: "Costliest" },
  { field: "bytes", format: (bytes) => formatBytes(bytes), noun: "bytes", label: "Most bytes" },
  { field: "rows", format: (rows) => formatRows(rows), noun: "rows", label: "Most rows" },
];

// `ranked` are the nodes that cost anything. `share` is a node's part of the whole, and `heat` its part of the highest.
function planCosts(plan) {
  const measure = COST_MEASURES.find(({ field }) => plan.nodes.some((node) => node[field] > 0));
  const cost = (node) => (measure && node[measure.field]) || 0;
  const ranked = plan.nodes.filter((node) => cost(node) > 0).sort((a, b) => cost(b) - cost(a));
  const total = ranked.reduce((sum, node) => sum + cost(node), 0);
  return {
    measure,
    ranked,
    share: (node) => (total ? cost(node) / total : 0),
    heat: (node) => (total ? cost(node) / cost(ranked[0]) : 0),
    describe: (node) => measure.format(cost(node)),
  };
}
