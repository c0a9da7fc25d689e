// Builds and updates the page. Text only ever becomes text nodes, so nothing that a job prints can become markup.

/** These are set as properties, as are event handlers. Everything else is an attribute. */
const PROPERTIES = new Set(["value", "checked", "selected", "spec", "source"]);

/** @type {WeakMap<Element, Record<string, unknown>>} */
const propertiesOf = new WeakMap();

/**
 * @param {Child[]} children
 * @returns {Node[]}
 */
function nodes(children) {
  return children.flatMap((child) => {
    if (Array.isArray(child)) return nodes(child);
    if (child === false || child === null || child === undefined || child === "") return [];
    return child instanceof Node ? child : document.createTextNode(String(child));
  });
}

/**
 * Makes an element. `selector` is a tag with optional classes, such as `td.number`.
 * @param {string} selector
 * @param {Record<string, unknown>} settings
 * @param {Child[]} children
 */
export function h(selector, settings = {}, ...children) {
  const [tag = "div", ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  element.append(...nodes(children));
  /** @type {Record<string, unknown>} */
  const properties = {};
  for (const [name, value] of Object.entries(settings)) {
    if (PROPERTIES.has(name) || name.startsWith("on")) properties[name] = value;
    else if (value !== undefined && value !== null && value !== false) element.setAttribute(name, String(value));
  }
  propertiesOf.set(element, properties);
  return Object.assign(element, properties);
}

/**
 * Changes only what differs, so that the focus, the selection and the scroll positions survive each refresh.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function update(parent, children) {
  const keyOf = (/** @type {Node} */ node) => (node instanceof Element ? node.getAttribute("data-key") : null);
  const wanted = nodes(children);
  const wantedKeys = new Set(wanted.map(keyOf));
  const unused = [...parent.childNodes].filter((old) => {
    if (!wantedKeys.has(keyOf(old))) old.remove();
    return old.parentNode;
  });
  let place = parent.firstChild;
  for (const next of wanted) {
    const index = unused.findIndex((old) => old.nodeName === next.nodeName && keyOf(old) === keyOf(next));
    const old = index < 0 ? undefined : unused.splice(index, 1)[0];
    if (old) updateNode(old, next);
    if (old === place) place = old.nextSibling;
    else parent.insertBefore(old ?? next, place);
  }
  for (const old of unused) old.remove();
}

/**
 * @param {Node} old
 * @param {Node} next
 */
function updateNode(old, next) {
  if (!(old instanceof Element && next instanceof Element)) {
    if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
    return;
  }
  // A custom element draws its own contents, and the user decides whether a <details> is open.
  if (!old.localName.includes("-")) {
    for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
      const value = next.getAttribute(name);
      if (name === "open" || value === old.getAttribute(name)) continue;
      if (value === null) old.removeAttribute(name);
      else old.setAttribute(name, value);
    }
    update(old, [...next.childNodes]);
  }
  const isTyping = old === document.activeElement && old instanceof HTMLInputElement;
  const properties = propertiesOf.get(next) ?? {};
  for (const name of new Set([...Object.keys(propertiesOf.get(old) ?? {}), ...Object.keys(properties)])) {
    const value = properties[name] ?? null;
    if (!(isTyping && name === "value") && Reflect.get(old, name) !== value) Reflect.set(old, name, value);
  }
  propertiesOf.set(old, properties);
}
