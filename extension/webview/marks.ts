/** The signs for a cycle and a hotspot. They differ in shape, so they do not depend on color. */
import { svg } from "./dom";
import type { Module } from "./tree";

const SHAPES = {
  cycle: "M10.5 6a4.5 4.5 0 1 1-1.6-3.4M9.6 0.4v2.8h-2.8",
  hotspot:
    "M6 0c.5 3 4.5 4 4.5 7.5a4.5 4.5 0 0 1-9 0c0-1.5.8-2.7 1.8-3.5.2 1 .7 1.7 1.3 2C4.3 4 4.5 1.5 6 0z",
  closed: "M4 2l4 4-4 4",
  open: "M2 4l4 4 4-4",
};

export function mark(kind: keyof typeof SHAPES): SVGElement {
  const attributes = { class: `mark ${kind}-mark`, viewBox: "0 0 12 12", "aria-hidden": "true" };
  return svg("svg", attributes, svg("path", { d: SHAPES[kind] }));
}

export function marksOf({ cycle, hotspots }: Module): SVGElement[] {
  return [...(cycle ? [mark("cycle")] : []), ...(hotspots.length > 0 ? [mark("hotspot")] : [])];
}
