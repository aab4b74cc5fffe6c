import { plainText } from '../clean-text.js';
import type { ResultCollector } from '../collector.js';
import { addFragment } from '../ginkgo/fragment.js';
import { SUITE_NODE } from '../ginkgo/name.js';
import { diagnoseOutput } from '../job/diagnoser.js';
import { isOpenShiftOutput, openShiftFailure } from '../log/openshift.js';
import { type Framework, hasFailed, type TestResult } from '../test-result.js';
import { exceptionFailure, isPythonOutput } from './exception.js';
import { ginkgoResult, ginkgoV1Failure, isGinkgoV1Problem } from './ginkgo-case.js';
import { goResults, isGoCase, isGoFailure } from './go-case.js';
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
const NOT_RUN = /^(?:skipped|pending|disabled|notrun|ignored)$/i;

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
  } else if (problem && isGoFailure(testCase, problem)) {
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
  const { status = '', problems, seconds } = testCase;
  // A failure of the whole class, as in its set-up, has no other name.
  const name = testCase.name.trim() || (problems.length > 0 ? (suiteOf(testCase) ?? UNNAMED_CASE) : '');
  const test = { name, suite: suiteOf(testCase), framework: isGoCase(testCase) ? 'go' : 'other' } as const;
  const told = problem ?? problems[0];
  if (!told) {
    if (testCase.isSkipped || NOT_RUN.test(status)) return { ...test, status: 'skipped' };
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
  const failure = isOpenShiftOutput(body) ? openShiftFailure(body) : exceptionFailure(plainText(told.message), body);
  if (testCase.suite?.isOpenShift) failure.warning = true;
  return {
    ...test,
    framework: 'other',
    status: hasFlaked ? 'flaked' : 'failed',
    failure: { ...failure, attempts: retries + 1, durationSeconds: seconds },
    // pytest writes an attempt that will be rerun as a case with no verdict, before the one that has it.
    retriedBy: isPythonOutput(body) ? 'later-pass' : 'any-pass',
  };
}
