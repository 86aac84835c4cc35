// A camera that orbits its target, steered by mouse or touch. Angles are in radians, and lengths in metres.

export const FOCAL_LENGTH = 1.6; // In units of the canvas's shorter side.
const DRAG_PX_PER_RADIAN = 150;
const MAX_PITCH = 1.5;
const WHEEL_PER_E_FOLD = 600;
const MAX_WHEEL_STEP = 0.2;

const clamp = (x, limit) => Math.min(Math.max(x, -limit), limit);

export class Orbit {
  // `upright` holds the rows of the rotation that takes the world's up to +Y. `changed` is called after each move.
  constructor(canvas, { upright, yaw }, changed) {
    Object.assign(this, { canvas, upright, yaw, pitch: 0.1, distance: 4, target: null });
    const pointers = new Map();
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, event);
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
    canvas.onpointermove = (event) => {
      const last = pointers.get(event.pointerId);
      if (!last) return;
      pointers.set(event.pointerId, event);
      const other = [...pointers.values()].find((pointer) => pointer !== event);
      this.drag(last, event, other);
      changed();
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.distance *= Math.exp(clamp(event.deltaY / WHEEL_PER_E_FOLD, MAX_WHEEL_STEP));
      changed();
    };
  }

  // One pointer turns the camera. With a second finger, `other`, they pinch and pan.
  drag(from, to, other) {
    const [dx, dy] = [to.clientX - from.clientX, to.clientY - from.clientY];
    if (other) {
      const gap = (pointer) => 1 + Math.hypot(pointer.clientX - other.clientX, pointer.clientY - other.clientY);
      this.distance *= gap(from) / gap(to);
      this.pan(dx / 2, dy / 2);
    } else if (to.shiftKey || to.buttons > 1) {
      this.pan(dx, dy);
    } else {
      this.yaw -= dx / DRAG_PX_PER_RADIAN;
      this.pitch = clamp(this.pitch + dy / DRAG_PX_PER_RADIAN, MAX_PITCH);
    }
  }

  pan(dx, dy) {
    const [right, up] = this.axes();
    const metres = this.distance / (FOCAL_LENGTH * Math.min(this.canvas.clientWidth, this.canvas.clientHeight));
    this.target = this.target?.map((x, i) => x + metres * (dy * up[i] - dx * right[i]));
  }

  // Aims at the middle of the points' bounding box, from far enough to see them all.
  frame(points) {
    const low = [Infinity, Infinity, Infinity];
    const high = low.map((x) => -x);
    for (const [i, x] of points.entries()) {
      low[i % 3] = Math.min(low[i % 3], x);
      high[i % 3] = Math.max(high[i % 3], x);
    }
    this.target = low.map((x, i) => (x + high[i]) / 2);
    // On an upright phone, the screen has more room for a standing person than its shorter side says.
    const tallness = Math.min(Math.max(this.canvas.clientHeight / this.canvas.clientWidth, 1), 1.5);
    this.distance = (1.8 * Math.hypot(...low.map((x, i) => high[i] - x))) / tallness;
  }

  // Returns the directions in the world that point right, up and toward the eye.
  axes() {
    const [cosYaw, sinYaw] = [Math.cos(this.yaw), Math.sin(this.yaw)];
    const [cosPitch, sinPitch] = [Math.cos(this.pitch), Math.sin(this.pitch)];
    const right = [cosYaw, 0, -sinYaw];
    const up = [-sinYaw * sinPitch, cosPitch, -cosYaw * sinPitch];
    const back = [sinYaw * cosPitch, sinPitch, cosYaw * cosPitch];
    const toWorld = (axis) =>
      [0, 1, 2].map((i) => axis.reduce((sum, x, row) => sum + x * this.upright[3 * row + i], 0));
    return [right, up, back].map(toWorld);
  }
}
