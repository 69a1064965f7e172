// Runs before the page is drawn, so that it never flashes in the other theme.
document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";

addEventListener("click", (event) => {
  if (!event.target.closest("#theme")) return;
  const { dataset } = document.documentElement;
  const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const wanted = (dataset.theme || usual) === "dark" ? "light" : "dark";
  dataset.theme = wanted === usual ? "" : wanted;
  localStorage.setItem("theme", dataset.theme);
});
