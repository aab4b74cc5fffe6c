import type { Line } from '../log/lines.js';
import type { Diagnosis } from '../test-result.js';
import { describeBuild } from './crash-reports.js';
import { diagnosisOf, Rank } from './diagnosis.js';

const COMPLAINT = /^(?:Failed to compile \S+:|# [\w.-]+\/\S+(?: \[\S+\])?$|(?:vet: )?[^\s:]{1,300}\.go:\d+:\d+: )/;
const PACKAGE = /^(?:ok|FAIL)\s{1,10}(\S+)\s{1,10}(\[\w+ failed\])?/;
const TEST_OUTPUT = /^(?:--- [A-Z]{4}: |=== [A-Z]{3}|Running Suite: |(?:ok|FAIL|PASS|\?)(?:\s|$))/;
/** make and gotestsum give up so. */
const GIVES_UP = /^(?:g?make(?:\[\d+\])?: \*\*\* (?!.{0,500}\(ignored\))|DONE .{1,100} \d+ errors? in )/;
/** A linter quotes the source below its complaint, and then counts. */
const REACH = 10;
const MAX_LINES = 20;

/** Finds code that did not build. A complaint alone may be mere advice, so it counts once something has failed by it. */
export class BuildErrors {
  private complaint: string[] = [];
  private margin = Number.POSITIVE_INFINITY;
  private linesSince = Number.POSITIVE_INFINITY;
  /** By package, or by the line that gave up. */
  private readonly failures = new Map<string, string[]>();

  read({ text, indent, isLogEntry }: Line): void {
    if (text === '') return;
    this.margin = Math.min(this.margin, indent);
    // What stands further in was quoted by a test, or goes on from the line above.
    if (isLogEntry || indent > this.margin) this.linesSince += 1;
    else if (COMPLAINT.test(text)) {
      if (this.linesSince > REACH || text.startsWith('Failed')) this.complaint = [];
      if (text.startsWith('Failed')) this.fail(text, this.complaint);
      this.linesSince = 0;
    } else if (TEST_OUTPUT.test(text)) {
      const [, goPackage = '', isUnbuilt] = PACKAGE.exec(text) ?? [];
      if (isUnbuilt) this.fail(goPackage, this.complaint.length > 0 ? this.complaint : [text]);
      else if (text.startsWith('ok')) this.failures.delete(goPackage);
      this.linesSince = Number.POSITIVE_INFINITY;
    } else if (++this.linesSince <= REACH && GIVES_UP.test(text) && /\.go:\d/.test(this.complaint.join()))
      this.fail(text, this.complaint);
    if (this.linesSince <= REACH && this.complaint.length < MAX_LINES) this.complaint.push(text);
  }

  diagnose(): Diagnosis | null {
    const [lines] = this.failures.values();
    return lines ? diagnosisOf('build', Rank.build, describeBuild(lines)) : null;
  }

  private fail(key: string, lines: string[]): void {
    if (this.failures.size < MAX_LINES) this.failures.set(key, lines);
  }
}
