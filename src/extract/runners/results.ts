import { detach } from '../clean-text.js';
import type { ResultCollector } from '../collector.js';
import { diagnosisOf, Rank } from '../job/diagnosis.js';
import { MAX_MESSAGE } from '../limits.js';
import { cleanMessage } from '../message.js';
import { type Diagnosis, type Failure, failureOf, type Status } from '../test-result.js';
import type { Groups, Runner, TestTitle } from './runner.js';
import { addUp, readTally, type Tally } from './tally.js';

type Verdict = Status | 'reported' | 'retried' | 'interrupted' | 'mentioned';

/** One test in one variant, with all its attempts. `headings` counts the lines that told of its failure. */
export type Execution = {
  name: string;
  suite: string | null;
  variant: string;
  isExtra: boolean;
  verdict: Verdict;
  headings: number;
  attempts: number;
  seconds: number | null;
  failure?: Failure;
};

/** A line changes a test's verdict only to one that is at least as firm. */
const FIRMNESS: Record<Verdict, number> = {
  mentioned: 0,
  'cut-off': 1,
  reported: 2,
  interrupted: 3,
  skipped: 3,
  passed: 4,
  retried: 5,
  failed: 6,
  flaked: 6,
};

const keyOf = ({ name, suite, variant }: Pick<Execution, 'name' | 'suite' | 'variant'>): string =>
  `${variant}\n${suite}\n${name}`;

/** What one runner said in one step of a log. It is held until the end, when it can be set against the tallies. */
export class RunnerResults {
  private readonly executions = new Map<string, Execution>();
  private readonly tallies: Tally[] = [];
  private isRunning = false;
  /** Starts that no tally has answered. Modules that run at once give theirs in any order. */
  private talliesDue = 0;
  /** The tests that have begun since the last start. */
  private readonly begun = new Set<Execution>();
  private texts = 0;
  private error: Diagnosis | null = null;

  constructor(
    private readonly runner: Runner,
    private readonly collector: ResultCollector,
  ) {}

  executionOf(groups: Groups, suiteAbove: string | null): Execution {
    const [printed, given] = [groups.name ?? '', groups.suite ?? suiteAbove];
    const title: TestTitle = this.runner.testOf?.(printed, given) ?? { name: printed };
    const { name, suite = given, variant = groups.variant?.trim() ?? '', isExtra = false } = title;
    const key = keyOf({ name, suite, variant });
    const known = this.executions.get(key);
    if (known) return known;
    this.collector.refuseBeyondLimit(this.executions.size);
    const test = { name: detach(name), suite: suite && detach(suite), variant: detach(variant), isExtra };
    const execution: Execution = { ...test, verdict: 'mentioned', headings: 0, attempts: 1, seconds: null };
    this.executions.set(detach(key), execution);
    return execution;
  }

  noteMention(test: Execution, said: Verdict, { attempt, retry, seconds, ms }: Groups): void {
    const isRetry = said === 'passed' && test.verdict === 'failed' && this.runner.listsRetries;
    const verdict = isRetry ? 'flaked' : said;
    if (FIRMNESS[verdict] >= FIRMNESS[test.verdict]) test.verdict = verdict;
    if (said === 'cut-off') this.begun.add(test);
    if (said === 'failed' || said === 'reported') test.headings += 1;
    const listed = this.runner.listsRetries ? test.headings + Number(isRetry) : 1;
    test.attempts = Math.max(test.attempts, listed, Number(attempt ?? 1), Number(retry ?? 0) + 1);
    if (seconds ?? ms) test.seconds ??= Number(seconds?.replaceAll(',', '') ?? Number(ms) / 1000);
  }

  /** The first account is nearest to the cause, unless only a later one has a place. */
  noteFailure(test: Execution, failure: Failure): void {
    const known = test.failure;
    if (!known) this.collector.refuseBeyondFailures(++this.texts);
    test.attempts = Math.max(test.attempts, failure.attempts);
    if (known?.location || (known?.message && !failure.location)) return;
    const location = failure.location && detach(failure.location);
    const declaredAt = failure.declaredAt && detach(failure.declaredAt);
    test.failure = { ...failure, location, declaredAt, message: cleanMessage(failure.message, MAX_MESSAGE) };
  }

  noteError({ message }: Failure, suite: string | null): void {
    this.error ??= diagnosisOf('other', Rank.knownCause, suite ? `${message.trim()}\nin ${suite}` : message);
  }

  noteStart(isNew: boolean): void {
    this.talliesDue = isNew ? this.talliesDue + 1 : 1;
    this.begun.clear();
    this.isRunning = true;
  }

  /** A further line sets its numbers and does not add them, since an annotation may repeat it. */
  noteCounts(line: string, isNew: boolean): void {
    this.collector.refuseBeyondLimit(this.tallies.length);
    const open = isNew || this.isRunning ? undefined : this.tallies.pop();
    this.tallies.push({ ...open, ...readTally(line) });
    if (!open) this.talliesDue = Math.max(this.talliesDue - 1, 0);
    this.isRunning = false;
    // The runner has lived to count them, so their verdicts were lost in their output.
    for (const test of this.begun) if (test.verdict === 'cut-off') test.verdict = 'mentioned';
    this.begun.clear();
  }

  report(): void {
    const { collector, runner, tallies } = this;
    this.giveStepsToTheirTests();
    const tests = [...this.executions.values()].flatMap((test) => {
      const status = this.statusOf(test);
      return status ? { ...test, status } : [];
    });
    for (const test of tests) this.add(test, test.status);
    if (this.error) collector.addErrorOutsideTests(this.error);
    if (this.talliesDue > 0) collector.addUnfinished(runner.name);
    if (tallies.length === 0) return;

    const failed = tests.filter(({ status }) => status === 'failed');
    const flaked = tests.filter(({ status }) => status === 'flaked');
    const extras = failed.filter(({ isExtra }) => isExtra).length;
    this.addTotals(extras + (runner.countsFlakesApart ? 0 : flaked.length));
    // Namesakes are one test to us and several to the runner, and a summary repeats the headings.
    const headings = (runner.listsRetries ? [...failed, ...flaked] : failed).map((test) => test.headings);
    const read = { tests: failed.length - extras, headings: headings.reduce((a, b) => a + b, 0) };
    if (this.talliesDue === 0) collector.checkTally(runner.name, addUp(tallies).failed, read);
  }

  /** Each test counts once, since a re-run that seems to have run fewer tests proves nothing. */
  private addTotals(countedAsFailures: number): void {
    const { collector, runner } = this;
    // Scripts and build tools print the output of a failure again.
    const idOf = (tally: Tally, at: number): string =>
      addUp([tally]).failed > 0 ? JSON.stringify(tally) : `${collector.totals.length} ${at}`;
    const byId = new Map(this.tallies.map((tally, at) => [idOf(tally, at), tally]));
    const { passed: counted, skipped } = addUp([...byId.values()]);
    const passed = Math.max(counted - countedAsFailures, 0);
    collector.addTotals({
      id: `${runner.name} ${passed} ${[...byId.keys()].join()}`,
      framework: 'other',
      passed,
      skipped,
    });
  }

  private statusOf({ verdict }: Execution): Status | null {
    if (verdict === 'retried') return this.tallies.length > 0 && !this.isRunning ? 'flaked' : 'cut-off';
    if (verdict === 'interrupted') return 'cut-off';
    return verdict === 'mentioned' ? null : verdict === 'reported' ? 'failed' : verdict;
  }

  private giveStepsToTheirTests(): void {
    const separator = this.runner.stepSeparator;
    if (separator === undefined) return;
    for (const [key, step] of this.executions) {
      if (step.verdict !== 'reported') continue;
      const parts = step.name.split(separator);
      const names = parts.slice(1).map((_, dropped) => parts.slice(0, -1 - dropped).join(separator));
      const test = names.map((name) => this.executions.get(keyOf({ ...step, name }))).find(Boolean);
      if (!test) continue;
      if (step.failure) this.noteFailure(test, { ...step.failure, attempts: step.attempts });
      if (test.verdict === 'mentioned') test.verdict = step.verdict;
      test.headings += step.headings;
      this.executions.delete(key);
    }
  }

  private add({ name, suite, failure: told, attempts, seconds }: Execution, status: Status): void {
    const failure = failureOf({ ...told, durationSeconds: seconds });
    // An account counts the attempts that failed, and a flake has had one more.
    failure.attempts = Math.max(attempts, failure.attempts + Number(status === 'flaked'));
    const hasFailed = status === 'failed' || status === 'flaked';
    const test = { name, suite, framework: 'other', isFromConsole: true } as const;
    this.collector.add({ ...test, status, failure: hasFailed ? failure : undefined });
  }
}
