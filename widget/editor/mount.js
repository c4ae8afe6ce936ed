// The visual editor. The console imports it on the screens that have one.

const loaded = loadTiptap(new URL(".", import.meta.url).href);
/** @type {Tiptap[]} */
let editors = [];
/** The editor that had the focus last, and the one that had it before the latest key. @type {Tiptap[]} */
let [current, earlier] = [];
let lastTab = 0;

// An editor that Tab only passes through, on the way to a field's button, must not get the field.
document.addEventListener(
  "keydown",
  ({ key, shiftKey }) => {
    if (key === "Shift") return;
    const tab = key === "Tab" ? (shiftKey ? -1 : 1) : 0;
    if (tab && tab === lastTab) current = earlier;
    [earlier, lastTab] = [current, tab];
  },
  true,
);
document.addEventListener("pointerdown", () => {
  lastTab = 0;
});

/** @param {HTMLElement} element @param {string} json @param {(document: string) => void} changed */
async function mount(element, json, changed) {
  const [tiptap, options] = [await loaded, /** @type {Options} */ (JSON.parse(json))];
  const [text, news] = [make("div", {}), make("p", { className: "fault", role: "alert" })];
  const isLine = options.kind === "line";
  /** @param {DataTransfer | null} data */
  const takePicture = (data) => {
    // Word and Excel put a picture of the selection beside its text.
    const file = data?.getData("text/plain").trim() ? undefined : data?.files[0];
    if (file && options.kind === "letter")
      uploadPicture(editor, options, file, "").then((fault) => news.replaceChildren(fault ?? ""));
    return Boolean(file);
  };
  const editor = new tiptap.Editor({
    element: text,
    extensions: extensions(tiptap, options),
    content: /** @type {Tiptap} */ (options.document)?.content ? options.document : "",
    // Pasted text stays as it is, even if it looks like Markdown.
    enablePasteRules: ["link"],
    editorProps: {
      attributes: {
        class: "formatted",
        role: "textbox",
        "aria-multiline": String(!isLine),
        "aria-label": options.label,
        "aria-describedby": options.described,
        dir: "auto",
      },
      handleKeyDown: (/** @type {Tiptap} */ _, /** @type {KeyboardEvent} */ event) =>
        event.key === "Tab" && goToCell(editor, event.shiftKey ? -1 : 1),
      handleDrop: (/** @type {Tiptap} */ view, /** @type {DragEvent} */ event) =>
        !view.dragging && takePicture(event.dataTransfer),
      handlePaste: (
        /** @type {Tiptap} */ view,
        /** @type {ClipboardEvent} */ { clipboardData },
      ) => {
        if (!isLine || clipboardData?.getData("text/html").includes("data-field"))
          return takePicture(clipboardData);
        view.dispatch(
          view.state.tr.insertText(
            clipboardData
              ?.getData("text/plain")
              .trim()
              .replace(/\s*\n\s*/g, " ") ?? "",
          ),
        );
        return true;
      },
      transformPastedHTML: (/** @type {string} */ pasted) => {
        const { html, lostPictures } = cleanPasted(pasted);
        news.replaceChildren(lostPictures && !isLine ? options.texts.picturesLost : "");
        return html;
      },
    },
    onUpdate: () => changed(JSON.stringify(editor.getJSON())),
    onFocus: () => {
      current = editor;
    },
  });
  element.replaceChildren(...(isLine ? [] : [makeToolbar(editor, options)]), text, news);
  for (const gone of editors.filter((other) => !other.view.dom.isConnected)) gone.destroy();
  editors = editors.filter((other) => !other.isDestroyed);
  isLine ? editors.unshift(editor) : editors.push(editor);
  if (!isLine) current = editor;
}

/** Inserts nodes where the cursor was last. @param {unknown} _ @param {string} json */
function insert(_, json) {
  const shown = editors.filter((one) => one.view.dom.offsetParent);
  const editor = shown.includes(current) ? current : shown.at(-1);
  editor?.commands.insertContent(JSON.parse(json));
  editor?.view.focus();
}

Object.assign(self, { editorCalls: { mount, insert } });
