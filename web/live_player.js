// Shows the frames that vrecon's server sends. It asks for each one, so none can pile up on the way.
import { ByteReader } from "./bytes.js";
import { decodeLightCopy } from "./frame_player.js";

const RECONNECT_MS = 1000;

// A message has counted bytes of JSON and then, unless the frame is empty, a counted mesh and its JPEG, if it has one.
// `show(facts, mesh, image)` is called for each frame, and `fail` whenever the connection is lost.
export function watchLive(show, fail) {
  // The address is relative to the page's, which a proxy may have moved into a folder and to HTTPS.
  const socket = new WebSocket(new URL(`frames${location.search}`, location.href).href.replace(/^http/, "ws"));
  socket.binaryType = "arraybuffer";
  socket.onopen = () => socket.send("");
  socket.onmessage = async ({ data }) => {
    if (data.byteLength > 0) {
      const received = performance.now();
      const bytes = new ByteReader(new Uint8Array(data));
      const facts = JSON.parse(new TextDecoder().decode(bytes.counted()));
      const { mesh, image } = bytes.done ? {} : await decodeLightCopy(bytes.counted(), bytes.bytes.subarray(bytes.at));
      facts.delay_ms += performance.now() - received;
      show(facts, mesh, image);
    }
    socket.send("");
  };
  socket.onclose = ({ reason }) => {
    fail(new Error(reason || "The capture has stopped, or cannot be reached."));
    setTimeout(() => watchLive(show, fail), RECONNECT_MS);
  };
}
