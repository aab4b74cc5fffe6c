import { timeIn } from '../extract/ginkgo/clues.js';
import { hasNodeMarker, parseTitle } from '../extract/ginkgo/name.js';
import { field, listField, numberField, textField } from '../extract/json-fields.js';
import { Refusal } from '../extract/limits.js';
import { withoutPrefix } from '../extract/log/lines.js';
import { type Instant, SECOND } from '../model/time.js';
import { type Entry, entryAt } from './entry.js';
import { stampOf } from './formats/index.js';
import { isSystemNamespace } from './names.js';
import type { Page } from './pages.js';

/** One spec's turn, passed or failed. Times are NaN where nothing tells them. */
export type SpecRun = {
  name: string;
  start: Instant;
  end: Instant;
  hasFailed: boolean;
  /** Null if unknown. */
  process: number | null;
  /** Those that it says it created, or else those that it is the first to name. */
  namespaces: string[];
  /** Its block in a build log. Absent if only a report tells of it. */
  output?: { file: string; firstLine: number; lastLine: number };
  steps: Entry[];
  /** Where Ginkgo tells of its failures, and of the start of its clean-up. */
  failures: Entry[];
  teardowns: Entry[];
  /** The text of its failure, line by line. */
  message: Entry[];
};

const NAMESPACE = /[Nn]amespaces?\\?"?(?:[:=] ?| )\\?["']?([a-z0-9]{1,40}(?:-[a-z0-9]{1,40}){1,10})(?![\w-])/g;
const CREATED = /\b(?:[Cc]reat\w+|Building|Using|Destroying) (?:\w+ ){0,2}[Nn]amespace/;
const LOCATION = /^\S+\.go:\d+$/;
const MAX_SPECS = 5000;
const MAX_LINES_OF_A_KIND = 60;
const MAX_NAMESPACES = 8;
/** A report is parsed whole. It only adds the specs that a log does not show. */
const MAX_REPORT_BYTES = 8 * 1024 * 1024;

export function namespacesIn(text: string): string[] {
  return [...text.matchAll(NAMESPACE)].flatMap(([, name = '']) => (isSystemNamespace(name) ? [] : [name]));
}

/** The text of one spec, between two rows of dashes. */
class Block {
  private readonly lines = { steps: [], failures: [], teardowns: [], message: [] } as Record<
    'steps' | 'failures' | 'teardowns' | 'message',
    Entry[]
  >;
  private readonly created = new Set<string>();
  private readonly named = new Set<string>();
  private name = '';
  private previous = '';
  private first = Number.NaN;
  private last = Number.NaN;
  private seconds = 0;
  private hasFailed = false;
  private isInMessage = false;

  constructor(
    private readonly file: string,
    private readonly firstLine: number,
    private readonly near: Instant,
  ) {}

  read(line: string, text: string, page: Page, index: number): void {
    const isMark = /^(?:STEP:|\[(?:FAILED|PANICKED|TIMEDOUT)\]|In \[|> Enter \[)/.test(text);
    const time =
      (isMark ? timeIn(text.slice(-40)) : this.isInMessage ? null : stampOf(line, this.near)?.time) ?? Number.NaN;
    if (time) [this.first, this.last] = [this.first || time, time];
    const keep = (entries: Entry[]): void => {
      if (entries.length >= MAX_LINES_OF_A_KIND) entries.splice(MAX_LINES_OF_A_KIND / 2, 1);
      entries.push({ ...entryAt(this.file, page, index, this.near), time });
    };
    if (text.startsWith('•')) {
      this.hasFailed = /FAILED|PANICKED|TIMEDOUT|Failure|Panic/.test(text);
      this.seconds = Number(/([\d.]+) seconds\]/.exec(text)?.[1] ?? 0);
    } else if (LOCATION.test(text) && this.previous && (!this.name || hasNodeMarker(this.previous))) {
      this.name = parseTitle([this.previous.slice(0, 2000)], { hasLabels: true, isMarked: true }).name;
    } else if (text.startsWith('STEP:')) keep(this.lines.steps);
    else if (/^> Enter \[(?:\w*After|DeferCleanup)/.test(text)) keep(this.lines.teardowns);
    else if (isMark && !text.startsWith('>')) {
      this.isInMessage = !time && !text.startsWith('In [');
      if (time) keep(this.lines.failures);
    }
    if (this.isInMessage) keep(this.lines.message);
    else if (text.includes('amespace') && this.named.size < 100) {
      for (const name of namespacesIn(text)) (CREATED.test(text) ? this.created : this.named).add(name);
    }
    this.previous = text;
  }

  /** `seen` holds the namespaces that earlier blocks named, and gains this one's. */
  end(lastLine: number, seen: Set<string>): SpecRun | null {
    const { name, hasFailed, file, firstLine } = this;
    const fresh = [...this.named].filter((namespace) => !seen.has(namespace));
    const namespaces = (this.created.size > 0 ? [...this.created] : fresh).slice(0, MAX_NAMESPACES);
    for (const namespace of [...namespaces, ...fresh]) seen.add(namespace);
    if (!name && this.lines.failures.length === 0) return null;
    const [start, end] = [this.first, Math.max(this.last, this.first + this.seconds * SECOND)];
    const output = { file, firstLine, lastLine };
    return { name, start, end, hasFailed, process: null, namespaces, output, ...this.lines };
  }
}

/** Adds the specs of a build log to `specs`. */
export async function readOutput(
  file: string,
  pages: AsyncIterable<Page>,
  near: Instant,
  specs: SpecRun[],
): Promise<void> {
  const seen = new Set<string>();
  let block = new Block(file, 1, near);
  let lineNumber = 0;
  let isParallel = false;
  const endBlock = (): void => {
    const spec = block.end(lineNumber, seen);
    if (spec && (specs.length < MAX_SPECS || spec.hasFailed)) {
      // OpenShift's log repeats that of a failed step.
      const isRepeat = specs.some(({ name, start }) => name === spec.name && start === spec.start);
      if (!isRepeat && specs.length < 2 * MAX_SPECS) specs.push({ ...spec, process: isParallel ? null : 1 });
    }
    block = new Block(file, lineNumber + 1, near);
  };
  for await (const page of pages) {
    for (let index = 0; index < page.length; index++) {
      const line = page.line(index);
      const text = withoutPrefix(line).trimStart();
      lineNumber = page.firstLine + index;
      if (text === '-'.repeat(30) || text.startsWith('Summarizing ')) endBlock();
      else if (text.startsWith('Running Suite: ')) isParallel = false;
      else if (text.startsWith('Running in parallel across')) isParallel = true;
      else block.read(line, text, page, index);
    }
  }
  endBlock();
}

/** Adds what Ginkgo's JSON report knows: exact times, processes, and the specs that passed in silence. */
export async function readReport(bytes: AsyncIterable<Uint8Array>, specs: SpecRun[]): Promise<void> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of bytes) {
    size += chunk.length;
    if (size > MAX_REPORT_BYTES) throw new Refusal(`it is larger than ${MAX_REPORT_BYTES / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  let suites: unknown;
  try {
    suites = JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
  } catch {
    throw new Refusal('it is not valid JSON');
  }
  for (const report of Array.isArray(suites) ? suites.flatMap((suite) => listField(suite, 'SpecReports')) : []) {
    const [start = 0, end = 0] = ['StartTime', 'EndTime'].map((key) => Date.parse(textField(report, key)));
    const state = textField(report, 'State');
    if (field(report, 'LeafNodeType') !== 'It' || !(start > 0 && end > 0) || /skipped|pending/.test(state)) continue;
    const name = [...listField(report, 'ContainerHierarchyTexts'), textField(report, 'LeafNodeText')].join(' ').trim();
    const known = { name, start, end, hasFailed: state !== 'passed', process: numberField(report, 'ParallelProcess') };
    const created = textField(report, 'CapturedGinkgoWriterOutput')
      .split('\n')
      .filter((line) => CREATED.test(line));
    const namespaces = [...new Set(created.flatMap(namespacesIn))].slice(0, MAX_NAMESPACES);
    const logged = specs.find((spec) => spec.name === name && !(spec.start < start - SECOND || spec.start > end));
    if (logged) Object.assign(logged, known, namespaces.length > 0 && { namespaces });
    else if (specs.length < MAX_SPECS)
      specs.push({ ...known, namespaces, steps: [], failures: [], teardowns: [], message: [] });
  }
}
