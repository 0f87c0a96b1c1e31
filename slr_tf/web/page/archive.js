// Takes as a zip of an index and a .npy file for each, as `teach` and `build_records` read them.

import { formula } from "../slr_tf/constants.js";

const encode = (text) => new TextEncoder().encode(text);

export function zipTakes(takes) {
  const paths = takes.map((_, index) => `takes/${String(index + 1).padStart(4, "0")}.npy`);
  const rows = takes.map(({ label }, index) => `${paths[index]},${cell(label)}\r\n`);
  // The byte order mark tells Excel that this is UTF-8.
  const index = ["index.csv", encode(`\ufeffpath,sign\r\n${rows.join("")}`)];
  return zip([index, ...takes.map(({ frames }, at) => [paths[at], npy(frames)])]);
}

/** With ' before what a spreadsheet would run as a formula. The readers remove it again. */
function cell(text) {
  return `"${text.replace(new RegExp(`^(?=${formula})`), "'").replaceAll('"', '""')}"`;
}

function npy(frames) {
  const shape = [frames.length, frames[0].length / 3, 3];
  const header = `{'descr': '<f4', 'fortran_order': False, 'shape': (${shape})}`.padEnd(117) + "\n";
  const values = frames.map((frame) => new Uint8Array(frame.buffer, frame.byteOffset, frame.byteLength));
  return join([[0x93], encode("NUMPY"), [1, 0], short(header.length), encode(header), ...values]);
}

function zip(files) {
  const [version, flags, stored, midnight, firstOf1980] = [20, 0, 0, 0, 0x21].map(short);
  const [entries, directory] = [[], []];
  let offset = 0;
  for (const [path, content] of files) {
    const [name, size] = [encode(path), long(content.length)];
    const shared = [
      version,
      flags,
      stored,
      midnight,
      firstOf1980,
      long(crc32(content)),
      size,
      size,
      short(name.length),
      short(0),
    ];
    const header = join([long(0x04034b50), ...shared, name]);
    directory.push(long(0x02014b50), version, ...shared, short(0), short(0), short(0), long(0), long(offset), name);
    entries.push(header, content);
    offset += header.length + content.length;
  }
  const [listing, count] = [join(directory), short(files.length)];
  const end = join([long(0x06054b50), short(0), short(0), count, count, long(listing.length), long(offset), short(0)]);
  return new Blob([...entries, listing, end], { type: "application/zip" });
}

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? 0xedb88320 : 0);
  return value;
});
const crc32 = (bytes) => ~bytes.reduce((crc, byte) => CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8), ~0);
const short = (value) => [value & 255, (value >>> 8) & 255];
const long = (value) => [...short(value), ...short(value >>> 16)];

function join(parts) {
  const bytes = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (bytes.set(part, at), at + part.length), 0);
  return bytes;
}
