import type { JobError, TestFailure } from '../../model/results.js';
import { isSameScope } from '../../model/test.js';
import type { ResultCollector } from '../collector.js';
import type { SuiteState } from '../ginkgo/console.js';
import type { Line } from '../log/lines.js';
import { hasFailed, type OwnError } from '../test-result.js';
import { JobDiagnoser } from './diagnoser.js';
import { diagnosisOf, Rank, surerOf } from './diagnosis.js';

/** Enough of a panic's first line to tell it from another. */
const OPENING = 40;
/** An entry that ends in a remark is of a suite that did not compile or did not run. */
const LISTED_SUITE = /(?<=^\S{1,200} )[./]\S{0,300}$/;
const MAX_LISTED = 100;

/** The surest error of a part of the job that none of the run's failed tests accounts for. */
export function unaccountedError(errors: OwnError[], failures: TestFailure[]): JobError | null {
  const accountsFor = ({ error, rank, goPackage, mayBeEcho }: OwnError, failure: TestFailure): boolean => {
    const { name, suite, framework, message } = failure;
    const [opening = ''] = error.message.slice(0, OPENING).split('\n', 1);
    if (rank === Rank.crash) return message.includes(opening) || error.message.split(/\W/).includes(name);
    if (goPackage === undefined) return false;
    return framework === 'go' && suite !== null ? isSameScope(suite, goPackage) : mayBeEcho === true;
  };
  const own = errors.filter((error) => !failures.some((failure) => accountsFor(error, failure)));
  return own.reduce(surerOf, null)?.error ?? null;
}

/** Ginkgo's closing list is all that tells of a suite that exits before its banner, as from a `TestMain`. */
export class FailedSuiteList {
  private seenToFail = 0;
  private listed: string[] | null = null;

  constructor(private readonly collector: ResultCollector) {}

  noteSuite(state: SuiteState): void {
    if (state === 'failed' || state === 'gone') this.seenToFail += 1;
  }

  read({ text }: Line): void {
    if (text === 'There were failures detected in the following suites:') this.listed = [];
    else if (text === 'Test Suite Failed') {
      if (this.listed && this.listed.length > this.seenToFail) {
        const message = `A Ginkgo suite failed, but none of its specs did. It is one of: ${this.listed.join(', ')}`;
        this.collector.addOwnError(diagnosisOf('other', Rank.exit, message));
      }
      this.listed = null;
      this.seenToFail = 0;
    } else if (this.listed && this.listed.length < MAX_LISTED) this.listed.push(...(LISTED_SUITE.exec(text) ?? []));
  }
}

/** The output of one test binary: a Go package, or a suite that Ginkgo runs. */
export class TestProcess {
  suite: SuiteState | null = null;
  readonly output = new JobDiagnoser();
  private readonly firstResult: number;
  private lineCount = 0;
  private margin = Number.POSITIVE_INFINITY;
  /** Go prints a lone `FAIL` when tests have failed and the binary has lived to say so. */
  private hasEndedInOrder = false;
  /** Ginkgo then prints the output of each parallel process, further in. Those that lived say nothing of the rest. */
  private hasLostProcess = false;
  private hasFailedByRace = false;

  constructor(private readonly collector: ResultCollector) {
    this.firstResult = collector.results.length;
  }

  read(line: Line): void {
    if (line.text === '') return;
    this.lineCount += 1;
    const opensProcess = !line.isLogEntry && line.text.startsWith('Output from proc ');
    this.hasLostProcess ||= opensProcess;
    this.margin = opensProcess ? Number.POSITIVE_INFINITY : Math.min(this.margin, line.indent);
    // What stands further in is quoted, and ends nothing.
    this.output.read(line, line.isLogEntry || line.indent > this.margin);
    if (line.isLogEntry) return;
    this.hasEndedInOrder ||= line.text === 'FAIL' && !this.hasLostProcess;
    this.hasFailedByRace ||= this.suite !== null && line.text.endsWith('race detected during execution of test');
  }

  /** For a package that Go reports as failed. */
  endPackage(goPackage: string, hasFailedTest: boolean): void {
    this.output.noteExit(`FAIL\t${goPackage}`);
    this.end(!hasFailedTest, true, { goPackage, mayBeEcho: this.hasEndedInOrder || this.lineCount <= 1 });
  }

  /** Ginkgo gives no verdict on each binary. `isOver` is false if the log merely stops. */
  endSuite(isOver: boolean): void {
    const hasDied = this.suite === 'gone';
    if (this.suite) this.end(hasDied && isOver, hasDied, {});
  }

  private end(hasFailedAlone: boolean, mayHaveDied: boolean, scope: Pick<OwnError, 'goPackage' | 'mayBeEcho'>): void {
    if (hasFailedAlone) this.output.noteExit('Test Suite Failed');
    const found = this.output.diagnose([]);
    // The log's own reader tells of a build that failed, and of a job that was stopped.
    if (!found || found.rank >= Rank.aborted || (found.error.kind === 'build' && found.rank === Rank.build)) return;
    const hasFailedSpec = this.collector.results
      .slice(this.firstResult)
      .some((result) => result.framework === 'ginkgo' && hasFailed(result));
    const hasCrashed = found.rank === Rank.crash && mayHaveDied && !this.hasEndedInOrder;
    const hasLeakedOrVanished = found.rank === Rank.build && this.suite !== null;
    if (hasCrashed || (found.rank === Rank.race && this.hasFailedByRace)) this.collector.addOwnError(found);
    else if (!hasFailedSpec && (hasFailedAlone || hasLeakedOrVanished))
      this.collector.addOwnError({ ...found, ...scope });
  }
}
