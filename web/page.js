// Joins the page's controls to a player.
import { FramePlayer } from "./frame_player.js";
import { watchLive } from "./live_player.js";
import { Orbit } from "./orbit.js";
import { Renderer } from "./renderer.js";
import { scriptSource, webSource } from "./take_file.js";
import { TakePlayer } from "./take_player.js";

const element = (id) => document.getElementById(id);

function fail(error) {
  element("notes").textContent = error.message;
}

// The page's address may have the options that docs/takes.md lists.
function setUpLook(run, options) {
  document.title = element("title").textContent = run.title;
  document.body.classList.toggle("embedded", options.has("embed"));
  document.body.classList.toggle("light", options.get("background") === "light");
  element("background").onclick = () => document.body.classList.toggle("light");
  element("copy").hidden = run.piece_bytes !== 0;
  if (run.subjects) {
    element("subjects-picture").src = run.subjects;
    element("subjects").hidden = false;
  }
}

function setUpControls(player, options) {
  const [video, sound] = [element("video"), element("sound")];
  const showPlaying = () => {
    element("play").textContent = player.playing ? "Pause" : "Play";
  };
  video.onplay = video.onpause = showPlaying;
  const play = (on) => {
    player.play(on);
    showPlaying();
  };
  const togglePlaying = () => play(!player.playing);
  const seek = (index) => {
    play(false);
    player.seek(Math.min(Math.max(index, 0), player.count - 1));
  };
  const mute = (on) => {
    video.muted = on;
    sound.textContent = on ? "Unmute" : "Mute";
  };
  element("scrub").max = player.count - 1;
  element("scrub").oninput = (event) => seek(event.target.valueAsNumber);
  element("play").onclick = togglePlaying;
  sound.hidden = !player.info?.sound;
  sound.onclick = () => mute(!video.muted);
  addEventListener("keydown", (event) => {
    // A control that has the focus keeps the keys that it has a use for.
    if (event.target.matches("input, select")) return;
    if (event.key === " " && event.target === document.body) togglePlaying();
    if (event.key === "ArrowLeft") seek(player.wanted - 1);
    if (event.key === "ArrowRight") seek(player.wanted + 1);
  });
  // Browsers let a page start by itself only in silence.
  if (options.has("autoplay")) {
    mute(true);
    play(true);
  }
}

async function start() {
  // src/io/page/playback.cpp writes this description of the run.
  const run = JSON.parse(element("run").textContent);
  const options = new URLSearchParams(location.search);
  setUpLook(run, options);
  if (!globalThis.DecompressionStream) {
    throw new Error("This browser is too old: the page needs Chrome 80, Firefox 113 or Safari 16.4.");
  }

  const renderer = new Renderer(element("canvas"));
  const draw = () => renderer.draw(orbit, element("view").value);
  const orbit = new Orbit(element("canvas"), run.view, draw);
  addEventListener("resize", draw);
  element("view").onchange = (event) => {
    element("legend").hidden = event.target.value !== "confidence";
    draw();
  };

  const showMesh = (mesh, label, notes) => {
    if (mesh && !orbit.target) orbit.frame(mesh.points);
    renderer.setMesh(mesh);
    draw();
    element("number").textContent = label;
    element("notes").textContent = notes.join("\n");
  };
  if (run.live) {
    element("play").hidden = element("scrub").hidden = true;
    return watchLive(({ number, fps, delay_ms, notes, view }, mesh, image) => {
      if (!orbit.target) Object.assign(orbit, view);
      if (image) renderer.setImage(image);
      showMesh(mesh, `Frame ${number}, ${fps.toFixed(1)} a second, ${delay_ms.toFixed(0)} ms late`, notes);
    }, fail);
  }

  const notes = new Map(run.frames.map((frame) => [frame.number, frame.notes]));
  // A take's public page lists no frames, and an empty one is nothing to warn its viewers of.
  const show = (index, number, mesh, problem = mesh || notes.size === 0 ? "" : "This frame has no mesh.") => {
    showMesh(mesh, `Frame ${number}`, [...(notes.get(number) ?? []), problem]);
    if (!element("scrub").matches(":active")) element("scrub").value = index;
  };
  if (run.piece_bytes === 0) return setUpControls(new FramePlayer(run, renderer, show), options);
  const read = location.protocol === "file:" ? scriptSource(run.piece_bytes) : webSource();
  setUpControls(await TakePlayer.open(read, element("video"), renderer, show, fail), options);
}

start().catch(fail);
