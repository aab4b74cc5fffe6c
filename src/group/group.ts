import type { Rule } from '../model/rule.js';
import { bucketsOf } from './buckets.js';
import { flakeIdFor, hashOf } from './digest.js';
import type { Fingerprint } from './fingerprint.js';
import { partition } from './partition.js';
import { fingerprintRun, type RunFailure } from './run.js';

/** Failures with the same `job` and `build` are one run's, in the order in which they happened. */
export type LooseFailure = RunFailure & { repo: string; job: string | null; build: string | null; pr: number | null };

/** A flake's id, and the issue that a rule gives it to. */
export type Grouped = { group: string; ruleIssue: Fingerprint['issue'] };

function groupRepo(repo: string, failures: readonly LooseFailure[], rules: readonly Rule[]): [LooseFailure, Grouped][] {
  const runs = bucketsOf(failures, (failure) => (failure.build === null ? failure : `${failure.job}/${failure.build}`));
  const distinct = new Map<string, { fingerprint: Fingerprint; failures: LooseFailure[] }>();
  for (const run of runs.values()) {
    const { job = null, pr = null } = run[0] ?? {};
    const fingerprints = fingerprintRun(run, { job, pulls: pr === null ? [] : [{ number: pr }], rules });
    run.forEach((failure, index) => {
      const fingerprint = fingerprints[index];
      if (!fingerprint) return;
      const key = JSON.stringify(fingerprint);
      const known = distinct.get(key);
      if (known) known.failures.push(failure);
      else distinct.set(key, { fingerprint, failures: [failure] });
    });
  }
  const byHash = new Map([...distinct.values()].map((entry) => [hashOf(entry.fingerprint), entry]));
  return partition(new Map([...byHash].map(([hash, { fingerprint }]) => [hash, fingerprint]))).flatMap((hashes) => {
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
