// Has the server read the files, a page at a time. The file with the least left goes first, so a
// pasted drawing does not wait for a book.
import { byId, Refusal, ask, say } from "./messages.js";
import { superseded } from "./storage.js";
import { addFile, files, putPage, select, table, updateFile } from "./table.js";

const GONE = 410;
const keys = new WeakMap(); // a promise of the server's key to each file
const jobs = new Map(); // for each file that is being read: the page numbers to ask for, and more
let freeWorkers = 1;
let awaited = null; // the last drop's first structure is shown, unless the user has moved on

export const isReading = (file) => jobs.has(file);
export const isUnfinished = (file) => !file.pageCount || file.pages.size < file.pageCount;

export async function start() {
  files.filter((file) => isUnfinished(file) && !file.isStopped && !file.error).forEach(goOn);
  try {
    const { workers } = await ask("workbench/start");
    freeWorkers += workers - 1;
    document.body.dataset.ready = "";
    dispatch();
  } catch (error) {
    say(error.message);
  }
}

export function readFiles(blobs) {
  const most = Number(byId("choose").dataset.mostBytes);
  const tooLarge = `file is too large: the limit is ${most.toLocaleString("en")} bytes`;
  const added = blobs.map((blob) => addFile(blob, blob.size > most ? tooLarge : ""));
  awaited = { added, current: table.current };
  say("");
  added.filter((file) => file.blob).forEach(goOn);
}

// Pages that failed are tried again.
export function goOn(file) {
  if (jobs.has(file)) return;
  jobs.set(file, { waiting: file.pageCount ? unread(file) : [0], running: 0, stop: new AbortController() });
  updateFile(file, { error: "", isStopped: false });
  dispatch();
}

export function stop(file, error = "") {
  if (!jobs.has(file)) return;
  jobs.get(file).stop.abort();
  jobs.delete(file);
  updateFile(file, { error, isStopped: true });
}

superseded.then(() => files.forEach((file) => stop(file)));

const unread = ({ pageCount, pages }) =>
  Array.from({ length: pageCount }, (_, at) => at + 1).filter((number) => pages.get(number)?.error ?? true);

function dispatch() {
  while (freeWorkers) {
    const [next] = [...jobs].filter(([, job]) => job.waiting.length).sort(([, a], [, b]) => a.waiting.length - b.waiting.length);
    if (!next) return;
    run(...next);
  }
}

// Page 0 stands for opening the file.
async function run(file, job) {
  const number = job.waiting.shift();
  freeWorkers--;
  job.running++;
  try {
    if (number) await readPage(file, number, job.stop.signal);
    else {
      await keyOf(file, job.stop.signal);
      job.waiting = unread(file);
    }
  } catch (error) {
    if (jobs.get(file) === job) stop(file, error.message);
  }
  freeWorkers++;
  if (!--job.running && !job.waiting.length && jobs.get(file) === job) jobs.delete(file);
  dispatch();
}

async function readPage(file, number, signal) {
  const page = { fileId: file.id, number, size: [0, 0], preview: null, structures: [], reactions: [] };
  try {
    const { size, preview, structures, reactions } = (await askAbout(file, number, {}, signal)).page;
    const jpeg = new Blob([Uint8Array.from(atob(preview), (byte) => byte.charCodeAt())], { type: "image/jpeg" });
    putPage(Object.assign(page, { size, preview: jpeg, structures, reactions, error: "" }));
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    putPage({ ...page, error: error.message });
  }
  const isBusy = document.activeElement.closest("#row input");
  if (page.structures.length && awaited?.added.includes(file)) {
    if (table.current === awaited.current && !isBusy) select({ page, number: page.structures[0].number });
    awaited = null;
  }
}

// The server holds a file only for a while, and then it is sent again.
export async function askAbout(file, path, body, signal) {
  const attempt = async () => ask(`workbench/files/${await keyOf(file, signal)}/${path}`, body, signal);
  const known = keys.get(file);
  try {
    return await attempt();
  } catch (error) {
    if (error.status !== GONE) throw error;
    if (keys.get(file) === known) keys.delete(file);
    return attempt();
  }
}

function keyOf(file, signal) {
  if (!file.blob) throw new Error("this browser had no room for the file: drop it again");
  if (!keys.has(file)) {
    const sent = ask("workbench/files", file.blob, signal).then(({ key, pages }) => {
      updateFile(file, { pageCount: pages });
      return key;
    });
    sent.catch(() => keys.delete(file));
    keys.set(file, sent);
  }
  return keys.get(file);
}
