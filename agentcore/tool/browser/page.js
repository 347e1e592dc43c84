// @ts-check
// Functions that the tool calls inside the page.

const QUIET_MS = 300;
const SETTLE_MS = 5000;
const MAX_TEXT = 2_000_000;
const CONTROLS =
  "a[href],a:not(:empty),button,input,select,textarea,summary,[onclick],[contenteditable=''],[contenteditable=true]," +
  "[role=button],[role=link],[role=checkbox],[role=radio],[role=tab],[role=menuitem],[role=option],[role=switch]";

/** The page's controls by number. A number stays the same until the page is left. */
const numbered = /** @type {HTMLElement[]} */ (/** @type {any} */ (window)[Symbol.for("agentcore.elements")] ??= []);
const numbers = new Map(numbered.map((element, index) => [element, index + 1]));

/** @returns {Promise<void>} once the page has loaded and stopped changing */
async function settle() {
  let changed = Date.now();
  const observer = new MutationObserver(() => (changed = Date.now()));
  observer.observe(document, { childList: true, subtree: true, characterData: true });
  const deadline = changed + SETTLE_MS;
  while (Date.now() < deadline && (document.readyState !== "complete" || Date.now() - changed < QUIET_MS)) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  observer.disconnect();
}

/** @returns {Promise<string>} the visible text, with each control as [number kind: label] */
async function read() {
  await settle();
  const text = outline(document.body ?? document.documentElement).replace(/ *\n\s*/g, "\n").replace(/ {2,}/g, " ");
  return `${document.title} <${location.href}>\n${text.trim()}`.slice(0, MAX_TEXT).toWellFormed();
}

/** @param {Node} node @returns {string} */
function outline(node) {
  if (node instanceof Text) {
    return node.parentElement?.closest("pre") ? node.data : node.data.replace(/\s+/g, " ");
  }
  if (!(node instanceof Element)) return "";
  const style = getComputedStyle(node);
  if (style.display !== "contents" && !node.checkVisibility({ visibilityProperty: true })) return "";
  if (node instanceof HTMLBRElement) return "\n";
  if (node instanceof HTMLImageElement) return node.alt && `(image: ${node.alt})`;
  const assigned = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
  let text = [...(assigned.length ? assigned : (node.shadowRoot ?? node).childNodes)].map(outline).join("");
  if (node instanceof HTMLElement && (node.matches(CONTROLS) || looksClickable(node))) text = ` [${describe(node, text.trim())}] `;
  if (style.display === "table-cell") return `${text} | `;
  return /^(inline|contents)/.test(style.display) ? text : `\n${text}\n`;
}

/** A script's listeners cannot be seen, but a pointer shows where one is. @param {Element} element @returns {boolean} */
function looksClickable(element) {
  const pointed = (/** @type {Element | null} */ each) => each !== null && getComputedStyle(each).cursor === "pointer";
  return pointed(element) && !pointed(element.parentElement);
}

/** @param {HTMLElement} element @param {string} text @returns {string} */
function describe(element, text) {
  const number = numbers.get(element) ?? numbered.push(element);
  const name = element.ariaLabel || element.getAttribute("placeholder") || element.title || element.getAttribute("name") || "";
  const state = element.matches(":disabled") ? " disabled" : element.matches(":checked") ? " checked" : "";
  if (element instanceof HTMLSelectElement) {
    const options = [...element.options].map((option) => (option.selected ? "*" : "") + option.text);
    return `${number} select${state}: ${name} = ${options.join(", ")}`;
  }
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) {
    const value = element.type === "password" ? "•".repeat(element.value.length) : element.value;
    return `${number} ${element.type}${state}: ${name} = ${value}`;
  }
  return `${number} ${element.role ?? (element instanceof HTMLAnchorElement ? "link" : element.localName)}${state}: ${text || name}`;
}

/** @typedef {{element?: number, selector?: string, text?: string}} Target */

/** @param {string} selector @param {ParentNode} root @returns {Element[]} the visible matches, also in shadow trees */
function matching(selector, root = document) {
  const shadowed = [...root.querySelectorAll("*")].flatMap((each) => (each.shadowRoot ? matching(selector, each.shadowRoot) : []));
  return [...root.querySelectorAll(selector), ...shadowed].filter((each) => each.checkVisibility({ visibilityProperty: true }));
}

/** @param {string} text @returns {Element | undefined} the innermost element that shows it, or better, only it */
function showing(text) {
  const plain = (/** @type {string} */ words) => words.replace(/\s+/g, " ").trim();
  const shown = (/** @type {Element} */ each) => plain(each instanceof HTMLElement ? each.innerText : (each.textContent ?? ""));
  const holders = new Set(matching("*").filter((each) => shown(each).includes(plain(text))));
  const innermost = [...holders].filter((each) => ![...each.children].some((child) => holders.has(child)));
  return innermost.find((each) => shown(each) === plain(text)) ?? innermost[0];
}

/** @param {Target} target @returns {HTMLElement} */
function find({ element: number, selector, text = "" }) {
  const element = /** @type {HTMLElement | undefined} */ (number ? numbered[number - 1] : selector ? matching(selector)[0] : showing(text));
  if (!element?.isConnected || !element.checkVisibility()) {
    throw new Error(number ? `element ${number} is not on the page; read it again` : `nothing visible matches ${selector || text}`);
  }
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  return element;
}

/** @param {Target} target @returns {boolean} */
function giveFocus(target) {
  find(target).focus();
  return true;
}

/** @param {Target} target @returns {{X: number, Y: number}} where to click the element */
function aim(target) {
  const element = find(target);
  element.closest("[target=_blank]")?.removeAttribute("target"); // there is only one tab
  const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
  return { X: box.x + box.width / 2, Y: box.y + box.height / 2 };
}

/** @param {Target} target @param {string} value @returns {boolean} */
function fill(target, value) {
  const element = find(target);
  if (!element.matches("select:enabled,:read-write")) throw new Error(`element ${target.element || target.selector} takes no text`);
  element.focus();
  if (element instanceof HTMLSelectElement) {
    const option = [...element.options].find((each) => each.text === value || each.value === value);
    if (!option) throw new Error(`element ${target.element || target.selector} has no such option`);
    option.selected = true;
  } else if (element instanceof HTMLInputElement && /date|time|month|week/.test(element.type)) {
    Reflect.set(HTMLInputElement.prototype, "value", value, element); // past a framework's own setter
  } else {
    // Unlike setting the value, this fires the events that typing does.
    document.execCommand("selectAll");
    return document.execCommand(value ? "insertText" : "delete", false, value);
  }
  for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
  return true;
}
