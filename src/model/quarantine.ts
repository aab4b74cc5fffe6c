import type { Instant } from './time.js';

/** `label`: on the flake's issue. `rule`: of the configuration. `job-rule`: one that names the jobs to skip it on. */
export const APPROVALS = ['label', 'rule', 'job-rule'] as const;
export type Approval = (typeof APPROVALS)[number];

export const QUARANTINE_ENDINGS = {
  held: 'its fix has held',
  trial: 'its fix has merged, and only runs of PRs can prove it',
  gone: 'it has stopped failing',
  unlabelled: 'its label was taken off',
} as const;
export type QuarantineEnding = keyof typeof QUARANTINE_ENDINGS;

/** A person's approval to skip a flake's specs. It is in force until it has `ended`. */
export type FlakeQuarantine = {
  by: Approval;
  /** Null for a rule that no sync has had yet. */
  since: Instant | null;
  ended: { why: QuarantineEnding; at: Instant } | null;
};
