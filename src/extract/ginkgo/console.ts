import { isSuiteNode } from '../../model/test.js';
import { cleanName, type ResultCollector } from '../collector.js';
import type { Line, Routine } from '../log/lines.js';
import { failureOf, type TestName, type TestResult } from '../test-result.js';
import { Block } from './block.js';
import { addFragment, type Fragment } from './fragment.js';
import { type Recap, Summary } from './summary.js';
import { flakedByTotals } from './v1-retries.js';
import { parseVerdict, type Verdict } from './verdict.js';

export type SuiteState = 'running' | 'passed' | 'failed' | 'gone';

const DASHES = '-'.repeat(30);
const MARK =
  /^(?:-{30}$|Running Suite: |\[\d+\] |Will run \d|Summarizing \d|Ran \d|SUCCESS! |FAIL! |\d+ Passed \||Ginkgo (?:ran \d|timed out waiting for all)|[SP]{0,9999}•|\{"msg":"PASSED )/;
const DOTS = /^(?:[SP]{0,9999}•(?! (?!SUCCESS!))|SUCCESS! \d)/;
const BANNER = /^Running Suite: (.{0,500}?)( - (?:[A-Za-z]:)?[/\\].*)?$/;
const SUCCINCT_BANNER = /^\[\d+\] (.{1,300}?)(?: \[[^\]]{1,300}\])? - \d+(?:\/\d+)? specs(?: - \d+ \w+)? ?(.*)/;
const COUNTS =
  /(?:^|-- )(\d+) Passed \| (\d+) Failed \|(?: (\d+) Flaked \|)?(?: \d+ Repeated \|)? (\d+) Pending \| (\d+) Skipped/;
const KUBERNETES_PASS = /^\{"msg":"PASSED ((?:[^"\\]|\\.){1,2000})",(?:"total":-?\d+,)?"completed":/;

/** `firstResult` is where its results begin among the file's; `dots` counts the passes that it leaves unnamed. */
type Suite = { name: string | null; isRunning: boolean; firstResult: number; dots: number; passes: number };

/** Ginkgo's console output, versions 1 and 2, at any verbosity. */
export class GinkgoConsole {
  private suite: Suite;
  private isV1 = false;
  private block = new Block();
  private readonly summary = new Summary((recap) => this.addRecap(recap));
  /** The depth of Ginkgo's own lines. Dashes further in belong to a message or a progress report. */
  private margin = Number.POSITIVE_INFINITY;
  private ranLine = '';
  /** Held in case the summary gives its whole name. */
  private fragment: Fragment | null = null;

  constructor(
    private readonly collector: ResultCollector,
    private readonly onSuite: (state: SuiteState) => void,
  ) {
    this.suite = this.newSuite(null, false);
  }

  /** Whether a line stands further in than those of a running suite, and so was printed by one of its specs. */
  isSpecOutput({ indent }: Line): boolean {
    return indent > this.margin && this.suite.isRunning;
  }

  read(line: Line): void {
    if (line.isLogEntry && !this.summary.isInEntry) {
      this.block.read(line);
      return;
    }
    const { text } = line;
    const verdict = text.endsWith(']') ? parseVerdict(text) : null;
    if ((verdict || MARK.test(text)) && !this.isQuoted(line)) {
      if (verdict) this.readVerdict(verdict, line);
      if (verdict || this.readMark(line)) return;
    }
    const mayBeRecap = this.summary.isInEntry || (text.startsWith('[') && !this.isQuoted(line));
    if (!(mayBeRecap && this.summary.claim(text))) this.block.read(line);
  }

  get maySkim(): boolean {
    return this.margin === 0 && !this.summary.isInEntry && this.block.maySkim;
  }

  skim(routine: Routine): void {
    this.block.timeline.skim(routine);
  }

  /** `guess` gives the name that the prose around a paste has for its failure. */
  claimFence({ indent }: Line, guess: () => Fragment['guess']): boolean {
    const isPrinted = indent > this.margin || (this.suite.isRunning && !this.block.verdict);
    if (isPrinted || !(this.block.verdict || this.block.fragment())) return false;
    const held = this.fragment;
    this.endBlock();
    if (this.fragment && this.fragment !== held) this.fragment.guess = guess();
    return true;
  }

  holdFragment(next: Fragment | null): void {
    if (this.fragment) addFragment(this.collector, this.fragment);
    this.fragment = next;
  }

  /** The spec that is running when the test binary's time is up has failed. */
  failRunningSpec(message: string): void {
    const title = this.runningSpec();
    if (!title) return;
    this.add({ ...title, status: 'failed', failure: failureOf({ ...this.block.timeline.failure('failed'), message }) });
    this.block = new Block();
  }

  /** Ends a suite that printed no totals. */
  end(): void {
    const { name, isRunning, firstResult, dots } = this.suite;
    const running = this.runningSpec();
    if (running) this.add({ ...running, status: 'cut-off' });
    if (this.block.mayLackName()) this.block = new Block();
    this.endBlock();
    this.summary.close();
    this.holdFragment(null);
    if (!isRunning) return;
    const passed = dots + this.suite.passes;
    this.collector.addTotals({ id: `${name} ${firstResult} ${passed}`, framework: 'ginkgo', passed, skipped: 0 });
    this.collector.warnings.add('has a Ginkgo suite that stops before its summary, so results may be missing');
    this.collector.unfinished.push({ framework: 'ginkgo', suite: name });
    this.suite = this.newSuite(null, false);
    this.onSuite('gone');
  }

  /** The spec that a verbose run has announced and not yet closed. */
  private runningSpec(): TestName | null {
    const title = this.block.verdict || !this.suite.isRunning ? null : this.block.announced(this.isV1);
    return title && { name: title.name, labels: title.labels, certainty: title.certainty };
  }

  private isQuoted({ indent }: Line): boolean {
    return indent > this.margin && this.block.quotes(indent);
  }

  private readVerdict(verdict: Verdict, { indent }: Line): void {
    this.summary.close();
    if (this.block.verdict) this.endBlock();
    this.margin = indent;
    this.isV1 = verdict.isV1 || (this.isV1 && verdict.status === 'skipped');
    this.block.close(verdict);
  }

  private readMark(line: Line): boolean {
    const { text, indent } = line;
    if (text === DASHES) {
      if (indent > this.margin || this.block.timeline.isInMessage(indent)) return false;
      this.summary.close();
      this.endBlock();
    } else if (DOTS.test(text)) return this.readDots(text);
    else if (text.startsWith('Running Suite: ') || text.startsWith('[')) return this.readBanner(line);
    else if (text.startsWith('{')) this.readKubernetesPass(text);
    else if (text.startsWith('Will run ')) this.endBlock();
    else if (text.startsWith('Ginkgo ran ')) this.end();
    else if (text.startsWith('Ginkgo timed out ')) this.readLostProcess();
    else if (/^(?:Summarizing \d+ Failures?:|Ran \d+ of \d+ Specs)/.test(text)) {
      this.endBlock();
      this.summary.close();
      this.summary.isOpen = text.startsWith('Summarizing');
      this.ranLine = text;
    } else if (/^(?:SUCCESS|FAIL)! -/.test(text) || COUNTS.test(text)) this.readTotals(text);
    else return false;
    return true;
  }

  private readBanner({ text, indent }: Line): boolean {
    const [, name, path] = BANNER.exec(text) ?? [];
    const [, succinctName, dots = ''] = SUCCINCT_BANNER.exec(text) ?? [];
    if (name === undefined && succinctName === undefined) return false;
    this.end();
    this.suite = this.newSuite(cleanName(name ?? succinctName ?? ''), true);
    this.isV1 = name !== undefined && path === undefined;
    this.margin = indent;
    this.collector.hasTestOutput = true;
    this.onSuite('running');
    this.readDots(dots);
    return true;
  }

  /** What follows is each process's output, with the verdict of the Go test that ran the suite. */
  private readLostProcess(): void {
    this.endBlock();
    this.suite.isRunning = true;
    this.onSuite('running');
  }

  /** A quiet run prints `•` for a pass, and a verbose one of version 1 does so below the spec's name. */
  private readDots(text: string): boolean {
    const dots = (/^[•SP]*/.exec(text)?.[0] ?? '').split('•').length - 1;
    const announced = dots > 0 && this.isV1 && !this.block.verdict ? this.block.announced(true) : null;
    if (announced) this.add({ name: announced.name, status: 'passed' });
    if (dots > 0 && this.block.verdict === null && !this.block.timeline.isInMessage(0)) this.block = new Block();
    this.suite.dots += dots;
    if (!this.suite.isRunning || !/SUCCESS! \d/.test(text)) return dots > 0 && !this.block.verdict;
    this.endBlock();
    this.endSuite(text, this.suite.dots + this.suite.passes, 0, 'passed');
    return true;
  }

  /** Kubernetes' own reporter names each pass. */
  private readKubernetesPass(text: string): void {
    const [, name] = KUBERNETES_PASS.exec(text) ?? [];
    if (name && !name.includes('\\u')) this.add({ name: name.replace(/\\(["\\])/g, '$1'), status: 'passed' });
  }

  private readTotals(text: string): void {
    this.endBlock();
    this.summary.close();
    const [, passed = '0', failed = '0', flaked, pending = '0', skipped = '0'] = COUNTS.exec(text) ?? [];
    const results = this.collector.results.slice(this.suite.firstResult);
    if (results.some(({ retriedBy }) => retriedBy === 'later-pass')) {
      // With retries off, a pass of the same name is another spec.
      if (flaked === undefined) for (const result of results) result.retriedBy = undefined;
      const names = flakedByTotals(results, { failed: Number(failed), flaked: Number(flaked ?? 0) });
      for (const name of names) this.add({ name, status: 'passed' });
    }
    const state = text.startsWith('SUCCESS!') ? 'passed' : 'failed';
    const clean = Math.max(Number(passed) - Number(flaked ?? 0), 0);
    this.endSuite(`${this.ranLine} ${text}`, clean, Number(pending) + Number(skipped), state);
  }

  private endSuite(id: string, passed: number, skipped: number, state: SuiteState): void {
    this.collector.addTotals({ id, framework: 'ginkgo', passed, skipped });
    this.suite = this.newSuite(null, false);
    this.margin = Number.POSITIVE_INFINITY;
    this.onSuite(state);
  }

  private endBlock(): void {
    const { block } = this;
    this.block = new Block();
    const result = block.result(this.isV1);
    const { name, failure } = result ?? {};
    if (result?.status === 'passed' && !isSuiteNode(name ?? '')) this.suite.passes += 1;
    if (result && name && (failure || !name.includes('] Autogenerated ReportAfterSuite')))
      this.add({ ...result, name });
    const fragment = failure && !name ? { title: { name: '' }, failure } : block.fragment();
    if (fragment) this.holdFragment(fragment);
  }

  private addRecap(recap: Recap): void {
    const failure = this.fragment?.failure;
    const isSamePlace = failure?.location && failure.location === recap.failure?.location;
    this.add(isSamePlace ? { ...recap, failure } : recap);
    if (isSamePlace) this.fragment = null;
  }

  private add(result: Omit<TestResult, 'suite' | 'framework'>): void {
    // Not a spread: V8 takes microseconds to add a key to a copy, and this runs for every spec.
    this.collector.add(Object.assign(result, { suite: this.suite.name, framework: 'ginkgo' as const }));
  }

  private newSuite(name: string | null, isRunning: boolean): Suite {
    return { name, isRunning, firstResult: this.collector.results.length, dots: 0, passes: 0 };
  }
}
