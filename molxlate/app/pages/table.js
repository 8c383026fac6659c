// The files, their pages and their rows, and which row and page are in view. Pages and entries have
// the fields of `workbench/entries.py`. An entry is never changed, only replaced, so undoing is
// putting the old ones back.
import { forgetFile, storeBlob, stored, storeFile, storePage } from "./storage.js";

export const files = []; // each with its `pages`, a Map by their numbers
export const table = {
  current: null, // a row's { page, number }
  viewed: null, // { file, number } of a page, which may not have been read yet
  undos: [],
  show() {},
};

let isDue = false;
export function changed() {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    table.show();
  });
}

export const fileOf = (page) => files.find((file) => file.id === page.fileId);
export const pagesOf = (file) => [...file.pages.values()].sort((one, other) => one.number - other.number);
export const entryAt = (place) => place?.page.structures.find((entry) => entry.number === place.number);
export const isCurrent = ({ page, number }) => table.current?.page === page && table.current.number === number;

// In reading order.
export const allRows = () =>
  files.flatMap((file) =>
    pagesOf(file).flatMap((page) => page.structures.map((entry) => ({ file, page, entry, number: entry.number }))),
  );

export function groupOf({ verdict, is_corrected, reading }) {
  if (verdict) return verdict === "accepted" && is_corrected ? "corrected" : verdict;
  if (reading.error) return reading.smiles ? "withheld" : "failed";
  return reading.inchi ? "read" : reading.kind;
}

export function select(place) {
  table.current = place && { page: place.page, number: place.number };
  if (place) table.viewed = { file: fileOf(place.page), number: place.page.number };
  changed();
}

export async function load() {
  const saved = new Map((await stored("files")).map((file) => [file.id, { ...file, pages: new Map() }]));
  for (const { id, blob } of await stored("blobs")) Object.assign(saved.get(id) ?? {}, { blob });
  for (const page of await stored("pages")) saved.get(page.fileId)?.pages.set(page.number, page);
  files.unshift(...[...saved.values()].filter(({ id }) => !fileOf({ fileId: id })));
  changed();
}

// Rows know their file only by its name, and whatever is pasted is called image.png.
function unusedName(name) {
  const taken = new Set(files.map((file) => file.name));
  let unused = name;
  for (let copy = 2; taken.has(unused); copy++) unused = name.replace(/(\.[^.]*)?$/, ` (${copy})$&`);
  return unused;
}

let lastId = 0;
export function addFile(blob, error) {
  lastId = Math.max(Date.now(), lastId + 1);
  const file = { id: lastId, name: unusedName(blob.name), blob: error ? null : blob, pageCount: 0, pages: new Map() };
  files.push(file);
  updateFile(file, { error, isStopped: false });
  storeBlob(file);
  return file;
}

export function updateFile(file, fields) {
  Object.assign(file, fields);
  if (files.includes(file)) storeFile(file);
  changed();
}

export function putPage(page) {
  fileOf(page)?.pages.set(page.number, page);
  if (fileOf(page)) storePage(page);
  changed();
}

// Adds or replaces an entry, or with none removes the one at that place.
export function setEntry({ page, number }, entry) {
  const before = page.structures;
  table.undos.push(() => {
    putPage(Object.assign(page, { structures: before }));
    select({ page, number });
  });
  const structures = [...before.filter((other) => other.number !== number), ...(entry ? [entry] : [])];
  putPage(Object.assign(page, { structures: structures.sort((one, other) => one.number - other.number) }));
}

export function removeFiles(removed) {
  table.undos.push(() => {
    files.push(...removed);
    files.sort((one, other) => one.id - other.id);
    for (const file of removed) {
      storeFile(file);
      storeBlob(file);
      file.pages.forEach(storePage);
    }
    changed();
  });
  for (const file of removed) {
    files.splice(files.indexOf(file), 1);
    forgetFile(file);
    if (table.current?.page.fileId === file.id) table.current = null;
    if (table.viewed?.file === file) table.viewed = null;
  }
  changed();
}

export const undo = () => table.undos.pop()?.();
