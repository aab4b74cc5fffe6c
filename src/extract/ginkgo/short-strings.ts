import { GAP } from '../clean-text.js';
import { TextEnds } from '../text-ends.js';

/** Always matches, so it never backtracks: the inside of a string, up to its closing quote or the end of the text. */
const STRING_CONTENT = /[^"\\]*(?:\\.[^"\\]*)*/sy;

/** The values that hold a spec's logs, which are most of a report and are not used. */
const CAPTURED_OUTPUT = /^Captured(?:GinkgoWriterOutput|StdOutErr)$/;

/** Passes JSON on with long strings cut in the middle, because the parser holds each string whole. */
export class ShortStrings {
  private open: TextEnds | null = null;
  private isUnwanted = false;
  /** A backslash that ended the last piece. */
  private held = '';

  shorten(piece: string): string {
    const text = this.held + piece;
    this.held = '';
    let json = '';
    let at = 0;
    while (at < text.length) {
      if (!this.open) {
        const quote = text.indexOf('"', at);
        if (quote < 0) return json + text.slice(at);
        json += text.slice(at, quote);
        this.open = new TextEnds();
        at = quote + 1;
      }
      STRING_CONTENT.lastIndex = at;
      STRING_CONTENT.test(text);
      const end = STRING_CONTENT.lastIndex;
      if (!this.isUnwanted) this.open.append(text.slice(at, end));
      if (text[end] !== '"') {
        this.held = text.slice(end);
        break;
      }
      const content = joinEnds(this.open);
      json += `"${content}"`;
      this.isUnwanted = CAPTURED_OUTPUT.test(content);
      this.open = null;
      at = end + 1;
    }
    return json;
  }
}

/** Cuts at spaces, which are never inside an escape. */
function joinEnds(excerpt: TextEnds): string {
  const [head, tail] = excerpt.ends();
  if (tail === undefined) return head;
  return head.slice(0, head.lastIndexOf(' ') + 1) + GAP + (tail.includes(' ') ? tail.slice(tail.indexOf(' ')) : '');
}
