// The current row: its card, and the ways to judge and correct it. The server does all chemistry.
import { card, copyable, make } from "./cards.js";
import { act, ask, byId, say } from "./messages.js";
import { advance } from "./queue.js";
import { makeEditable } from "./sketching.js";
import { allRows, entryAt, fileOf, groupOf, isCurrent, setEntry, table } from "./table.js";

const views = new WeakMap(); // the pictures of each entry that has been seen
let fetching = Promise.resolve();
let shown, shownPlace;

async function correct(place, change) {
  if (!entryAt(place)) return;
  const { entry, ...view } = await ask("workbench/row", { entry: entryAt(place), change });
  views.set(entry, view);
  setEntry(place, entry);
}

// For what leaves the molecule, and so the pictures, as they are.
function amend(place, fields) {
  const old = entryAt(place);
  if (!old) return;
  setEntry(place, { ...old, ...fields });
  views.set(entryAt(place), views.get(old));
}

export async function judge(verdict) {
  const place = table.current;
  if (verdict === "rejected") amend(place, { verdict });
  else if (entryAt(place)?.verdict !== verdict) await correct(place, { action: "accept" });
  advance();
}

export async function chooseCandidate(at, place = table.current) {
  const [, smiles] = entryAt(place)?.reading.candidates[at] ?? [];
  if (smiles) await correct(place, { action: "smiles", text: smiles });
}

function candidate(place, [inchi, smiles, confidence], at, figure) {
  const choose = make("button", "", "Choose ", make("kbd", "", `${at + 1}`));
  choose.onclick = () => act(() => chooseCandidate(at, place));
  const heading = make("div", "bar", choose, make("b", "", `confidence ${confidence.toFixed(3)}`));
  const element = make("div", "candidate", make("div", "", heading, copyable("SMILES", smiles), copyable("InChI", inchi)));
  element.insertAdjacentHTML("afterbegin", figure); // made and escaped by molxlate, as are the pictures
  return element;
}

function molfileLink({ page, number }, molfile) {
  const link = make("a", "", "Download the molfile");
  link.download = `${fileOf(page).name.replace(/\.[^.]*$/, "")}-${page.number}-${number}.mol`;
  link.href = `data:chemical/x-mdl-molfile,${encodeURIComponent(molfile)}`;
  return link;
}

function cardOf(place, entry, view) {
  const { reading } = entry;
  const file = fileOf(place.page);
  const isLone = file.pageCount === 1 && place.page.structures.length === 1 && !entry.label;
  const element = card({
    ...reading,
    place: !isLone && { ...entry, structure: entry.number },
    image_id: file.name,
    row: allRows().findIndex(isCurrent) + 1,
    group: groupOf(entry),
    error: reading.error.replace(/^(confidence below \S+): .*/, "$1: accept or correct it to give it its InChI"),
    warning: reading.warnings.map(([, text]) => text).join("; "),
    pictures: view?.pictures ?? '<div class="waiting"></div>',
  });
  if (reading.molfile) element.append(molfileLink(place, reading.molfile));
  const others = (view?.candidates ?? []).flatMap((figure, at) =>
    reading.candidates[at][1] === reading.smiles ? [] : [candidate(place, reading.candidates[at], at, figure)],
  );
  if (others.length) element.append(make("h4", "", "Other candidates"), ...others);
  return element;
}

function showCard(place, entry) {
  byId("card").replaceChildren(entry ? cardOf(place, entry, views.get(entry)) : "");
  // A change names its atom by its place in this drawing. After another change, that is another atom.
  const edit = (change) => act(() => entryAt(place)?.reading === entry.reading && correct(place, change));
  makeEditable(byId("card").querySelector(".overlay"), entry?.reading, edit);
}

export function showRow() {
  const place = table.current;
  const entry = entryAt(place);
  for (const control of byId("row").querySelectorAll("input, .bar > button")) {
    if (!control.closest("#card")) control.disabled = !entry && !["next", "back"].includes(control.id);
  }
  if (entry === shown) return;
  const isSameRow = entry && shown && isCurrent(shownPlace);
  if (!isSameRow || entry.label !== shown.label) byId("label").value = entry?.label ?? "";
  if (!isSameRow || entry.reading !== shown.reading) byId("smiles").value = entry?.reading.smiles ?? "";
  [shown, shownPlace] = [entry, place];
  showCard(place, entry);
  // One at a time, so that rows which are only passed through are not drawn.
  fetching = fetching.then(async () => {
    if (!entry || entry !== shown || views.get(entry)) return;
    const { pictures, candidates } = await ask("workbench/row", { entry });
    views.set(entry, { pictures, candidates });
    if (entry === shown) showCard(place, entry);
  }).catch((error) => say(error.message));
}

function onEntered(field, apply) {
  field.onchange = () => {
    const [place, text] = [shownPlace, field.value.trim()];
    act(() => apply(place, text));
  };
  field.onkeydown = ({ key }) => {
    if (key === "Escape") field.value = field.id === "label" ? shown.label : shown.reading.smiles;
    if (key === "Enter") field.blur();
  };
}

onEntered(byId("label"), (place, label) => amend(place, { label }));
onEntered(byId("smiles"), (place, text) => correct(place, { action: "smiles", text }));

byId("redraw")?.addEventListener("click", () => {
  const [dialog, place, { molfile }] = [byId("editor"), shownPlace, shown.reading];
  const frame = dialog.querySelector("iframe");
  dialog.returnValue = "";
  dialog.showModal();
  frame.onload = async () => {
    const applet = await frame.contentWindow.applet;
    if (molfile) applet.readMolFile(molfile);
    frame.dataset.ready = "";
    dialog.onclose = () => {
      if (!dialog.returnValue) return;
      const text = applet.molFile();
      act(() => correct(place, { action: "molfile", text }));
    };
  };
  dialog.onclose = null;
  frame.src = "editor";
});
