// What every page does. The working screens add their keys and their drafts.
import * as drafts from "./drafts.js";
import * as implied from "./implied.js";
import * as keys from "./keys.js";
import * as progress from "./progress.js";
import "./tables.js";
import * as wellbeing from "./wellbeing.js";

document.addEventListener("click", async (event) => {
  const control = event.target.closest("button, a");
  if (!control) return;
  const { opens, closes, copy, confirm: question, jump } = control.dataset;
  // The second click of a double click would land on the next item.
  const doubled = event.detail > 1 && control.type === "submit";
  if (doubled || (question && !confirm(question))) event.preventDefault();
  if (opens) keys.openDialog(opens);
  if (closes !== undefined) control.closest("dialog").close();
  if (jump !== undefined) {
    event.preventDefault();
    keys.jumpTo(document.querySelector(control.hash));
  }
  if (copy) {
    const field = document.getElementById(copy);
    field.select();
    // The clipboard is closed to pages that are served without TLS. The text is selected either way.
    await navigator.clipboard?.writeText(field.value);
    control.textContent = navigator.clipboard ? "Copied" : "Press Ctrl-C";
  }
});

document.addEventListener("change", ({ target }) => {
  if (target.dataset.fills && target.value) document.getElementById(target.dataset.fills).value = target.value;
});

function start(fresh) {
  implied.follow(fresh);
  if (fresh) drafts.start();
  // It speaks of the last item, and would be taken for news of this one.
  else document.getElementById("notice").replaceChildren();
  keys.start(fresh);
  progress.show();
  if (fresh) wellbeing.start();
  if (document.querySelector("#screen [data-passages]")) import("./passages.js").then((passages) => passages.start());
}

document.addEventListener("htmx:afterSwap", (event) => {
  const { id } = event.target;
  if (id === "main" || id === "answers") start(id === "main");
});
// Someone who was signed out, or lost a role, would otherwise watch progress that never moves.
document.addEventListener("htmx:responseError", ({ detail: { elt, xhr } }) => {
  if (elt.id === "following" && [401, 403].includes(xhr.status)) location.reload();
});
start(true);
