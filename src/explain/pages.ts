import { plainText } from '../extract/clean-text.js';
import { Refusal } from '../extract/limits.js';

/** Small enough for a page's text to die young on the heap. */
const PAGE_BYTES = 64 * 1024;
/** The rest of a longer line is dropped. */
const MAX_LINE_BYTES = 256 * 1024;
const NEWLINE = 0x0a;

/** Whole lines of a log. Few of them matter, so a page is searched as it is and a line is decoded only when asked for. */
export class Page {
  /** One character a byte. The bytes are not kept, since a slice of them would hold its whole chunk. */
  readonly text: string;
  readonly length: number;
  private readonly starts = [0];

  constructor(
    bytes: Buffer,
    readonly firstLine: number,
  ) {
    const text = bytes.toString('latin1');
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) this.starts.push(at + 1);
    this.text = text;
    this.length = this.starts.length - 1;
  }

  /** A copy, without colours. Empty outside the page. */
  line(index: number): string {
    return plainText(Buffer.from(this.raw(index).slice(0, -1), 'latin1').toString()).trimEnd();
  }

  /** The line undecoded, which is enough to read its time or look for a name. */
  raw(index: number): string {
    return index < 0 || index >= this.length ? '' : this.text.slice(this.starts[index], this.starts[index + 1]);
  }

  /** The first line from `index` on that the global pattern matches, or the page's length. */
  find(pattern: RegExp, index: number): number {
    if (index >= this.length) return this.length;
    pattern.lastIndex = this.starts[index] ?? 0;
    if (!pattern.test(this.text)) return this.length;
    let found = index;
    while ((this.starts[found + 1] ?? Number.POSITIVE_INFINITY) < pattern.lastIndex) found++;
    return found;
  }
}

/** Throws a `Refusal` if the bytes are not text. */
export async function* pagesOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Page> {
  let held: Buffer = Buffer.alloc(0);
  let line = 1;
  const turn = (bytes: Buffer): Page => {
    const page = new Page(bytes, line);
    if (line === 1 && page.text.slice(0, 1024).split('\0').length > 3) throw new Refusal('it is not text');
    line += page.length;
    return page;
  };
  for await (const chunk of chunks) {
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    for (let start = 0; start < bytes.length; ) {
      const piece = bytes.subarray(start, start + PAGE_BYTES);
      const end = piece.lastIndexOf(NEWLINE) + 1;
      if (end === 0) {
        if (held.length < MAX_LINE_BYTES) held = Buffer.concat([held, piece]);
        start += piece.length;
        continue;
      }
      yield turn(held.length === 0 ? piece.subarray(0, end) : Buffer.concat([held, piece.subarray(0, end)]));
      held = Buffer.alloc(0);
      start += end;
    }
  }
  if (held.length > 0) yield turn(Buffer.concat([held, Buffer.of(NEWLINE)]));
}
