import { groupBy } from '../../model/group-by.js';
import { detach } from '../clean-text.js';
import type { ResultCollector } from '../collector.js';
import { exceptionFailure } from '../exception.js';
import { MAX_MESSAGE } from '../limits.js';
import { cleanMessage } from '../message.js';
import { addUp, readTally } from '../runners/tally.js';
import { type Failure, failureOf, type Status } from '../test-result.js';
import { TextEnds } from '../text-ends.js';
import type { RunnerOutput } from './kind.js';
import type { Line } from './lines.js';

const HEADING = /^={2,200} (.{1,300}?) ={2,200}$/;
const TOTALS =
  /^(?:\d+ [a-z]+(?: [a-z]+)?, ){0,9}\d+ (?:passed|failed|errors?|skipped|deselected|xfailed|xpassed|warnings?|rerun) in [\d.]+ ?s/;
const REPORT_TITLE =
  /^_{1,200} (?!_ |coverage: )(?:ERROR at (setup|teardown) of |(ERROR collecting ))?(.{1,1000}?) _{1,200}$/;
/** A doctest's report is marked as one, and a subtest's adds its message or parameters to its test's title. */
const TITLE_EXTRAS = /^\[doctest\] |(?<=^[\w.]{1,500}(?:\[.{0,500}?\])?) [[(].*[\])]$/g;
const TEST_TITLE = /^[\w.]+(?:\[.*\])?$/;
const WORKER = /^\[gw\d+\] \w+ -- Python /;
const SUBTEST = /^SUBFAIL(?:ED)?(?:[[(].{0,500}?[\])])? (?=\S{1,500}\.py::)/;
const CAPTURED = /^-{2,200} (?:Captured |generated |coverage:)/;
const WORD = '(PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS|RERUN)';
const VERDICT = `${WORD}(?: \\(.*\\))?(?: +\\[[\\d /%]+\\])?$`;
const NODE_ID = /(\S{1,500}\.py(?:::[\w.]{1,300}){0,5}(?:\[.{0,1000}?\])?)/.source;
/** `-v` prints the verdict after the test; pytest-xdist and the short summary print it first. */
const VERDICT_LAST = new RegExp(`^${NODE_ID}(?: <- \\S+)?(?: ${VERDICT}| |$)`);
const VERDICT_FIRST = new RegExp(`^(?:\\[gw\\d+\\] (?:\\[[\\d /%]+\\] )?)?${WORD} ${NODE_ID}(?: - (.*))?$`);
/** With `-s` or live logging, the test's output comes between its name and its verdict. */
const LONE_VERDICT = new RegExp(`^${VERDICT}`);
const STATUSES: Record<string, Status> = { PASSED: 'passed', XPASS: 'passed', SKIPPED: 'skipped', XFAIL: 'skipped' };

/** `title` is how the report of a failure is headed: `TestCart.test_total[empty]`. */
type Test = { name: string; suite: string | null; title: string };
type Mention = { test: Test; words: Set<string>; summary: string };

const saysFailed = ({ words }: Mention): boolean => words.has('FAILED') || words.has('ERROR');

/** pytest's console. Tests get the names and classes of its JUnit, so that both files of a run agree. */
export class PytestConsole implements RunnerOutput {
  private part: 'progress' | 'reports' | 'other' | null = null;
  private readonly mentions = new Map<string, Mention>();
  private running: string | null = null;
  private failedLines = 0;
  private report: { title: string; body: TextEnds; isOpen: boolean; isTeardown: boolean } | null = null;
  /** By title, which several files may share. They come in the order of the summary. */
  private readonly failures = new Map<string, Failure[]>();
  /** These are printed first, but matter less than a failure of the test itself. */
  private readonly teardowns: [title: string, failure: Failure][] = [];

  constructor(private readonly collector: ResultCollector) {}

  get isBusy(): boolean {
    return this.part !== null;
  }

  claim({ raw, text, indent, isLogEntry }: Line): boolean {
    if (isLogEntry && !this.report) return false;
    const heading = text.startsWith('==') ? HEADING.exec(text)?.[1] : undefined;
    if (heading !== undefined && this.readHeading(heading)) return true;
    // A paste may begin anywhere.
    if (!this.part && !(text.startsWith('FAILED ') || (text.startsWith('___') && /[ .]test/.test(text)))) return false;
    if (this.readReportTitle(text)) return true;
    if (indent === 0 && (text.startsWith('```') || TOTALS.test(text))) {
      if (!TOTALS.test(text)) this.end();
      return this.readHeading(text);
    }
    const verdict = text.replace(SUBTEST, 'FAILED ');
    if (this.report && !VERDICT_FIRST.test(verdict)) {
      this.report.isOpen &&= !CAPTURED.test(text) && heading === undefined;
      if (this.report.isOpen && !WORKER.test(text)) this.report.body.append(`${raw}\n`);
      return true;
    }
    return this.readVerdict(verdict);
  }

  end(tally?: ReturnType<typeof addUp>): void {
    this.endReport();
    for (const [title, failure] of this.teardowns.splice(0)) this.keep(title, failure);
    const mentions = [...this.mentions.values()];
    const reports = [...this.failures.values()].flat().length;
    this.failByReports(mentions);
    const { failed: counted = 0, skipped = 0 } = tally ?? {};
    // A verdict may be lost in a test's output, but if all were counted then none was cut off.
    const haveEnded = tally !== undefined && tally.passed + counted + skipped >= mentions.length;
    for (const mention of mentions) if (mention.words.size > 0 || !haveEnded) this.add(mention);
    const listed = new Set(mentions.map(({ test }) => test.title));
    let failed = mentions.filter(saysFailed).length;
    const hasList = failed > 0;
    for (const [title, [failure]] of this.failures) {
      // A plugin or a test may print a line like the title of a report.
      const isStray = (tally && failed >= counted) || (hasList && !TEST_TITLE.test(title));
      if (listed.has(title) || isStray) continue;
      const name = /^(?:\w+\.)*(.*)/s.exec(title)?.[1] ?? title;
      this.collector.add({ name, suite: null, framework: 'other', status: 'failed', failure });
      failed += 1;
    }
    const headings = Math.max(reports, this.failedLines, failed);
    if (tally) this.collector.checkTally('pytest', counted, { tests: failed, headings });
    this.failedLines = 0;
    this.mentions.clear();
    this.failures.clear();
    this.part = this.running = null;
  }

  /** With `-s`, a test's output may run into its verdict. Its report then shows that it failed. */
  private failByReports(mentions: Mention[]): void {
    const byTitle = groupBy(mentions, ({ test }) => test.title);
    for (const [title, reports] of this.failures) {
      const namesakes = byTitle.get(title) ?? [];
      const missing = reports.length - namesakes.filter(saysFailed).length;
      const unsure = namesakes.filter(({ words }) => words.size === 0 || namesakes.length === 1);
      if (unsure.length <= missing) for (const { words } of unsure) words.add('FAILED');
      else if (missing === reports.length) for (const mention of unsure) mention.test.title = '';
    }
  }

  private readHeading(heading: string): boolean {
    if (TOTALS.test(heading)) {
      const tally = addUp([readTally(heading)]);
      this.endReport();
      // A test whose teardown alone fails is counted as a pass too.
      const passed = Math.max(tally.passed - this.teardowns.filter(([title]) => !this.failures.has(title)).length, 0);
      this.end(tally);
      this.collector.addTotals({
        id: heading,
        framework: 'other',
        passed,
        skipped: tally.skipped,
      });
    } else if (heading === 'test session starts') {
      this.end();
      this.part = 'progress';
      this.collector.hasTestOutput = true;
    } else if (heading === 'FAILURES' || heading === 'ERRORS') {
      this.endReport();
      this.part = 'reports';
    } else if (
      /^(?:short test summary info|warnings summary|PASSES|XFAILURES|rerun test summary|slowest )/.test(heading)
    ) {
      this.endReport();
      this.part = 'other';
    } else return false;
    return true;
  }

  private readReportTitle(text: string): boolean {
    const [, phase, collecting, title] = (text.startsWith('_') && REPORT_TITLE.exec(text)) || [];
    if (title === undefined || this.part === 'progress' || this.part === 'other') return false;
    this.endReport();
    this.part = 'reports';
    this.report = {
      title: collecting ? this.note(title, 'ERROR').test.title : title.replace(TITLE_EXTRAS, ''),
      body: new TextEnds(),
      isOpen: true,
      isTeardown: phase === 'teardown',
    };
    return true;
  }

  private readVerdict(text: string): boolean {
    const [, word, id, summary = ''] = VERDICT_FIRST.exec(text) ?? [];
    if (word && id) {
      this.note(id, word).summary ||= detach(summary.slice(0, 1000));
      return true;
    }
    if (this.part !== 'progress') return false;
    const [, started, verdict = LONE_VERDICT.exec(text)?.[1]] = VERDICT_LAST.exec(text) ?? [];
    if (started?.includes('::')) this.running = started;
    if (this.running === null) return false;
    this.note(this.running, verdict);
    if (verdict) this.running = null;
    return verdict !== undefined;
  }

  private note(id: string, word?: string): Mention {
    this.collector.refuseBeyondLimit(this.mentions.size);
    const mention = this.mentions.get(id) ?? { test: testOf(detach(id)), words: new Set(), summary: '' };
    if (!this.mentions.has(id)) this.mentions.set(detach(id), mention);
    if (word) mention.words.add(word);
    if (word === 'FAILED' || word === 'ERROR') this.failedLines += 1;
    return mention;
  }

  private endReport(): void {
    if (!this.report) return;
    const { title, body, isTeardown } = this.report;
    this.report = null;
    this.collector.refuseBeyondFailures(this.failures.size + this.teardowns.length);
    const failure = exceptionFailure('', body.toString());
    const kept = { ...failure, message: cleanMessage(failure.message, MAX_MESSAGE) };
    if (isTeardown) this.teardowns.push([detach(title), kept]);
    else this.keep(title, kept);
  }

  private keep(title: string, failure: Failure): void {
    const namesakes = this.failures.get(title) ?? [];
    namesakes.push(failure);
    this.failures.set(detach(title), namesakes);
  }

  private add(mention: Mention): void {
    const {
      test: { name, suite, title },
      words,
      summary,
    } = mention;
    const test = { name, suite, framework: 'other' } as const;
    const attempts = words.has('RERUN') ? 2 : 1;
    if (saysFailed(mention)) {
      const failure = this.failures.get(title)?.shift() ?? failureOf({ message: summary });
      this.collector.add({ ...test, status: 'failed', failure: { ...failure, attempts } });
    } else if (words.has('RERUN') && words.has('PASSED')) {
      this.collector.add({ ...test, status: 'flaked', failure: failureOf({ attempts }) });
    } else this.collector.add({ ...test, status: STATUSES[[...words].at(-1) ?? ''] ?? 'cut-off' });
  }
}

/** `tests/test_cart.py::TestCart::test_total[a::b]`. A file alone is one that could not be collected. */
function testOf(id: string): Test {
  const [, address = '', parameters = ''] = /^([^[]*)(.*)/s.exec(id) ?? [];
  const [file = '', ...names] = address.split('::');
  const module = file.replace(/^(?:\.\.?\/)+|\.py$/g, '').replaceAll('/', '.');
  if (names.length === 0) return { name: module, suite: 'pytest', title: file };
  const suite = [module, ...names.slice(0, -1)].join('.');
  return { name: names.at(-1) + parameters, suite, title: names.join('.') + parameters };
}
