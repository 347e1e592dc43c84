// @ts-check
// Keeps the part of a page that is marked data-live up to date, by asking for
// the same page again. A copy that is saved or served elsewhere stays still.

/** @param {ParentNode} page @returns {Element | null} */
const live = (page) => page.querySelector("[data-live]");

/**
 * Changes only what differs, so that what the reader has unfolded or selected stays.
 * @param {Element} shown @param {Element} fresh
 */
function update(shown, fresh) {
  const olds = [...shown.children];
  const news = [...fresh.children];
  news.forEach((next, i) => {
    const old = olds[i];
    if (!old) return shown.append(next);
    if (old.id && old.id === next.id) return update(old, next);
    next.toggleAttribute("open", old.hasAttribute("open"));
    if (!old.isEqualNode(next)) old.replaceWith(next);
  });
  olds.slice(news.length).forEach((old) => old.remove());
}

/** @param {Element} shown @returns {Promise<void>} */
async function follow(shown) {
  let version = "";
  while (shown.hasAttribute("data-live")) {
    await new Promise((wake) => setTimeout(wake, 1000));
    if (document.hidden) continue;
    try {
      const answer = await fetch(location.href, { headers: version ? { "If-None-Match": version } : {}, signal: AbortSignal.timeout(30000) });
      if (answer.status === 401) return location.reload();
      if (answer.status === 404) return;
      if (!answer.ok) continue;
      version = answer.headers.get("ETag") ?? "";
      const page = new DOMParser().parseFromString(await answer.text(), "text/html");
      const fresh = page.getElementById(shown.id);
      if (!fresh) return;
      if (!live(page)) {
        shown.removeAttribute("data-live");
        document.querySelector("nav")?.replaceChildren(...(page.querySelector("nav")?.children ?? []));
      }
      update(shown, fresh);
    } catch {
      // The server may be restarting.
    }
  }
}

const tools = document.querySelector("nav[hidden]");
if (location.protocol !== "file:" && (!tools || location.pathname.endsWith(`/runs/${tools.getAttribute("data-run")}`))) {
  tools?.removeAttribute("hidden");
  const shown = live(document);
  if (shown) follow(shown);
}
