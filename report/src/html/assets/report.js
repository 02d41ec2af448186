// @ts-check
// What every page has: the switch between light and dark, and the filter of the overview's files.
"use strict";

{
  const KEY = "statecov-theme";
  const root = document.documentElement;

  /**
   * Sandboxed viewers of CI artifacts refuse storage. The theme then lasts for one page.
   * @param {(storage: Storage) => void} use
   */
  const withStorage = (use) => {
    try {
      use(localStorage);
    } catch {}
  };

  const switchTheme = () => {
    const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const theme = (root.dataset.theme || preferred) === "dark" ? "light" : "dark";
    root.dataset.theme = theme;
    withStorage((storage) => storage.setItem(KEY, theme));
  };

  /** @param {HTMLInputElement} filter */
  const filterFiles = (filter) => {
    const wanted = filter.value.toLowerCase();
    for (const group of document.querySelectorAll("#files tbody")) {
      const path = group.getAttribute("data-name") ?? "";
      group.toggleAttribute("hidden", !path.toLowerCase().includes(wanted));
      // A directory's sums would not be those of the files that are left.
      group.querySelectorAll(".directory").forEach((row) => row.toggleAttribute("hidden", wanted !== ""));
      const link = group.querySelector("a");
      if (link) {
        link.dataset.name ??= link.textContent ?? "";
        link.textContent = wanted ? path : link.dataset.name;
      }
    }
  };

  withStorage((storage) => (root.dataset.theme = storage.getItem(KEY) ?? ""));
  document.addEventListener("DOMContentLoaded", () => {
    const theme = document.getElementById("theme");
    theme?.removeAttribute("hidden");
    theme?.addEventListener("click", switchTheme);
    const filter = document.getElementById("filter");
    if (filter instanceof HTMLInputElement) {
      filter.hidden = false;
      filter.addEventListener("input", () => filterFiles(filter));
    }
  });
}
