import { parseGoLine } from '../extract/go/lines.js';
import { textField } from '../extract/json-fields.js';
import { withoutPrefix } from '../extract/log/lines.js';
import { escapeRegex } from '../model/escape-regex.js';
import type { Instant } from '../model/time.js';
import { Trace } from './compare/trace.js';
import { type Entry, entryAt } from './entry.js';
import type { Page } from './pages.js';

/** Every line at which the output can pass to another test. */
const MARK = /=== [A-Z]|--- [A-Z]|(?:FAIL|ok|PASS)\s|DONE \d/g;

const MAX_HELD = 2000;
const MAX_ABOVE = 50;

/** One test's lines. Those after the entry that tells of its failure are held back, since it may fail there again. */
class Output {
  private readonly trace = new Trace();
  private held: Entry[] | null = null;
  /** The indentation of that entry, while it lasts. */
  private failing: number | null = null;

  constructor(private readonly place: string | undefined) {}

  add(line: string, entry: Entry): void {
    const indent = line.search(/\S/);
    if (this.failing !== null && indent >= 0 && indent <= this.failing) [this.failing, this.held] = [null, []];
    if (this.place && line.startsWith(`${this.place}: `, indent)) {
      this.failing = indent;
      this.release();
    }
    if (!this.held) this.trace.add(entry);
    else if (this.held.length < MAX_HELD) this.held.push(entry);
  }

  end(): Trace {
    if (this.held) this.trace.begin('failure', '', Number.NaN);
    this.release();
    return this.trace;
  }

  private release(): void {
    for (const entry of this.held ?? []) this.trace.add(entry);
    this.held = null;
  }
}

/** Traces the output of the named Go tests, from a build log in `go test`'s text or JSON. */
export class GoTestReader {
  private readonly outputs = new Map<string, Output>();
  private isVerbose = false;
  private readonly event: RegExp;
  /** Below a verdict only indented lines are the test's, and a panic. */
  private owner: { name: string; hasEnded: boolean } | null = null;
  /** `locations` has each test's `file.go:line` if it failed. */
  constructor(
    private readonly locations: Map<string, string | null>,
    private readonly near: Instant,
  ) {
    this.event = new RegExp(`"Test":"(?:${[...locations.keys()].map(escapeRegex).join('|')})","Output"`, 'g');
  }

  read(file: string, page: Page): void {
    if (this.locations.size === 0) return;
    for (let at = page.find(this.event, 0); at < page.length; at = page.find(this.event, at + 1))
      this.readEvent(file, page, at);
    const next = (index: number): number => (this.owner ? index : page.find(MARK, index));
    for (let index = next(0); index < page.length; index = next(index + 1)) {
      const line = page.line(index);
      this.readAbove(file, page, index);
      if (this.isMark(withoutPrefix(line)) || !this.owner) continue;
      this.add(this.owner.name, withoutPrefix(line), entryAt(file, page, index, this.near));
    }
  }

  /** Without `-v` no line announces a test, and what it printed stands above its verdict. */
  private readAbove(file: string, page: Page, index: number): void {
    this.isVerbose ||= page.raw(index).includes('=== RUN');
    const [, top] = (!this.isVerbose && /^--- FAIL: (\S+)/.exec(withoutPrefix(page.line(index)))) || [];
    const [name, ...others] = [...this.locations.keys()].filter((each) => each.split('/')[0] === top);
    if (!name || others.length > 0) return;
    const isPrinted = (line: string): boolean => /^\S/.test(line) && !parseGoLine(line);
    let from = index;
    while (from > Math.max(index - MAX_ABOVE, 0) && isPrinted(withoutPrefix(page.line(from - 1)))) from--;
    for (let at = from; at < index; at++) this.add(name, page.line(at), entryAt(file, page, at, this.near));
  }

  private isMark(line: string): boolean {
    const mark = parseGoLine(line.trim());
    if (!mark) {
      if (/^(?:panic|fatal error): /.test(line) && this.owner) this.owner.hasEnded = false;
      if (this.owner?.hasEnded && /^\S/.test(line)) this.owner = null;
      return false;
    }
    const name = 'name' in mark && !('verb' in mark && mark.verb === 'PAUSE') ? mark.name : '';
    // A test that runs `go test` quotes its lines, indented.
    if (this.owner && !name && /^\s/.test(line)) return false;
    this.owner = this.locations.has(name) ? { name, hasEnded: mark.type === 'verdict' } : null;
    return true;
  }

  private readEvent(file: string, page: Page, index: number): void {
    try {
      const event: unknown = JSON.parse(withoutPrefix(page.line(index)));
      const output = textField(event, 'Output');
      if (parseGoLine(output.trim())) return;
      this.add(textField(event, 'Test'), output, {
        ...entryAt(file, page, index, this.near),
        says: output.trim(),
        text: output.trim(),
      });
    } catch {
      // The line was cut, and is no event.
    }
  }

  private add(name: string, line: string, entry: Entry): void {
    const output = this.outputs.get(name) ?? new Output(this.locations.get(name)?.replace(/.*\//, ''));
    this.outputs.set(name, output);
    output.add(line, entry);
  }

  end(): Map<string, Trace> {
    return new Map([...this.outputs].map(([name, output]) => [name, output.end()]));
  }
}
