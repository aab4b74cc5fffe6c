import { plainText } from '../extract/clean-text.js';
import { Refusal } from '../extract/limits.js';

/** Small enough for a page's text to die young on the heap. */
const PAGE_BYTES = 64 * 1024;
/** The rest of a longer line is dropped. */
const MAX_LINE_BYTES = 256 * 1024;
const NEWLINE = 0x0a;

/** Whole lines of a log. Few of them matter, so a page is searched as it is and a line is decoded only when asked for. */
export class Page {
  readonly length: number = 0;
  private lineStarts: number[] | null = null;

  /** `text` has one character a byte. The bytes are not kept, since a slice of them would hold its whole chunk. */
  constructor(
    readonly text: string,
    readonly firstLine: number,
  ) {
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) this.length++;
  }

  private get starts(): number[] {
    if (this.lineStarts) return this.lineStarts;
    this.lineStarts = [0];
    for (let at = this.text.indexOf('\n'); at >= 0; at = this.text.indexOf('\n', at + 1)) this.lineStarts.push(at + 1);
    return this.lineStarts;
  }

  /** A copy, without colours. Empty outside the page. */
  line(index: number): string {
    return plainText(Buffer.from(this.raw(index).slice(0, -1), 'latin1').toString()).trimEnd();
  }

  /** The line undecoded, which is enough to read its time or look for a name. */
  raw(index: number): string {
    const { text, length } = this;
    if (index < 0 || index >= length) return '';
    // Of most pages only the first and the last line are looked at, for their times.
    if (index === 0) return text.slice(0, text.indexOf('\n') + 1);
    if (index === length - 1) return text.slice(text.lastIndexOf('\n', text.length - 2) + 1);
    return text.slice(this.starts[index], this.starts[index + 1]);
  }

  /** The first line from `index` on that holds the text or matches the global pattern, or the page's length. */
  find(wanted: RegExp | string, index: number): number {
    if (index >= this.length) return this.length;
    const from = index === 0 ? 0 : (this.starts[index] ?? 0);
    let at: number;
    if (typeof wanted === 'string') at = this.text.indexOf(wanted, from);
    else {
      wanted.lastIndex = from;
      at = wanted.test(this.text) ? wanted.lastIndex - 1 : -1;
    }
    if (at < 0) return this.length;
    const { starts } = this;
    let found = index;
    while ((starts[found + 1] ?? Number.POSITIVE_INFINITY) <= at) found++;
    return found;
  }
}

/** Throws a `Refusal` if the bytes are not text. */
export async function* pagesOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Page> {
  let held = '';
  let line = 1;
  const turn = (text: string): Page => {
    const page = new Page(text, line);
    if (line === 1 && text.slice(0, 1024).split('\0').length > 3) throw new Refusal('it is not text');
    line += page.length;
    return page;
  };
  for await (const chunk of chunks) {
    const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
    for (let start = 0; start < bytes.length; ) {
      const piece = bytes.subarray(start, start + PAGE_BYTES);
      const end = piece.lastIndexOf(NEWLINE) + 1;
      if (end === 0) {
        if (held.length < MAX_LINE_BYTES) held += piece.toString('latin1');
        start += piece.length;
        continue;
      }
      yield turn(held + piece.toString('latin1', 0, end));
      held = '';
      start += end;
    }
  }
  if (held.length > 0) yield turn(`${held}\n`);
}
