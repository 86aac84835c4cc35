// Plays take.mp4. A hidden video element keeps the time and plays the sound, and each of its pictures brings up the
// mesh that it belongs to.
import { MeshDecoder } from "./mesh_codec.js";
import { openTake, readSegment } from "./take_file.js";

const SECONDS_AHEAD = 5;
const MOST_HELD_SEGMENTS = 60;
const BAR_CODE_ROWS = 16;
const BAR_CODES = 255;

const once = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

export class TakePlayer {
  // `read(begin, end)` gives bytes of the file, and `show` is as for a FramePlayer. `fail` is told of any error.
  static async open(read, video, renderer, show, fail) {
    const take = await openTake(read);
    const Source = globalThis.MediaSource ?? globalThis.ManagedMediaSource;
    if (!Source?.isTypeSupported(take.type)) throw new Error("This browser cannot play H.264, which the take needs.");
    const source = new Source();
    video.src = URL.createObjectURL(source);
    await once(source, "sourceopen");
    source.duration = take.count / take.info.fps;
    const buffer = source.addSourceBuffer(take.type);
    const player = Object.assign(new TakePlayer(), take, { read, video, renderer, show, source, buffer });
    video.onerror = () => fail(new Error("The take's video is damaged."));
    player.stream().catch(fail);
    return player;
  }

  held = new Map(); // This has the meshes of the segments that the video has been given, the oldest first.
  decoding = null; // This is {segment, decoder, frames} for the frames that have been decoded so far.
  wanted = 0; // This is the index of the frame that was last sought or shown.

  play(on) {
    if (on) this.video.play().catch(() => {});
    else this.video.pause();
  }

  seek(index) {
    this.wanted = index;
    this.video.currentTime = (index + 0.5) / this.info.fps;
  }

  segmentAt(index) {
    let [low, high] = [0, this.segments.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.segments[middle].first <= index) low = middle;
      else high = middle - 1;
    }
    return this.segments[low];
  }

  // Returns the segments from the present one on that should be held. The take loops, and so do they.
  segmentsAhead() {
    const ahead = new Set();
    let index = Math.min(Math.floor(this.video.currentTime * this.info.fps), this.count - 1);
    for (let frames = 0; frames < SECONDS_AHEAD * this.info.fps && ahead.size < MOST_HELD_SEGMENTS; ) {
      const segment = this.segmentAt(index);
      ahead.add(segment);
      frames += segment.first + segment.frames - index;
      index = (segment.first + segment.frames) % this.count;
    }
    return ahead;
  }

  async append(bytes) {
    this.buffer.appendBuffer(bytes);
    await once(this.buffer, "updateend");
  }

  // Keeps the video supplied for as long as the page is open.
  async stream() {
    const { video } = this;
    const onPicture = () => {
      video.requestVideoFrameCallback(onPicture);
      this.present();
    };
    video.requestVideoFrameCallback(onPicture);
    video.onloadeddata = video.onseeked = () => this.present();
    await this.append(this.movieBoxes);
    for (;;) {
      const ahead = this.segmentsAhead();
      const missing = [...ahead].find((segment) => !this.held.has(segment));
      if (!missing) {
        await new Promise((resolve) => {
          video.ontimeupdate = video.onseeking = resolve;
        });
        continue;
      }
      const { meshes, fragment } = await readSegment(this.read, missing);
      this.held.set(missing, meshes);
      await this.append(fragment);
      if (this.held.has(this.segments.at(-1))) this.source.endOfStream();
      for (const segment of this.held.keys()) {
        if (this.held.size > MOST_HELD_SEGMENTS && !ahead.has(segment)) this.held.delete(segment);
      }
    }
  }

  // Returns the index of the picture that the renderer has, from its bar code. A blank picture has none.
  identifyPicture() {
    const side = this.info.texture_px;
    const row = this.renderer.imageRow(side + BAR_CODE_ROWS / 2, side);
    let code = 0;
    for (let bit = 0; bit < 8; bit++) code |= (row[4 * (((2 * bit + 1) * side) / 16)] > 127) << bit;
    const guess = Math.min(Math.floor(this.video.currentTime * this.info.fps), this.count - 1);
    if (code === 0) return { index: guess, blank: true };
    const offset = (((code - 1 - this.info.first_frame - guess) % BAR_CODES) + BAR_CODES) % BAR_CODES;
    // The picture may be from before a seek or a loop, in which case it is the one that is on screen already.
    const index = guess + (offset > BAR_CODES / 2 ? offset - BAR_CODES : offset);
    return { index: index >= 0 && index < this.count ? index : null };
  }

  meshAt(index) {
    const segment = this.segmentAt(index);
    const meshes = this.held.get(segment);
    if (!meshes?.length) return null;
    const frames = index - segment.first + 1;
    if (this.decoding?.segment !== segment || this.decoding.frames > frames) {
      this.decoding = { segment, decoder: new MeshDecoder(), frames: 0 };
    }
    const { decoding } = this;
    while (decoding.frames < frames) decoding.decoder.decode(meshes[decoding.frames++]);
    return decoding.decoder.mesh();
  }

  present() {
    if (this.video.seeking || this.video.readyState < this.video.HAVE_CURRENT_DATA) return;
    const side = this.info.texture_px;
    this.renderer.setImage(this.video, side / (side + BAR_CODE_ROWS));
    const { index, blank } = this.identifyPicture();
    if (index === null) return;
    this.wanted = index;
    this.show(index, this.info.first_frame + index, blank ? null : this.meshAt(index));
  }
}
