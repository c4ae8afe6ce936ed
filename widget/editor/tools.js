// The toolbar, and the dialogs that it opens.

const PICTURES = "image/png,image/jpeg,image/gif,image/webp";
/** Each is one stroked path on a 16 by 16 grid. @type {Record<string, string>} */
const ICONS = {
  heading: "M4 3v10m8-10v10M4 8h8",
  subheading: "M2.5 4v8m6-8v8m-6-4h6M11 9c1.5-1.5 4 .3 0 3.5h3",
  bold: "M4.5 8h4a2.5 2.5 0 0 0 0-5h-4v10h4.7a2.5 2.5 0 0 0 0-5",
  italic: "M7 3h5M4 13h5m.5-10-3 10",
  bullets: "M6 4h7.5M6 8h7.5M6 12h7.5M2.8 4H3m-.2 4H3m-.2 4H3",
  numbers: "M7 4.5h6.5M7 11.5h6.5M2.5 3l1-.5v4m-1.2 3.3c1.4-1.2 3 .2 0 3.5h2.4",
  link: "m6 10 4-4M7.3 4.3l1-1a3.1 3.1 0 0 1 4.4 4.4l-1 1m-3 3-1 1a3.1 3.1 0 0 1-4.4-4.4l1-1",
  button: "M3.5 4.5h9a2 2 0 0 1 2 2v3a2 2 0 0 1-2 2h-9a2 2 0 0 1-2-2v-3a2 2 0 0 1 2-2M5 8h6",
  picture: "M2 3h12v10H2zm0 8 3.5-3.5L9 11l2-2 3 3M10.5 6h.1",
  table: "M2 3h12v10H2zm0 3.5h12M2 10h12M6.5 3v10",
};

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {object} properties @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * Resolves when the dialog closes. `submit` returns what is wrong, or nothing.
 * @param {Options} options @param {string} title @param {Record<string, Partial<HTMLInputElement>>} fields
 * @param {(inputs: Record<string, HTMLInputElement>) => Promise<string | undefined>} submit
 */
function ask({ texts }, title, fields, submit) {
  const inputs = Object.fromEntries(
    Object.entries(fields).map(([name, given]) => [
      name,
      make("input", { id: `editor-${name}`, ...given }),
    ]),
  );
  const rows = Object.entries(inputs).map(([name, input]) =>
    make("div", { className: "field" }, make("label", { htmlFor: input.id }, texts[name]), input),
  );
  const fault = make("p", { className: "fault", role: "alert" });
  const cancel = make(
    "button",
    { type: "button", className: "button", onclick: () => dialog.close() },
    texts.cancel,
  );
  const confirm = make("button", { className: "button primary" }, texts.insert);
  const form = make(
    "form",
    { className: "form" },
    ...rows,
    fault,
    make("div", { className: "row ending" }, cancel, confirm),
  );
  const dialog = make("dialog", { ariaLabel: texts[title] }, make("h2", {}, texts[title]), form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (confirm.ariaBusy) return;
    confirm.ariaBusy = "true";
    fault.textContent = (await submit(inputs)) ?? "";
    confirm.ariaBusy = null;
    if (!fault.textContent) dialog.close();
  };
  document.body.appendChild(dialog).showModal();
  return new Promise((closed) => dialog.addEventListener("close", () => closed(dialog.remove())));
}

/** People leave out `https://` and `mailto:`. @param {string} typed */
function address(typed) {
  if (/^(https?:\/\/|mailto:|tel:|\{\{)/i.test(typed)) return typed;
  if (/^[^\s/:]+@[^\s/]+$/.test(typed)) return `mailto:${typed}`;
  return /^[^\s/:]+\.[^\s/]+/.test(typed) ? `https://${typed}` : "";
}

/** @param {Tiptap} editor @param {Options} options @param {boolean} isButton */
function addLink(editor, options, isButton) {
  editor.commands.extendMarkRange("link");
  const { from, to } = editor.state.selection;
  const [selected, href] = [
    editor.state.doc.textBetween(from, to, " "),
    editor.getAttributes("link").href ?? "",
  ];
  const fields = {
    words: { value: selected, required: true, ...(isButton && { maxLength: BUTTON_CHARS }) },
    address: { value: href, required: !href },
  };
  return ask(options, isButton ? "button" : "link", fields, async ({ words, address: typed }) => {
    const attrs = { href: address(typed.value.trim()) };
    if (typed.value.trim() && !attrs.href) return options.texts.notAnAddress;
    const text = {
      type: "text",
      text: words.value,
      marks: attrs.href ? [{ type: "link", attrs }] : [],
    };
    if (isButton && !href) {
      editor.commands.deleteSelection();
      addBlock(editor, { type: "paragraph", content: [text] });
    } else if (words.value !== selected) editor.commands.insertContent(text);
    else if (attrs.href) editor.commands.setMark("link", attrs);
    else editor.commands.unsetMark("link");
  });
}

/** Puts it below the cursor's block, with a paragraph after it in which to go on. @param {Tiptap} editor @param {{ type: string, content: object[] }} block */
function addBlock(editor, block) {
  const { $to } = editor.state.selection;
  const [end, isEmpty] = $to.depth
    ? [$to.after(1), $to.node(1).content.size === 0]
    : [$to.pos, false];
  const from = isEmpty ? $to.before(1) : end;
  editor.commands.insertContentAt({ from, to: end }, [block, { type: "paragraph" }]);
  if (block.type === "table") editor.commands.setTextSelection(from + 4);
}

/** Returns what is wrong, or nothing. @param {Tiptap} editor @param {Options} options @param {File} file @param {string} alt */
async function uploadPicture(editor, { files, texts }, file, alt) {
  const url = new URL(files, location.href);
  url.searchParams.set("name", file.name);
  const response = await fetch(url, { method: "POST", body: file }).catch(() => undefined);
  const stored = response?.ok ? await response.json() : {};
  if (!PICTURES.split(",").includes(stored.media_type)) return texts.pictureFailed;
  editor.commands.insertContent({ type: "image", attrs: { src: `cid:${stored.id}`, alt } });
}

/** A template's mail has no files, so its pictures are on the web. @param {Tiptap} editor @param {Options} options */
function addPicture(editor, options) {
  /** @type {Record<string, Partial<HTMLInputElement>>} */
  const source =
    options.kind === "letter"
      ? { file: { type: "file", accept: PICTURES, required: true } }
      : { address: { required: true } };
  return ask(
    options,
    "picture",
    { ...source, description: {} },
    async ({ file, address: typed, description }) => {
      if (file?.files) return uploadPicture(editor, options, file.files[0], description.value);
      const src = address(typed.value.trim());
      if (!src) return options.texts.notAnAddress;
      editor.commands.insertContent({ type: "image", attrs: { src, alt: description.value } });
    },
  );
}

const emptyCell = () => ({ type: "tableCell", content: [{ type: "paragraph" }] });

/**
 * Replaces the cursor's table. `change` edits its rows of cells, and returns the row and the column to go to.
 * @param {Tiptap} editor @param {(rows: object[][], row: number, column: number) => number[]} change
 */
function changeTable(editor, change) {
  const { $from } = editor.state.selection;
  let depth = $from.depth;
  while (depth && $from.node(depth).type.name !== "table") depth--;
  if ($from.depth < depth + 2 || !depth) return false;
  const rows = $from
    .node(depth)
    .toJSON()
    .content.map((/** @type {Tiptap} */ row) => row.content);
  const [row, column] = change(rows, $from.index(depth), $from.index(depth + 1));
  const content = rows
    .filter((/** @type {object[]} */ cells) => cells.length)
    .map((/** @type {object[]} */ cells) => ({ type: "tableRow", content: cells }));
  const table = editor.schema.nodeFromJSON(
    content.length ? { type: "table", content } : { type: "paragraph" },
  );
  const [from, to] = [$from.before(depth), $from.after(depth)];
  return editor
    .chain()
    .command((/** @type {Tiptap} */ { tr }) => {
      const isInside = row >= 0 && row < table.childCount;
      tr.replaceWith(from, to, table);
      if (!isInside) return true;
      const cells = tr.doc.resolve(tr.doc.resolve(from + 1).posAtIndex(row) + 1);
      const cell = cells.posAtIndex(Math.min(column, cells.parent.childCount - 1));
      return tr.setSelection(tr.selection.constructor.near(tr.doc.resolve(cell + 2))) && true;
    })
    .run();
}

/** Tab goes from cell to cell, and from the last one out of the editor. @param {Tiptap} editor @param {1 | -1} step */
// biome-ignore lint/correctness/noUnusedVariables: mount.js uses it.
function goToCell(editor, step) {
  const { $from, constructor: Selection } = editor.state.selection;
  if ($from.depth < 4 || $from.node(-1).type.name !== "tableCell") return false;
  const next = Selection.findFrom(
    editor.state.doc.resolve(step > 0 ? $from.after(-1) : $from.before(-1)),
    step,
    true,
  );
  return Boolean(next) && editor.commands.setTextSelection(next.from);
}

/** @param {Tiptap} editor @param {Options} options */
// biome-ignore lint/correctness/noUnusedVariables: mount.js uses it.
function makeToolbar(editor, options) {
  const row = () => ({ type: "tableRow", content: [emptyCell(), emptyCell(), emptyCell()] });
  /** What each does, and what it shows as pressed. @type {Record<string, [() => unknown, string?, object?]>} */
  const tools = {
    heading: [() => editor.commands.toggleHeading({ level: 1 }), "heading", { level: 1 }],
    subheading: [() => editor.commands.toggleHeading({ level: 2 }), "heading", { level: 2 }],
    bold: [() => editor.commands.toggleBold(), "bold"],
    italic: [() => editor.commands.toggleItalic(), "italic"],
    bullets: [() => editor.commands.toggleBulletList(), "bulletList"],
    numbers: [() => editor.commands.toggleOrderedList(), "orderedList"],
    link: [() => addLink(editor, options, false)],
    button: [() => addLink(editor, options, true)],
    picture: [() => addPicture(editor, options)],
    table: [() => addBlock(editor, { type: "table", content: [row(), row(), row()] })],
    addRow: [
      () =>
        changeTable(
          editor,
          (rows, at) => rows.splice(at + 1, 0, rows[at].map(emptyCell)) && [at + 1, 0],
        ),
    ],
    addColumn: [
      () =>
        changeTable(
          editor,
          (rows, at, column) =>
            rows.map((cells) => cells.splice(column + 1, 0, emptyCell())) && [at, column + 1],
        ),
    ],
    removeRow: [
      () =>
        changeTable(
          editor,
          (rows, at, column) => rows.splice(at, 1) && [Math.max(at - 1, 0), column],
        ),
    ],
    removeColumn: [
      () =>
        changeTable(
          editor,
          (rows, at, column) => rows.map((cells) => cells.splice(column, 1)) && [at, column],
        ),
    ],
  };
  const buttons = Object.entries(tools).map(([name, [act, ...pressed]]) => {
    const [text, path] = [options.texts[name], ICONS[name]];
    const button = make(
      "button",
      {
        type: "button",
        tabIndex: name === "heading" ? 0 : -1,
        className: path ? "icon-button" : "button quiet",
        title: text,
        ariaLabel: text,
      },
      text,
    );
    if (path)
      button.innerHTML = `<svg class="icon" viewBox="0 0 16 16" aria-hidden="true"><path d="${path}"/></svg>`;
    button.onclick = async () => {
      await act();
      editor.view.focus();
    };
    const follow = () => {
      button.hidden = !path && !editor.isActive("table");
      if (pressed.length) button.ariaPressed = String(editor.isActive(...pressed));
    };
    follow();
    editor.on("transaction", follow);
    return button;
  });
  const bar = make("div", { role: "toolbar", ariaLabel: options.texts.formatting }, ...buttons);
  // The selection stays in the text.
  bar.onmousedown = (event) => event.preventDefault();
  bar.onkeydown = ({ key, target }) => {
    const shown = buttons.filter((button) => !button.hidden);
    const step = { ArrowRight: 1, ArrowLeft: -1 }[key];
    if (step)
      shown
        .at((shown.indexOf(/** @type {HTMLButtonElement} */ (target)) + step) % shown.length)
        ?.focus();
  };
  return bar;
}
