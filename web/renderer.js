// Draws one mesh with WebGL 2.
import { FOCAL_LENGTH } from "./orbit.js";

// In the shaders, `lens` holds the focal lengths along x and y and then the camera's distance, and `view` is an index
// into VIEWS. `rows` is the share of the image's height that the texture takes.
const VIEWS = ["colour", "shaded", "confidence", "texture"];
const [POINT, NORMAL, PAINT, UV] = [0, 1, 2, 3];

const VERTEX_SHADER = `
  layout(location = ${POINT}) in vec3 point; layout(location = ${NORMAL}) in vec3 normal;
  layout(location = ${PAINT}) in vec4 paint; layout(location = ${UV}) in vec2 uv;
  uniform mat3 turn; uniform vec3 target, lens; uniform float rows;
  out vec3 facing; out vec4 tint; centroid out vec2 texel;
  void main() {
    vec3 seen = (point - target) * turn - vec3(0, 0, lens.z);
    gl_Position = vec4(seen.xy * lens.xy, -seen.z - 0.04 * lens.z, -seen.z);
    facing = normalize(1e6 * normal + 1e-9) * turn; tint = paint; texel = uv * vec2(1, rows);
  }`;

const FRAGMENT_SHADER = `
  in vec3 facing; in vec4 tint; centroid in vec2 texel; uniform int view; uniform sampler2D image; out vec4 pixel;
  void main() {
    vec3 n = normalize(facing);
    float light = 0.15 + 0.35 * abs(n.z) + 0.5 * abs(dot(n, vec3(-0.45, 0.55, 0.7)));
    vec3 matte = mix(vec3(0.2, 0.5, 1), vec3(0.95), view == 2 ? tint.a : 1.0);
    pixel = vec4(view == 3 ? texture(image, texel).rgb : view == 0 ? tint.rgb : light * matte, 1);
  }`;

// Returns, for each corner, the sum of the cross products of the edges around its vertex. The shader normalises them.
function cornerNormals({ points, topology: { triangles, vertexOfCorner } }) {
  const sums = new Float32Array(points.length);
  for (let t = 0; t < triangles.length; t += 3) {
    const a = 3 * triangles[t];
    const b = 3 * triangles[t + 1];
    const c = 3 * triangles[t + 2];
    for (let i = 0; i < 3; i++) {
      const j = (i + 1) % 3;
      const k = (i + 2) % 3;
      const cross =
        (points[b + j] - points[a + j]) * (points[c + k] - points[a + k]) -
        (points[b + k] - points[a + k]) * (points[c + j] - points[a + j]);
      for (let corner = t; corner < t + 3; corner++) sums[3 * vertexOfCorner[triangles[corner]] + i] += cross;
    }
  }
  return sums.map((_, i) => sums[3 * vertexOfCorner[Math.floor(i / 3)] + (i % 3)]);
}

export class Renderer {
  constructor(canvas) {
    const gl = canvas.getContext("webgl2", { preserveDrawingBuffer: true });
    if (!gl) throw new Error("This browser has no WebGL 2, which the page needs.");
    const program = gl.createProgram();
    for (const [kind, source] of [
      [gl.VERTEX_SHADER, VERTEX_SHADER],
      [gl.FRAGMENT_SHADER, FRAGMENT_SHADER],
    ]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, `#version 300 es\nprecision highp float;${source}`);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    gl.enable(gl.DEPTH_TEST);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.createBuffer());
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    for (const axis of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) gl.texParameteri(gl.TEXTURE_2D, axis, gl.CLAMP_TO_EDGE);
    this.imageFramebuffer = gl.createFramebuffer();
    gl.bindFramebuffer(gl.READ_FRAMEBUFFER, this.imageFramebuffer);
    gl.framebufferTexture2D(gl.READ_FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
    const buffers = [POINT, NORMAL, PAINT, UV].map(() => gl.createBuffer());
    Object.assign(this, { canvas, gl, program, buffers, mesh: null, rows: 1 });
  }

  // Takes an image or a video, of whose height the texture takes the share `rows`.
  setImage(image, rows = 1) {
    const { gl } = this;
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, image);
    this.rows = rows;
  }

  // Returns the red, green, blue and alpha of one row of that image.
  imageRow(y, width) {
    const pixels = new Uint8Array(4 * width);
    // WebKitGTK loses this binding whenever it composites.
    this.gl.bindFramebuffer(this.gl.READ_FRAMEBUFFER, this.imageFramebuffer);
    this.gl.readPixels(0, y, width, 1, this.gl.RGBA, this.gl.UNSIGNED_BYTE, pixels);
    return pixels;
  }

  // Takes what MeshDecoder.mesh() returns, or null.
  setMesh(mesh) {
    if (mesh && mesh.topology !== this.mesh?.topology) {
      this.gl.bufferData(this.gl.ELEMENT_ARRAY_BUFFER, mesh.topology.triangles, this.gl.STREAM_DRAW);
      this.upload(UV, mesh.topology.uvs, 2);
    }
    this.upload(POINT, mesh?.points, 3);
    this.upload(PAINT, mesh?.paints, 4);
    this.upload(NORMAL, null);
    Object.assign(this, { mesh, hasNormals: false });
  }

  upload(attribute, values, size) {
    const { gl } = this;
    if (!values) return gl.disableVertexAttribArray(attribute);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.buffers[attribute]);
    gl.bufferData(gl.ARRAY_BUFFER, values, gl.STREAM_DRAW);
    gl.vertexAttribPointer(attribute, size, gl.FLOAT, false, 0, 0);
    gl.enableVertexAttribArray(attribute);
  }

  // `wanted` is "colour", "shaded" or "confidence".
  draw(orbit, wanted) {
    const { canvas, gl, mesh } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((x) => Math.round(x * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    gl.viewport(0, 0, width, height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    if (!mesh) return;
    const colourView = mesh.topology.uvs ? "texture" : mesh.colored ? "colour" : "shaded";
    const view = wanted === "colour" ? colourView : wanted;
    if ((view === "shaded" || view === "confidence") && !this.hasNormals) {
      this.upload(NORMAL, cornerNormals(mesh), 3);
      this.hasNormals = true;
    }
    const uniform = (name) => gl.getUniformLocation(this.program, name);
    const focal = 2 * FOCAL_LENGTH * Math.min(width, height); // Clip space is 2 units wide.
    gl.uniformMatrix3fv(uniform("turn"), false, orbit.axes().flat());
    gl.uniform3fv(uniform("target"), orbit.target);
    gl.uniform3f(uniform("lens"), focal / width, focal / height, orbit.distance);
    gl.uniform1i(uniform("view"), VIEWS.indexOf(view));
    gl.uniform1f(uniform("rows"), this.rows);
    gl.drawElements(gl.TRIANGLES, mesh.topology.triangles.length, gl.UNSIGNED_INT, 0);
  }
}
