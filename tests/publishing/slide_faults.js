// Everything that a browser can see to be wrong with a deck, at 1280 × 720.
(() => {
  const faults = [], slides = [...document.querySelectorAll(".slides > section")];
  const words = (text) => text.split(/\s+/).filter((word) => /\w/.test(word)).length;
  if (slides.length < 12 || slides.length > 20) faults.push(`it has ${slides.length} slides`);
  slides.forEach((slide, number) => {
    const fault = (text) => faults.push(`slide ${number + 1}: ${text}`);
    Reveal.slide(number);
    const body = slide.querySelector(".body");
    const down = body.scrollHeight - body.clientHeight, across = body.scrollWidth - body.clientWidth;
    if (down > 1) fault(`${down} px too tall`);
    if (across > 1) fault(`${across} px too wide`);
    const texts = document.createTreeWalker(slide, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const parent = texts.currentNode.parentElement, holder = parent.closest("math") ?? parent;
      if (parent.closest(".notes") || !texts.currentNode.data.trim()) continue;
      const size = parseFloat(getComputedStyle(holder).fontSize) * Reveal.getScale();
      if (size < 18) fault(`text of ${size} px`);
    }
    for (const image of slide.querySelectorAll("img")) {
      if (image.getBoundingClientRect().width < image.getAttribute("width") - 1) fault("shrunk figure");
      if (!image.alt) fault("a figure with no alt text");
    }
    const prose = body.cloneNode(true);
    prose.querySelectorAll("math, pre, table, .table").forEach((part) => part.remove());
    if (words(prose.textContent) > 70) fault(`${words(prose.textContent)} words with its parts`);
    prose.querySelectorAll(".claim, .predict").forEach((part) => part.remove());
    if (words(prose.textContent) > 45) fault(`${words(prose.textContent)} words of its own`);
    if (prose.textContent.includes("{{")) fault("a part that was not filled in");
    if (words(slide.querySelector(".notes").textContent) < 25) fault("too few notes");
  });
  return faults;
})()
