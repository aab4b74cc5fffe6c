import { describePanic, describeRace, firstOwnFrame } from '../go/stack.js';
import type { Diagnosis } from '../test-result.js';
import { diagnosisOf, Rank } from './diagnosis.js';

/** The first line of what Go's runtime, race detector or compiler, a leak checker or Ginkgo prints when it gives up. */
export const REPORT_START =
  /^(?:panic: |fatal error: |WARNING: DATA RACE$|goleak: Errors on |(?:Unexpected|Too many) goroutines running after |Ginkgo timed out waiting for all |Failed to compile \S+:|# [\w.-]+\/\S+(?: \[\S+\])?$)/;

const COMPILER_ERROR = /^(?:vet: )?\S{1,300}\.go:\d+(?::\d+)?: /;
const ERRORS_QUOTED = 3;

/** Null if the lines after the first do not bear it out. */
export function diagnoseReport(lines: string[]): Diagnosis | null {
  const [first = '', ...rest] = lines;
  if (first.startsWith('WARNING')) return diagnosisOf('race', Rank.race, describeRace(lines.join('\n')));
  if (first.startsWith('Ginkgo')) {
    const suite = rest.filter((line) => line.startsWith('Test suite: ')).slice(0, 1);
    return diagnosisOf('panic', Rank.build, [first, ...suite].join('\n'));
  }
  if (/^(?:goleak|Unexpected|Too many)/.test(first))
    return diagnosisOf('other', Rank.build, describeLeak(lines.join('\n')));
  if (/^(?:panic|fatal)/.test(first)) {
    if (!rest.some((line) => /^goroutine \d+ /.test(line))) return null;
    if (first.includes('test timed out after')) return diagnosisOf('timeout', Rank.crash, first);
    return diagnosisOf('panic', Rank.crash, describePanic(lines.join('\n')));
  }
  const isGinkgo = first.startsWith('Failed to compile');
  if (!isGinkgo && !rest.some((line) => COMPILER_ERROR.test(line))) return null;
  // Under a package's name, the same form is also that of a mere warning.
  return diagnosisOf('build', Rank.build, describeBuild(lines), isGinkgo);
}

/** The line that names what did not build, and the first complaints below it. */
export function describeBuild([first = '', ...rest]: string[]): string {
  const errors = rest.filter((line) => COMPILER_ERROR.test(line));
  return [first, ...(errors.length > 0 ? errors : rest).slice(0, ERRORS_QUOTED)].join('\n');
}

/** The functions that were left running, without the goroutines' ids and addresses. */
function describeLeak(report: string): string {
  const onTop = [...report.matchAll(/with (\S{1,300}) on top of the stack/g)].map((match) => match[1]);
  const started = [...report.matchAll(/^created by (\S{1,300})/gm)].map((match) => `created by ${match[1]}`);
  const named = onTop.length > 0 ? onTop : [firstOwnFrame(report)?.function];
  const firstFew = (all: (string | undefined)[]) => [...new Set(all)].sort().slice(0, ERRORS_QUOTED);
  return [`found unexpected goroutines: ${firstFew(named).join(', ')}`, ...firstFew(started)].join('\n');
}
