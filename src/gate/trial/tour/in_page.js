// Evaluated in the page, as the body of a function. Things are found as a person finds them: by what they say.

const CLICKABLE = "a, button, summary, label, input, select, [onclick], [tabindex], [role]";
const FIELDS = "input:not([type=hidden], [type=submit], [type=button]), textarea, select, [contenteditable]";
const TOOLS = "nextjs-portal, vite-error-overlay, astro-dev-toolbar";
const memory = (window[Symbol.for("agnt")] ??= { typedIn: new WeakSet(), changes: 0 });

const tidy = (text) => String(text ?? "").replace(/\s+/g, " ").trim();
const simple = (text) => tidy(text).toLowerCase();
const isVisible = (element) => element.checkVisibility({ visibilityProperty: true });

function roots(root = document) {
  const hosts = [...root.querySelectorAll("*")].filter((element) => element.shadowRoot && !element.matches(TOOLS));
  return [root, ...hosts.flatMap((host) => roots(host.shadowRoot))];
}

const all = (selector) => roots().flatMap((root) => [...root.querySelectorAll(selector)]);
const textOf = (root) => [...root.children].filter(isVisible).map((child) => child.innerText ?? "").join("\n");

// What agnt typed itself shows nothing, and a password is never shown.
function text() {
  const isShown = (field) => isVisible(field) && !memory.typedIn.has(field) && field.type !== "password";
  const fields = all("input:not([type=checkbox], [type=radio]), textarea").filter(isShown);
  const shadows = roots().slice(1).map(textOf);
  return [document.body?.innerText ?? "", ...shadows, ...fields.map((field) => field.value)].join("\n");
}

// All that a picture could show.
function allText() {
  const typed = all("input:not([type=password]), textarea").filter(isVisible).map((field) => field.value);
  const framed = (root) => [...root.querySelectorAll("iframe")].flatMap(({ contentDocument: inner }) => (inner ? [inner.body?.innerText, ...framed(inner)] : []));
  return [text(), overlay(), ...typed, ...roots().flatMap(framed)].join("\n").toWellFormed();
}

function overlay() {
  const vite = document.querySelector("vite-error-overlay")?.shadowRoot?.querySelector(".message");
  const portals = [...document.querySelectorAll("nextjs-portal")];
  const next = portals.map((portal) => portal.shadowRoot?.querySelector("[data-nextjs-dialog]")).find(Boolean);
  const webpack = document.querySelector("#webpack-dev-server-client-overlay")?.contentDocument?.body;
  return [vite, next, webpack].find((element) => element && isVisible(element))?.innerText.slice(0, 2000) ?? null;
}

function look() {
  const links = all("a[href]").filter((link) => link.origin === location.origin && !link.hasAttribute("download"));
  const route = (link) => (/^#!?\//.test(link.hash) ? link.hash : "");
  const words = text().trim();
  return {
    path: location.pathname + route(location),
    title: document.title.toWellFormed(),
    text: words.slice(0, 20000).toWellFormed(),
    hasContent: words !== "" || document.contentType !== "text/html" || all("img, svg, canvas, video, input, iframe").some(isVisible),
    hasScripts: document.scripts.length > 0,
    asksForPassword: all("input[type=password]").some(isVisible),
    overlay: overlay()?.toWellFormed(),
    links: [...new Set(links.map((link) => link.pathname + link.search + route(link)))].slice(0, 200),
    optionalScripts: [...document.scripts].filter((script) => script.async).map((script) => script.src.split("?")[0]),
  };
}

// A framework that renders in slices lets a script run between them, but is not idle until it is done.
function idle() {
  return new Promise((resolve) => requestIdleCallback(() => resolve(true), { timeout: 2000 }));
}

function shows(wanted) {
  return simple(text()).includes(simple(wanted));
}

function names(element) {
  const attributes = ["aria-label", "placeholder", "title", "alt"].map((name) => element.getAttribute(name));
  const ids = element.getAttribute("aria-labelledby")?.split(" ") ?? [];
  const labels = [...(element.labels ?? []), ...ids.map((id) => document.getElementById(id))];
  const own = element.matches(FIELDS) ? [element.name, element.id] : [element.innerText, element.value];
  const isLabel = (other) => other?.matches("label:not([for])") && element.matches(FIELDS);
  labels.push(...[element.previousElementSibling, element.parentElement?.previousElementSibling].filter(isLabel));
  return [...attributes, ...labels.map((label) => label?.innerText), ...own].map(tidy).filter(Boolean);
}

function isOnTop(element) {
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const { x, y } = middle(element);
  const top = element.getRootNode().elementFromPoint(x, y);
  return Boolean(top) && (element.contains(top) || top.contains(element) || top.closest("label")?.control === element);
}

function middle(element) {
  const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

// A whole name comes before a part of one, and what is in front before what a dialog covers.
function find(selectors, label) {
  const wanted = simple(label);
  for (const fits of [(name) => name === wanted, (name) => name.includes(wanted)]) {
    for (const selector of selectors) {
      const found = all(selector).filter((element) => isVisible(element) && names(element).map(simple).some(fits));
      const innermost = found.filter((element) => !found.some((other) => other !== element && element.contains(other)));
      if (innermost.length > 0) return innermost.find(isOnTop) ?? innermost[0];
    }
  }
}

function offer(selector) {
  const offered = new Set(all(selector).filter(isVisible).map((element) => names(element)[0]));
  return [...offered].filter((name) => name?.length <= 60).slice(0, 12).map((name) => `"${name}"`).join(", ");
}

function aim(label) {
  const element = find([CLICKABLE, "body *"], label);
  if (!element) return { problem: `nothing to click says "${label}"`, offered: offer("a, button, [role=button]") };
  if (element.closest(":disabled, [aria-disabled=true]")) return { problem: `"${label}" is disabled` };
  if (!isOnTop(element)) return { problem: `"${label}" is covered by something else` };
  memory.aimedAt = element;
  return { ...middle(element), mayNeedLibrary: mayNeedLibrary(element) };
}

// htmx, Alpine, Bootstrap and their kin bind to attributes, and do so without a word if their script is missing.
function mayNeedLibrary(element) {
  const isBinding = (name) => /^(?!aria-|data-testid)[\w-]*[-:@]/.test(name);
  return [element, element.closest("form, a, button")].some((it) => it && (it.getAttributeNames().some(isBinding) || it.localName.includes("-")));
}

// Text is then typed by the browser. Other values are set as a picker would set them.
function fill(label, value) {
  const field = find([FIELDS], label);
  if (!field) return { problem: `no field is labelled "${label}"`, offered: offer(FIELDS) };
  if (field.disabled || field.readOnly) return { problem: `"${label}" is disabled` };
  field.scrollIntoView({ block: "center", behavior: "instant" });
  field.focus();
  memory.typedIn.add(field);
  if (field.matches("select")) {
    const options = [...field.options];
    const option = options.find((it) => [it.text, it.value].map(simple).includes(simple(value)));
    if (!option) return { problem: `"${label}" has no option "${value}"` };
    value = option.value;
  } else if (!field.matches("[type=date], [type=time], [type=month], [type=datetime-local], [type=range], [type=color]")) {
    document.execCommand("selectAll");
    return { awaitsKeys: true };
  }
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, value);
  for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }));
  return {};
}

// Frameworks write a field's attributes again when it loses the focus, and decorate whatever is pressed.
function isEffect({ type, target, attributeName, oldValue, addedNodes, removedNodes }) {
  const isInControl = memory.aimedAt?.contains(target);
  if (type === "childList") return !isInControl || [...addedNodes, ...removedNodes].some((node) => tidy(node.textContent) || node.querySelector?.("path"));
  if (type !== "attributes") return true;
  // An earlier action's animation may still be going on. What a style shows or hides is told by the text.
  if (attributeName === "style" || target.getAttribute(attributeName) === oldValue) return false;
  return attributeName.startsWith("aria-") || !(isInControl || target.matches(FIELDS));
}

function watch() {
  const count = () => memory.changes++;
  memory.changes = 0;
  memory.textBefore = text();
  memory.observer ??= new MutationObserver((records) => records.some(isEffect) && count());
  for (const root of roots()) memory.observer.observe(root, { subtree: true, childList: true, attributes: true, attributeOldValue: true, characterData: true });
  for (const type of ["input", "invalid", "copy", "toggle"]) addEventListener(type, count, true);
}

function hasChanged() {
  return memory.changes > 0 || text() !== memory.textBefore;
}
