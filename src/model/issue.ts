import type { Instant } from './time.js';

/** A flake's issue, as pages, lists and comments show it. */
export type IssueLink = {
  /** `owner/name` of the repository that holds it. */
  repo: string;
  number: number;
  url: string;
  state: 'open' | 'closed';
  /** False for a person's issue that we adopted. */
  ours: boolean;
  closedAt: Instant | null;
  closedAs: 'fixed' | 'duplicate' | 'not-planned' | 'other' | null;
  /** What last closed it, if that was a commit. Kept after a reopening. */
  fix: { commit: string; pull: number | null; at: Instant } | null;
  /** When the flake came back after its issue was closed. */
  recurredAt: Instant | null;
  /** Release branches that still fail and lack the fix. */
  needsBackport: string[];
};

export type IssueText = { title: string; body: string };
