import { decodeXML } from 'entities/decode';
import { Tokenizer } from 'htmlparser2';
import { GAP } from '../clean-text.js';
import { KEPT_AT_EACH_END, Refusal } from '../limits.js';
import { TextEnds } from '../text-ends.js';

export type Attributes = Partial<Record<string, string>>;

type XmlHandler = {
  open(tag: string, attributes: Attributes): void;
  close(tag: string): void;
  /** In pieces, with entities still encoded: most text is never needed, and decoding it would double the time. */
  text(encoded: string): void;
};

/** Encoded text is several times as long as what it stands for. */
export const ENCODED_AT_EACH_END = 4 * KEPT_AT_EACH_END;

/** Inside a long comment or CDATA section, `>` ends no tag, so there is no use in stopping at each. */
const LONG_TOKEN = 256;

type Chunk = { start: number; text: string };

/**
 * htmlparser2's tokenizer with bounded memory. Its own parser would gather an attribute, comment or CDATA section
 * whole, however large; this keeps their two ends.
 */
export class XmlStream {
  private readonly tokenizer: Tokenizer;
  /** The chunks that a token still being read may reach back into. */
  private chunks: Chunk[] = [];
  private length = 0;
  private consumed = 0;
  /** Whether the last thing that the tokenizer was given ended an opening tag. */
  private isInText = false;
  private tag = '';
  private attributes: Attributes = {};
  private attribute = { name: '', value: new TextEnds(0) };

  constructor(
    private readonly handler: XmlHandler,
    wantedAttributes: ReadonlySet<string>,
  ) {
    const skip = (_start: number, end: number): void => {
      this.consumed = end;
    };
    this.tokenizer = new Tokenizer(
      { xmlMode: true, decodeEntities: false },
      {
        ontext: (start, end) => handler.text(this.take(start, end)),
        oncdata: (start, end, closing) => handler.text(this.take(start, end - closing).replaceAll('&', '&amp;')),
        onopentagname: (start, end) => {
          this.tag = this.take(start, end);
          this.attributes = {};
        },
        onattribname: (start, end) => {
          this.attribute = { name: this.take(start, end), value: new TextEnds(ENCODED_AT_EACH_END) };
        },
        onattribdata: (start, end) => this.attribute.value.append(this.take(start, end)),
        onattribend: () => {
          const { name, value } = this.attribute;
          if (wantedAttributes.has(name)) this.attributes[name] = decodeXML(value.toString());
        },
        onopentagend: (end) => {
          handler.open(this.tag, this.attributes);
          this.isInText = end === this.length - 1;
        },
        onselfclosingtag: () => {
          handler.open(this.tag, this.attributes);
          handler.close(this.tag);
        },
        onclosetag: (start, end) => handler.close(this.take(start, end)),
        ondeclaration: (start, end) => {
          if (this.take(start, end).includes('ENTITY'))
            throw new Refusal('it declares XML entities, which JUnit never needs');
        },
        oncomment: skip,
        onprocessinginstruction: skip,
        onattribentity: () => {},
        ontextentity: () => {},
        onend: () => {},
      },
    );
  }

  /** Text between tags is nearly all of a file. It goes past the tokenizer, which would look at each character. */
  write(text: string): void {
    let at = 0;
    while (at < text.length) {
      if (this.isInText) {
        const end = indexOrEnd(text, '<', at);
        this.handler.text(text.slice(at, end));
        at = end;
      }
      const isInLongToken = this.length - this.consumed > LONG_TOKEN;
      const end = isInLongToken ? text.length : Math.min(indexOrEnd(text, '>', at) + 1, text.length);
      if (end > at) this.tokenize(text.slice(at, end));
      at = end;
    }
  }

  end(): void {
    this.tokenizer.end();
  }

  private tokenize(text: string): void {
    this.chunks.push({ start: this.length, text });
    this.length += text.length;
    this.isInText = false;
    this.tokenizer.write(text);
    const [headEnd, tailStart] = [this.consumed + 2 * ENCODED_AT_EACH_END, this.length - 2 * ENCODED_AT_EACH_END];
    this.chunks = this.chunks.filter(({ start, text: { length } }) => {
      const end = start + length;
      return end > this.consumed && (start < headEnd || end > tailStart);
    });
  }

  private take(start: number, end: number): string {
    this.consumed = end;
    if (end - start <= 2 * ENCODED_AT_EACH_END) return this.slice(start, end);
    return this.slice(start, start + ENCODED_AT_EACH_END) + GAP + this.slice(end - ENCODED_AT_EACH_END, end);
  }

  private slice(from: number, to: number): string {
    let text = '';
    for (const chunk of this.chunks) {
      if (to > chunk.start) text += chunk.text.slice(Math.max(from - chunk.start, 0), to - chunk.start);
    }
    return text;
  }
}

function indexOrEnd(text: string, character: string, from: number): number {
  const index = text.indexOf(character, from);
  return index < 0 ? text.length : index;
}
