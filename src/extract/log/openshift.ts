import { cleanName, type ResultCollector } from '../collector.js';
import { innerLocationOf, namespaceIn } from '../ginkgo/clues.js';
import { Timeline } from '../ginkgo/timeline.js';
import { secondsOf } from '../go/duration.js';
import { type Failure, failureOf, type Status } from '../test-result.js';
import { TextEnds } from '../text-ends.js';
import { type Line, linesOf } from './lines.js';

const MARK =
  /^(?:started: |passed: |failed: |flaked: |skipped: |(?:Flaky|Failing) tests:$|(?:Blocking|Informing) test failures.*:$)/;
const TALLY = /^(?:error: |Suite run returned error: )?(?:\d+ [a-z ]{4,20}, ){0,3}\d+ pass, .{0,30}\d+ skip \(/;
const STARTED = /^started: \(?\d+\/\d+\/\d+\)? (".*")$/;
const VERDICT = /^(passed|failed|flaked|skipped): \((\S+)\) (\d{4}-\S+) (".*")$/;
const FAIL_LINE = /^fail \[([^\]\n]{1,500}:\d+)\]: /gm;
const FALLBACK_LINES = 20;
const STATUSES: Record<string, Status> = { passed: 'passed', failed: 'failed', flaked: 'flaked', skipped: 'skipped' };

/**
 * `openshift-tests` runs each spec in a process of its own, and prints that process's output before a verdict line.
 * That output is a whole Ginkgo suite, which spells the name otherwise, so only the verdicts count.
 */
export class OpenShiftConsole {
  private readonly running = new Set<string>();
  private isActive = false;
  /** What the closing list that is being read says of its tests. */
  private listed: 'flaked' | 'failed' | null = null;
  private output = new TextEnds();

  constructor(private readonly collector: ResultCollector) {}

  get isBusy(): boolean {
    return this.isActive;
  }

  claim({ raw, text, isLogEntry }: Line): boolean {
    if (isLogEntry && !this.isActive) return false;
    if (MARK.test(text) && this.readMark(text)) return true;
    if (this.listed && text !== '') this.readListed(text, this.listed);
    this.isActive ||= text.startsWith('fail [');
    if (!this.isActive) return false;
    this.output.append(`${raw}\n`);
    if (TALLY.test(text)) this.end();
    return this.running.size > 0;
  }

  end(): void {
    for (const name of this.running) this.collector.add({ name, suite: null, framework: 'other', status: 'cut-off' });
    this.running.clear();
    this.isActive = false;
  }

  private readMark(text: string): boolean {
    const [, started] = STARTED.exec(text) ?? [];
    const [, word = '', duration = '', time, quoted] = VERDICT.exec(text) ?? [];
    if (started) {
      this.collector.refuseBeyondLimit(this.running.size);
      this.running.add(unquote(started));
    } else if (quoted) {
      const [name, status = 'failed'] = [unquote(quoted), STATUSES[word]];
      this.running.delete(name);
      const timing = { durationSeconds: secondsOf(duration), failedAt: Date.parse(`${time}Z`) || null };
      const failure = word.startsWith('f') ? { ...openShiftFailure(this.output.toString()), ...timing } : undefined;
      this.dropNestedSuite(name);
      this.collector.add({ name, suite: null, framework: 'other', status, failure, retriedBy: 'any-pass' });
    } else {
      if (!text.endsWith(':')) return false;
      this.listed = text.startsWith('Flaky') ? 'flaked' : 'failed';
      return true;
    }
    this.isActive = true;
    this.output = new TextEnds();
    return true;
  }

  /** The lists are all that a log's tail has, and older versions print no verdict for a retry. */
  private readListed(text: string, listed: 'flaked' | 'failed'): void {
    const name = text.replace(/^\* /, '');
    if (!/^\[[\w.:-]{1,100}\]|\[Suite:/.test(name)) {
      this.listed = null;
      return;
    }
    const test = { name, suite: null, framework: 'other' } as const;
    this.collector.add({
      ...test,
      status: 'failed',
      failure: failureOf({ warning: true }),
      isRecap: true,
      retriedBy: 'any-pass',
    });
    if (listed === 'flaked') this.collector.add({ ...test, status: 'passed' });
  }

  /** In a paste that lacks the `started:` line, the Ginkgo reader has seen the spec too. */
  private dropNestedSuite(name: string): void {
    const { results } = this.collector;
    const isNested = (): boolean => {
      const last = results.at(-1);
      return last?.framework === 'ginkgo' && name.startsWith(last.name);
    };
    while (isNested()) results.pop();
  }
}

/** Go's `%q`, as far as names use it. */
function unquote(quoted: string): string {
  return cleanName(quoted.slice(1, -1).replace(/\\(["\\nt])/g, (_, escaped) => (/[nt]/.test(escaped) ? ' ' : escaped)));
}

export function isOpenShiftOutput(output: string): boolean {
  return output.search(FAIL_LINE) >= 0;
}

/**
 * A test's output ends with `fail [path:line]: message`, in the log and in JUnit alike.
 * The mark of a warning is kept only if a pass is paired with the failure.
 */
export function openShiftFailure(output: string): Failure {
  const last = [...output.matchAll(FAIL_LINE)].at(-1);
  if (!last) return failureOf({ message: output.trim().split('\n').slice(-FALLBACK_LINES).join('\n'), warning: true });
  const [message = ''] = output.slice(last.index + last[0].length).split(/^Ginkgo exit error \d/m);
  const timeline = new Timeline();
  for (const line of linesOf(output.slice(0, last.index))) timeline.read(line);
  const { steps, node, namespace } = timeline.failure('failed');
  return failureOf({
    location: last[1],
    message,
    innerLocation: innerLocationOf(message),
    steps,
    node,
    namespace: namespace ?? namespaceIn([message]),
    warning: true,
  });
}
