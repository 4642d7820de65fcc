// What a page needs to fit any screen, and to enlarge its figures.

const SMALLEST = 0.75; // a formula or a printed table shrinks this far before it would scroll or wrap

const all = (selector) => [...document.querySelectorAll(`article ${selector}`)];
const spills = (box) => box.scrollWidth > box.clientWidth + 1;

function labelCells(table) {
  const headings = [...(table.tHead?.rows[0].cells ?? [])];
  const cells = [...table.querySelectorAll("tbody td")];
  const longest = headings.map(() => 0);
  for (const { cellIndex, textContent } of cells)
    longest[cellIndex] = Math.max(longest[cellIndex], textContent.length);
  for (const cell of cells) {
    const label = document.createElement("span");
    label.className = "label";
    label.innerHTML = headings[cell.cellIndex]?.firstElementChild?.innerHTML ?? "";
    cell.prepend(label);
    cell.classList.toggle("long", longest[cell.cellIndex] > 45);
  }
  // Sentences in columns would fit a phone, but at a word or two to the line.
  table.classList.toggle("wordy", Math.max(...longest) > (headings.length > 2 ? 60 : 110));
}

// A table takes the first of these forms that fits. The last gives each row a block of its own.
function fitTable(table) {
  const box = table.parentElement;
  table.classList.remove("tight", "stacked");
  if (spills(box)) table.classList.add("tight");
  if (spills(box) || (table.matches(".wordy") && box.clientWidth < 520))
    table.classList.replace("tight", "stacked") || table.classList.add("stacked");
}

function shrinkToFit(box) {
  box.style.removeProperty("--shrink");
  box.classList.add("measuring");
  const share = box.clientWidth / box.scrollWidth;
  box.classList.remove("measuring");
  if (share < 1) box.style.setProperty("--shrink", Math.max(SMALLEST, share - 0.02));
}

function fit(within = document) {
  within.querySelectorAll("table.docutils").forEach(fitTable);
  within.querySelectorAll(".formula, .printed pre").forEach(shrinkToFit);
}

function enlarge(image) {
  const dialog = document.createElement("dialog");
  dialog.className = "enlarged";
  dialog.innerHTML = '<button aria-label="Close">✕</button><img>';
  Object.assign(dialog.lastChild, { src: image.src, alt: image.alt });
  dialog.style.setProperty("--width", `${image.naturalWidth}px`);
  dialog.style.setProperty("--shape", image.naturalWidth / image.naturalHeight);
  dialog.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

function makeEnlargeable(image) {
  const button = document.createElement("button");
  Object.assign(button, { className: "enlarge", title: "Enlarge", onclick: () => enlarge(image) });
  image.replaceWith(button);
  button.append(image);
}

// A link may lead into a fold, and fitting may have moved the place since the browser went there.
function revealTarget() {
  const target = document.querySelector(":target");
  for (let fold = target; (fold = fold?.parentElement?.closest("details")); ) fold.open = true;
  target?.scrollIntoView({ behavior: "instant" });
}

addEventListener("DOMContentLoaded", () => {
  all("table.docutils").forEach(labelCells);
  all("img").forEach(makeEnlargeable);
  all("details").forEach((fold) => fold.addEventListener("toggle", () => fold.open && fit(fold)));
  fit();
  document.fonts.ready.then(() => {
    fit();
    if (performance.getEntriesByType("navigation")[0]?.type === "navigate") revealTarget();
  });
  let width = innerWidth; // a phone's height changes whenever it scrolls
  addEventListener("resize", () => width !== (width = innerWidth) && fit());
});
