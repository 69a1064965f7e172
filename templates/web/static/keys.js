// Keyboard shortcuts. Everything that they do can also be reached with Tab.

let isAfterG = false;

const SHORTCUTS = {
  "/": () => (document.querySelector("main input[type=search]") ?? document.getElementById("find")).focus(),
  "?": () => document.getElementById("keys").showModal(),
  "]": () => document.querySelector("a[rel=next]")?.click(),
  "[": () => document.querySelector("a[rel=prev]")?.click(),
  g: () => (isAfterG = true),
  j: () => step(1),
  k: () => step(-1),
};

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    return target.form?.requestSubmit(target.type === "submit" ? target : null);
  }
  const isTyping = target.matches("input, textarea, select") || document.querySelector("dialog[open]");
  if (key === "Escape" && target.matches("input[type=search]")) target.blur();
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const place = isAfterG && [...document.querySelectorAll("[data-key]")].find((a) => a.dataset.key === key);
  isAfterG = false;
  const act = place ? () => place.click() : SHORTCUTS[key];
  if (act) {
    event.preventDefault();
    act();
  }
});

function step(by) {
  const items = [...document.querySelectorAll("main a.item, main a.node[href]")];
  items[Math.max(0, items.indexOf(document.activeElement) + by)]?.focus();
}
