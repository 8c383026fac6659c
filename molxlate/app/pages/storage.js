// The browser's own database, with a record for each file, its bytes and each page. Without it the
// app still works, and says that a reload will lose the work.
import { byId, say } from "./messages.js";

const VERSION = 1; // a browser refuses to open a newer one

const finished = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

let isAllKept = true;
function warn(error) {
  isAllKept = false;
  say(`This browser cannot keep your work, so export it before you leave. ${error.message}`);
}

async function open() {
  const request = indexedDB.open("molxlate", VERSION);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("files", { keyPath: "id" });
    request.result.createObjectStore("blobs", { keyPath: "id" });
    request.result.createObjectStore("pages", { keyPath: ["fileId", "number"] });
  };
  return finished(request);
}

// A tab works on its own copy of the rows, and would store them over another's corrections. So only
// the latest one has the database, and an earlier one says so until it is loaded again.
const tabs = new BroadcastChannel("molxlate");
export const superseded = new Promise((resolve) => (tabs.onmessage = resolve));
tabs.postMessage("opened");

let database = await open().catch((error) => void warn(error));
superseded.then(() => {
  database = void database?.close();
  if (isAllKept) byId("superseded").showModal();
  else warn(new Error("The app has been opened in another tab.")); // a reload would lose rows
});
byId("superseded").onclose = () => location.reload();

function write(name, change) {
  const transaction = database?.transaction(name, "readwrite");
  if (!transaction) return;
  transaction.onabort = () => warn(transaction.error);
  change(transaction.objectStore(name));
  transaction.commit();
}

export const stored = async (name) => (database ? finished(database.transaction(name).objectStore(name).getAll()) : []);

export const storeFile = ({ id, name, pageCount, error, isStopped }) =>
  write("files", (store) => store.put({ id, name, pageCount, error, isStopped }));
export const storeBlob = ({ id, blob }) => write("blobs", (store) => store.put({ id, blob }));
export const storePage = (page) => write("pages", (store) => store.put(page));

export function forgetFile({ id }) {
  for (const name of ["files", "blobs"]) write(name, (store) => store.delete(id));
  write("pages", (store) => store.delete(IDBKeyRange.bound([id, 0], [id, Infinity])));
}
