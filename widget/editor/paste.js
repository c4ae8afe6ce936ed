// The schema drops what it does not know. This keeps the meaning that would be lost with it.

/** @param {string} html @returns {{ html: string, lostPictures: boolean }} */
// biome-ignore lint/correctness/noUnusedVariables: mount.js uses it.
function cleanPasted(html) {
  // Nothing may move into the page's own document, where a pasted picture would be fetched.
  const { body } = new DOMParser().parseFromString(html, "text/html");
  for (const hidden of body.querySelectorAll(
    "[hidden], [style*='display:none'], [style*='display: none']",
  ))
    hidden.remove();
  for (const heading of body.querySelectorAll("h4, h5, h6, p.MsoTitle")) {
    const level = body.ownerDocument.createElement(heading.matches("p") ? "h1" : "h3");
    level.append(...heading.childNodes);
    heading.replaceWith(level);
  }
  for (const raised of body.querySelectorAll("sup, sub")) flatten(raised);
  rebuildWordLists(body);
  for (const table of [...body.querySelectorAll("table")].reverse()) {
    // A page may use a table only for its layout.
    if (table.querySelector("table") || table.querySelectorAll("td, th").length < 2) {
      table.replaceWith(
        ...[...table.rows].flatMap((row) => [...row.cells].flatMap((cell) => [...cell.childNodes])),
      );
    } else {
      splitMergedCells(table);
    }
  }
  const lostPictures = body.querySelector("img[src^='file:'], img[src^='data:']") !== null;
  return { html: body.innerHTML, lostPictures };
}

/** Without its place above the line, 10³ would become 103. @param {Element} raised */
function flatten(raised) {
  const [forms, sign] = raised.matches("sup")
    ? ["⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾", "^"]
    : ["₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", "_"];
  const text = raised.textContent?.trim() ?? "";
  const small = [...text].map((one) => forms["0123456789+-−=()".indexOf(one)]);
  if (/^(st|nd|rd|th|[®™*]|\[.*\])?$/.test(text)) return;
  raised.textContent = small.every(Boolean) ? small.join("") : `${sign}(${text})`;
}

/** Word writes a list as paragraphs, each with its bullet as text. @param {HTMLElement} body */
function rebuildWordLists(body) {
  /** @type {Element[]} */
  let open = [];
  for (const paragraph of body.querySelectorAll("p[style*='mso-list']")) {
    const level = Number(/level(\d)/.exec(paragraph.getAttribute("style") ?? "")?.[1] ?? 0);
    if (!level) continue;
    const bullet = paragraph.querySelector("[style*='mso-list:Ignore' i]");
    const tag = /^\s*[(（]?[\p{L}\p{N}]+[.)、）]/u.test(bullet?.textContent ?? "") ? "OL" : "UL";
    bullet?.remove();
    open = paragraph.previousElementSibling === open[0] ? open.slice(0, level) : [];
    if (open[level - 1]?.tagName !== tag) {
      open = open.slice(0, level - 1);
      const list = body.ownerDocument.createElement(tag);
      open.length ? open.at(-1)?.lastElementChild?.append(list) : paragraph.before(list);
      open.push(list);
    }
    open.at(-1)?.appendChild(body.ownerDocument.createElement("li")).append(paragraph);
  }
}

/** Adds an empty cell for each that is merged away, so that the others stay in their columns. @param {HTMLTableElement} table */
function splitMergedCells(table) {
  const rows = [...table.rows];
  for (const [index, row] of rows.entries()) {
    for (const cell of [...row.cells]) {
      const [column, width, height] = [cell.cellIndex, Math.min(cell.colSpan, 30), cell.rowSpan];
      for (const [below, other] of rows.slice(index, index + height).entries()) {
        for (let more = below ? 0 : 1; more < width; more++)
          other.insertCell(Math.min(column + more, other.cells.length));
      }
    }
  }
}
