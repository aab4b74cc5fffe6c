import type { Line } from '../log/lines.js';
import type { Diagnosis } from '../test-result.js';
import { JobDiagnoser, RETRY } from './diagnoser.js';
import { Rank } from './diagnosis.js';
import { FOLLOW_UP } from './error-lines.js';

/** Only the outermost make, since a nested one's failure is passed on under other names. */
const GIVES_UP = /^g?make: \*\*\* \[(?:[^\]]{1,300}: )?([^\]\s]{1,200})\] Error \d+$/;
const TRACED_MAKE = /^\++ g?make /;
/** These look only at the source, so no test or cluster can make them fail. Clean-up has too many names to list instead. */
const CHECK = /(?<![a-z])(?:verify|lint|vet|(?:go)?fmt|format|generate|codegen|manifests|tidy)(?![a-z])/i;
const NEEDS_MORE = /test|e2e|integration|conformance|cluster|deploy|install/i;
const TESTS_FAILED = /^(?:(?:--- )?FAIL|not ok )|\d failed\b|\b[Tt]ests?\b.{0,20}\b(?:[Ff]ail|FAIL)/;
const LONGEST_VERDICT = 300;

/** Finds a make target that checks the source and has failed with no failed test in its output. */
export class FailedChecks {
  first: Diagnosis | null = null;
  private afterRetry: Diagnosis | null = null;
  private output = new JobDiagnoser();
  private hasFailedTest = false;
  /** The words of the last make command that the shell has traced since a test failed. */
  private command: string[] = [];
  private earlierMake: 'none' | 'failed' | 'retried' = 'none';

  read(line: Line): void {
    const { text, indent, isLogEntry } = line;
    if (TRACED_MAKE.test(text)) {
      this.command = text.split(' ');
      this.output = new JobDiagnoser();
    }
    this.output.read(line);
    if (isLogEntry) return;
    const [, target] = (indent === 0 && GIVES_UP.exec(text)) || [];
    if (target !== undefined) this.endMake(target);
    else if (TESTS_FAILED.test(text.slice(0, LONGEST_VERDICT))) {
      this.hasFailedTest = true;
      this.command = [];
    } else if (this.earlierMake === 'failed' && RETRY.test(text)) this.earlierMake = 'retried';
  }

  /** A job that retried an error and went on to a check has got past that error. */
  orLater(found: Diagnosis | null): Diagnosis | null {
    return found && found.rank <= Rank.knownCause ? (this.afterRetry ?? found) : found;
  }

  private endMake(target: string): void {
    const isCheck = CHECK.test(target) && !NEEDS_MORE.test(target) && !FOLLOW_UP.test(target);
    const found = isCheck && (!this.hasFailedTest || this.command.includes(target)) ? this.output.diagnose([]) : null;
    this.first ??= found;
    if (this.earlierMake === 'retried') this.afterRetry ??= found;
    this.output = new JobDiagnoser();
    this.hasFailedTest = false;
    this.earlierMake = 'failed';
  }
}
