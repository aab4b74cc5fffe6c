import type { Status } from '../test-result.js';
import { secondsOf } from './duration.js';
import type { GoTest } from './package.js';

/** A line that `go test` or gotestsum prints about a test or a package. */
export type GoLine =
  | { type: 'switch'; verb: string; name: string }
  | ({ type: 'verdict' } & GoVerdict)
  | ({ type: 'recap'; rerun: number } & GoVerdict)
  | { type: 'package'; goPackage: string; hasFailed: boolean }
  | { type: 'totals'; tests: number; passed: number; skipped: number }
  | { type: 'reruns'; count: number; tests: number }
  | { type: 'end' };

export type GoVerdict = Pick<GoTest, 'name' | 'goPackage' | 'isUnfinished'> & {
  status: Status;
  seconds: number | null;
};

const MARK = /^(?:=== |--- |ok\s|FAIL|PASS|SKIP |DONE |Benchmark|::(?:end)?group::|exit status \d|[✓✖∅] {2})/;
const SWITCH = /^=== (RUN|CONT|NAME|PAUSE)(?: {1,5}(\S+))?$/;
/** A verbose run announces a benchmark by its name alone. */
const BENCHMARK = /^Benchmark[A-Z_]\S{0,1000}$/;
const VERDICT = /^--- (PASS|FAIL|SKIP): (\S+)(?: \(([\d.]+(?:s| seconds))\))?$/;
const PACKAGE = /^(?:ok|FAIL)\s{1,10}(\S{1,500})\s{1,10}(?:[\d.]+s|\(cached\)|\[\w+ failed\])/;
const END =
  /^(?:PASS$|FAIL$|::endgroup::$|(?:PASS|FAIL) \S+(?: \(.{1,100}\))?$|exit status \d+$|=== (?:Failed|Skipped|Errors)$|[✓✖∅] {2})/;

const GOTESTSUM_VERDICT =
  /^(?:::group::)?(PASS|FAIL|SKIP) (?:(\S{1,300}?)\.)?((?:Test|Fuzz|Example)\S{0,1000})(?: \(re-run \d+\))? \(([\d.]+s)\)$/;
const GOTESTSUM_RECAP = /^=== (FAIL|SKIP): (\S+) (\S*)(?: \(re-run \d+\))? \(([\d.]+s|unknown|panic)\)$/;
const GOTESTSUM_TOTALS = /^DONE (\d+) tests?(?:, (\d+) skipped)?(?:, (\d+) failures?)?/;

export const GO_STATUSES: Record<string, Status> = { PASS: 'passed', FAIL: 'failed', SKIP: 'skipped' };

export function parseGoLine(text: string): GoLine | null {
  if (!MARK.test(text)) return null;
  const [, verb, switchedTo = ''] = SWITCH.exec(text) ?? [];
  if (verb) return { type: 'switch', verb, name: switchedTo };
  if (BENCHMARK.test(text)) return { type: 'switch', verb: 'RUN', name: text };
  const [, word, name = '', duration] = VERDICT.exec(text) ?? [];
  if (word) return { type: 'verdict', name, ...resultOf(word, duration) };
  const [, goPackage] = PACKAGE.exec(text) ?? [];
  if (goPackage) return { type: 'package', goPackage, hasFailed: /^FAIL.*\ds$/.test(text) };
  return parseGotestsumLine(text) ?? (END.test(text) ? { type: 'end' } : null);
}

function parseGotestsumLine(text: string): GoLine | null {
  const verdict = GOTESTSUM_VERDICT.exec(text);
  const [, word, folder = '.', name = '', duration] = verdict ?? GOTESTSUM_RECAP.exec(text) ?? [];
  const goPackage = folder === '.' ? null : folder;
  if (word) {
    const result = { name, goPackage, ...resultOf(word, duration) };
    const rerun = Number(/ \(re-run (\d+)\)/.exec(text)?.[1] ?? 0);
    return verdict
      ? { type: 'verdict', ...result }
      : { type: 'recap', ...result, rerun, isUnfinished: duration === 'unknown' };
  }
  const [, runs, inAll] = /^DONE (\d+) runs, (\d+) /.exec(text) ?? [];
  if (runs) return { type: 'reruns', count: Number(runs) - 1, tests: Number(inAll) };
  const [, tests, skipped = 0, failed = 0] = GOTESTSUM_TOTALS.exec(text) ?? [];
  if (!tests) return null;
  return {
    type: 'totals',
    tests: Number(tests),
    passed: Math.max(Number(tests) - Number(skipped) - Number(failed), 0),
    skipped: Number(skipped),
  };
}

function resultOf(word: string, duration = ''): { status: Status; seconds: number | null } {
  return { status: GO_STATUSES[word] ?? 'failed', seconds: secondsOf(duration) };
}
