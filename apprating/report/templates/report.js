// Listing text only ever reaches the page as a text node.
const { rows, flags, titles, labels } = JSON.parse(document.getElementById("data").textContent);
const PAGE = 50;
const byId = (id) => document.getElementById(id);
const identity = (row) => JSON.stringify([row.store, row.country, row.id ?? row.name]);
rows.forEach((row, index) => (row.index = index));

// Marks outlive a reload, where the browser lets a local file store anything.
const STORAGE = `apprating-marks:${location.pathname}`;
let marks = {};
try {
  marks = JSON.parse(localStorage.getItem(STORAGE)) ?? {};
} catch {}

function saveMarks() {
  try {
    localStorage.setItem(STORAGE, JSON.stringify(marks));
  } catch {}
  const count = rows.filter((row) => marks[identity(row)]).length;
  byId("export").textContent = count ? `Export marks (${count})` : "Export marks";
  byId("export").disabled = !count;
}

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function reviewControls(row, showMark) {
  const key = identity(row);
  const rating = element("select", "", new Option("as declared", ""), ...labels[row.scheme].map((label) => new Option(label)));
  rating.value = marks[key]?.rating ?? row.rating ?? "";
  const buttons = Object.entries({ upheld: "Uphold", dismissed: "Dismiss" }).map(([mark, title]) => {
    const button = element("button", "", title);
    button.value = mark;
    button.onclick = () => set(marks[key]?.mark === mark ? undefined : mark);
    return button;
  });
  function set(mark) {
    marks[key] = mark && { mark, rating: rating.value };
    buttons.forEach((button) => button.setAttribute("aria-pressed", button.value === mark));
    showMark();
    saveMarks();
  }
  rating.onchange = () => set(marks[key]?.mark);
  set(marks[key]?.mark);
  return element("div", "review", "Your review:", ...buttons, element("label", "", "If upheld, rate it ", rating));
}

function compactDetail(row) {
  const found = row.content.map((key) => titles[key]).join("; ") || "none of the twelve descriptors";
  const detail = element("p", "note", `Predicted content: ${found}. The full evidence is in results.jsonl. `);
  if (row.link) detail.append(Object.assign(element("a", "", "Open in the store"), { href: row.link, target: "_blank", rel: "noreferrer" }));
  return detail;
}

function renderRow(row) {
  const mark = element("span", "mark");
  const summary = element(
    "summary",
    "",
    element("span", "risk", row.risk === null ? "–" : `${Math.floor(row.risk * 100)}%`),
    element("span", "", element("bdi", "name", row.name), element("small", "", [row.by, row.genre].filter(Boolean).join(" · "))),
    element("span", "", `${row.declared ?? "Not rated"} → `, element("b", "", row.predicted)),
    element("span", "", ...row.flags.map((flag) => element("span", `flag ${flag}`, flags[flag])), mark, element("small", "", row.why)),
  );
  const node = element("details", "row", summary);
  const showMark = () => (node.dataset.mark = mark.textContent = marks[identity(row)]?.mark ?? "");
  showMark();
  const fill = () => {
    const detail = byId(`app-${row.index}`)?.content.cloneNode(true) ?? compactDetail(row);
    node.append(element("div", "body", reviewControls(row, showMark), detail));
  };
  node.addEventListener("toggle", fill, { once: true });
  return node;
}

const ORDERS = {
  risk: (a, b) => a.index - b.index,
  installs: (a, b) => (b.installs ?? -1) - (a.installs ?? -1),
  name: (a, b) => collator.compare(a.name, b.name),
};
const collator = new Intl.Collator();
let matching = [];

function showMore() {
  const shown = byId("list").children.length;
  byId("list").append(...matching.slice(shown, shown + PAGE).map(renderRow));
  byId("more").hidden = shown + PAGE >= matching.length;
}

function applyFilters() {
  const [search, flag, descriptor, genre] = ["search", "flag", "descriptor", "genre"].map((id) => byId(id).value);
  const query = search.trim().toLowerCase();
  const hasFlag = (row) => row.flags.some((own) => (flag === "lead" ? own !== "unverifiable" : own === flag));
  matching = rows
    .filter((row) => (!flag || hasFlag(row)) && (!descriptor || row.content.includes(descriptor)))
    .filter((row) => (!genre || row.genre === genre) && `${row.name} ${row.by} ${row.id ?? ""}`.toLowerCase().includes(query))
    .sort(ORDERS[byId("sort").value]);
  byId("count").textContent = matching.length < rows.length ? `${matching.length.toLocaleString()} of ${rows.length.toLocaleString()} match.` : "";
  byId("list").replaceChildren();
  showMore();
}

function exportMarks() {
  // A leading quote keeps a spreadsheet from running the text as a formula.
  const cell = (value) => `"${String(value ?? "").replace(/^(\s*[=+\-@])/, "'$1").replaceAll('"', '""')}"`;
  const lines = [["app_id", "name", "store", "country", "mark", "scheme", "corrected_rating", "corrected_descriptors"]];
  for (const row of rows) {
    const { mark, rating } = marks[identity(row)] ?? {};
    if (mark) lines.push([row.id, row.name, row.store, row.country, mark, row.scheme, ...(mark === "upheld" ? [rating, row.adds] : ["", ""])]);
  }
  const csv = new Blob(["\ufeff", ...lines.map((line) => `${line.map(cell).join(",")}\r\n`)], { type: "text/csv" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(csv), download: "marks.csv" }).click();
}

const distinct = (values) => [...new Set(values)].filter(Boolean).sort(collator.compare);
byId("descriptor").append(...distinct(rows.flatMap((row) => row.content)).map((key) => new Option(titles[key], key)));
byId("genre").append(...distinct(rows.map((row) => row.genre)).map((genre) => new Option(genre, genre)));
for (const id of ["search", "flag", "descriptor", "genre", "sort"]) byId(id).addEventListener("input", applyFilters);
byId("more").onclick = showMore;
byId("export").onclick = exportMarks;
saveMarks();
applyFilters();
