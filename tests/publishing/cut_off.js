// Open every fold, and list what a reader would have to scroll sideways for, or could not see.
async () => {
  const article = document.querySelector("article");
  article.querySelectorAll("details").forEach((fold) => (fold.open = true));
  article.offsetHeight; // laying it out asks for the fonts
  await document.fonts.ready;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const { left, right } = article.getBoundingClientRect();
  const isCut = (element) => {
    const box = element.getBoundingClientRect();
    const scrolls = element.clientWidth && element.scrollWidth > element.clientWidth + 1;
    const isOutside = box.width && (box.left < left - 10 || box.right > Math.min(right + 10, innerWidth));
    return isOutside || (scrolls && getComputedStyle(element).overflowX !== "visible");
  };
  const parts = article.querySelectorAll("div, pre, table, td, img, math, code, a, dt > *, summary");
  const cut = [...parts].filter(isCut).map((part) => part.textContent.trim().slice(0, 60));
  if (article.scrollWidth > article.clientWidth + 10) cut.push("the page");
  return [...new Set(cut)];
}
