// Keeps the page current. It holds no connection and no cursor, so nothing has to be resumed.
import { morph, morphChildren } from "./morph.js";
import { steadily } from "./steady.js";

const EVERY = 1000; // milliseconds
const AT_LEAST_EVERY = 60_000; // since ages and claims change with no write
const [main, banner, light] = ["main", "banner", "live"].map((id) => document.getElementById(id));
const whenLive = light.textContent;
let pulse = document.body.dataset.pulse;
export const [store] = pulse.split(" ");
let refreshed = Date.now();
let turn = 0;
let isActing = false;
let isResultOwed = false; // the user has acted, and the page does not show it yet

export async function watch() {
  for (let isFirst = true; ; isFirst = false) {
    const start = Date.now();
    if (!document.hidden) {
      try {
        await (isFirst ? fillLaterParts() : beat());
      } catch {
        report("Offline", "The viewer does not answer. Start it again with “gitmem serve”.");
      }
    }
    // A page that is slow to build is asked for less often.
    await new Promise((done) => setTimeout(done, Math.max(EVERY, 2 * (Date.now() - start))));
  }
}

async function beat() {
  const showsCode = pulse.split(" ").length > 2;
  const response = await ask(showsCode ? "/pulse?code=1" : "/pulse");
  if (response.status === 401) {
    return report("Signed out", pulse && "The viewer was started again. Open the address that it printed, and this page carries on.");
  }
  const now = await response.text();
  if (response.ok && !now.startsWith(store)) {
    return report("Moved", "The viewer at this address now shows another repository.");
  }
  if (light.classList.contains("off")) report("", "");
  if (response.ok && document.querySelector("#error[data-status='401']")) location.reload();
  else if (isResultOwed || now !== pulse || Date.now() - refreshed > AT_LEAST_EVERY) await refresh();
}

// Runs `write`, and shows its result if it made one. No poll gets in between, or it would take the
// user's own change for someone else's.
export async function act(write) {
  isActing = true;
  turn++;
  try {
    if (!(await write())) return;
    isResultOwed = true;
    await load().catch(() => {});
  } finally {
    isActing = false;
  }
}

export async function refresh() {
  if (!isActing) await load();
}

async function load() {
  const own = ++turn;
  const response = await ask(location.href);
  const page = parse(await response.text());
  const fresh = page.getElementById("main");
  if (own !== turn || !fresh || response.status === 401) return;
  if (page.body.dataset.pulse && !page.body.dataset.pulse.startsWith(store)) return;
  [pulse, refreshed] = [page.body.dataset.pulse, Date.now()];
  if (!isResultOwed && main.dataset.hold && fresh.dataset.hold !== main.dataset.hold) {
    return steadily(() => report("", "This has changed since you opened it. Reload the page to see it as it is now."));
  }
  isResultOwed = false;
  document.title = page.title;
  steadily(() => {
    report("", "");
    morph(main, fresh);
  });
  const filled = fillLaterParts();
  if (isActing) filled.catch(() => {}); // the next action need not wait for them
  else await filled;
}

async function fillLaterParts() {
  for (const part of main.querySelectorAll("[data-later]")) {
    const response = await ask(part.dataset.later);
    const { body } = parse(await response.text());
    const error = body.querySelector("#error");
    steadily(() => (error ? part.replaceChildren(error) : morphChildren(part, body)));
  }
}

function report(trouble, message) {
  light.textContent = trouble || whenLive;
  light.classList.toggle("off", !!trouble);
  if (banner.textContent !== message) banner.textContent = message;
  banner.hidden = !message;
}

// The token is read each time, since another tab may have brought a newer one.
export function ask(address, options = {}) {
  const headers = { ...options.headers, Authorization: `Bearer ${localStorage.getItem("token")}` };
  return fetch(address, { ...options, headers });
}

export function parse(html) {
  return new DOMParser().parseFromString(html, "text/html");
}
