// The foot of the form names the section in hand, and says how many answers are left and how many are out of sight.
import * as branches from "./branches.js";

const CHOICES = "input[type=radio], input[type=checkbox]";

// The questions without an answer that are open, or that a later answer could still open.
function stillToCome(form) {
  const given = branches.answersOf(form);
  const pending = new Set();
  const possible = (pair) => given(pair) || pending.has(pair[0]);
  const blank = [...form.querySelectorAll(".question:has(.choices):not(:has(:checked))")].map((question) => ({
    question,
    name: question.querySelector(CHOICES).name,
    terms: JSON.parse(question.closest("[data-when]")?.dataset.when ?? "[[]]"),
  }));
  const open = blank.filter(({ terms }) => branches.holds(terms, given)).map(({ question }) => question);
  for (let before = -1; before < pending.size; ) {
    before = pending.size;
    for (const { name, terms } of blank) if (branches.holds(terms, possible)) pending.add(name);
  }
  return { open, most: pending.size };
}

function isBelow(question) {
  return question.getBoundingClientRect().bottom > question.closest(".pane").getBoundingClientRect().bottom + 8;
}

let waiting = [];

function showFurther() {
  const line = document.getElementById("further");
  if (!line) return;
  const below = waiting.filter((question) => question.isConnected && isBelow(question)).length;
  line.textContent = below ? `↓ ${below} further down` : "";
}

export function show() {
  const line = document.getElementById("progress");
  if (!line) return;
  const { open, most } = stillToCome(line.closest("form"));
  const section = document.querySelector(".question.here")?.closest("[data-section]")?.dataset.section;
  const left = most ? `${most > open.length ? "At most " : ""}${most} answer${most > 1 ? "s" : ""} left` : "No answers left to choose";
  line.textContent = [section, left].filter(Boolean).join(" · ");
  // It can still be pressed, and then leads to the first answer that is missing.
  line.closest("form").querySelector("[data-submit]")?.classList.toggle("quiet", open.length > 0);
  waiting = open;
  requestAnimationFrame(showFurther);
}

for (const change of ["input", "focusin"]) addEventListener(change, show);
for (const move of ["scroll", "resize"]) addEventListener(move, showFurther, { capture: true, passive: true });
