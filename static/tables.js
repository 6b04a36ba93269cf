// A table that is wider than its place scrolls by itself, by keyboard too, and leaves the page still.
const outgrows = (table) => table.offsetWidth > table.parentElement.clientWidth + 1;
const leavesPage = (table) => table.getBoundingClientRect().right + scrollX > document.documentElement.clientWidth + 1;

function title(table) {
  const heads = [...table.querySelectorAll("thead th")].slice(0, 3).map((head) => head.textContent.trim());
  return table.caption?.textContent.trim() || `Table: ${heads.filter(Boolean).join(", ")}`;
}

function fit(table) {
  if (table.closest(".scroll") || !(outgrows(table) || leavesPage(table))) return;
  const focused = table.contains(document.activeElement) && document.activeElement;
  const frame = Object.assign(document.createElement("div"), { className: "scroll", tabIndex: 0 });
  frame.setAttribute("role", "group");
  frame.setAttribute("aria-label", title(table));
  table.replaceWith(frame);
  frame.append(table);
  if (focused) focused.focus();
}

function fitAll() {
  document.querySelectorAll("table").forEach(fit);
  for (const frame of document.querySelectorAll(".scroll:has(> table)")) {
    frame.classList.toggle("overfull", frame.scrollWidth > frame.clientWidth);
  }
}

addEventListener("resize", fitAll);
// A table has no size until its <details> is opened.
for (const change of ["toggle", "htmx:afterSettle"]) document.addEventListener(change, fitAll, true);
fitAll();
