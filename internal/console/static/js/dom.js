// Builds and updates the page. A string always becomes a text node, so nothing
// that a minion sends can become markup.

// h makes an element from "tag.class.class", optional attributes, and children.
// Children may be nested in arrays; false, null and undefined are left out.
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (!isPresent(value)) continue;
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of toNodes(children)) element.append(child);
  return element;
}

// patch makes parent's children look like the given ones while it keeps the
// nodes that are there, and with them focus, selection and scroll positions.
// Children pair up by data-key, and otherwise in order. Of the event handlers,
// only onclick and ontoggle are renewed.
export function patch(parent, ...children) {
  const keyed = new Map();
  const unkeyed = [];
  for (const node of parent.childNodes) {
    if (node.dataset?.key) keyed.set(node.dataset.key, node);
    else unkeyed.push(node);
  }
  const wanted = toNodes(children).map((fresh) => {
    const key = fresh.dataset?.key;
    const old = key ? keyed.get(key) : unkeyed.shift();
    keyed.delete(key);
    return old?.nodeName === fresh.nodeName ? update(old, fresh) : fresh;
  });

  const kept = new Set(wanted);
  for (const node of [...parent.childNodes]) {
    if (!kept.has(node)) node.remove();
  }
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function update(old, fresh) {
  if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return old;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue; // the reader decides what is open
    if (name === "style") old.style.cssText = fresh.style.cssText; // the policy forbids the attribute
    else if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  old.onclick = fresh.onclick;
  old.ontoggle = fresh.ontoggle;
  patch(old, [...fresh.childNodes]);
  return old;
}

function toNodes(children) {
  return children.flat(Infinity).filter(isPresent)
    .map((child) => (child instanceof Node ? child : document.createTextNode(child)));
}

function isPresent(value) {
  return value !== false && value !== null && value !== undefined;
}
