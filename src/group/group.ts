import type { FailureInput } from '../model/flake.js';
import type { Rule } from '../model/rule.js';
import { bucketsOf } from './buckets.js';
import { flakeIdFor, hashOf } from './digest.js';
import type { Fingerprint } from './fingerprint.js';
import { partition } from './partition.js';
import { fingerprintOf } from './run.js';
import { mergeSeen, type SeenFingerprint, seenIn, type TestedCode } from './seen-fingerprint.js';

/** `run` says who and what was tested. Without it, the failure counts as one of merged code. */
export type LooseFailure = FailureInput & { repo: string; job: string | null; run?: TestedCode };

const UNKNOWN_CODE: TestedCode = { branch: null, base: null, pulls: [] };

/** A flake's id, and the issue that a rule gives it to. */
export type Grouped = { group: string; ruleIssue: Fingerprint['issue'] };

function groupRepo(repo: string, failures: readonly LooseFailure[], rules: readonly Rule[]): [LooseFailure, Grouped][] {
  const distinct = new Map<string, SeenFingerprint & { failures: LooseFailure[] }>();
  for (const failure of failures) {
    const { job, run = UNKNOWN_CODE } = failure;
    const fingerprint = fingerprintOf(failure, { job, pulls: run.pulls, rules });
    if (!fingerprint) continue;
    const key = JSON.stringify(fingerprint);
    const known = distinct.get(key);
    const entry = Object.assign(
      known ?? { failures: [] as LooseFailure[] },
      mergeSeen(known, seenIn(fingerprint, run)),
    );
    entry.failures.push(failure);
    distinct.set(key, entry);
  }
  const byHash = new Map([...distinct.values()].map((entry) => [hashOf(entry.fingerprint), entry]));
  return partition(byHash).flatMap((hashes) => {
    const entries = hashes.flatMap((hash) => byHash.get(hash) ?? []);
    const grouped = { group: flakeIdFor(repo, hashes[0] ?? ''), ruleIssue: entries[0]?.fingerprint.issue ?? null };
    return entries.flatMap((entry) => entry.failures.map((failure): [LooseFailure, Grouped] => [failure, grouped]));
  });
}

/** Groups failures in memory as the service would after ingesting them. Null where a rule ignores the failure. */
export function groupFailures(
  failures: readonly LooseFailure[],
  rulesOf: (repo: string) => readonly Rule[] = () => [],
): (Grouped | null)[] {
  const repos = bucketsOf(failures, ({ repo }) => repo.toLowerCase());
  const groups = new Map([...repos].flatMap(([repo, ofRepo]) => groupRepo(repo, ofRepo, rulesOf(repo))));
  return failures.map((failure) => groups.get(failure) ?? null);
}
