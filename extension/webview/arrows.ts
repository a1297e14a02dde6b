/** Draws arrows: those that the layout routed, and direct ones between the selection and its neighbors. */
import { svg } from "./dom";
import { center, type Point, type Rectangle } from "./geometry";
import type { Arrow } from "./layers";

export type Direction = "outgoing" | "incoming";

const HEAD_LENGTH = 7;

export function routedArrow({ dependency, closesCycle, points }: Arrow): SVGElement {
  const steps = points.map(({ x, y }, index) => {
    const previous = points[index - 1];
    if (!previous) return `M${x} ${y}`;
    const middle = (previous.y + y) / 2;
    return `C${previous.x} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return arrow(closesCycle ? "routed cyclic" : "routed", steps.join(""), points, dependency.weight);
}

export function directArrow(
  from: Rectangle,
  to: Rectangle,
  weight: number,
  direction: Direction,
): SVGElement {
  const start = borderPoint(from, center(to));
  const end = borderPoint(to, center(from));
  // Bending to one side keeps the two arrows of a mutual dependency apart.
  const bend = {
    x: (start.x + end.x) / 2 + (end.y - start.y) / 6,
    y: (start.y + end.y) / 2 - (end.x - start.x) / 6,
  };
  const tail = borderPoint(from, bend);
  const tip = borderPoint(to, bend);
  return arrow(direction, `M${tail.x} ${tail.y}Q${bend.x} ${bend.y} ${tip.x} ${tip.y}`, [bend, tip], weight);
}

/** The last two of `points` give its head a place and a direction. */
function arrow(className: string, path: string, points: Point[], weight: number): SVGElement {
  const line = svg("path", { d: path, "stroke-width": 1 + Math.log10(weight) / 2 });
  const [before, tip] = points.slice(-2);
  if (!before || !tip) return line;
  const degrees = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  const head = svg("polygon", {
    points: `1,0 ${-HEAD_LENGTH},4 ${-HEAD_LENGTH},-4`,
    transform: `translate(${tip.x} ${tip.y}) rotate(${degrees})`,
  });
  return svg("g", { class: `arrow ${className}` }, line, head);
}

/** Where the line from the center of `box` towards `target` leaves it. */
function borderPoint(box: Rectangle, target: Point): Point {
  const { x, y } = center(box);
  const steps = Math.max(Math.abs(target.x - x) / (box.width / 2), Math.abs(target.y - y) / (box.height / 2));
  return steps === 0 ? { x, y } : { x: x + (target.x - x) / steps, y: y + (target.y - y) / steps };
}
