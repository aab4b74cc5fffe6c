import { isSameScope } from '../model/test.js';
import { correctNames } from './ginkgo/name.js';
import { rootOf } from './go/package.js';
import { type Failure, failureOf, hasFailed, type Status, type TestResult } from './test-result.js';

/** Bounds the search among the suites that share a test's name. */
const SUITES_COMPARED = 200;

/** What Ginkgo's other processes say when the first one's set-up failed, and Go when a subtest failed its parent. */
const ECHO =
  /^(?:SynchronizedBeforeSuite (?:failed|disappeared)|BeforeSuite on Node 1 failed|Node 1 disappeared|subtest may have called FailNow)/;

/** The mentions of one test, in their order. `suite` is the fullest spelling among them. */
type Test = { suite: string | null; hasFailed: boolean; mentions: [TestResult, ...TestResult[]] };

/** One result for each test of a file, where a second mention is a second attempt. */
export function foldAttempts(results: TestResult[]): TestResult[] {
  return fold(results, fromAttempts);
}

/** One result for each test of several files, best source first, where a second mention tells of the same execution. */
export function foldSources(results: TestResult[]): TestResult[] {
  return fold(results, fromSources);
}

/** In the order of first mention. Most names occur once, and those cost nothing more. */
function fold(mentions: TestResult[], settle: (test: Test) => TestResult): TestResult[] {
  const results = correctNames(mentions);
  const byName = new Map<string, Test[] | null>();
  for (const { name } of results) byName.set(name, byName.has(name) ? [] : null);
  const entries: (TestResult | Test)[] = [];
  for (const result of results) {
    const namesakes = byName.get(result.name);
    const entry = namesakes ? join(namesakes, result) : result;
    if (entry) entries.push(entry);
  }
  return withoutGoParents(passedWithParent(entries.map((entry) => ('mentions' in entry ? settle(entry) : entry))));
}

/** A Go test passes only if all its subtests do, so one whose verdict was missed has passed with it. */
function passedWithParent(results: TestResult[]): TestResult[] {
  if (!results.some(({ lacksVerdict }) => lacksVerdict)) return results;
  const passes = new Map(results.flatMap((each) => (each.status === 'passed' ? [[each.name, each.suite]] : [])));
  return results.map((result) => {
    const suite = passes.get(rootOf(result.name));
    const hasPassed = suite !== undefined && result.name.includes('/') && isSameScope(suite ?? '', result.suite ?? '');
    return hasPassed && result.lacksVerdict && result.status === 'failed'
      ? { ...result, status: 'passed', failure: undefined }
      : result;
  });
}

/** Adds the mention to its test. Returns that test if it is new. */
function join(namesakes: Test[], result: TestResult): Test | null {
  const known = findTest(namesakes.slice(-SUITES_COMPARED), result);
  if (!known) {
    const test: Test = { suite: result.suite, hasFailed: hasFailed(result), mentions: [result] };
    namesakes.push(test);
    return test;
  }
  known.mentions.push(result);
  known.hasFailed ||= hasFailed(result);
  if ((result.suite ?? '').length > (known.suite ?? '').length) known.suite = result.suite;
  return null;
}

function findTest(namesakes: Test[], result: TestResult): Test | undefined {
  const exact = namesakes.find(({ suite }) => suite === result.suite);
  if (exact) return exact;
  // pytest's console names a module from the working folder, and its JUnit from the project's root.
  const asPath = (suite: string | null): string =>
    (result.framework === 'other' ? suite?.replaceAll('.', '/') : suite) ?? '';
  const compatible = namesakes.filter(({ suite }) => isSameScope(asPath(suite), asPath(result.suite)));
  const alike = compatible.find((test) => test.hasFailed === hasFailed(result));
  // Go's names recur, so a pass in an unknown package says nothing of a failure in a known one, nor the reverse.
  const isSure = ({ suite }: Test): boolean => result.framework !== 'go' || (suite !== null && result.suite !== null);
  return alike ?? compatible.find(isSure);
}

function fromAttempts({ suite, mentions }: Test): TestResult {
  const failures = mentions.filter(hasFailed);
  const [first] = failures;
  if (!first) return withoutFailure(mentions, suite);
  const attempts = failures.filter(({ isRecap }) => !isRecap);
  const passes = mentions.slice(first.retriedBy === 'any-pass' ? 0 : mentions.indexOf(first));
  const isRetry = ({ status, section }: TestResult): boolean => status === 'passed' && section === first.section;
  const wasRetried = first.retriedBy !== undefined && passes.some(isRetry);
  const hasFlaked = wasRetried || (attempts.length > 0 && attempts.every(({ status }) => status === 'flaked'));
  // As in Ginkgo's reports, a flake is told by its first attempt and a failure by its last.
  const ordered = (accounts: TestResult[]): TestResult[] => (hasFlaked ? accounts : accounts.toReversed());
  const listed = failures.filter(({ isOwnOutput, failure }) => isOwnOutput && failure?.location);
  const failure = combine([...ordered(listed), ...ordered(attempts), ...failures.filter(({ isRecap }) => isRecap)]);
  if (first.retriedBy) {
    const tries = Math.max(attempts.length, failures.length - attempts.length) + Number(wasRetried);
    failure.attempts = Math.max(failure.attempts, tries);
  }
  return { ...first, suite, status: hasFlaked ? 'flaked' : 'failed', failure };
}

function fromSources({ suite, mentions }: Test): TestResult {
  const failures = mentions.filter(hasFailed);
  const [first] = failures;
  if (!first) return withoutFailure(mentions, suite);
  // A log may miss a retry that a report shows; but a failure that is final stands.
  const isFinal = failures.some(({ status, retriedBy }) => status === 'failed' && !retriedBy);
  const status = !isFinal && failures.some((each) => each.status === 'flaked') ? 'flaked' : 'failed';
  const labels = failures.find((each) => each.labels?.length)?.labels;
  const failure = combine(failures.toSorted((a, b) => Number(b.status === status) - Number(a.status === status)));
  return { ...first, suite, status, labels, failure };
}

function withoutFailure(mentions: Test['mentions'], suite: string | null): TestResult {
  const having = (status: Status): TestResult | undefined => mentions.find((mention) => mention.status === status);
  const best = having('passed') ?? having('cut-off') ?? mentions[0];
  return best.suite === suite ? best : { ...best, suite };
}

/** The first account that has a message of its own, with its gaps filled from the others. */
function combine(results: TestResult[]): Failure {
  const accounts = results.flatMap(({ failure }) => failure ?? []);
  const main =
    accounts.find(({ message }) => message !== '' && !ECHO.test(message)) ??
    accounts.find(({ message }) => message !== '') ??
    accounts[0];
  return accounts.reduce(
    (known, other) => ({
      message: known.message,
      location: known.location ?? other.location,
      innerLocation: known.innerLocation,
      node: known.node ?? other.node,
      declaredAt: known.declaredAt ?? other.declaredAt,
      steps: known.steps.length > 0 || other.location !== known.location ? known.steps : other.steps,
      namespace: known.namespace ?? other.namespace,
      attempts: Math.max(known.attempts, other.attempts),
      durationSeconds: known.durationSeconds ?? other.durationSeconds,
      startedAt: known.startedAt ?? other.startedAt,
      failedAt: known.failedAt ?? other.failedAt,
      concurrent: known.concurrent.length > 0 ? known.concurrent : other.concurrent,
      ...((known.respaced || other.respaced) && { respaced: true }),
      ...((known.warning || other.warning) && { warning: true }),
    }),
    failureOf(main ?? {}),
  );
}

/** A Go test fails with any of its subtests. Only they count, but a panic may be printed under the parent. */
function withoutGoParents(results: TestResult[]): TestResult[] {
  const failing = results.filter((each) => each.framework === 'go' && (hasFailed(each) || each.status === 'cut-off'));
  const key = (name: string, suite: string | null): string => `${suite}\n${name}`;
  const byKey = new Map(failing.map((result) => [key(result.name, result.suite), result]));
  const byName = new Map(failing.map((result) => [result.name, result]));
  const parents = new Set<TestResult>();
  const heirs = new Map<TestResult, TestResult>();
  for (const child of failing) {
    for (let end = child.name.indexOf('/'); end > 0; end = child.name.indexOf('/', end + 1)) {
      const name = child.name.slice(0, end);
      const namesake = byName.get(name);
      const isInScope = isSameScope(namesake?.suite ?? '', child.suite ?? '');
      const parent = byKey.get(key(name, child.suite)) ?? (isInScope ? namesake : byKey.get(key(name, null)));
      if (!parent || (child.status === 'cut-off' && parent.status !== 'cut-off')) continue;
      parents.add(parent);
      const message = child.failure?.message;
      const isSilent = message === '' || ECHO.test(message ?? '');
      if (isSilent && (parent.failure?.message || !heirs.has(child)))
        heirs.set(child, { ...child, failure: combine([child, parent]) });
    }
  }
  return results.filter((result) => !parents.has(result)).map((result) => heirs.get(result) ?? result);
}
