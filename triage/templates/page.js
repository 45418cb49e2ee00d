// The address holds the whole view: the filters in its query, and the open finding after its "#".
// So Back, a reload and a link that was passed on all show what was seen.

const form = /** @type {HTMLFormElement} */ (document.getElementById("filter"));
const more = /** @type {HTMLButtonElement} */ (document.getElementById("more"));
const rows = /** @type {HTMLDetailsElement[]} */ ([...document.querySelectorAll("#findings > .row")]);
/** @type {Record<string, string>} */
const DEFAULTS = { show: "new", subject: "", kind: "", text: "" };

/** @type {(name: string) => HTMLInputElement} */
const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

/** @type {(row: HTMLElement) => boolean} Whether it passes all filters but that for new or known. */
function matches(row) {
  const words = field("text").value.toLowerCase().split(/\s+/).filter(Boolean);
  const text = words.length ? row.textContent.toLowerCase() : "";
  const fits = (/** @type {string} */ name) => ["", row.dataset[name]].includes(field(name).value);
  return fits("subject") && fits("kind") && words.every((word) => text.includes(word));
}

/** @type {() => void} */
function filter() {
  const show = field("show").value;
  const matching = rows.filter(matches);
  const shown = new Set(matching.filter((row) => ["all", row.dataset.show].includes(show)));
  rows.forEach((row) => (row.hidden = !shown.has(row)));
  const isFiltered = ["subject", "kind", "text"].some((name) => field(name).value);
  const none = `No ${show === "all" ? "" : `${show} `}findings${isFiltered ? " match" : ""}.`;
  document.getElementById("shown").textContent = shown.size ? `${shown.size} of ${rows.length} shown.` : none;
  more.hidden = matching.length === shown.size;
  more.textContent = `Show ${matching.length - shown.size} ${show === "new" ? "known" : "new"} too`;
}

/** @type {(id: string) => void} Notes the filters, and the row with this id, in the address. */
function remember(id) {
  const chosen = Object.keys(DEFAULTS).map((name) => [name, field(name).value]);
  const address = new URL(location.href);
  address.search = String(new URLSearchParams(chosen.filter(([name, value]) => value !== DEFAULTS[name])));
  address.hash = encodeURIComponent(id);
  history.replaceState(null, "", address);
}

/** @type {() => HTMLDetailsElement | undefined} */
function linkedRow() {
  const all = /** @type {HTMLDetailsElement[]} */ ([...document.querySelectorAll(".row")]);
  return all.find((row) => `#${encodeURIComponent(row.id)}` === location.hash);
}

/** @type {() => void} Makes the filters and the list agree with the address. */
function restore() {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(DEFAULTS)) {
    field(name).value = value;
    field(name).value = query.get(name) ?? value;
    // The address may name a subject that the folder no longer has.
    field(name).value ||= value;
  }
  filter();
  const row = linkedRow();
  if (row?.hidden) {
    Object.entries({ ...DEFAULTS, show: "all" }).forEach(([name, value]) => (field(name).value = value));
    filter();
    remember(row.id);
  }
  if (row && !row.open) {
    row.open = true;
    row.scrollIntoView();
  }
}

/** @type {() => void} */
function onFilterChange() {
  filter();
  const row = linkedRow();
  remember(row && !row.hidden ? row.id : "");
}

/** @type {(row: HTMLElement) => Promise<void>} */
async function copyMarkdown(row) {
  const markdown = row.querySelector("textarea");
  const status = row.querySelector("[role=status]");
  try {
    await navigator.clipboard.writeText(markdown.value);
    status.textContent = "Copied.";
  } catch {
    // A page that is served over plain HTTP gets no clipboard.
    markdown.hidden = false;
    markdown.select();
    status.textContent = "The browser refused to copy. The Markdown is selected below.";
  }
}

for (const row of rows) {
  row.querySelector(".copy")?.addEventListener("click", () => copyMarkdown(row));
  row.firstElementChild.addEventListener("click", () => remember(row.open ? "" : row.id));
}
more.addEventListener("click", () => {
  field("show").value = "all";
  onFilterChange();
});
form.addEventListener("input", onFilterChange);
form.addEventListener("submit", (event) => event.preventDefault());
["pageshow", "popstate"].forEach((event) => addEventListener(event, restore));
restore();
