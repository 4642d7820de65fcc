// Search the INDEX that search.py writes. A term of the course leads to the place that teaches it.

const MOST_RESULTS = 30;
const MOST_FROM_A_PAGE = 3;
const SNIPPET = 240; // characters
const LONGEST_TERM = 45; // more bold than this is emphasis
const END_MATTER = /^(What to take away|Questions|Sources|Your turn)/;

// Every step keeps the length, so that a match's place is also its place in the text.
const folded = (text) => text.toLowerCase().replaceAll("×", "x").replaceAll("’", "'");
const squashed = (text) =>
  folded(text).replace(/[\s\-–_]/g, "").replaceAll("center", "centre").replace(/iz(?=[aei])/g, "is");
const stem = (text) => squashed(text).replace(/(?<=.{3}[^s])s$/, "");
const rootOf = (text) => stem(text).replace(/(?<=.{5})e$/, "");

// It ignores spaces and hyphens, and lets a long word end as it likes: TAR is not "target".
function patternFor(words) {
  const root = rootOf(words);
  const letters = [...root].map((letter) => letter.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&"));
  const ending = root.length > 4 ? "\\p{L}*" : "s?";
  const body = letters.join("[\\s\\-–_]?");
  return new RegExp(`(?<![\\p{L}\\d])${body}${ending}(?![\\p{L}\\d@])`, "gu");
}

const has = (text, pattern) => folded(text).search(pattern) >= 0;

// As "False-accept rate" is of "false-accept rate (FAR)", or ends with "rate".
const isPartOf = (name, bold) => stem(bold).startsWith(name) || name.endsWith(stem(bold));

function bestOf(page, section, { query, phrase, words, roots, names }) {
  const context = `${page.title} ${section.heading}`;
  section.letters ??= squashed([context, ...section.passages.map(({ text }) => text)].join());
  if (!roots.every((root) => section.letters.includes(root))) return []; // far quicker than patterns
  if (page.name.startsWith("docs/api/") && `.${section.heading}`.endsWith(`.${query}`))
    return section.passages.slice(0, 1).map((passage) => ({ page, section, passage, score: 50 }));
  const scored = section.passages.map((passage) => {
    let score = 0;
    if (has(passage.text, phrase)) score = 10 + (passage.text.includes(query) ? 1 : 0);
    else if (has(section.heading, phrase)) score = 6;
    else if (words.some((word) => has(passage.text, word)))
      score = words.every((word) => has(`${context} ${passage.text}`, word)) ? 2 : 0;
    // The lessons put a term in bold where they define it, under one of its names.
    const bold = score ? (passage.bold ?? []).filter((text) => text.length < LONGEST_TERM) : [];
    if (bold.some((text) => stem(text) === stem(query))) score += 14;
    else if (bold.some((text) => names.some((name) => isPartOf(name, text)))) score += 9;
    else if (bold.some((text) => has(text, phrase))) score += 5;
    return { page, section, passage, score };
  });
  const best = scored.reduce((a, b) => (b.score > a.score ? b : a), { score: 0 });
  if (!best.score) return [];
  if (has(section.heading, phrase)) best.score += 8;
  if (has(page.title, phrase)) best.score += 4;
  if (END_MATTER.test(section.heading)) best.score *= 0.3;
  if (page.name.startsWith("notebooks/")) best.score += 4;
  if (/^(lessons|docs\/api)\//.test(page.name)) best.score *= 0.5;
  return [best];
}

const ENTRIES = INDEX.pages
  .flatMap((page) => page.sections.map((section) => ({ page, section })))
  .flatMap((place) => place.section.passages.map((passage) => ({ ...place, passage })))
  .filter(({ passage }) => passage.terms)
  .map((entry) => ({ ...entry, stems: entry.passage.terms.map(stem) }));

function search(query) {
  const phrase = patternFor(query);
  const parts = query.split(/[\s.]+/).filter(squashed);
  const [words, roots] = [parts.map(patternFor), parts.map(rootOf)];
  const entries = ENTRIES.filter(({ stems }) => stems.includes(stem(query)));
  const names = entries.map(({ stems }) => stems[0]);
  const wanted = { query, phrase, words, roots, names };
  const hits = INDEX.pages
    .flatMap((page) => page.sections.flatMap((section) => bestOf(page, section, wanted)))
    .sort((a, b) => b.score - a.score);
  const taught = entries
    .flatMap(({ passage }) => passage.lessons)
    .flatMap((lesson) => hits.find((hit) => hit.page.name === lesson) ?? []);

  const shown = [];
  for (const hit of [...taught.slice(0, 1), ...entries, ...taught, ...hits]) {
    const fromPage = shown.filter((other) => other.page === hit.page);
    if (fromPage.length < MOST_FROM_A_PAGE && !fromPage.some((one) => one.section === hit.section))
      shown.push(hit);
  }
  return shown.map((hit) => ({ ...hit, marks: has(hit.passage.text, phrase) ? [phrase] : words }));
}

function asHtml(text) {
  const escaped = Object.assign(document.createElement("span"), { textContent: text }).innerHTML;
  return escaped.replace(/[\ue000-\uf8ff]/g, (code) => INDEX.formulas[code.charCodeAt(0) - 0xe000]);
}

// From the start of the sentence that has the first match, with each match marked.
function snippet(text, marks) {
  const any = new RegExp(marks.map((mark) => mark.source).join("|"), "gu");
  const first = Math.max(0, folded(text).search(any));
  let start = first < SNIPPET / 2 ? 0 : text.slice(0, first).search(/(?<=^|[.?!] )((?![.?!] ).)*$/);
  const isCut = first - start > SNIPPET * 0.75;
  if (isCut) start = text.indexOf(" ", first - SNIPPET / 2) + 1;
  const end = text.indexOf(" ", start + SNIPPET);
  const part = text.slice(start, end < 0 ? undefined : end);
  let html = isCut ? "… " : "";
  let done = 0;
  for (const { index, 0: found } of folded(part).matchAll(any)) {
    html += `${asHtml(part.slice(done, index))}<mark>`;
    done = index + found.length;
    html += `${asHtml(part.slice(index, done))}</mark>`;
  }
  return html + asHtml(part.slice(done)) + (end < 0 ? "" : " …");
}

function result({ page, section, passage, marks }) {
  const item = document.createElement("li");
  const where = page.name.startsWith("docs/api/") ? `API: ${page.title}` : page.title;
  const heading = section === page.sections[0] ? "" : ` › ${section.heading}`;
  item.innerHTML = `<a>${asHtml(where + heading)}</a><p>${snippet(passage.text, marks)}</p>`;
  const anchor = has(passage.text, marks[0]) ? passage.anchor : section.anchor;
  item.firstChild.href = `${page.name}.html#${anchor}`;
  return item;
}

const box = document.getElementById("query");

function show() {
  const query = box.value.trim();
  const hits = squashed(query).replaceAll(".", "") ? search(query) : [];
  const best = hits.length > MOST_RESULTS ? `The best ${MOST_RESULTS} of ` : "";
  const count = `${best}${hits.length || "No"} ${hits.length === 1 ? "place" : "places"}.`;
  document.getElementById("count").textContent = query && count;
  document.getElementById("results").replaceChildren(...hits.slice(0, MOST_RESULTS).map(result));
}

box.value = new URLSearchParams(location.search).get("q") ?? "";
box.addEventListener("input", show);
// So that Back returns to these results.
box.addEventListener("change", () => history.replaceState(null, "", `?q=${encodeURIComponent(box.value)}`));
show();
