// The script of the preview's page.

import type { Drawing, FromPage, ToPage } from "./messages";

declare function acquireVsCodeApi(): { postMessage(message: FromPage): void };

const ZOOM_STEP = 1.25;
/** A diagram that would be unreadable if it fitted is scrolled instead. */
const LEAST_FIT = 0.6;

const panel = acquireVsCodeApi();
const element = <T extends HTMLElement>(id: string): T => document.getElementById(id) as T;
const choices = element<HTMLSelectElement>("choices");
const follows = element<HTMLInputElement>("follows");
const notice = element("notice");
const picture = element("picture");

let drawn: Drawing | undefined;
/** The scale that the user has chosen, if any. */
let zoom: number | undefined;

/** Sizes the picture, and gives its scale. */
function resize(): number {
  const svg = picture.querySelector("svg");
  if (svg === null) {
    return 1;
  }
  const { width } = svg.viewBox.baseVal;
  const scale = zoom ?? Math.max(LEAST_FIT, Math.min(1, picture.clientWidth / width));
  svg.style.width = `${width * scale}px`;
  return scale;
}

function zoomBy(factor: number | undefined): void {
  zoom = factor && Math.max(0.1, Math.min(8, resize() * factor));
  resize();
}

function show(drawing: Drawing): void {
  const isOther = choices.value !== drawing.choices[drawing.shown]?.id;
  // Replacing what has not changed would close an open list, or swallow a click.
  if (JSON.stringify(drawing.choices) !== JSON.stringify(drawn?.choices)) {
    choices.replaceChildren(...drawing.choices.map(({ id, title }) => new Option(title, id)));
  }
  if (drawing.svg !== drawn?.svg) {
    picture.innerHTML = drawing.svg;
    resize();
  }
  if (isOther) {
    picture.scrollTo(0, 0);
  }
  choices.selectedIndex = drawing.shown;
  drawn = drawing;
}

window.addEventListener("message", ({ data }: MessageEvent<ToPage>) => {
  picture.classList.toggle("outdated", data.kind === "outdated");
  if (data.kind === "drawing") {
    show(data.drawing);
    notice.textContent = data.drawing.svg ? "" : "The spec has no machine and no fault tree.";
  } else {
    notice.textContent = drawn?.svg ? `${data.reason} This diagram is out of date.` : data.reason;
  }
});

picture.addEventListener("click", ({ target }: MouseEvent) => {
  const link = target instanceof Element ? target.getAttribute("data-link") : null;
  if (link !== null) {
    panel.postMessage({ kind: "reveal", link: Number(link) });
  }
});

choices.addEventListener("change", () => {
  follows.checked = false;
  picture.scrollTo(0, 0);
  panel.postMessage({ kind: "choose", id: choices.value });
});

follows.addEventListener("change", () => panel.postMessage({ kind: "follow", follows: follows.checked }));
element("smaller").addEventListener("click", () => zoomBy(1 / ZOOM_STEP));
element("larger").addEventListener("click", () => zoomBy(ZOOM_STEP));
element("fit").addEventListener("click", () => zoomBy(undefined));
window.addEventListener("resize", resize);
panel.postMessage({ kind: "ready" });
