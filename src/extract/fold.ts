import { isSameScope } from '../model/test.js';
import { correctNames } from './ginkgo/name.js';
import { type Failure, failureOf, hasFailed, type Outcome, type Status } from './outcome.js';

/** Bounds the search among the suites that share a test's name. */
const SUITES_COMPARED = 200;

/** What Ginkgo's other processes say when the first one's set-up failed, and Go when a subtest failed its parent. */
const ECHO =
  /^(?:SynchronizedBeforeSuite (?:failed|disappeared)|BeforeSuite on Node 1 failed|Node 1 disappeared|subtest may have called FailNow)/;

/** The mentions of one test, in their order. `suite` is the fullest spelling among them. */
type Test = { suite: string | null; hasFailed: boolean; mentions: [Outcome, ...Outcome[]] };

/** One outcome a test from the mentions in one file, where a second result is a second attempt. */
export function foldAttempts(outcomes: Outcome[]): Outcome[] {
  return fold(outcomes, fromAttempts);
}

/** One outcome a test from several files, best source first, where a second result tells of the same execution. */
export function foldSources(outcomes: Outcome[]): Outcome[] {
  return fold(outcomes, fromSources);
}

/** In the order of first mention. Most names occur once, and those cost nothing more. */
function fold(mentions: Outcome[], settle: (test: Test) => Outcome): Outcome[] {
  const outcomes = correctNames(mentions);
  const byName = new Map<string, Test[] | null>();
  for (const { name } of outcomes) byName.set(name, byName.has(name) ? [] : null);
  const results: (Outcome | Test)[] = [];
  for (const outcome of outcomes) {
    const namesakes = byName.get(outcome.name);
    const result = namesakes ? join(namesakes, outcome) : outcome;
    if (result) results.push(result);
  }
  return withoutGoParents(results.map((result) => ('mentions' in result ? settle(result) : result)));
}

/** Adds the mention to its test. Returns that test if it is new. */
function join(namesakes: Test[], outcome: Outcome): Test | null {
  const known = findTest(namesakes.slice(-SUITES_COMPARED), outcome);
  if (!known) {
    const test: Test = { suite: outcome.suite, hasFailed: hasFailed(outcome), mentions: [outcome] };
    namesakes.push(test);
    return test;
  }
  known.mentions.push(outcome);
  known.hasFailed ||= hasFailed(outcome);
  if ((outcome.suite ?? '').length > (known.suite ?? '').length) known.suite = outcome.suite;
  return null;
}

function findTest(namesakes: Test[], outcome: Outcome): Test | undefined {
  const exact = namesakes.find(({ suite }) => suite === outcome.suite);
  if (exact) return exact;
  // pytest's console names a module from the working folder, and its JUnit from the project's root.
  const asPath = (suite: string | null): string =>
    (outcome.framework === 'other' ? suite?.replaceAll('.', '/') : suite) ?? '';
  const compatible = namesakes.filter(({ suite }) => isSameScope(asPath(suite), asPath(outcome.suite)));
  const alike = compatible.find((test) => test.hasFailed === hasFailed(outcome));
  // Go's names recur, so a pass in an unknown package says nothing of a failure in a known one, nor the reverse.
  const isSure = ({ suite }: Test): boolean => outcome.framework !== 'go' || (suite !== null && outcome.suite !== null);
  return alike ?? compatible.find(isSure);
}

function fromAttempts({ suite, mentions }: Test): Outcome {
  const failures = mentions.filter(hasFailed);
  const [first] = failures;
  if (!first) return withoutFailure(mentions, suite);
  const attempts = failures.filter(({ isRecap }) => !isRecap);
  const passes = mentions.slice(first.retriedBy === 'any-pass' ? 0 : mentions.indexOf(first));
  const isRetry = ({ status, section }: Outcome): boolean => status === 'passed' && section === first.section;
  const wasRetried = first.retriedBy !== undefined && passes.some(isRetry);
  const hasFlaked = wasRetried || (attempts.length > 0 && attempts.every(({ status }) => status === 'flaked'));
  // As in Ginkgo's reports, a flake is told by its first attempt and a failure by its last.
  const ordered = (accounts: Outcome[]): Outcome[] => (hasFlaked ? accounts : accounts.toReversed());
  const listed = failures.filter(({ isOwnOutput, failure }) => isOwnOutput && failure?.location);
  const failure = combine([...ordered(listed), ...ordered(attempts), ...failures.filter(({ isRecap }) => isRecap)]);
  if (first.retriedBy) {
    const tries = Math.max(attempts.length, failures.length - attempts.length) + Number(wasRetried);
    failure.attempts = Math.max(failure.attempts, tries);
  }
  return { ...first, suite, status: hasFlaked ? 'flaked' : 'failed', failure };
}

function fromSources({ suite, mentions }: Test): Outcome {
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

function withoutFailure(mentions: Test['mentions'], suite: string | null): Outcome {
  const having = (status: Status): Outcome | undefined => mentions.find((mention) => mention.status === status);
  const best = having('passed') ?? having('cut-off') ?? mentions[0];
  return best.suite === suite ? best : { ...best, suite };
}

/** The first account that has a message of its own, with its gaps filled from the others. */
function combine(outcomes: Outcome[]): Failure {
  const accounts = outcomes.flatMap(({ failure }) => failure ?? []);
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
function withoutGoParents(outcomes: Outcome[]): Outcome[] {
  const failing = outcomes.filter((each) => each.framework === 'go' && (hasFailed(each) || each.status === 'cut-off'));
  const key = (name: string, suite: string | null): string => `${suite}\n${name}`;
  const byKey = new Map(failing.map((outcome) => [key(outcome.name, outcome.suite), outcome]));
  const byName = new Map(failing.map((outcome) => [outcome.name, outcome]));
  const parents = new Set<Outcome>();
  const heirs = new Map<Outcome, Outcome>();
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
  return outcomes.filter((outcome) => !parents.has(outcome)).map((outcome) => heirs.get(outcome) ?? outcome);
}
