"use strict";
const root = document.documentElement;
const findings = [...document.querySelectorAll(".finding")];
const filter = document.getElementById("filter");
const kindButtons = [...document.querySelectorAll("button[data-kind]")];
root.classList.add("has-script");

document.getElementById("theme").addEventListener("click", () => {
  const isDark = root.style.colorScheme
    ? root.style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = isDark ? "light" : "dark";
});

// The clipboard is closed to a page that came over plain HTTP. The selection still serves.
for (const button of document.querySelectorAll(".copy")) {
  button.addEventListener("click", async () => {
    const command = button.previousElementSibling;
    getSelection().selectAllChildren(command);
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
    } catch {
      button.textContent = "Press Ctrl-C";
    }
  });
  button.addEventListener("blur", () => (button.textContent = "Copy"));
}

function applyFilter() {
  const words = filter.value.toLowerCase().split(/\s+/);
  const kinds = kindButtons.filter((each) => each.ariaPressed === "true").map((each) => each.dataset.kind);
  for (const finding of findings) {
    finding.searchText ??= [...finding.querySelectorAll("summary, p, .stack, .here, .printed")]
      .map((part) => part.textContent.toLowerCase())
      .join(" ");
    finding.hidden =
      (kinds.length > 0 && !kinds.includes(finding.dataset.kind)) ||
      !words.every((word) => finding.searchText.includes(word));
  }
  const shown = findings.filter((each) => !each.hidden).length;
  document.getElementById("matches").textContent =
    shown === findings.length ? "" : `${shown} of ${findings.length} shown`;
}

filter?.addEventListener("input", applyFilter);
for (const button of kindButtons) {
  button.addEventListener("click", () => {
    button.ariaPressed = String(button.ariaPressed !== "true");
    applyFilter();
  });
}

function moveBy(step) {
  const shown = findings.filter((each) => !each.hidden);
  const at = shown.indexOf(document.activeElement.closest(".finding"));
  shown[Math.max(0, Math.min(shown.length - 1, at + step))]?.firstElementChild.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const actions =
    event.target === filter
      ? { Enter: () => moveBy(1) }
      : { "/": () => filter?.focus(), j: () => moveBy(1), k: () => moveBy(-1) };
  if (Object.hasOwn(actions, event.key)) {
    event.preventDefault();
    actions[event.key]();
  }
});

function openLinkedFinding() {
  const finding = findings.find((each) => "#" + each.id === location.hash);
  if (finding) {
    finding.hidden = false;
    finding.open = true;
    finding.scrollIntoView();
  }
}

addEventListener("hashchange", openLinkedFinding);
openLinkedFinding();
