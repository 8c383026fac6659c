// A page with its boxes and reactions. A box that is drawn, moved or resized is read again.
import { box, make } from "./cards.js";
import { act, byId, once, say } from "./messages.js";
import { askAbout } from "./reading.js";
import { changed, entryAt, fileOf, files, groupOf, isCurrent, select, setEntry, table } from "./table.js";

const LEAST_DRAG = 5; // pixels
const image = make("img", "");
let shown = [];

const boxOf = (corners, structure, label, group) => box({ place: { box: corners, structure, label }, group });

async function readBox(page, corners, old) {
  const { entry } = await askAbout(fileOf(page), `${page.number}/box`, { box: corners });
  act(() => {
    if (!fileOf(page)) return;
    // A reaction may still name a number whose row was removed.
    const named = page.reactions.flatMap(({ reactants, products }) => [...reactants, ...products]);
    const number = old?.number ?? Math.max(0, ...named, ...page.structures.map(({ number }) => number)) + 1;
    setEntry({ page, number }, { ...entry, number, label: old?.label ?? "", first_smiles: old?.first_smiles ?? "" });
    select({ page, number });
  });
}

// `handle` is 0 for the top left corner, 1 for the bottom right, and -1 for the whole box.
function dragged(corners, handle, [dx, dy]) {
  const isMoved = (at) => handle < 0 || at >> 1 === handle;
  const [x0, y0, x1, y1] = corners.map((edge, at) => Math.min(Math.max(edge + isMoved(at) * (at % 2 ? dy : dx), 0), 1));
  return [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
}

function startDrag(down, preview, page, entry) {
  down.stopPropagation();
  if (down.button) return;
  const { left, top, width, height } = preview.getBoundingClientRect();
  const point = [(down.clientX - left) / width, (down.clientY - top) / height];
  const handle = entry ? [...down.currentTarget.querySelectorAll("i")].indexOf(down.target) : 1;
  let corners, draft;
  preview.onpointermove = (move) => {
    const [dx, dy] = [move.clientX - down.clientX, move.clientY - down.clientY];
    if (!move.buttons || (!draft && Math.hypot(dx, dy) < LEAST_DRAG)) return;
    preview.setPointerCapture(move.pointerId);
    corners = dragged(entry?.box ?? [...point, ...point], handle, [dx / width, dy / height]);
    draft?.remove();
    preview.append((draft = boxOf(corners, "", "reading…", "")));
    draft.classList.add("draft");
  };
  preview.onpointerup = preview.onpointercancel = async ({ type }) => {
    preview.onpointermove = preview.onpointerup = preview.onpointercancel = null;
    if (draft && type === "pointerup") {
      byId("add-box").ariaPressed = false;
      await readBox(page, corners, entry).catch((error) => say(error.message));
    }
    draft?.remove();
  };
}

function previewOf(page) {
  const preview = make("div", "preview large", image);
  preview.onpointerdown = (event) => startDrag(event, preview, page);
  for (const arrow of page.reactions.filter((reaction) => reaction.box)) {
    preview.append(boxOf(arrow.box, "", `reaction ${arrow.number}`, ""));
    Object.assign(preview.lastChild, { className: "box arrow", inert: true });
  }
  for (const entry of page.structures.filter((entry) => entry.box)) {
    const place = { page, number: entry.number };
    const element = boxOf(entry.box, entry.number, entry.label, groupOf(entry));
    element.onclick = () => act(() => select(place));
    element.onpointerdown = (event) => byId("add-box").ariaPressed === "true" || startDrag(event, preview, page, entry);
    if (isCurrent(place)) {
      element.classList.add("current");
      element.append(make("i", ""), make("i", ""));
    }
    preview.append(element);
  }
  return preview;
}

function reactionItem(page, { number, label, reactants, products, conditions, template }) {
  const side = (numbers) =>
    numbers.flatMap((number, at) => {
      const entry = entryAt({ page, number });
      const button = make("button", "", entry?.label || `#${number}`);
      Object.assign(button, { disabled: !entry, onclick: () => act(() => select({ page, number })) });
      return [at && " + ", button];
    });
  const about = [label, conditions, template && `made from reaction ${template}`].filter(Boolean).join(" · ");
  const item = make("li", "", ...side(reactants), " → ", ...side(products), " ", make("span", "", about));
  item.value = number;
  return item;
}

function contentsOf(page) {
  if (!page) return [make("p", "note", "This page has not been read.")];
  if (page.error) return [make("p", "error", page.error)];
  const reactions = make("ol", "reactions", ...page.reactions.map((reaction) => reactionItem(page, reaction)));
  return [previewOf(page), ...(page.reactions.length ? [make("h4", "", "Reactions"), reactions] : [])];
}

export function showPage() {
  const first = files.find((file) => file.pages.size);
  const { file, number } = (table.viewed ??= first && { file: first, number: 1 }) ?? {};
  const page = file?.pages.get(number);
  const state = [page, table.viewed, page?.structures, table.current];
  if (!file || state.every((part, at) => part === shown[at])) return;
  if (page?.preview && page !== shown[0]) {
    URL.revokeObjectURL(image.src);
    Object.assign(image, { src: URL.createObjectURL(page.preview), alt: `page ${number}` });
    image.style.aspectRatio = page.size.join(" / ");
  }
  shown = state;
  byId("file-name").textContent = file.name;
  Object.assign(byId("page"), { value: number, max: file.pageCount });
  byId("add-box").disabled = !page?.preview;
  byId("remove-box").disabled = table.current?.page !== page || !entryAt(table.current);
  byId("page-view").replaceChildren(...contentsOf(page));
}

byId("page").onchange = ({ target }) => {
  const { file } = table.viewed;
  table.viewed = { file, number: Math.min(Math.max(Math.floor(target.valueAsNumber) || 1, 1), file.pageCount) };
  changed();
};
byId("add-box").onclick = byId("enlarge").onclick = ({ target }) => (target.ariaPressed = target.ariaPressed !== "true");
byId("remove-box").onclick = once(() => entryAt(table.current) && setEntry(table.current));
