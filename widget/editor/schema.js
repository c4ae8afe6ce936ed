// What a document may hold. The server's `render::document` reads the same nodes.

/** @typedef {any} Tiptap An object of Tiptap or ProseMirror, whose types are not shipped. */
/** @typedef {{ node: Tiptap, HTMLAttributes: object }} Drawn */
/**
 * @typedef {object} Options
 * @property {object | null} document
 * @property {"line" | "letter" | "template"} kind
 * @property {string} label
 * @property {string} described The id of the field's remarks.
 * @property {string} files The address to which a picture is posted.
 * @property {Record<string, string>} fields The label of each field.
 * @property {Record<string, string>} texts
 */

const FOR_A_LINE = ["document", "paragraph", "text", "history"];
const FOR_A_BODY = [
  "blockquote",
  "bold",
  "bullet_list",
  "gapcursor",
  "hard_break",
  "heading",
  "horizontal_rule",
  "italic",
  "link",
  "list_item",
  "ordered_list",
  "strike",
];
/** The longest label of a link that is shown as a button. */
const BUTTON_CHARS = 40;

/** Each of the package's files registers itself with its runtime, from which we take Tiptap's own objects. */
// biome-ignore lint/correctness/noUnusedVariables: mount.js uses it.
async function loadTiptap(/** @type {string} */ folder) {
  await import(`${folder}bridge_runtime.js`);
  const bindings = /** @type {Tiptap} */ (self).__LEPTOS_TIPTAP_BRIDGE_V1__.getBindings(folder);
  /** @type {Record<string, Tiptap>} */
  const parts = {};
  bindings.registerExtension = (/** @type {Tiptap} */ part) => {
    parts[part.name] = part.create();
  };
  const register = async (/** @type {string} */ name) =>
    (await import(`${folder}tiptap_${name}.js`))[`register_${name}`]();
  await Promise.all([...FOR_A_LINE, ...FOR_A_BODY].map(register));
  const module = (/** @type {string} */ name) => bindings.modules[`@tiptap/${name}`];
  return { parts, ...module("core"), Plugin: module("pm/state").Plugin, view: module("pm/view") };
}

/** @param {string} name @param {Options} options */
function fieldLabel(name, { fields, texts }) {
  const [, word, rest] = /^(if|elif|else|endif)\b\s*(.*)/.exec(name) ?? [];
  return word
    ? `${texts[word]} ${fields[rest] ?? rest}`.trim()
    : (fields[name.replace(/\s*\|\s*(date|time|datetime)$/, "")] ?? name.replace(/^sheet\./, ""));
}

/** @param {Tiptap} tiptap @param {Options} options @returns {Tiptap[]} */
// biome-ignore lint/correctness/noUnusedVariables: mount.js uses it.
function extensions(tiptap, options) {
  const { parts, Node } = tiptap;
  const chip = (/** @type {string} */ name, /** @type {boolean} */ isRead) =>
    Node.create({
      name,
      group: "inline",
      inline: true,
      atom: true,
      addAttributes: () => ({
        name: { parseHTML: (/** @type {HTMLElement} */ span) => span.dataset[name] },
      }),
      parseHTML: () => (isRead ? [{ tag: `span[data-${name}]` }] : []),
      renderHTML: (/** @type {Drawn} */ { node }) => [
        "span",
        { [`data-${name}`]: node.attrs.name },
        fieldLabel(node.attrs.name, options),
      ],
    });
  const common = [...FOR_A_LINE.slice(1).map((name) => parts[name]), chip("field", true)];
  if (options.kind === "line") return [parts.document.extend({ content: "paragraph" }), ...common];

  const box = (
    /** @type {string} */ name,
    /** @type {string} */ content,
    /** @type {string[]} */ tags,
  ) =>
    Node.create({
      name,
      content,
      isolating: true,
      group: name === "table" ? "block" : undefined,
      parseHTML: () => tags.map((tag) => ({ tag })),
      renderHTML: () => (name === "table" ? ["table", ["tbody", 0]] : [tags[0], 0]),
    });
  const changed = {
    heading: parts.heading.configure({ levels: [1, 2, 3] }),

    link: parts.link
      .extend({ inclusive: false })
      .configure({ openOnClick: false, autolink: false }),
    list_item: parts.list_item.extend({ content: "(paragraph | block) block*" }),
  };
  return [
    parts.document,
    ...common,
    ...FOR_A_BODY.map((name) => changed[/** @type {"link"} */ (name)] ?? parts[name]),
    chip("condition", options.kind === "template"),
    box("table", "tableRow+", ["table"]),
    box("tableRow", "tableCell+", ["tr"]),
    box("tableCell", "paragraph+", ["td", "th"]),
    picture(tiptap, options),
    buttons(tiptap),
  ];
}

/** @param {Tiptap} tiptap @param {Options} options */
function picture({ Node }, { files }) {
  const source = (/** @type {HTMLElement} */ image) =>
    image.dataset.src ?? image.getAttribute("src") ?? "";
  return Node.create({
    name: "image",
    group: "inline",
    inline: true,
    draggable: true,
    addAttributes: () => ({ src: { parseHTML: source }, alt: { default: "" } }),
    parseHTML: () => [
      {
        tag: "img",
        getAttrs: (/** @type {HTMLElement} */ image) =>
          /^(https?|cid):/.test(source(image)) ? null : false,
      },
    ],
    renderHTML: (/** @type {Drawn} */ { node }) => {
      const { src, alt } = node.attrs;
      return [
        "img",
        {
          alt,
          "data-src": src,
          src: src.startsWith("cid:") ? files.replace(/\?|$/, `/${src.slice(4)}$&`) : src,
        },
      ];
    },
  });
}

/** Draws a link as a button where the server will. @param {Tiptap} tiptap */
function buttons({ Extension, Plugin, view }) {
  const decorations = (/** @type {Tiptap} */ { doc }) => {
    /** @type {Tiptap[]} */
    const found = [];
    doc.forEach((/** @type {Tiptap} */ block, /** @type {number} */ at) => {
      const [only, more] = block.content.content.filter(
        (/** @type {Tiptap} */ node) => node.type.name !== "condition",
      );
      const isLink =
        only?.isText &&
        !more &&
        only.marks.map((/** @type {Tiptap} */ mark) => mark.type.name).join() === "link";
      if (block.type.name === "paragraph" && isLink && [...only.text].length <= BUTTON_CHARS) {
        found.push(view.Decoration.node(at, at + block.nodeSize, { class: "has-button" }));
      }
    });
    return view.DecorationSet.create(doc, found);
  };
  return Extension.create({
    name: "buttons",
    addProseMirrorPlugins: () => [new Plugin({ props: { decorations } })],
  });
}
