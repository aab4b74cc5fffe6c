import type { ResultCollector } from '../collector.js';
import { exceptionFailure } from '../exception.js';
import type { Line } from '../log/lines.js';
import { isFrame } from '../stack-frames.js';
import { TextEnds } from '../text-ends.js';
import { type Execution, RunnerResults } from './results.js';
import type { Groups, Rule, Runner } from './runner.js';

const TEXT_AT_EACH_END = 32 * 1024;
const MAX_NAME_LINES = 20;

type Heading = { rule: Rule; groups: Groups; indent: number };
/** A failure's text. `owners` is empty while its test is yet to be named, and null if it is of no test. */
type OpenText = { owners: Execution[] | null; heading: Heading; body: TextEnds; hasStack: boolean };

/** Applies one runner's rules to the lines of its console. */
export class RunnerLines {
  private readonly rules: Rule[];
  private readonly results: RunnerResults;
  private isSure = false;
  private hasHadText = false;
  private section = '';
  private reports = 0;
  private suite: string | null = null;
  private last: Execution | null = null;
  private text: OpenText | null = null;
  private wrapped: (Heading & { lines: number }) | null = null;

  constructor(
    readonly runner: Runner,
    collector: ResultCollector,
  ) {
    this.rules = [...(runner.rules ?? []), ...runner.signs];
    this.results = new RunnerResults(runner, collector);
  }

  isNoise(line: Line): boolean {
    return this.match(line)?.rule.is === 'noise';
  }

  /** `isOwn`: the line is one of the runner's signs, or its hint. */
  read(line: Line, isOwn: boolean): void {
    if (this.wrapped && this.readRestOfName(this.wrapped, line)) return;
    const heading = this.match(line);
    this.isSure ||= isOwn && !this.runner.hint?.test(line.text);
    if (!heading || heading.rule.is === 'text') this.readText(line);
    else if (heading.rule.wrapsAt) this.wrapped = { ...heading, lines: 1 };
    else if (heading.rule.is !== 'noise') this.apply(heading, line.text);
  }

  readText({ raw, text, indent }: Line): void {
    const open = this.text;
    if (!open) return;
    open.hasStack &&= !text.startsWith('Caused by');
    // Nothing marks the end of the last report, but what comes after its stack stands further out than it did.
    if (open.hasStack && text !== '' && indent === 0 && open.heading.indent > 0) this.endText();
    else {
      open.hasStack ||= isFrame(text);
      open.body.append(`${raw}\n`);
    }
  }

  endText(): void {
    const open = this.text;
    this.text = null;
    if (!open || open.body.length === 0) return;
    const text = open.body.toString();
    const failure = exceptionFailure('', (open.owners && this.runner.textOf?.(text)) ?? text);
    if (open.owners === null) this.results.noteError(failure, open.heading.groups.suite ?? this.suite);
    for (const owner of open.owners ?? []) this.results.noteFailure(owner, failure);
  }

  end(): void {
    this.endText();
    if (this.isSure) this.results.report();
  }

  private match({ text, indent }: Line): Heading | undefined {
    for (const rule of this.rules) {
      const found = rule.line.exec(text);
      if (!found || (rule.isFallback && this.hasHadText)) continue;
      const groups: Groups = { ...found.groups };
      const position = { section: this.section, indent, isInText: this.text !== null, reports: this.reports };
      if (rule.when?.(position, groups) ?? true) return { rule, groups, indent };
    }
    return undefined;
  }

  private readRestOfName(heading: Heading & { lines: number }, { text, indent }: Line): boolean {
    const { name = '' } = heading.groups;
    if (heading.lines++ < MAX_NAME_LINES && indent >= (heading.rule.wrapsAt ?? 0)) {
      heading.groups.name = `${name} ${text}`;
      return true;
    }
    this.wrapped = null;
    this.apply(heading, name);
    return false;
  }

  private apply(heading: Heading, line: string): void {
    const { rule, groups } = heading;
    const { is } = rule;
    if (is === 'start' || is === 'progress' || is === 'tally' || is === 'count' || is === 'section') {
      this.endText();
      this.section = line;
      this.reports = 0;
      this.suite = groups.suite ?? null;
      if (is === 'start' || is === 'progress') this.results.noteStart(is === 'start');
      else if (is !== 'section') this.results.noteCounts(groups.counts ?? line, is === 'tally');
    } else if (is === 'end' || is === 'text' || is === 'noise') this.endText();
    else if (is === 'error') this.beginText(heading, null);
    else if (rule.text === 'before') this.beginText(heading, []);
    else {
      if (groups.name !== undefined) this.last = this.results.executionOf(groups, this.suite);
      if (!this.last) return;
      this.last.isExtra ||= rule.isExtra === true;
      this.results.noteMention(this.last, is, groups);
      this.readAbout(this.last, heading);
    }
  }

  private readAbout(test: Execution, heading: Heading): void {
    const { is, text } = heading.rule;
    const open = this.text;
    // The output of a test that went well is not worth examining.
    if (open?.owners?.includes(test) && (is === 'passed' || is === 'skipped')) this.text = null;
    else if (open?.owners?.length === 0 && is === 'failed') open.owners.push(test);
    if (text === 'shared' && open?.heading.rule.text === 'shared' && open.body.length === 0) open.owners?.push(test);
    else if (text) this.beginText(heading, [test]);
    else this.endText();
  }

  private beginText(heading: Heading, owners: OpenText['owners']): void {
    this.endText();
    this.reports += 1;
    this.hasHadText ||= !heading.rule.isFallback;
    this.text = { owners, heading, body: new TextEnds(TEXT_AT_EACH_END), hasStack: false };
    if (heading.groups.text) this.text.body.append(`${heading.groups.text}\n`);
  }
}
