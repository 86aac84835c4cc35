// Decodes the meshes that src/codec/mesh_codec.cpp codes. docs/take-format.md defines the bytes.
import { ByteReader } from "./bytes.js";

const SHAPE_CHANNELS = 4;
const CONFIDENCE_STEPS = 15;
const UV_STEPS = 8192;

export async function inflate(coded) {
  const bytes = new ByteReader(coded);
  bytes.varint(); // The inflated size, which a stream does not need.
  const stream = new Blob([coded.subarray(bytes.at)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// Decodes meshoptimizer's triangles, as the glTF extension EXT_meshopt_compression defines them. Each triangle has a
// code, which names a recent edge or recent vertices, or the next vertex that has not been used.
function decodeTriangles(coded, count) {
  const [NEXT, ONE_LOWER, ONE_HIGHER, WRITTEN_OUT] = [0, 13, 14, 15];
  const triangles = new Uint32Array(3 * count);
  const extra = new ByteReader(coded.subarray(1 + count));
  const table = coded.subarray(-16);
  const edges = new Uint32Array(32);
  const vertices = new Uint32Array(16);
  let [edgeCount, vertexCount, next, last] = [0, 0, 0, 0];
  const pushVertex = (v) => {
    vertices[vertexCount++ & 15] = v;
  };
  const pushEdge = (from, to) => {
    edges[2 * (edgeCount & 15)] = from;
    edges[2 * (edgeCount++ & 15) + 1] = to;
  };
  const nearLast = (difference) => {
    last += difference;
    return last;
  };
  for (let t = 0; t < count; t++) {
    const code = coded[1 + t];
    let a, b, c;
    if (code < 0xf0) {
      const edge = 2 * ((edgeCount - 1 - (code >> 4)) & 15);
      const third = code & 15;
      a = edges[edge];
      b = edges[edge + 1];
      if (third === NEXT) c = next++;
      else if (third < ONE_LOWER) c = vertices[(vertexCount - 1 - third) & 15];
      else c = nearLast(third === ONE_LOWER ? -1 : third === ONE_HIGHER ? 1 : extra.signedVarint());
      if (third === NEXT || third >= ONE_LOWER) pushVertex(c);
    } else {
      const pair = code < 0xfe ? table[code & 15] : extra.take(1)[0];
      if (code >= 0xfe && pair === 0) next = 0;
      const kinds = [code === 0xff ? WRITTEN_OUT : NEXT, pair >> 4, pair & 15];
      const corners = kinds.map((kind) => {
        if (kind === NEXT) return next++;
        return kind === WRITTEN_OUT ? nearLast(extra.signedVarint()) : vertices[(vertexCount - kind) & 15];
      });
      for (let k = 0; k < 3; k++) if (kinds[k] === NEXT || kinds[k] === WRITTEN_OUT) pushVertex(corners[k]);
      [a, b, c] = corners;
      pushEdge(b, a);
    }
    pushEdge(c, b);
    pushEdge(a, c);
    triangles[3 * t] = a;
    triangles[3 * t + 1] = b;
    triangles[3 * t + 2] = c;
  }
  return triangles;
}

// Returns two earlier neighbours for each index, from which its values are predicted.
function findParents(triangles, count) {
  const parents = new Int32Array(2 * count).fill(-1);
  for (let t = 0; t < triangles.length; t += 3) {
    for (let k = 0; k < 3; k++) {
      const own = triangles[t + k];
      const next = triangles[t + ((k + 1) % 3)];
      const last = triangles[t + ((k + 2) % 3)];
      if (parents[2 * own] >= 0 || Math.min(next, last) >= own) continue;
      parents[2 * own] = next < own ? next : last;
      parents[2 * own + 1] = last < own ? last : next;
    }
  }
  for (let i = 0; i < count; i++) if (parents[2 * i] < 0) parents.fill(i - 1, 2 * i, 2 * i + 2);
  return parents;
}

// Adds the coded changes to the values, and returns those.
function takeChannel(bytes, values, parents) {
  const changes = new Int32Array(values.length);
  for (let i = 0; i < values.length; i++) {
    const predicted = i === 0 ? 0 : (changes[parents[2 * i]] + changes[parents[2 * i + 1]]) >> 1;
    changes[i] = predicted + bytes.signedVarint();
    values[i] += changes[i];
  }
  return values;
}

// Takes the inflated bytes of a keyframe, and then those of each frame after it.
export class MeshDecoder {
  // The topology is {triangles, vertexOfCorner, uvs}. A corner is a vertex with one place in the texture, and the
  // triangles are made of corners. There are no uvs without a texture.
  takeTopology(bytes) {
    [this.step] = new Float32Array(Int32Array.of(bytes.varint()).buffer);
    const [channels, hasAtlas, faces, corners, length] = Array.from({ length: 5 }, () => bytes.varint());
    const triangles = decodeTriangles(bytes.take(length), faces);
    const vertexOfCorner = new Uint32Array(corners);
    let vertices = 0;
    for (let c = 0; c < corners; c++) {
      const back = hasAtlas ? bytes.varint() : 0;
      vertexOfCorner[c] = back === 0 ? vertices++ : vertices - back;
    }
    this.topology = { triangles, vertexOfCorner };
    if (hasAtlas) {
      const parents = findParents(triangles, corners);
      const axes = [0, 1].map(() => takeChannel(bytes, new Int32Array(corners), parents));
      this.topology.uvs = new Float32Array(2 * corners).map((_, i) => axes[i & 1][i >> 1] / UV_STEPS);
    }
    this.parents = findParents(
      triangles.map((corner) => vertexOfCorner[corner]),
      vertices,
    );
    this.channels = Array.from({ length: channels }, () => new Int32Array(vertices));
  }

  decode(inflated) {
    const bytes = new ByteReader(inflated);
    if (!this.topology) this.takeTopology(bytes);
    for (const channel of this.channels) takeChannel(bytes, channel, this.parents);
  }

  // Returns the last frame, with values for each corner. A "paint" is red, green, blue and confidence, from 0 to 1.
  mesh() {
    const { channels, topology, step } = this;
    const count = topology.vertexOfCorner.length;
    const colored = channels.length > SHAPE_CHANNELS;
    const points = new Float32Array(3 * count);
    const paints = new Float32Array(4 * count);
    for (let c = 0; c < count; c++) {
      const v = topology.vertexOfCorner[c];
      for (let i = 0; i < 3; i++) {
        points[3 * c + i] = step * channels[i][v];
        if (colored) paints[4 * c + i] = channels[SHAPE_CHANNELS + i][v] / 255;
      }
      paints[4 * c + 3] = channels[3][v] / CONFIDENCE_STEPS;
    }
    return { topology, points, paints, colored };
  }
}
