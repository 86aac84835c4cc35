// Plays a run whose frames each have a script of their own. It slows down, rather than skips, if they load too slowly.
import { fromBase64, loadScript, numberedScript } from "./bytes.js";
import { inflate, MeshDecoder } from "./mesh_codec.js";

const FRAMES_AHEAD = 8;
const LOADS_AT_ONCE = 3;

// Takes the bytes of a coded mesh, and those of its texture, of which there may be none.
export async function decodeLightCopy(coded, jpeg) {
  const decoder = new MeshDecoder();
  decoder.decode(await inflate(coded));
  return { mesh: decoder.mesh(), image: jpeg.length > 0 ? await createImageBitmap(new Blob([jpeg])) : null };
}

// Returns the frame's mesh and image, or its problem.
async function loadFrame(frame) {
  if (!frame.mesh) return {};
  try {
    const { mesh, texture } = await loadScript(numberedScript(frame.number));
    return await decodeLightCopy(fromBase64(mesh), fromBase64(texture));
  } catch (error) {
    return { problem: error.message };
  }
}

export class FramePlayer {
  // `show(index, number, mesh, problem)` is called for each frame that is to be on screen.
  constructor({ frames, fps }, renderer, show) {
    Object.assign(this, { frames, fps, renderer, show, count: frames.length, playing: false });
    this.wanted = 0; // The index of the frame that should be on screen.
    this.shown = null;
    this.due = 0; // While playing, the next frame is due at this time, in milliseconds.
    this.held = new Map(); // The wanted frame and a few after it. A frame is null while it loads.
    this.loading = 0;
    if (this.count === 0) throw new Error("The run has no frames.");
    requestAnimationFrame((now) => this.tick(now));
  }

  play(on) {
    this.playing = on;
  }

  seek(index) {
    this.wanted = index;
  }

  // Drops the frames that are no longer near the wanted one, and starts to load those that are.
  loadAhead() {
    const near = Array.from({ length: this.playing ? FRAMES_AHEAD : 2 }, (_, i) => (this.wanted + i) % this.count);
    for (const index of this.held.keys()) if (!near.includes(index)) this.held.delete(index);
    for (const index of near) {
      if (this.held.has(index) || this.loading >= LOADS_AT_ONCE) continue;
      this.held.set(index, null);
      this.loading++;
      loadFrame(this.frames[index]).then((frame) => {
        if (this.held.has(index)) this.held.set(index, frame);
        this.loading--;
      });
    }
  }

  tick(now) {
    if (this.playing && this.shown === this.wanted && now >= this.due) {
      this.due = Math.max(this.due + 1000 / this.fps, now);
      this.wanted = (this.wanted + 1) % this.count;
    }
    this.loadAhead();
    const frame = this.held.get(this.wanted);
    if (frame && this.shown !== this.wanted) {
      this.shown = this.wanted;
      if (frame.image) this.renderer.setImage(frame.image);
      this.show(this.shown, this.frames[this.shown].number, frame.mesh, frame.problem);
    }
    requestAnimationFrame((later) => this.tick(later));
  }
}
