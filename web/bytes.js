// Reading the numbers that vrecon's files are made of.

export class ByteReader {
  constructor(bytes) {
    this.bytes = bytes;
    this.at = 0;
  }

  get done() {
    return this.at >= this.bytes.length;
  }

  take(count) {
    if (count < 0 || this.at + count > this.bytes.length) throw new Error("The data end early.");
    this.at += count;
    return this.bytes.subarray(this.at - count, this.at);
  }

  uint32(littleEndian = true) {
    const four = this.take(4);
    return new DataView(four.buffer, four.byteOffset).getUint32(0, littleEndian);
  }

  // Reads a 32-bit length, and then that many bytes.
  counted() {
    return this.take(this.uint32());
  }

  // Reads a number of 7 bits a byte, the lowest first. The top bit says that more follow.
  varint() {
    let value = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = this.bytes[this.at++];
      value |= (byte & 127) << shift;
      if (!(byte > 127)) return value;
    }
  }

  // Reads a varint in which 0, 1, 2, 3 stand for 0, -1, 1, -2.
  signedVarint() {
    const zigzag = this.varint();
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }
}

export function fromBase64(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

// Returns what a script passes to receive(). A page on disk may not fetch files, but it may run scripts.
export function loadScript(source) {
  globalThis.receive = (contents) => {
    document.currentScript.contents = contents;
  };
  return new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.onload = script.onerror = () => {
      script.remove();
      if (script.contents) resolve(script.contents);
      else reject(new Error(`${source} is missing.`));
    };
    script.src = source;
    document.head.append(script);
  });
}

export function numberedScript(number) {
  return `playback/${String(number).padStart(6, "0")}.js`;
}
