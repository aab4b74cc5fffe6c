import type { Counts, Extraction, FailedStep, JobError, TestFailure } from '../model/results.js';
import { isSuiteNode, type TestRef } from '../model/test.js';
import { withNamesOfReports } from './console-names.js';
import { foldSources } from './fold.js';
import { decisiveOf, Rank } from './job/diagnosis.js';
import { unaccountedError } from './job/own-errors.js';
import { inPackage } from './location.js';
import { type Diagnosis, type FileResults, failureOf, hasFailed, type Status, type TestResult } from './test-result.js';

/** Structured files name a test most surely, and a log has the order of execution. */
const SOURCE_ORDER = ['ginkgo-report', 'junit', 'log'];
const MAX_WARNINGS = 20;
/** In the warning about a tally that differs from what was read. */
export const MISCOUNT = "does not bear out its runner's tally";

/** One result a test from all the files of a run, whatever their order. */
export function mergeResults(files: FileResults[], { expectsTests = true } = {}): Extraction {
  const sources = withNamesOfReports(inFixedOrder(files));
  const miscounts = miscountsOf(sources);
  const failedStep = failedStepOf(sources);
  const hasTests = failedStep?.phase !== 'pre';
  const results = foldSources(sources.flatMap((file) => (hasTests ? file.results : failuresOfSetUp(file)))).filter(
    (each) => !isEchoOfLostProcess(each),
  );
  const failures = inOrderOfExecution(results.filter(hasFailed).map(toTestFailure), sources);
  const having = (wanted: Status): TestRef[] =>
    results.filter(({ status }) => status === wanted).map(({ name, suite }) => ({ name, suite }));
  const isUnexplained =
    sources.some(({ diagnosis }) => diagnosis?.provesFailure) && failures.every(({ status }) => status === 'flaked');
  const ownErrors = failures.length > 0 ? sources.flatMap((file) => file.ownErrors) : [];
  const jobError = unaccountedError(ownErrors, failures) ?? (isUnexplained ? explainFailedRun(sources) : null);
  return {
    failures,
    nameless: sources
      .flatMap((file) => file.nameless)
      .map((failure) => toTestFailure({ name: '', suite: null, status: 'failed', framework: 'ginkgo', failure }))
      .map((failure) => ({ ...failure, name: null })),
    passed: having('passed'),
    skipped: having('skipped'),
    cutOff: having('cut-off'),
    counts: count(results, hasTests ? sources : []),
    hasTestOutput: hasTests && sources.some((file) => file.hasTestOutput),
    incomplete: miscounts.length > 0 || sources.some((file) => file.isIncomplete),
    lacksResults: !jobError && sources.some((file) => isBlankReport(file) || stopsEarly(file, sources, results)),
    jobError,
    failedStep,
    warnings: warningsOf(sources, miscounts, expectsTests),
  };
}

/** For a run that is known to have failed with no failed test: the best error that its files show, even a weak one. */
export function explainFailedRun(files: FileResults[]): JobError | null {
  return diagnosisOfRun(files)?.error ?? null;
}

/** A step may well print nothing, but no runner writes an empty report. */
function isBlankReport({ isBlank, name }: FileResults): boolean {
  return isBlank && /\.xml(?:\.gz)?$/.test(name);
}

/** Whether a log leaves tests running, and neither says what killed them nor has a whole report beside it. */
function stopsEarly({ unfinished, diagnosis }: FileResults, sources: FileResults[], merged: TestResult[]): boolean {
  if (unfinished.length === 0 || (diagnosis && diagnosis.rank >= Rank.crash)) return false;
  const reported = sources.flatMap((file) => (file.format === 'log' || file.isIncomplete ? [] : file.results));
  const suites = new Set(reported.map(({ suite }) => suite));
  const hasRunningGoTest = merged.some(({ framework, status }) => framework === 'go' && status === 'cut-off');
  const hasOwnReport = reported.some(({ framework }) => framework === 'other');
  return unfinished.some(({ framework, suite }) =>
    framework === 'go' ? hasRunningGoTest : framework === 'ginkgo' ? !suites.has(suite) : !hasOwnReport,
  );
}

/** A console whose tally differs from what was read of it has lost failures, unless the run's JUnit names as many. */
function miscountsOf(sources: FileResults[]): string[] {
  const reported = sources
    .flatMap((file) => (file.format === 'junit' ? file.results : []))
    .filter(({ framework, status }) => framework === 'other' && status === 'failed').length;
  return sources.flatMap(({ name, miscounts }) =>
    miscounts
      .filter(({ counted }) => reported === 0 || reported < counted)
      .map(
        ({ runner, counted, read }) =>
          `${name} ${MISCOUNT}: ${runner} counts ${counted} failed, and ${read} could be named.`,
      ),
  );
}

/** After a failed `pre` phase no test runs, and reports come from the steps that gather. A set-up may itself be a suite. */
function failuresOfSetUp({ diagnosis, results }: FileResults): TestResult[] {
  return diagnosis?.step ? results.filter(hasFailed) : [];
}

function failedStepOf(files: FileResults[]): FailedStep | null {
  const step = diagnosisOfRun(files)?.step ?? null;
  const lacksResources = step?.phase === 'pre' && files.some((file) => file.lacksCloudResources);
  return lacksResources ? { ...step, reason: 'creating_cloud_resources' } : step;
}

function diagnosisOfRun(files: FileResults[]): Diagnosis | null {
  // Among equals a log comes first: a step's JUnit only quotes its end.
  const sources = inFixedOrder(files).sort((a, b) => Number(b.format === 'log') - Number(a.format === 'log'));
  return sources.map(({ diagnosis }) => diagnosis).reduce(decisiveOf, null);
}

/** A nested step's log comes before the job's own, which only quotes it. */
function inFixedOrder(files: FileResults[]): FileResults[] {
  const depth = (file: FileResults): number => file.name.split('/').length;
  return files.toSorted(
    (a, b) =>
      SOURCE_ORDER.indexOf(a.format) - SOURCE_ORDER.indexOf(b.format) ||
      depth(b) - depth(a) ||
      Number(a.name > b.name) - Number(a.name < b.name),
  );
}

/** Ginkgo's own report node fails when a process has died, and would hide the job's error. */
function isEchoOfLostProcess({ name, failure }: TestResult): boolean {
  return (
    failure !== undefined && name.startsWith('[Report') && failure.message.includes('parallel process disappeared')
  );
}

function toTestFailure({ name, suite, status, framework, labels = [], failure }: TestResult): TestFailure {
  const { location, message, warning, ...details } = failure ?? failureOf({});
  const verdict = status === 'flaked' ? 'flaked' : 'failed';
  return {
    name,
    status: verdict,
    suite,
    labels,
    location: location && inPackage(location, framework === 'go' ? suite : null),
    message,
    framework,
    ...details,
    ...(warning && verdict === 'flaked' && { warning }),
  };
}

/** By the logs; failing that by the clock; failing that by the reports. */
function inOrderOfExecution(failures: TestFailure[], sources: FileResults[]): TestFailure[] {
  const logged = sources.filter(({ format }) => format === 'log').flatMap((log) => log.results.filter(hasFailed));
  const places = new Map(logged.map(({ name }, place) => [name, place] as const).reverse());
  const isTimed = failures.every(({ failedAt }) => failedAt !== null);
  const byTime = isTimed ? failures.toSorted((a, b) => (a.failedAt ?? 0) - (b.failedAt ?? 0)) : failures;
  if (isTimed && !failures.every(({ name }) => places.has(name))) return byTime;
  const place = ({ name }: TestFailure): number => places.get(name) ?? logged.length;
  return byTime.toSorted((a, b) => place(a) - place(b));
}

/** A quiet log names no pass but gives totals, so each runner counts as the greater of the two. */
function count(results: TestResult[], sources: FileResults[]): Counts {
  const totals = [...new Map(sources.flatMap((file) => file.totals).map((each) => [each.id, each])).values()];
  const runners = new Set(['ginkgo', 'go', ...totals.map(({ framework }) => framework)]);
  const atLeast = (status: 'passed' | 'skipped'): number => {
    const named = results.filter((result) => result.status === status && !isSuiteNode(result.name));
    const byRunner = [...runners].map((runner) =>
      Math.max(
        named.filter(({ framework }) => framework === runner).length,
        totals.reduce((sum, each) => sum + (each.framework === runner ? each[status] : 0), 0),
      ),
    );
    // A log and its JUnit file may have left out the same tests.
    const unnamed = sources.reduce((most, file) => Math.max(most, file.unnamed[status]), 0);
    return Math.max(
      named.length + unnamed,
      byRunner.reduce((sum, each) => sum + each),
    );
  };
  const exactly = (wanted: Status): number => results.filter(({ status }) => status === wanted).length;
  return {
    passed: atLeast('passed'),
    failed: exactly('failed'),
    flaked: exactly('flaked'),
    skipped: atLeast('skipped'),
  };
}

function warningsOf(sources: FileResults[], miscounts: string[], expectsTests: boolean): string[] {
  const warnings = [...miscounts, ...sources.flatMap((file) => file.warnings)];
  // Most logs of a multi-step job run no tests, so this is worth saying only when no file has any.
  const lacksTests = expectsTests && !sources.some((file) => file.hasTestOutput);
  const silent = sources.filter(
    (file) => (lacksTests || isBlankReport(file)) && file.warnings.length === 0 && !file.diagnosis?.step,
  );
  warnings.push(...silent.slice(0, MAX_WARNINGS).map(({ name }) => `${name} holds no test output.`));
  if (warnings.length <= MAX_WARNINGS) return warnings;
  return [...warnings.slice(0, MAX_WARNINGS), `${warnings.length - MAX_WARNINGS} more warnings are left out.`];
}
