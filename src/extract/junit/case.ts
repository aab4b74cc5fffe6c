import { plainText } from '../clean-text.js';
import type { ResultCollector } from '../collector.js';
import { exceptionFailure } from '../exception.js';
import { addFragment } from '../ginkgo/fragment.js';
import { SUITE_NODE } from '../ginkgo/name.js';
import { diagnoseOutput } from '../job/diagnoser.js';
import { isOpenShiftOutput, openShiftFailure } from '../log/openshift.js';
import { withoutMochaHook } from '../runners/mocha.js';
import { type Framework, hasFailed, type TestResult } from '../test-result.js';
import { ginkgoResult, ginkgoV1Failure, isGinkgoV1Problem } from './ginkgo-case.js';
import { goResults, isGoCase, isGoFailure } from './go-case.js';
import { failureInOutput, isSilent } from './silent-case.js';
import { addStep, type StepWriter, writerOfCase } from './steps.js';
import type { SystemErr } from './system-err.js';

/** A `<failure>`, an `<error>`, or one of Surefire's `<flakyFailure>` and `<rerunFailure>`. */
export type Problem = { tag: string; type: string; message: string; body: string };

export type JUnitSuite = {
  name: string;
  writer?: StepWriter;
  /** Written by `openshift-tests`. */
  isOpenShift: boolean;
  framework?: Framework;
  isDryRun?: boolean;
  isParallel?: boolean;
  /** Where its results begin among the file's. */
  firstResult: number;
  /** Set if Ginkgo says that it failed, and empty if it does not say why. */
  failureReason?: string;
};

export type JUnitCase = {
  name: string;
  className: string;
  suite?: JUnitSuite;
  status?: string;
  /** GoogleTest's word on whether it ran. */
  result?: string;
  /** What it printed, if its failure says nothing. */
  output?: string;
  seconds: number | null;
  problems: Problem[];
  isSkipped?: boolean;
  /** The file ended inside it, so the lack of a failure proves nothing. */
  isCutOff?: boolean;
  systemErr?: ReturnType<SystemErr['end']>;
};

const GINKGO_NAME = new RegExp(`^\\[(?:It|${SUITE_NODE})\\](?: |$)`);
const GINKGO_BODY = /^\[(?:FAILED|PANICKED|TIMEDOUT)\] /;

/** What gotestsum and go-junit-report call a package that failed outside any test. */
const GO_PACKAGE_CASE = /^(?:TestMain|Failure|\[(?:build|setup) failed\])$/;
const UNNAMED_CASE = '[unnamed test case]';
const NOT_RUN = /^(?:skipped|pending|disabled|notrun|ignored|suppressed)$/i;
const OPENSHIFT_NAME = /^\[(?:sig-|bz-|Jira:|Monitor:)/;
/** Gradle's name for a method without parameters, which no other test of its class can have. */
const GRADLE_METHOD = /\w\(\)$/;

export function isGinkgoCase({ name, suite, problems }: JUnitCase): boolean {
  return suite?.framework === 'ginkgo' || GINKGO_NAME.test(name) || problems.some(({ body }) => GINKGO_BODY.test(body));
}

/** Adds what one test case says, in the manner of the tool that wrote it. */
export function addCase(collector: ResultCollector, testCase: JUnitCase): void {
  const { name, suite, problems } = testCase;
  const problem = problems.find(({ tag }) => tag === 'failure' || tag === 'error');
  // Not a spread: V8 takes microseconds to add a key to a copy, and this runs for every test.
  const add = (result: TestResult): void => collector.add(Object.assign(result, { section: suite?.name }));
  const writer = writerOfCase(testCase);
  if (writer) addStep(collector, writer, name, problem);
  else if (problem && isGoPackage(name, problem)) {
    const goPackage = suiteOf(testCase) ?? name;
    const found = diagnoseOutput(`${problem.message}\n${problem.body}`, goPackage);
    collector.addDiagnosis(found);
    collector.addOwnError({ ...found, goPackage });
  } else if (isGinkgoCase(testCase)) {
    const result = ginkgoResult(testCase, problem);
    if (result?.name === '' && result.failure) addFragment(collector, { title: { name: '' }, failure: result.failure });
    else if (result) add(result);
  } else if (problem && !testCase.output && isGoFailure(testCase, problem)) {
    const results = goResults(testCase, problem, suiteOf(testCase));
    results.forEach(add);
    if (!results.some(hasFailed)) collector.addDiagnosis(diagnoseOutput(problem.body, name));
  } else add(plainResult(testCase, problem));
}

function isGoPackage(name: string, problem: Problem): boolean {
  return GO_PACKAGE_CASE.test(name) && !problem.body.includes(`--- FAIL: ${name} `);
}

function suiteOf({ className, suite }: JUnitCase): string | null {
  // go-junit-report's class is only the last element of the package.
  if (suite?.name.endsWith(`/${className}`)) return suite.name;
  return className || suite?.name || null;
}

function plainResult(testCase: JUnitCase, problem?: Problem): TestResult {
  const { status = '', result = '', problems, seconds, output } = testCase;
  // A failure of the whole class, as in its set-up, has no other name.
  const printed = testCase.name.trim() || (problems.length > 0 ? (suiteOf(testCase) ?? UNNAMED_CASE) : '');
  const { name } = withoutMochaHook(printed);
  const suite = suiteOf(testCase);
  // mocha-junit-reporter repeats the title as the class.
  const test = {
    name,
    suite: name === printed || !suite ? suite : withoutMochaHook(suite).name,
    framework: isGoCase(testCase) ? 'go' : 'other',
  } as const;
  const told = problem ?? problems[0];
  // Catch2 and Node mark as skipped a test that is allowed to fail. One that skips after it has failed is `completed`.
  const mayFail = problem?.tag === 'failure' && testCase.isSkipped && result !== 'completed';
  if (!told || mayFail) {
    if (testCase.isSkipped || NOT_RUN.test(status) || NOT_RUN.test(result)) return { ...test, status: 'skipped' };
    if (/^(?:fail|error)/i.test(status)) return { ...test, status: 'failed' };
    return { ...test, status: testCase.isCutOff ? 'cut-off' : 'passed' };
  }
  const body = plainText(told.body);
  if (isGinkgoV1Problem(told)) {
    const failure = { ...ginkgoV1Failure(body), durationSeconds: seconds };
    const title = /^(?:Before|After)Suite$/.test(name) ? `[${name}]` : name;
    return { ...test, name: title, framework: 'ginkgo', status: 'failed', failure, retriedBy: 'later-pass' };
  }
  const hasFlaked = !problem && told.tag.startsWith('flaky') && !testCase.isCutOff;
  const retries = problems.filter(({ tag }) => /^(?:flaky|rerun)/.test(tag)).length;
  const failure = isOpenShiftOutput(body)
    ? openShiftFailure(body)
    : output && isSilent(told)
      ? failureInOutput(name, told, output)
      : exceptionFailure(plainText(told.message || (body.trim() === '' ? told.type : '')), body);
  if (testCase.suite?.isOpenShift) failure.warning = true;
  return {
    ...test,
    framework: 'other',
    status: hasFlaked ? 'flaked' : 'failed',
    failure: { ...failure, attempts: Math.max(retries + 1, failure.attempts), durationSeconds: seconds },
    retriedBy: retriesOf(testCase, body),
  };
}

/** Few writers give each attempt a case. For the rest, a namesake is a row of a table or the test in another browser. */
function retriesOf(testCase: JUnitCase, body: string): TestResult['retriedBy'] {
  const { name, suite } = testCase;
  if (suite?.isOpenShift || OPENSHIFT_NAME.test(name) || isOpenShiftOutput(body) || suite?.framework === 'go')
    return 'any-pass';
  return GRADLE_METHOD.test(name) && suite?.name === testCase.className && /\.(?:java|kt|groovy|scala):\d/.test(body)
    ? 'later-pass'
    : undefined;
}
