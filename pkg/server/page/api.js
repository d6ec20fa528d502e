import { getById } from "./dom.js";

let token = "";
let pendingPrompt = null;

function promptForToken() {
  pendingPrompt ??= new Promise((resolve) => {
    const dialog = getById("token-dialog");
    getById("token-rejected").hidden = token === "";
    dialog.onclose = () => {
      token = getById("token").value;
      pendingPrompt = null;
      resolve();
    };
    dialog.showModal();
  });
  return pendingPrompt;
}

// Calls the server, with a POST if there is a body. Every failure has data.diagnostics.
export async function callAPI(path, body) {
  try {
    const response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
      body: body && JSON.stringify(body),
    });
    if (response.status === 401) {
      await promptForToken();
      return callAPI(path, body);
    }
    return { ok: response.ok, status: response.status, data: await response.json() };
  } catch (error) {
    const message = `The request to the server failed (${error.message}). Check that the server is running.`;
    return { ok: false, data: { diagnostics: [{ severity: "error", message }] } };
  }
}
