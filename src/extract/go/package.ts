import { clip, detach } from '../clean-text.js';
import type { ResultCollector } from '../collector.js';
import type { SuiteState } from '../ginkgo/console.js';
import { MAX_FAILURES } from '../limits.js';
import { type Failure, failureOf, type Status } from '../test-result.js';
import { TextEnds } from '../text-ends.js';
import { goFailure, hasOwnEntries } from './failure.js';
import { type Frame, framesOf } from './stack.js';

const OUTPUT_AT_EACH_END = 32 * 1024;
/** Go prints the verdicts of subtests last, so all their output waits. Past this much, little more is kept. */
const OUTPUT_BUDGET = 8 * 1024 * 1024;
const SPARSE_OUTPUT = 300;

/** One execution of a test. With no `status`, it has not ended. */
export type GoTest = {
  name: string;
  status?: Status;
  seconds?: number | null;
  /** Only gotestsum names the package with each test. */
  goPackage?: string | null;
  isRecap?: boolean;
  isPaused?: boolean;
  /** gotestsum counts as failed every test that a crash left unfinished, or whose verdict followed an unended line. */
  isUnfinished?: boolean;
  /** Only testify's report of a failed assertion has named it. */
  isKnownByAssertion?: boolean;
  output?: TextEnds;
};

export const rootOf = (name: string): string => name.split('/', 1)[0] ?? name;

/** The tests of one package, held until the line after them that names it. */
export class GoPackage {
  readonly running = new Map<string, GoTest>();
  readonly finished: GoTest[] = [];
  /** The tests that ran a Ginkgo suite, and how it ended. */
  readonly wrappers = new Map<string, SuiteState>();
  /** The dump that follows `panic: test timed out`. */
  timeout: GoTest | null = null;
  /** Set for one entry of gotestsum's closing list, which names the package first and repeats what was shown. */
  recap: { name: string; goPackage: string | null } | null = null;
  private keptOutput = 0;
  private failed = 0;

  constructor(private readonly collector: ResultCollector) {}

  get hasFailedTest(): boolean {
    return this.failed > 0;
  }

  get hasUnfinishedTest(): boolean {
    return [...this.running.values()].some((test) => !test.isKnownByAssertion);
  }

  start(name: string): GoTest {
    this.collector.refuseBeyondLimit(this.running.size + this.finished.length);
    const test = { name: detach(name) };
    this.running.set(test.name, test);
    return test;
  }

  finish(name: string, status: Status, seconds: number | null): GoTest {
    if (status === 'failed' && ++this.failed > MAX_FAILURES) {
      // The file ends here, before the package is named.
      this.running.clear();
      this.report(null);
      this.collector.refuseBeyondFailures(this.failed);
    }
    const test = this.running.get(name) ?? this.start(name);
    this.running.delete(name);
    this.finished.push(Object.assign(test, { status, seconds }));
    if (status !== 'failed') {
      this.keptOutput -= test.output?.length ?? 0;
      test.output = undefined;
    }
    return test;
  }

  addOutput(test: GoTest, text: string): void {
    test.output ??= new TextEnds(OUTPUT_AT_EACH_END);
    const before = test.output.length;
    test.output.append(detach(this.keptOutput < OUTPUT_BUDGET ? text : clip(text, SPARSE_OUTPUT)));
    this.keptOutput += test.output.length - before;
  }

  report(namedAfter: string | null): void {
    const goPackage = this.recap?.goPackage ?? namedAfter;
    const dump = this.timeout?.output?.toString() ?? null;
    const hung = dump === null ? [] : this.hungTests(dump);
    for (const test of this.running.values()) if (test.isKnownByAssertion) this.finish(test.name, 'failed', null);
    for (const test of this.finished) {
      const suite = test.goPackage ?? goPackage;
      const output = test.output?.toString() ?? '';
      const failure = test.status === 'failed' ? goFailure(output) : undefined;
      if (test.isUnfinished && output.includes(`--- PASS: ${test.name} (`))
        this.add({ name: test.name, status: 'passed' }, suite);
      else if (test.isUnfinished && failure?.message === '') this.add({ name: test.name }, suite);
      else this.add(test, suite, failure && { ...failure, durationSeconds: test.seconds ?? null });
    }

    const frames = framesOf(dump ?? '');
    const message = /^panic: test timed out after \S+/.exec(dump?.trimStart() ?? '')?.[0] ?? '';
    for (const name of hung) {
      this.running.delete(name);
      this.add({ name, status: 'failed' }, goPackage, failureOf({ message, location: waitingAt(name, frames) }));
    }
    // A benchmark that ends well gets no verdict.
    for (const test of this.running.values()) if (!test.name.startsWith('Benchmark')) this.add(test, goPackage);
  }

  /** Go names them since version 1.20. Before that, a verbose log shows which had not ended. */
  private hungTests(dump: string): string[] {
    const [list = ''] = dump.split(/goroutine \d/, 1);
    const named = [...list.matchAll(/(?<=\s)((?:Test|Fuzz|Example)\S{0,1000}) \([\dhms.]+\)/g)].flatMap(
      (match) => match[1] ?? [],
    );
    if (named.length > 0) return named;
    const unfinished = [...this.running.values()].filter(({ isPaused }) => !isPaused).map(({ name }) => name);
    return unfinished.length === 0 && this.recap?.name ? [this.recap.name] : unfinished;
  }

  private add(test: GoTest, suite: string | null, failure?: Failure): void {
    const { name, status = 'cut-off' } = test;
    const isRecap = this.recap !== null;
    if (this.isMereWrapper(test)) return;
    this.collector.add({
      name,
      suite,
      framework: 'go',
      status,
      failure,
      isRecap,
      isOwnOutput: isRecap,
      lacksVerdict: test.isUnfinished,
      retriedBy: 'later-pass',
    });
  }

  /** A test that runs a suite counts only if it fails for a reason of its own after the specs have passed. */
  private isMereWrapper({ name, status, output }: GoTest): boolean {
    const suiteState = this.wrappers.get(rootOf(name));
    if (suiteState === undefined) return false;
    return !(suiteState === 'passed' && status === 'failed' && hasOwnEntries(output?.toString() ?? ''));
  }
}

/** Where the test's own function was when the time ran out. */
function waitingAt(name: string, frames: Frame[]): string | null {
  const root = `.${rootOf(name)}`;
  return (
    frames.findLast((frame) => frame.function.endsWith(root) || frame.function.includes(`${root}.`))?.location ?? null
  );
}
