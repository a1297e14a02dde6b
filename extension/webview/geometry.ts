export interface Point {
  x: number;
  y: number;
}

/** `x` and `y` are its top left corner. */
export interface Rectangle extends Point {
  width: number;
  height: number;
}

export function center({ x, y, width, height }: Rectangle): Point {
  return { x: x + width / 2, y: y + height / 2 };
}

export function clamp(value: number, min: number, max: number): number {
  return Math.min(Math.max(value, min), max);
}
