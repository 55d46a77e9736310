// The page's loop: an event changes the state, the parts that depend on the
// change are drawn again, and the address follows.

const searchBox = /** @type {HTMLInputElement} */ ($("search"));

let state = stateOf(location.hash.slice(1));
let scene = sceneOf(state);

/**
 * Shows another state.
 * @param {State} next
 */
function show(next) {
  const [before, zoomedBefore] = [state, scene.zoomed];
  const focused = document.activeElement;
  const focusWasInDetails = $("details").contains(focused);
  const differs = (/** @type {(keyof State)[]} */ ...keys) => keys.some((key) => before[key] !== next[key]);
  state = next;

  const hasOtherRows = differs("view", "isGzip", "zooms", "skipped", "query");
  if (hasOtherRows) scene = sceneOf(state);
  if (hasOtherRows || differs("sort", "descending")) drawTable();
  if (hasOtherRows) {
    drawTools();
    drawMap();
  }
  if (differs("selected", "isGzip") || hasOtherRows && !state.selected) drawDetails();
  markSelected(differs("selected"));

  // The keyboard must not lose its place when the element that had it is drawn anew.
  if (focused?.isConnected) return;
  if (focusWasInDetails) $("details").focus({ preventScroll: true });
  else focusCell(zoomedBefore);
}

/** @param {boolean} reveal whether to scroll the table to the selected row */
function markSelected(reveal) {
  markSelectedCells();
  const line = markSelectedLine();
  if (line && reveal) revealLine(line);
}

const currentAddress = () => new URL(`#${fragmentOf(state)}`, location.href);

/**
 * Changes the state in place.
 * @param {Partial<State>} change
 */
function choose(change) {
  show({ ...state, ...change });
  history.replaceState(null, "", currentAddress());
}

/**
 * Changes the state as a step that Back undoes.
 * @param {Partial<State>} change
 */
function navigate(change) {
  const from = currentAddress().href;
  show({ ...state, ...change });
  if (currentAddress().href !== from) history.pushState(null, "", currentAddress());
}

/** Undoes one thing: the search that is being typed, the selection, a step of the zoom, or the search. */
function goBack() {
  const outwards = zoomedOut(state);
  if (state.query && document.activeElement === searchBox) choose({ query: "", skipped: 0 });
  else if (state.selected) choose({ selected: null });
  else if (outwards) navigate(outwards);
  else if (state.query) choose({ query: "" });
}

function listenToPage() {
  searchBox.addEventListener("input", () => choose({ query: searchBox.value, skipped: 0 }));
  addEventListener("popstate", () => show(stateOf(location.hash.slice(1))));
  addEventListener("resize", () => {
    const focused = cellsByElement.get(document.activeElement);
    drawMap();
    markSelectedCells();
    if (focused) focusCell(focused.node);
  });
  addEventListener("keydown", (event) => {
    if (hasModifier(event)) return;
    if (event.key === "Escape") goBack();
    if (event.key === "/" && event.target !== searchBox) {
      event.preventDefault();
      searchBox.focus();
    }
  });
}

drawHeader();
listenToMap();
listenToTable();
listenToPage();
drawTable();
drawTools();
drawDetails();
drawMap();
markSelected(true);
