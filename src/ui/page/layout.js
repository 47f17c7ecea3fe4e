// Places a plan's nodes as a tree, each parent over the middle of its children, and subtrees as close as they fit.

const NODE_WIDTH = 240;
const NODE_HEIGHT = 70;
const COLUMN_STEP = NODE_WIDTH + 20;
const ROW_STEP = NODE_HEIGHT + 30;
const GRAPH_MARGIN = 36;

// An outline has the leftmost and rightmost column of each level of a subtree, counted from its top node.
// Joins the children's outlines into their parent's, and sets each child's column relative to the parent.
function joinOutlines(children, outlines, offsets) {
  const levels = [];
  for (const child of children) {
    const outline = outlines.get(child);
    outlines.delete(child);
    const overlaps = outline.slice(0, levels.length).map((level, depth) => levels[depth].right + 1 - level.left);
    const offset = (offsets[child] = greatest(overlaps));
    outline.forEach((level, depth) => {
      levels[depth] = { left: levels[depth]?.left ?? level.left + offset, right: level.right + offset };
    });
  }
  const middle = children.length ? offsets[children.at(-1)] / 2 : 0;
  for (const child of children) offsets[child] -= middle;
  return [{ left: 0, right: 0 }, ...levels.map(({ left, right }) => ({ left: left - middle, right: right - middle }))];
}

// Parents come before their children in `nodes`, so neither pass needs recursion.
function layOut(plan) {
  const outlines = new Map();
  const offsets = [];
  for (const node of plan.nodes.toReversed()) outlines.set(node.id, joinOutlines(node.children, outlines, offsets));

  const levels = outlines.get(plan.root);
  const left = greatest(levels.map((level) => -level.left));
  const right = greatest(levels.map((level) => level.right));
  const places = [];
  places[plan.root] = { x: GRAPH_MARGIN + left * COLUMN_STEP, y: GRAPH_MARGIN };
  for (const node of plan.nodes) {
    const { x, y } = places[node.id];
    for (const child of node.children) places[child] = { x: x + offsets[child] * COLUMN_STEP, y: y + ROW_STEP };
  }
  return {
    places,
    width: (left + right) * COLUMN_STEP + NODE_WIDTH + 2 * GRAPH_MARGIN,
    height: (levels.length - 1) * ROW_STEP + NODE_HEIGHT + 2 * GRAPH_MARGIN,
  };
}
