// Talking to the server, and telling the user when that fails.
export const byId = (id) => document.getElementById(id);
export const say = (text) => (byId("message").textContent = text);

// The server's word on a request that it could not do.
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

// A body that is not a file goes as JSON.
export async function send(path, body = {}, signal) {
  let response;
  try {
    response = await fetch(path, { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body), signal });
  } catch (error) {
    throw signal?.aborted ? error : new Error("it could not be sent: is it a file, and is the app still running?");
  }
  if (response.ok) return response;
  if (response.status >= 500) throw new Error(`the app failed (status ${response.status}): see its terminal`);
  throw new Refusal((await response.json()).detail, response.status);
}

export const ask = async (...request) => (await send(...request)).json();

let actions = Promise.resolve();
let failures = 0;

// Does what the user asks in the order in which it was asked. A failure drops what waits behind it,
// so that a SMILES with a slip in it is not followed by accepting the old one.
export function act(action) {
  const before = failures;
  actions = actions.then(async () => {
    if (failures > before) return;
    say("");
    try {
      await action();
    } catch (error) {
      failures++;
      say(error.message);
    }
  });
}

// For a button that moves on to another row, which the second half of a double click would hit unseen.
export const once = (action) => (click) => click?.detail > 1 || act(action);

byId("message").onclick = () => say("");
