/** Pans and zooms the diagram within its viewport. */
import { center, clamp, type Point, type Rectangle } from "./geometry";

export interface Position extends Point {
  scale: number;
}

/** At this scale a name is 10 px high. Only the user zooms out further. */
export const LEGIBLE_SCALE = 0.77;
const MIN_SCALE = 0.1;
const MAX_SCALE = 3;
const MAX_FITTED_SCALE = 1.15;
const MARGIN = 12;
/** A click may move the pointer this far. */
const DRAG_THRESHOLD = 4;

export class Camera {
  position: Position = { x: 0, y: 0, scale: 1 };
  /** Whether the pointer has panned the diagram since it was last pressed. */
  wasDragged = false;

  constructor(
    private readonly viewport: HTMLElement,
    private readonly content: HTMLElement,
    private readonly onMove: () => void,
  ) {
    viewport.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    viewport.addEventListener("pointerdown", (event) => this.onPress(event));
  }

  moveTo(position: Position): void {
    this.position = position;
    this.content.style.transform = `translate(${position.x}px, ${position.y}px) scale(${position.scale})`;
    this.onMove();
  }

  pan(right: number, down: number): void {
    const { x, y, scale } = this.position;
    this.moveTo({ x: x + right, y: y + down, scale });
  }

  /** Keeps `fixed`, a point of the viewport, where it is. */
  zoom(factor: number, fixed = center(this.bounds())): void {
    const { x, y, scale } = this.position;
    const next = clamp(scale * factor, MIN_SCALE, MAX_SCALE);
    const ratio = next / scale;
    this.moveTo({ x: fixed.x - (fixed.x - x) * ratio, y: fixed.y - (fixed.y - y) * ratio, scale: next });
  }

  scaleToFit(area: Rectangle): number {
    const { width, height } = this.bounds();
    return Math.min(width / area.width, height / area.height);
  }

  /** Centers `area`. If it is too tall at `minScale`, its top is shown. */
  fit(area: Rectangle, minScale = MIN_SCALE): void {
    const scale = clamp(this.scaleToFit(area), minScale, MAX_FITTED_SCALE);
    const middle = center(this.bounds());
    const y = Math.max(middle.y - center(area).y * scale, MARGIN - area.y * scale);
    this.moveTo({ x: middle.x - center(area).x * scale, y, scale });
  }

  /** Moves as little as it takes to show `area` legibly. Of one that is too large, the top left is shown. */
  reveal(area: Rectangle): void {
    const wanted = Math.max(LEGIBLE_SCALE, Math.min(this.position.scale, this.scaleToFit(area)));
    this.zoom(wanted / this.position.scale);
    const { x, y, scale } = this.position;
    const { width, height } = this.bounds();
    const within = (offset: number, start: number, length: number, room: number) =>
      Math.max(MARGIN - start * scale, Math.min(offset, MARGIN + room - (start + length) * scale));
    this.moveTo({
      x: within(x, area.x, area.width, width),
      y: within(y, area.y, area.height, height),
      scale,
    });
  }

  /** Moves `whole`, the diagram, so that no room stays empty while a part of it is out of view. */
  fill(whole: Rectangle): void {
    const { x, y, scale } = this.position;
    const { width, height } = this.bounds();
    const along = (offset: number, length: number, room: number) => {
      const spare = room - length * scale;
      return spare > 0 ? MARGIN + spare / 2 : clamp(offset, MARGIN + spare, MARGIN);
    };
    this.moveTo({ x: along(x, whole.width, width), y: along(y, whole.height, height), scale });
  }

  private bounds(): Rectangle {
    const { clientWidth, clientHeight } = this.viewport;
    return { x: MARGIN, y: MARGIN, width: clientWidth - 2 * MARGIN, height: clientHeight - 2 * MARGIN };
  }

  private onWheel(event: WheelEvent): void {
    event.preventDefault();
    // A pinch on a touchpad arrives as a wheel with Ctrl.
    if (event.ctrlKey || event.metaKey) {
      const { left, top } = this.viewport.getBoundingClientRect();
      const factor = Math.exp(-clamp(event.deltaY, -25, 25) / 100);
      this.zoom(factor, { x: event.clientX - left, y: event.clientY - top });
    } else {
      this.pan(-event.deltaX, -event.deltaY);
    }
  }

  private onPress(press: PointerEvent): void {
    const start = this.position;
    this.wasDragged = false;
    const dragging = new AbortController();
    const onMove = ({ clientX, clientY, buttons }: PointerEvent) => {
      const right = clientX - press.clientX;
      const down = clientY - press.clientY;
      if (buttons === 0) {
        dragging.abort();
      } else if (this.wasDragged || Math.hypot(right, down) > DRAG_THRESHOLD) {
        this.wasDragged = true;
        // With the pointer captured, the click that ends the drag does not reach a box.
        this.viewport.setPointerCapture(press.pointerId);
        this.moveTo({ ...start, x: start.x + right, y: start.y + down });
      }
    };
    addEventListener("pointermove", onMove, { signal: dragging.signal });
    addEventListener("pointerup", () => dragging.abort(), { signal: dragging.signal });
  }
}
