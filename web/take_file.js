// Reads take.mp4 a piece at a time, from a web host or from the disk. docs/take-format.md defines the bytes.
import { ByteReader, fromBase64, loadScript, numberedScript } from "./bytes.js";
import { inflate } from "./mesh_codec.js";

const TAKE_FILE = "take.mp4";
const OWN_BOX_HEADER_BYTES = 24;

// Returns the bytes from `begin` to `end` of a file that is given as pieces of equal size.
async function joinPieces(begin, end, pieceBytes, pieceAt) {
  const bytes = new Uint8Array(end - begin);
  for (let piece = Math.floor(begin / pieceBytes); piece * pieceBytes < end; piece++) {
    const start = piece * pieceBytes;
    bytes.set((await pieceAt(piece)).subarray(Math.max(begin - start, 0), end - start), Math.max(start - begin, 0));
  }
  return bytes;
}

// On the disk, the file is read from the scripts that hold a copy of it.
export function scriptSource(pieceBytes) {
  let last = {};
  const pieceAt = (number) => {
    if (last.number !== number) last = { number, bytes: loadScript(numberedScript(number)).then(fromBase64) };
    return last.bytes;
  };
  return (begin, end) => joinPieces(begin, end, pieceBytes, pieceAt);
}

// A web host is asked for ranges. One that knows no ranges sends the whole file, which is then kept as it arrives.
export function webSource() {
  let download = null;
  const arrived = [];
  let arrivedBytes = 0;
  return async (begin, end) => {
    if (!download) {
      const response = await fetch(TAKE_FILE, { headers: { Range: `bytes=${begin}-${end - 1}` } });
      if (!response.ok) throw new Error(`${TAKE_FILE} is missing.`);
      if (response.status === 206) return new Uint8Array(await response.arrayBuffer());
      download = response.body.getReader();
    }
    while (arrivedBytes < end) {
      const { value, done } = await download.read();
      if (done) break;
      arrived.push(new Blob([value]));
      arrivedBytes += value.length;
    }
    return new Uint8Array(await new Blob(arrived).slice(begin, end).arrayBuffer());
  };
}

// Reads one of MP4's boxes, and returns all of it.
function takeBox(bytes) {
  const size = bytes.uint32(false);
  bytes.at -= 4;
  return bytes.take(size);
}

// Returns the name by which a browser knows the movie's codecs.
function mediaType(movieBoxes, hasSound) {
  const profileAt = new TextDecoder("latin1").decode(movieBoxes).indexOf("avcC") + 5;
  const profile = [...movieBoxes.subarray(profileAt, profileAt + 3)].map((x) => x.toString(16).padStart(2, "0"));
  return `video/mp4; codecs="avc1.${profile.join("")}${hasSound ? ",mp4a.40.2" : ""}"`;
}

// Reads the header. Each of the segments is {first, frames, begin, end}, where `first` counts from the take's start.
export async function openTake(read) {
  const FIRST_READ_BYTES = 4096; // Enough for the movie's own boxes.
  const opening = new ByteReader(await read(0, FIRST_READ_BYTES));
  const movieBoxes = opening.bytes.subarray(0, takeBox(opening).length + takeBox(opening).length);
  let end = movieBoxes.length + opening.uint32(false);
  const header = new ByteReader(end <= FIRST_READ_BYTES ? opening.bytes.subarray(0, end) : await read(0, end));
  header.take(movieBoxes.length + OWN_BOX_HEADER_BYTES + 8); // The contents open with two checksums.
  const info = JSON.parse(new TextDecoder().decode(header.counted()));
  if (info.format !== "vrecon-take-1") throw new Error(`${TAKE_FILE} has a format that this page does not know.`);
  const segments = [];
  let count = 0;
  while (!header.done) {
    const [frames, bytes] = [header.uint32(), header.uint32(), header.uint32()];
    segments.push({ first: count, frames, begin: end, end: end + bytes });
    count += frames;
    end += bytes;
  }
  return { info, count, segments, movieBoxes, type: mediaType(movieBoxes, info.sound) };
}

// Returns a segment's inflated meshes, of which it has none if it is empty, and its fragment of the movie.
export async function readSegment(read, { begin, end }) {
  const boxes = new ByteReader(await read(begin, end));
  const coded = new ByteReader(takeBox(boxes).subarray(OWN_BOX_HEADER_BYTES));
  const meshes = [];
  while (!coded.done) meshes.push(inflate(coded.counted()));
  return { meshes: await Promise.all(meshes), fragment: boxes.take(end - begin - boxes.at) };
}
