// Sends the table to the server's writers, and saves what they make of it.
import { make } from "./cards.js";
import { byId, send } from "./messages.js";
import { isUnfinished } from "./reading.js";
import { files, pagesOf } from "./table.js";

// A file that failed or was cut short gets a row that says so, as a page that failed does.
function exportedPages(file, slim) {
  const pages = pagesOf(file).map(({ number, size, error, structures, reactions }) => (
    { path: file.name, number, size, error, reactions, structures: structures.map(slim) }
  ));
  const error = file.error || `only ${file.pages.size} of the file's ${file.pageCount || "unopened"} pages were read`;
  return isUnfinished(file) ? [...pages, { path: file.name, number: null, error }] : pages;
}

export async function download() {
  const name = byId("format").value;
  const isPictured = (entry) => name.endsWith(".xlsx") || (name.endsWith(".zip") && entry.verdict === "accepted");
  const slim = (entry) => (isPictured(entry) ? entry : { ...entry, drawing: "", area: null });
  const pages = files.flatMap((file) => exportedPages(file, slim));
  const response = await send("workbench/export", { pages, name, only_accepted: Boolean(byId("rows").value) });
  const link = Object.assign(make("a", ""), { download: name, href: URL.createObjectURL(await response.blob()) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
