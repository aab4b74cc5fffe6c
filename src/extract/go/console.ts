import type { ResultCollector } from '../collector.js';
import type { SuiteState } from '../ginkgo/console.js';
import { TestProcess } from '../job/own-errors.js';
import type { Line, Routine } from '../log/lines.js';
import type { Status } from '../test-result.js';
import { TextEnds } from '../text-ends.js';
import { type GoLine, type GoVerdict, parseGoLine } from './lines.js';
import { GoPackage, type GoTest, rootOf } from './package.js';
import { Reruns } from './reruns.js';

export const TIMEOUT_PANIC = 'panic: test timed out after ';

const CRASH = /^(?:panic: test timed out after |WARNING: DATA RACE$)/;
/** A verdict that follows output with no line end. */
const TRAILING_VERDICT = /--- (?:PASS|FAIL|SKIP): \S{1,1000} \([\d.]+s\)$/;

const NAMED_ENTRY = /^(Test\S{0,1000}): [^\s:]{1,300}\.go:\d+:(?: |$)/;
const TESTIFY_NAME = /^Test:\s+(Test\S{0,1000})$/;

/** The output of `go test`, plain or verbose, and of gotestsum. */
export class GoConsole {
  private tests: GoPackage;
  private process: TestProcess;
  /** The test to which output now belongs, and its output since it last took over. */
  private owner: GoTest | null = null;
  private output: TextEnds | null = null;
  /** A race reported before the verdict of a test that a quiet run has not named. */
  private unnamed: GoTest | null = null;
  /** The state of a Ginkgo suite whose Go test is yet to be named. */
  private unclaimedSuite: SuiteState | null = null;
  private isInsideSuite = false;
  private readonly reruns = new Reruns();
  /** The depth of Go's own lines. A top-level verdict further in is output of a child process. */
  private margin = Number.POSITIVE_INFINITY;

  constructor(private readonly collector: ResultCollector) {
    this.tests = new GoPackage(collector);
    this.process = new TestProcess(collector);
  }

  get isInsideTest(): boolean {
    return this.isInsideSuite || this.tests.running.size > 0;
  }

  read(line: Line): void {
    this.process.read(line);
    if (line.text.startsWith('Ginkgo ran ')) this.endSuite();
    const parsed = line.isLogEntry ? null : parseGoLine(line.text);
    if (parsed && this.isOwnLine(parsed, line)) {
      this.apply(parsed, line);
      return;
    }
    const trailing = parsed || this.isInsideSuite ? null : this.trailingVerdict(line);
    if (trailing) {
      this.readVerdict(trailing);
      return;
    }
    if (line.text === 'testing: warning: no tests to run') this.reruns.noteEmptyRun();
    if (!line.isLogEntry && CRASH.test(line.text)) this.readCrash(line);
    if (!line.isLogEntry && !this.isInsideSuite) this.findOwner(line);
    if (!this.owner) return;
    this.output ??= new TextEnds();
    this.output.append(`${line.raw}\n`);
  }

  get maySkim(): boolean {
    return this.process.output.maySkim;
  }

  skim(routine: Routine): void {
    this.process.output.skim(routine);
    if (!this.owner) return;
    this.output ??= new TextEnds();
    this.output.append(routine.lines);
  }

  readFence({ indent }: Line): void {
    if (indent === 0 && (this.owner?.status || this.owner?.isKnownByAssertion)) this.handTo(null);
  }

  /** Gives the output that follows to this test, as `=== RUN` and `=== CONT` do. */
  switchTo(name: string): void {
    if (this.owner && (this.owner === this.tests.timeout || (this.owner.name === name && !this.owner.status))) return;
    this.handTo(name === '' ? null : (this.tests.running.get(name) ?? this.tests.start(name)));
  }

  /** Records a verdict. A failed test keeps the output that follows, which is where a quiet run has it. */
  finish(name: string, status: Status, seconds: number | null): GoTest {
    this.handTo(null);
    if (this.unclaimedSuite && !name.includes('/')) this.tests.wrappers.set(name, this.unclaimedSuite);
    this.unclaimedSuite = null;
    const test = this.tests.finish(name, status, seconds);
    if (status !== 'failed') return test;
    if (this.unnamed?.output) this.tests.addOutput(test, this.unnamed.output.toString());
    this.unnamed = null;
    this.owner = test;
    return test;
  }

  /** Records a verdict that is known before the test's output, which may repeat it. */
  recap({ name, status, seconds, goPackage = null, isUnfinished }: GoVerdict): void {
    this.tests.recap = { name, goPackage };
    if (name !== '') Object.assign(this.finish(name, status, seconds), { goPackage, isUnfinished, isRecap: true });
  }

  noteGinkgoSuite(state: SuiteState): void {
    if (state === 'running' && !this.isInsideSuite && this.process.suite) this.endSuite();
    if (state !== 'gone' || this.isInsideSuite) this.process.suite = state;
    this.isInsideSuite = state === 'running';
    const wrapper = this.owner && (!this.owner.status || this.owner.isRecap) ? this.owner : null;
    if (wrapper?.name) this.tests.wrappers.set(rootOf(wrapper.name), state);
    else this.unclaimedSuite = state === 'gone' ? null : state;
    if (this.owner?.status && !wrapper) this.handTo(null);
  }

  end(goPackage: string | null = null, hasFailed = false): void {
    this.handTo(null);
    const { tests } = this;
    this.tests = new GoPackage(this.collector);
    this.unnamed = null;
    this.unclaimedSuite = null;
    this.isInsideSuite = false;
    this.margin = Number.POSITIVE_INFINITY;
    if (goPackage === null && tests.hasUnfinishedTest && !tests.timeout && !tests.recap) {
      this.collector.warnings.add('stops while Go tests are running, so results may be missing');
      this.collector.unfinished.push({ framework: 'go', suite: null });
    }
    tests.report(goPackage);
    // gotestsum lists a package that failed outside any test as a test with no name.
    const failed = hasFailed ? goPackage : tests.recap?.name === '' && goPackage === null && tests.recap.goPackage;
    if (failed) this.process.endPackage(failed, tests.hasFailedTest);
    else if (goPackage === null) this.process.endSuite(false);
    this.process = new TestProcess(this.collector);
  }

  private endSuite(): void {
    this.process.endSuite(true);
    this.process = new TestProcess(this.collector);
  }

  private trailingVerdict({ text, indent }: Line): GoVerdict | null {
    if (!text.endsWith('s)')) return null;
    const [verdict = ''] = TRAILING_VERDICT.exec(text.slice(-1100)) ?? [];
    const parsed = parseGoLine(verdict);
    if (parsed?.type !== 'verdict') return null;
    const before = text.slice(0, -verdict.length);
    // What a test logs is quoted, be it the output of another `go test`.
    if (/^\S+\.go:\d+: |\\n$/.test(before) && indent > 0) return null;
    if (this.tests.running.size > 0) return this.tests.running.has(parsed.name) ? parsed : null;
    const isQuiet = parsed.status === 'failed' && !parsed.name.includes('/');
    return isQuiet && (indent === 0 || !this.owner ? /[^#>*\s-]/ : /\S$/).test(before) ? parsed : null;
  }

  private isOwnLine(parsed: GoLine, { indent }: Line): boolean {
    // Specs may print the output of other Go tests, such as a conformance pod's.
    if (this.isInsideSuite) return (parsed.type === 'package' || parsed.type === 'recap') && indent === 0;
    if (indent <= this.margin) return true;
    if (parsed.type !== 'verdict') return false;
    // gotestsum's GitHub format indents the tests that printed nothing.
    if (parsed.goPackage !== undefined || this.tests.running.has(parsed.name)) return true;
    return parsed.name.includes('/') && rootOf(parsed.name) === rootOf(this.tests.finished.at(-1)?.name ?? '');
  }

  private apply(parsed: GoLine, { text, indent }: Line): void {
    if (parsed.type === 'switch') {
      this.margin = indent;
      this.readSwitch(parsed.verb, parsed.name);
    } else if (parsed.type === 'verdict') {
      if (!parsed.name.includes('/')) this.margin = Math.min(this.margin, indent);
      this.readVerdict(parsed);
    } else if (parsed.type === 'recap') {
      // Each stands alone, so that the specs or the timeout in one are not taken for another's.
      this.end();
      this.recap(parsed);
      if (parsed.status === 'failed' && parsed.name !== '') this.reruns.noteFailure(parsed, parsed.rerun);
    } else if (parsed.type === 'reruns') {
      this.end();
      for (const pass of this.reruns.takePasses(parsed)) this.collector.add(pass);
    } else if (parsed.type === 'package') {
      this.collector.hasTestOutput = true;
      if (text.endsWith('[no tests to run]')) this.reruns.noteEmptyRun();
      this.end(parsed.goPackage, parsed.hasFailed);
    } else {
      if (parsed.type === 'totals') {
        this.collector.addTotals({ id: text, framework: 'go', passed: parsed.passed, skipped: parsed.skipped });
        this.reruns.noteFirstRound(parsed.tests);
        // Whatever follows is another command's output.
        this.end();
      }
      this.handTo(null);
      this.unclaimedSuite = null;
    }
  }

  private readSwitch(verb: string, name: string): void {
    if (this.owner?.isRecap && this.owner.name === name) return;
    if (this.owner === this.tests.timeout) this.handTo(null);
    this.switchTo(name);
    if (this.owner) this.owner.isPaused = verb === 'PAUSE';
    if (verb === 'PAUSE') this.handTo(null);
  }

  private readVerdict({ name, status, seconds, goPackage }: GoVerdict): void {
    const last = this.tests.finished.at(-1);
    const repeatsLast = last?.name === name && last.status === status && !this.tests.running.has(name);
    if (repeatsLast && goPackage !== undefined && last.goPackage === undefined) {
      last.goPackage = goPackage;
      this.handTo(null);
    } else if (!(repeatsLast && last.isRecap)) this.finish(name, status, seconds).goPackage = goPackage;
  }

  /** A paste may lack the line that announces a test, but Go 1.14 names it in each entry, and testify in each report. */
  private findOwner({ text, indent }: Line): void {
    const { owner } = this;
    if (text.startsWith('Test')) {
      const [, logging] = NAMED_ENTRY.exec(text) ?? [];
      if (logging && logging !== owner?.name) this.switchTo(logging);
      const [, asserting] = (owner?.isKnownByAssertion && owner.name === '' && TESTIFY_NAME.exec(text)) || [];
      if (!asserting) return;
      this.owner = this.tests.running.get(asserting) ?? this.tests.start(asserting);
      this.owner.isKnownByAssertion = true;
    } else if (text.startsWith('Error Trace:') && (!owner || (owner.isKnownByAssertion && !owner.status))) {
      const [place] = /[^\s/]{1,300}\.go:\d+/.exec(text) ?? [];
      if (!place) return;
      this.handTo({ name: '', isKnownByAssertion: true });
      // Go's own line, which opens the entry, has gone by or was not pasted.
      this.output = new TextEnds();
      this.output.append(`${' '.repeat(Math.max(indent - 4, 0))}${place}:\n`);
    }
  }

  private readCrash({ text }: Line): void {
    if (text.startsWith(TIMEOUT_PANIC)) {
      this.tests.timeout = { name: '' };
      this.handTo(this.tests.timeout);
    } else if (!this.owner || (this.owner.status && !this.owner.isRecap)) {
      this.unnamed ??= { name: '' };
      this.handTo(this.unnamed);
    }
  }

  private handTo(test: GoTest | null): void {
    if (this.owner && this.output) this.tests.addOutput(this.owner, this.output.toString());
    this.owner = test;
    this.output = null;
  }
}
