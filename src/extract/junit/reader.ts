import { decodeXML } from 'entities/decode';
import { detach } from '../clean-text.js';
import type { ResultCollector } from '../collector.js';
import type { TextReader } from '../test-result.js';
import { TextEnds } from '../text-ends.js';
import { addCase, isGinkgoCase, type JUnitCase, type JUnitSuite, type Problem } from './case.js';
import { isSilent } from './silent-case.js';
import { writerOfSuite } from './steps.js';
import { SystemErr } from './system-err.js';
import { type Attributes, ENCODED_AT_EACH_END, XmlStream } from './xml.js';

const ATTRIBUTES = new Set(['name', 'classname', 'status', 'result', 'time', 'type', 'message', 'value']);
const PROBLEM = /^(?:failure|error|(?:flaky|rerun)(?:Failure|Error))$/;
const OPENSHIFT_SUITE = /^(?:openshift-tests|Cluster upgrade$)/;
const OPENSHIFT_FILE = /(?:^|\/)e2e-monitor-tests_[^/]*$/;
const MAX_PROBLEMS = 10;
const MAX_SUITE_DEPTH = 50;

/** JUnit XML, one test case at a time. */
export class JUnitReader implements TextReader {
  private readonly xml = new XmlStream(this, ATTRIBUTES);
  private readonly suites: JUnitSuite[] = [];
  private openElements = 0;
  private testCase: JUnitCase | null = null;
  private problem: { problem: Problem; body: TextEnds; isInOutput: boolean } | null = null;
  private systemErr: SystemErr | null = null;
  /** What the open case has printed, or the suite after it. */
  private output: TextEnds | null = null;
  private isInOutput = false;
  /** A case whose failure says nothing. Bazel gives a suite one case, and puts its output after it. */
  private silentCase: JUnitCase | null = null;
  private isMalformed = false;
  private endsInReturn = false;

  constructor(
    private readonly collector: ResultCollector,
    private readonly fileName: string,
  ) {}

  write(text: string): void {
    // XML reads CR and CRLF as LF, and a piece may end between the two.
    this.xml.write((this.endsInReturn ? text.replace(/^\n/, '') : text).replace(/\r\n?/g, '\n'));
    if (text !== '') this.endsInReturn = text.endsWith('\r');
  }

  end(): void {
    this.xml.end();
    do this.endSuite();
    while (this.suites.length > 0);
    if (this.isMalformed || this.openElements !== 0) {
      this.collector.warnOfLoss('is XML that is cut off or malformed, so results may be missing');
    }
  }

  open(tag: string, attributes: Attributes): void {
    this.openElements += 1;
    const { name = '', classname = '', status, result, time = '', type = '', message = '', value = '' } = attributes;
    if (tag === 'testcase') {
      this.endCase(false);
      this.endSilentCase();
      const seconds = Number.parseFloat(time.replaceAll(',', ''));
      const suite = this.suites.at(-1);
      this.testCase = {
        name,
        className: classname,
        suite,
        status,
        result,
        seconds: seconds >= 0 && seconds < 1e9 ? seconds : null,
        problems: [],
      };
    } else if (tag === 'testsuite') {
      this.endCase(false);
      this.endSilentCase();
      const isOpenShift = OPENSHIFT_SUITE.test(name) || OPENSHIFT_FILE.test(this.fileName);
      const writer = writerOfSuite(name, this.fileName);
      const suite = { name: detach(name), writer, isOpenShift, firstResult: this.collector.results.length };
      this.collector.hasTestOutput ||= suite.writer === undefined;
      if (this.suites.push(suite) > MAX_SUITE_DEPTH) this.suites.shift();
    } else if (!this.testCase) {
      if (tag === 'property') this.readProperty(name, value);
      this.isInOutput = this.silentCase !== null && tag.startsWith('system-');
    } else if (this.problem) this.problem.isInOutput = tag.startsWith('system-');
    else if (PROBLEM.test(tag)) {
      this.problem = {
        problem: { tag, type, message, body: '' },
        body: new TextEnds(ENCODED_AT_EACH_END),
        isInOutput: false,
      };
    } else if (tag === 'skipped') this.testCase.isSkipped = true;
    else if (tag === 'system-err' && isGinkgoCase(this.testCase) && !this.testCase.isSkipped) {
      this.systemErr = new SystemErr(this.testCase.problems.length > 0);
    } else this.isInOutput = tag.startsWith('system-') && !isGinkgoCase(this.testCase);
  }

  text(encoded: string): void {
    if (this.systemErr) this.systemErr.write(encoded);
    else if (this.problem && !this.problem.isInOutput) this.problem.body.append(encoded);
    else if (this.isInOutput) {
      this.output ??= new TextEnds(ENCODED_AT_EACH_END);
      this.output.append(encoded);
    }
  }

  close(tag: string): void {
    this.openElements -= 1;
    if (this.isInOutput) this.output?.append('\n');
    this.isInOutput = false;
    if (tag === 'testcase') this.endCase(true);
    else if (tag === 'testsuite') {
      this.endSuite();
    } else if (tag === 'system-err' || tag === this.problem?.problem.tag) this.endChild(tag);
  }

  private readProperty(name: string, value: string): void {
    const suite = this.suites.at(-1);
    if (!suite) return;
    if (name === 'go.version') suite.framework = 'go';
    else if (name === 'DryRun') suite.isDryRun = value === 'true';
    else if (name === 'ParallelTotal') suite.isParallel = value !== '1';
    else if (name === 'SpecialSuiteFailureReason' && value !== '') suite.failureReason = value;
    else if (name === 'SuiteSucceeded') {
      suite.framework = 'ginkgo';
      if (value === 'false') suite.failureReason ??= '';
    }
  }

  private endSuite(): void {
    this.endCase(false);
    this.endSilentCase();
    const suite = this.suites.pop();
    if (suite?.failureReason !== undefined) this.collector.addFailedSuite(suite.failureReason, suite.firstResult);
  }

  private endChild(tag?: string): void {
    if (this.testCase && this.systemErr) this.testCase.systemErr = this.systemErr.end();
    this.systemErr = null;
    if (!this.testCase || !this.problem || tag === 'system-err') return;
    const { problem, body } = this.problem;
    const { problems } = this.testCase;
    // The verdict is in `<failure>` or `<error>`, wherever that stands among the reruns.
    if (
      problems.length < MAX_PROBLEMS ||
      (problems.length < 2 * MAX_PROBLEMS && /^(?:failure|error)$/.test(problem.tag))
    ) {
      problems.push({ ...problem, body: decodeXML(body.toString()) });
    }
    this.problem = null;
  }

  private endCase(isClosed: boolean): void {
    if (!this.testCase) return;
    this.isMalformed ||= !isClosed || this.problem !== null;
    this.endChild();
    const { testCase } = this;
    this.testCase = null;
    testCase.isCutOff = !isClosed;
    const [problem] = testCase.problems;
    if (problem && isSilent(problem)) this.silentCase = testCase;
    else addCase(this.collector, testCase);
    const isAlone = testCase.suite?.firstResult === this.collector.results.length;
    if (!this.silentCase || this.output || !isAlone) this.endSilentCase();
  }

  private endSilentCase(): void {
    const { silentCase, output } = this;
    this.silentCase = this.output = null;
    if (silentCase) addCase(this.collector, { ...silentCase, output: decodeXML(output?.toString() ?? '').trim() });
  }
}
