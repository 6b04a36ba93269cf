// Nothing typed on a working screen is lost. Each change goes to the browser's storage at once, and to the
// server shortly after. The browser's copy is removed as soon as the server has the same.
// Each change to a rating's draft gets a version, and the server replaces only a draft that this page has seen.
import * as implied from "./implied.js";
import * as storage from "./storage.js";

const PAUSE_MS = 500;
const RETRY_MS = 4000;
const RENEW_MS = 60000;
const FIELDS = "#answers :is([type=radio], [type=checkbox], textarea), input[name^=q-], input[name=evidence]";
// For a reply that gives no reason of its own.
const CAUSES = {
  0: "the server cannot be reached.",
  400: "the server could not read the form. Shorten any very long text, or reload the page.",
  403: "you no longer have access to this. Ask your admin.",
  404: "this item is no longer open to you. It may have been removed, or you may have left the panel.",
  413: "the text is too long.",
  429: "the server is too busy just now.",
};

let form, drawn, timer, sending, unsent, keptHere, active, submitFailed;

const name = (screen) => `draft:${screen.getAttribute("action")}`;
const fields = (screen) => [...screen.querySelectorAll(FIELDS)];
const isText = (field) => field.matches("textarea, [type=hidden]");
// With the answers on closed branches, and without those that were filled in.
const given = (screen) => fields(screen).filter((f) => isText(f) || (f.checked && !implied.isFilled(f)));
const typed = (screen) => given(screen).map((f) => [f.name, f.value]);
const gist = (pairs) => JSON.stringify(pairs.map(([key, value]) => [key, value.trim()]));
const hidden = (key) => form.querySelector(`input[type=hidden][name=${key}]`);

// Signing in again, perhaps in another tab, changes the token. The cookie has the current one.
export function csrfToken() {
  const start = `${document.body.dataset.csrfCookie}=`;
  return document.cookie.split("; ").find((cookie) => cookie.startsWith(start))?.slice(start.length);
}

function say(state) {
  form.querySelector("#draft-state").textContent = state;
}

function trouble(text, link) {
  const box = form.querySelector("#trouble");
  box.hidden = !text;
  if (!text || box.dataset.text === text) return;
  box.dataset.text = box.textContent = text;
  if (link) box.append(" ", Object.assign(document.createElement("a"), link));
}

function failed(what, status, cause) {
  const kept = keptHere === false ? "Keep this page open." : "Your answers are kept in this browser.";
  say("");
  if (status === 401) {
    const link = { href: form.dataset.signIn, textContent: "Sign in again" };
    trouble(`${what}: you are signed out. ${kept}`, keptHere === false ? { ...link, target: "_blank" } : link);
  } else {
    trouble(`${what}: ${cause ?? CAUSES[status] ?? `the server has a fault (error ${status}).`} ${kept}`);
  }
}

function schedule(delay) {
  clearTimeout(timer);
  if (form?.dataset.draftUrl) timer = setTimeout(send, delay);
}

function offerOther(other) {
  const box = form.querySelector("#other-draft");
  if (!box) return;
  box.hidden = !other;
  if (!other) return;
  say("");
  box.dataset.version = other.version;
  box.firstElementChild.textContent = other.lines.join("\n");
}

// A correction has no draft on the server, and must not pass for the rating that counts.
function markCorrection() {
  const note = form.querySelector("#unsaved");
  if (!note) return;
  note.hidden = gist(typed(form)) === gist(drawn.typed);
  form.querySelector("#heading").textContent = note.hidden ? drawn.heading : "Unsaved correction";
}

// With nothing unsent, this only renews the seat.
async function send() {
  // One at a time, so that an older draft never arrives after a newer one.
  if (sending) return schedule(PAUSE_MS);
  const screen = form;
  const sent = typed(screen);
  const seen = hidden("seen").value;
  let status = 0;
  let receipt, cause;
  sending = true;
  try {
    const response = await fetch(screen.dataset.draftUrl, {
      method: "POST",
      body: new URLSearchParams([...sent, ["seen", seen], ...(unsent ? [] : [["renew", "yes"]])]),
      headers: { "X-CSRFToken": csrfToken(), "HX-Request": "true" },
      signal: AbortSignal.timeout(15000),
    });
    status = response.status;
    if (response.ok) receipt = await response.json();
    else if (response.headers.get("Content-Type")?.startsWith("text/plain")) cause = await response.text();
  } catch {
    status = 0;
  }
  sending = false;
  if (screen !== form) return;
  if (!receipt) {
    if (!submitFailed) failed(unsent ? "Your draft is not saved" : "This item could not be kept for you", status, cause);
    return schedule(RETRY_MS);
  }
  const current = seen === hidden("seen").value;
  if (receipt.kept && current) {
    unsent = false;
    hidden("seen").value = seen.split(" ").at(-1);
    storage.write(name(screen), null);
    if (sent.some(([, value]) => value)) say("Draft saved");
  }
  offerOther(receipt.other);
  if (receipt.ended) trouble(receipt.warning, { href: form.dataset.queue, textContent: "Go to your next item" });
  else if (submitFailed) trouble("The server is answering again, but your rating is not saved yet. Please submit it again.");
  else trouble(receipt.warning);
}

function changed() {
  if (form.dataset.draftUrl) hidden("seen").value += ` ${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
  unsent = true;
  keptHere = storage.write(name(form), { typed: typed(form), seen: hidden("seen")?.value, step: hidden("step")?.value });
  say("");
  markCorrection();
  schedule(PAUSE_MS);
}

function restore(kept) {
  // What they chose to propose is no answer to a colleague's proposal.
  const sameStep = !kept.step || kept.step === hidden("step")?.value;
  for (const field of fields(form)) {
    const values = kept.typed.filter(([key]) => key === field.name).map(([, value]) => value);
    if (isText(field)) field.value = values[0] ?? "";
    else if (sameStep) field.checked = values.includes(field.value);
  }
  if (kept.seen !== undefined) hidden("seen").value = kept.seen;
  unsent = true;
  implied.follow(true);
  markCorrection();
}

// Earlier versions kept the fields alone.
function keptInBrowser() {
  const kept = storage.read(name(form));
  return Array.isArray(kept) ? { typed: kept } : kept;
}

document.addEventListener("input", (event) => {
  if (form && event.target.matches(FIELDS)) changed();
});

// Tabs share the browser's one copy, so each follows what is typed in another.
storage.watch((key) => {
  const kept = form && key === name(form) && keptInBrowser();
  if (kept) restore(kept);
});

document.addEventListener("click", (event) => {
  if (!form) return;
  if (event.target.closest("[data-discard]")) {
    clearTimeout(timer);
    storage.write(name(form), null);
  } else if (event.target.closest("[data-overwrite]")) {
    hidden("seen").value += ` ${form.querySelector("#other-draft").dataset.version}`;
    offerOther(null);
    changed();
  }
});

document.addEventListener("htmx:configRequest", (event) => {
  const token = csrfToken();
  if (token && event.detail.verb === "post") event.detail.parameters.csrfmiddlewaretoken = token;
  // The server stores no answer from a closed branch, but a form that comes back should still hold them.
  if (event.detail.elt !== form || !form.querySelector("#questions")) return;
  for (const field of given(form)) if (field.disabled) event.detail.formData.append(field.name, field.value);
});

document.addEventListener("htmx:beforeOnLoad", (event) => {
  if (!form || event.detail.xhr.status !== 200) return;
  if (event.detail.xhr.getResponseHeader("X-Saved")) storage.write(name(form), null);
  submitFailed = false;
  trouble("");
  offerOther(null);
});

for (const failure of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
  document.addEventListener(failure, (event) => {
    if (!form) return;
    const { xhr, elt } = event.detail;
    // A draft that is saved later clears the usual message. That an alert was not raised must stay in view.
    if (elt.closest("#concern")) {
      document.querySelector("#concern-failed").hidden = false;
      return;
    }
    const plain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
    document.querySelector("dialog[open]:not(#cover)")?.close();
    submitFailed = !elt.closest("dialog");
    form.querySelector("#notice").replaceChildren();
    // Only a refusal shows that nothing was stored. Otherwise it may be just the reply that was lost.
    const refused = xhr.status >= 400 && xhr.status < 500;
    failed(refused ? "Not saved" : "This may not be saved, and is safe to send again", xhr.status, plain ? xhr.responseText : undefined);
    schedule(RETRY_MS);
  });
}

// Reading a long conversation is work too, and keeps the seat.
for (const sign of ["scroll", "keydown", "pointerdown"]) {
  document.addEventListener(sign, () => (active = true), { capture: true, passive: true });
}
setInterval(() => {
  if (active) schedule(0);
  active = false;
}, RENEW_MS);

export function start() {
  clearTimeout(timer);
  form = document.querySelector("#screen:not([data-locked])");
  submitFailed = unsent = false;
  if (!form) return;
  drawn = { typed: typed(form), heading: form.querySelector("#heading").textContent };
  const kept = keptInBrowser();
  if (!kept) return;
  if (hidden("seen") && gist(kept.typed) === gist(drawn.typed)) return void storage.write(name(form), null);
  restore(kept);
  say("Restored what you had not yet submitted");
  schedule(0);
}
