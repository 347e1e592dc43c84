// @ts-check
// Keeps a page that has a part marked data-live up to date, by asking for the same page again.

const trouble = document.getElementById("trouble");
let pressing = false;

/** @param {Element} element @returns {string} */
const key = (element) => `${element.nodeName}#${element.id}`;

/**
 * Changes only the texts and attributes that differ. An element that is still wanted
 * stays, and with it the focus, the selection and what the reader has unfolded.
 * @param {Element} shown @param {Element} fresh
 */
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  const olds = Map.groupBy([...shown.children].reverse(), key);
  const texts = [...shown.childNodes].filter((node) => node instanceof Text);
  const wanted = [...fresh.childNodes].map((next) => {
    if (!(next instanceof Element)) return texts[0]?.isEqualNode(next) ? (texts.shift() ?? next) : next;
    const old = olds.get(key(next))?.pop();
    if (old) update(old, next);
    return old ?? next;
  });
  arrange(shown, wanted);
}

/**
 * Gives a parent these children. Moving an element would take its focus, so the others move around it.
 * @param {Element} parent @param {ChildNode[]} wanted
 */
function arrange(parent, wanted) {
  const kept = new Set(wanted);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  let place = parent.firstChild;
  for (const node of wanted) {
    while (place && place !== node && node instanceof Element && node.parentNode === parent) place = place.nextSibling;
    if (place === node) place = node.nextSibling;
    else parent.insertBefore(node, place);
  }
}

/** @param {string} message is empty when all is well */
function report(message) {
  if (!trouble || trouble.textContent === message) return;
  trouble.textContent = message;
  trouble.hidden = !message;
}

/** @param {Date} heard is when the server last answered */
function goStale(heard) {
  report(`The server does not answer. This page shows how things stood at ${heard.toLocaleTimeString()}, and keeps trying.`);
  for (const badge of document.querySelectorAll(".busy")) {
    badge.classList.replace("busy", "stale");
    badge.textContent = "unknown";
  }
}

/** @returns {Promise<void>} */
async function follow() {
  let [version, heard, pause] = ["", new Date(), 1000];
  while (document.querySelector("[data-live]")) {
    await new Promise((wake) => setTimeout(wake, pause));
    if (document.hidden) continue;
    try {
      const began = performance.now();
      const headers = new Headers(version ? { "If-None-Match": version } : {});
      const answer = await fetch(location.href, { headers, signal: AbortSignal.timeout(15000) });
      if (answer.status === 401 || answer.status === 404) return location.reload();
      if (answer.status !== 304) {
        const page = new DOMParser().parseFromString(await answer.text(), "text/html");
        const parts = [...page.querySelectorAll("#runs, #tools, #run")];
        if (!answer.ok || parts.length === 0) throw new Error(answer.statusText);
        if (pressing) continue; // a row that moves under the pointer would lose the click
        for (const fresh of parts) update(document.getElementById(fresh.id) ?? fresh, fresh);
        document.title = page.title;
        version = answer.headers.get("ETag") ?? "";
      }
      // A large page is asked for less often.
      [heard, pause] = [new Date(), Math.min(Math.max(1000, 4 * (performance.now() - began)), 10000)];
      report("");
    } catch {
      version = "";
      goStale(heard);
    }
  }
}

/**
 * Asks for the stop without loading the page again.
 * @param {SubmitEvent} event @returns {Promise<void>}
 */
async function cancel(event) {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.id !== "cancel") return;
  event.preventDefault();
  const button = form.querySelector("button");
  if (!button || button.ariaDisabled) return;
  [button.textContent, button.ariaDisabled] = ["Stopping…", "true"];
  const answer = await fetch(form.action, { method: "POST", redirect: "manual" }).catch(() => null);
  if (answer?.type !== "opaqueredirect") [button.textContent, button.ariaDisabled] = ["Not cancelled. Try again", null];
}

// A copy that is saved stays still.
if (location.protocol !== "file:") {
  addEventListener("submit", cancel);
  addEventListener("pointerdown", () => (pressing = true));
  for (const end of ["pointerup", "pointercancel", "contextmenu", "blur"]) addEventListener(end, () => (pressing = false));
  follow();
}
