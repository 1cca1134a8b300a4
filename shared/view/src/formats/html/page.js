// Search, filters, folding, the theme and the fleet's keys. The page is whole without any of them.

/** Of more Clusters than this, the tiles are too small for names. */
const MOST_NAMED_TILES = Number(document.body.dataset.mostNamedTiles);

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement[]}
 */
function all(selector, within = document) {
  return [...within.querySelectorAll(selector)].filter((element) => element instanceof HTMLElement);
}

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no #${id}`);
  return element;
}

const query = byId("query", HTMLInputElement);
const tip = byId("tip", HTMLElement);
const filters = all("#filters button");
const fleets = all(".fleet");
const cards = all(".card").filter((card) => card instanceof HTMLDetailsElement);

/** @type {Map<string | null, HTMLElement[]>} The tiles that lead to each card, by their `href`. */
const tilesOf = new Map(cards.map((card) => [`#${card.id}`, []]));
for (const tile of all(".tiles a")) tilesOf.get(tile.getAttribute("href"))?.push(tile);

/** @type {Map<HTMLElement, string>} */
const texts = new Map();

/** @param {HTMLElement} element */
function textOf(element) {
  if (!texts.has(element)) texts.set(element, (element.textContent ?? "").toLowerCase());
  return texts.get(element) ?? "";
}

/** @param {HTMLElement} element */
const isShown = (element) => !element.classList.contains("filtered");

/** @param {HTMLElement} button */
const isPressed = (button) => button.ariaPressed === "true";

/**
 * @param {HTMLElement} element
 * @param {boolean} shown
 */
function show(element, shown) {
  element.classList.toggle("filtered", !shown);
}

/**
 * Shows what has all the words and any of the marks.
 * @param {HTMLElement} card
 * @param {string[]} words
 * @param {string[]} marks
 */
function sift(card, words, marks) {
  /** @param {HTMLElement} element */
  const isMarked = (element) =>
    marks.length === 0 || marks.some((mark) => element.dataset.marks?.split(" ").includes(mark));
  const hasWords = words.every((word) => textOf(card).includes(word));
  const tiles = tilesOf.get(`#${card.id}`) ?? [];
  // A card speaks for all its Clusters, but a word that is in some of their names picks those.
  const names = words.filter((word) => tiles.some((tile) => textOf(tile).includes(word)));
  for (const tile of tiles)
    show(tile, hasWords && isMarked(tile) && names.every((name) => textOf(tile).includes(name)));
  show(card, hasWords && isMarked(card));
}

function filter() {
  const words = query.value.toLowerCase().split(/\s+/).filter(Boolean);
  const marks = filters.filter(isPressed).map((button) => button.getAttribute("value") ?? "");
  const isFiltered = words.length + marks.length > 0;
  for (const card of cards) sift(card, words, marks);
  for (const holder of all(".row, section")) {
    const items = all(".tiles a, .card", holder);
    show(holder, items.length === 0 || items.some(isShown));
  }
  fleets.forEach(arrange);
  const caveat = words.length > 0 && all(".omission").length > 0 ? " What was left out for size is not searched." : "";
  byId("shown", HTMLElement).textContent = isFiltered ? `Showing ${tally()}.${caveat} Esc shows all.` : "";
}

function tally() {
  const kinds = {
    clusters: ".tiles a",
    timelines: ".timeline .card",
    findings: ".findings .card",
    details: ".others .card",
  };
  const shares = Object.entries(kinds).flatMap(([noun, selector]) => {
    const items = all(selector);
    return items.length > 0 ? [`${items.filter(isShown).length} of ${items.length} ${noun}`] : [];
  });
  return shares.join(", ") || "nothing";
}

function clear() {
  query.value = "";
  for (const button of filters) button.ariaPressed = "false";
  filter();
}

/**
 * Names the tiles if few are shown, and makes them one stop of the Tab key.
 * @param {HTMLElement} fleet
 */
function arrange(fleet) {
  const tiles = all(".tiles a", fleet).filter(isShown);
  for (const row of all(".tiles", fleet)) row.classList.toggle("dense", tiles.length > MOST_NAMED_TILES);
  for (const tile of tiles) tile.tabIndex = tile === tiles[0] ? 0 : -1;
}

/**
 * The nearest tile in the next line of them.
 * @param {HTMLElement} from
 * @param {HTMLElement[]} onward
 */
function inNextLine(from, onward) {
  const line = onward.find((tile) => tile.offsetTop !== from.offsetTop)?.offsetTop;
  /** @param {HTMLElement} tile */
  const distance = (tile) => Math.abs(tile.offsetLeft - from.offsetLeft);
  return onward.filter((tile) => tile.offsetTop === line).sort((a, b) => distance(a) - distance(b))[0];
}

/**
 * @param {HTMLElement} fleet
 * @param {KeyboardEvent} event
 */
function move(fleet, event) {
  const tiles = all(".tiles a", fleet).filter(isShown);
  const from = tiles.find((tile) => tile === event.target);
  if (!from || event.altKey || event.ctrlKey || event.metaKey) return;
  const at = tiles.indexOf(from);
  /** @type {Record<string, () => HTMLElement | undefined>} */
  const moves = {
    ArrowLeft: () => tiles[at - 1],
    ArrowRight: () => tiles[at + 1],
    ArrowUp: () => inNextLine(from, tiles.slice(0, at).reverse()),
    ArrowDown: () => inNextLine(from, tiles.slice(at + 1)),
    Home: () => tiles[0],
    End: () => tiles.at(-1),
  };
  const to = moves[event.key]?.();
  if (!to) return;
  event.preventDefault();
  for (const tile of all('[tabindex="0"]', fleet)) tile.tabIndex = -1;
  to.tabIndex = 0;
  to.focus();
}

/**
 * Names the small tile that the pointer or the focus is on.
 * @param {Event} event
 */
function point({ target }) {
  const tile = target instanceof Element ? target.closest(".dense a") : null;
  tip.hidden = !tile;
  if (!tile) return;
  tip.textContent = tile.textContent;
  const { left, top } = tile.getBoundingClientRect();
  tip.style.left = `${Math.max(0, Math.min(left, document.documentElement.clientWidth - tip.offsetWidth))}px`;
  tip.style.top = `${top - tip.offsetHeight - 6}px`;
}

/**
 * Unfolds the card that a link leads to, and takes the focus there.
 * @param {string | null | undefined} link
 */
function reveal(link) {
  const card = cards.find((card) => `#${card.id}` === link);
  if (!card) return;
  if (!isShown(card)) clear();
  card.open = true;
  // The browser follows the link after this, and would take the focus away again.
  setTimeout(() => card.querySelector("summary")?.focus());
}

function offerFolding() {
  const button = byId("fold", HTMLButtonElement);
  let isUnfolded = false;
  button.addEventListener("click", () => {
    isUnfolded = !isUnfolded;
    for (const card of cards) card.open = isUnfolded;
    button.textContent = isUnfolded ? "Fold all" : "Unfold all";
  });
  addEventListener("beforeprint", () => {
    const folded = cards.filter((card) => !card.open);
    for (const card of folded) card.open = true;
    const refold = () => {
      for (const card of folded) card.open = false;
    };
    addEventListener("afterprint", refold, { once: true });
  });
}

function offerThemes() {
  const button = byId("theme", HTMLButtonElement);
  let isDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const label = () => {
    button.textContent = isDark ? "Light theme" : "Dark theme";
  };
  label();
  button.addEventListener("click", () => {
    isDark = !isDark;
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    label();
  });
}

query.addEventListener("input", filter);
for (const button of filters) {
  button.addEventListener("click", () => {
    button.ariaPressed = String(!isPressed(button));
    filter();
  });
}
for (const fleet of fleets) {
  arrange(fleet);
  fleet.addEventListener("keydown", (event) => move(fleet, event));
}
addEventListener("keydown", (event) => {
  if (event.key === "Escape") clear();
  if (event.key === "/" && event.target !== query) {
    event.preventDefault();
    query.focus();
  }
});
addEventListener("click", ({ target }) => {
  if (target instanceof Element) reveal(target.closest("a")?.getAttribute("href"));
});
for (const type of ["pointerover", "focusin"]) addEventListener(type, point);
offerFolding();
offerThemes();
reveal(location.hash);
byId("controls", HTMLElement).hidden = false;
