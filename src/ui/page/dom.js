// Builds and updates elements. Strings only ever become text nodes and attribute values, never markup.

const SVG_TAGS = new Set(["svg", "path", "rect"]);
const HANDLERS = ["onclick", "oninput", "onchange", "onscroll", "onpointerdown", "onpointermove", "onwheel"];

// `name` is a tag and its classes, as in "div.node.selected". Children that are null or false are left out.
function element(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) made.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) continue;
    if (key === "classes") made.classList.add(...value.filter(Boolean));
    else if (key === "style") for (const property in value) made.style.setProperty(property, value[property]);
    else if (HANDLERS.includes(key)) made[key] = value;
    else made.setAttribute(key, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== undefined && child !== null && child !== false) made.append(child);
  }
  return made;
}

const text = (name, ...children) => element(name, {}, children);

// Makes `shown` look like `wanted`. Elements stay, and with them focus, scrolling, selected text and half-made clicks.
function update(shown, wanted) {
  if (shown.nodeName !== wanted.nodeName || shown.id !== wanted.id) return shown.replaceWith(wanted);
  if (shown.nodeType === Node.TEXT_NODE) {
    if (shown.data !== wanted.data) shown.data = wanted.data;
    return;
  }
  for (const name of shown.getAttributeNames()) if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes) {
    if (shown.getAttribute(name) === value) continue;
    if (name === "style")
      shown.style.cssText = value; // the page's policy forbids setting the attribute
    else shown.setAttribute(name, value);
  }
  for (const handler of HANDLERS) shown[handler] = wanted[handler];
  const before = [...shown.childNodes];
  const after = [...wanted.childNodes];
  after.forEach((child, index) => (index < before.length ? update(before[index], child) : shown.append(child)));
  for (const surplus of before.slice(after.length)) surplus.remove();
}

// A handler that changes the state, and then shows it.
function action(change) {
  return (event) => {
    change(event);
    render();
  };
}

const section = (id, title, ...children) => element("section", { id }, text("h2", title), children);
const meter = (fraction) => text("span.meter", element("span", { style: { width: percentWidth(fraction) } }));
