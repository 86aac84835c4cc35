// Plays take.mp4. A hidden video element keeps the time and plays the sound, and each of its pictures brings up the
// mesh that it belongs to.
import { MeshDecoder } from "./mesh_codec.js";
import { TakeFeeder } from "./take_feeder.js";
import { openTake } from "./take_file.js";

const BAR_CODE_ROWS = 16;
const BAR_CODES = 255;
// A paused video's picture may still change for this long after it says that it is ready.
const SETTLING_MS = 1000;
// Copying a picture is costly, so the next one is not looked for until this share of a frame's time has passed.
const LEAST_FRAME_SHARE = 0.6;

export class TakePlayer {
  // `read(begin, end)` gives bytes of the file, and `show` is as for a FramePlayer. `fail` is told of any error.
  static async open(read, video, renderer, show, fail) {
    const take = await openTake(read);
    const feeder = await TakeFeeder.open(take, read, video);
    const player = Object.assign(new TakePlayer(), {
      info: take.info,
      count: take.count,
      feeder,
      video,
      renderer,
      show,
    });
    for (const name of ["loadeddata", "seeked", "pause"]) video.addEventListener(name, () => player.watchSettling());
    video.addEventListener("loadeddata", () => player.begin(), { once: true });
    // If more of the take arrives near its end, Firefox's own looping stalls, and it may wait there instead of ending.
    video.onended = video.onwaiting = () => player.loopAtEnd();
    const loaded = (segment) => {
      if (segment === feeder.segmentAt(player.wanted)) player.cameAfterSeek = true;
    };
    feeder.run(loaded, fail).catch(fail);
    requestAnimationFrame((now) => player.tick(now));
    return player;
  }

  decoding = null; // {segment, decoder, frames} for the frames that have been decoded so far.
  wanted = 0; // The index of the frame that was last sought or shown.
  shown = null;
  hasBegun = false;
  isToPlay = false;
  isSeeking = false; // Until the frame that was sought is shown, or playing begins.
  cameAfterSeek = false; // Whether the video has been given that frame since it was sought.
  nextLookMs = 0;
  settledMs = 0;

  get playing() {
    return !this.video.paused;
  }

  // A browser may refuse to play, and then the video just stays paused.
  play(on) {
    this.isToPlay = on;
    if (on) this.video.play().catch(() => {});
    else this.video.pause();
  }

  loopAtEnd() {
    const index = this.feeder.indexAt(this.video.currentTime);
    if (!this.isToPlay || index === 0 || index < this.count - 1) return;
    this.seek(0);
    this.play(true);
  }

  seek(index) {
    this.wanted = index;
    this.isSeeking = true;
    this.cameAfterSeek = false;
    // WebKitGTK hangs if it is to seek before it has its first picture.
    if (this.hasBegun) this.video.currentTime = (index + 0.5) / this.info.fps;
  }

  begin() {
    this.hasBegun = true;
    if (this.isSeeking) this.seek(this.wanted);
  }

  watchSettling() {
    this.settledMs = performance.now() + SETTLING_MS;
  }

  // requestVideoFrameCallback is not used, since Firefox calls it for only 24 pictures a second.
  tick(now) {
    requestAnimationFrame((later) => this.tick(later));
    const { video } = this;
    if (video.seeking || video.readyState < video.HAVE_CURRENT_DATA || now < this.nextLookMs) return;
    if (this.playing) this.isSeeking = false;
    else if (!this.isSeeking && now > this.settledMs) return;
    if (this.present()) this.nextLookMs = now + LEAST_FRAME_SHARE * (1000 / this.info.fps);
    // A browser that lacked the frame may have settled for one beside it.
    if (this.isSeeking && this.cameAfterSeek) this.seek(this.wanted);
  }

  // Returns the index of the picture that the renderer has, from its bar code. A blank picture has none.
  identifyPicture() {
    const side = this.info.texture_px;
    const row = this.renderer.imageRow(side + BAR_CODE_ROWS / 2, side);
    let code = 0;
    for (let bit = 0; bit < 8; bit++) code |= (row[4 * (((2 * bit + 1) * side) / 16)] > 127) << bit;
    const guess = this.feeder.indexAt(this.video.currentTime);
    if (code === 0) return { index: guess, blank: true };
    const offset = (((code - 1 - this.info.first_frame - guess) % BAR_CODES) + BAR_CODES) % BAR_CODES;
    // The picture may be from before a seek or a loop, in which case it is the one that is on screen already.
    const index = guess + (offset > BAR_CODES / 2 ? offset - BAR_CODES : offset);
    return { index: index >= 0 && index < this.count ? index : null };
  }

  meshAt(index, segment, meshes) {
    const frames = index - segment.first + 1;
    if (this.decoding?.segment !== segment || this.decoding.frames > frames) {
      this.decoding = { segment, decoder: new MeshDecoder(), frames: 0 };
    }
    const { decoding } = this;
    while (decoding.frames < frames) decoding.decoder.decode(meshes[decoding.frames++]);
    return decoding.decoder.mesh();
  }

  // Shows the video's picture on its mesh, and returns whether that is a new frame.
  present() {
    const side = this.info.texture_px;
    this.renderer.setImage(this.video, side / (side + BAR_CODE_ROWS));
    const { index, blank } = this.identifyPicture();
    if (index === null || (this.isSeeking && index !== this.wanted)) return false;
    const segment = this.feeder.segmentAt(index);
    const meshes = this.feeder.held.get(segment);
    if (!meshes || Boolean(blank) !== (meshes.length === 0)) return false;
    this.isSeeking = false;
    this.wanted = index;
    if (index === this.shown) return false;
    this.shown = index;
    this.show(index, this.info.first_frame + index, blank ? null : this.meshAt(index, segment, meshes));
    return true;
  }
}
