// Keeps a video element supplied with the segments around its present time. A browser may throw any of them away
// whenever it likes, as phones do, so what it still has is asked of it and never assumed.
import { readSegment } from "./take_file.js";

const SECONDS_AHEAD = 5;
const MOST_HELD_SEGMENTS = 60;
// A fragment's sound begins and ends within this of its pictures, and a browser plays only where it has both.
const SOUND_OVERHANG_S = 0.1;
const RETRY_MS = 500;

const once = (target, name) => new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));

export class TakeFeeder {
  // `take` is what openTake(read) has returned.
  static async open(take, read, video) {
    const Source = globalThis.MediaSource ?? globalThis.ManagedMediaSource;
    if (!Source) throw new Error("This browser cannot stream the take. An iPhone needs iOS 17.1 or later.");
    if (!Source.isTypeSupported(take.type)) throw new Error("This browser cannot play H.264, which the take needs.");
    const source = new Source();
    try {
      video.srcObject = source; // Only WebKit takes this, and in a page on the disk it takes nothing else.
    } catch {
      video.src = URL.createObjectURL(source);
    }
    video.load();
    await once(source, "sourceopen");
    source.duration = take.count / take.info.fps;
    const buffer = source.addSourceBuffer(take.type);
    const feeder = Object.assign(new TakeFeeder(), take, { read, video, source, buffer });
    await feeder.update(() => buffer.appendBuffer(take.movieBoxes));
    return feeder;
  }

  held = new Map(); // The meshes of the segments that the video has been given, the oldest first.

  indexAt(seconds) {
    return Math.min(Math.max(Math.floor(seconds * this.info.fps), 0), this.count - 1);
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

  // Returns the segments that playing needs from this time on, for so many seconds. The take loops, and so do they.
  segmentsFrom(start, seconds) {
    const wanted = new Set();
    let index = this.indexAt(start - SOUND_OVERHANG_S);
    for (let left = (seconds + 2 * SOUND_OVERHANG_S) * this.info.fps; left > 0 && wanted.size < MOST_HELD_SEGMENTS; ) {
      const segment = this.segmentAt(index);
      wanted.add(segment);
      left -= segment.first + segment.frames - index;
      index = (segment.first + segment.frames) % this.count;
    }
    return [...wanted];
  }

  // Returns the time up to which the browser can play on from `start`.
  bufferedUntil(start) {
    const { buffered } = this.buffer;
    for (let i = 0; i < buffered.length; i++) {
      if (buffered.start(i) <= start && start < buffered.end(i)) return buffered.end(i);
    }
    return start;
  }

  // Returns the first time ahead at which the browser lacks what it has been given, if there is one.
  findEviction(ahead) {
    const duration = this.count / this.info.fps;
    const isGiven = (time) => this.segmentsFrom(time, 0).every((each) => ahead.includes(each) && this.held.has(each));
    return [this.video.currentTime, 0.5 / this.info.fps]
      .map((start) => this.bufferedUntil(start))
      .find((end) => end < duration - 0.25 / this.info.fps && isGiven(end));
  }

  async update(change) {
    change();
    await once(this.buffer, "updateend");
  }

  // Removes all video but that of the present segments, for a browser that will not make room by itself.
  async makeRoom() {
    const kept = this.segmentsFrom(this.video.currentTime, 1);
    const begin = Math.min(...kept.map(({ first }) => first)) / this.info.fps;
    const end = Math.max(...kept.map(({ first, frames }) => first + frames)) / this.info.fps;
    if (begin > SOUND_OVERHANG_S) await this.update(() => this.buffer.remove(0, begin - SOUND_OVERHANG_S));
    if (end < this.source.duration) await this.update(() => this.buffer.remove(end, Infinity));
    for (const segment of this.held.keys()) if (!kept.includes(segment)) this.held.delete(segment);
  }

  async load(segment, ahead) {
    const { meshes, fragment } = await readSegment(this.read, segment);
    await this.update(() => this.buffer.appendBuffer(fragment));
    this.held.delete(segment);
    this.held.set(segment, meshes);
    for (const old of this.held.keys()) {
      if (this.held.size > MOST_HELD_SEGMENTS && !ahead.includes(old)) this.held.delete(old);
    }
  }

  // The video ends only once it knows that nothing follows. It is told no sooner than it must be: an ended stream
  // claims to reach its end even if its last pictures have been evicted, and WebKitGTK fails if one ends amid a seek.
  endStream() {
    const lastTime = (this.count - 0.5) / this.info.fps;
    if (this.source.readyState === "open" && this.bufferedUntil(lastTime) > lastTime) this.source.endOfStream();
  }

  nextEvent() {
    return new Promise((resolve) => {
      this.video.ontimeupdate = this.video.onseeking = this.buffer.onbufferedchange = resolve;
      setTimeout(resolve, RETRY_MS);
    });
  }

  // Runs for as long as the page is open. `loaded(segment)` is called for each that the video has been given, and
  // `fail(error)` if one could not be read, which is then tried again.
  async run(loaded, fail) {
    let mended = null; // The last eviction. If it is still there, the file has a gap, and loading again will not help.
    while (!this.video.error) {
      const ahead = this.segmentsFrom(this.video.currentTime, SECONDS_AHEAD);
      const evicted = this.findEviction(ahead);
      const missing =
        evicted !== undefined && evicted !== mended
          ? this.segmentsFrom(evicted, 0)
          : ahead.filter((segment) => !this.held.has(segment)).slice(0, 1);
      mended = evicted;
      try {
        for (const segment of missing) {
          await this.load(segment, ahead);
          loaded(segment);
        }
      } catch (error) {
        if (error.name === "QuotaExceededError") await this.makeRoom();
        else fail(error);
        mended = null;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
      if (missing.length > 0) continue;
      if (ahead.includes(this.segmentAt(this.count - 1))) this.endStream();
      await this.nextEvent();
    }
    fail(new Error("The take's video is damaged, or this browser cannot decode it."));
  }
}
