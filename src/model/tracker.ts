import type { Commit } from './explanation.js';
import type { BranchPull, Closer, IssueAddress, IssueComment, IssueText, RemoteIssue, RemotePull } from './issue.js';
import { type Instant, SECOND } from './time.js';

/** No request to a tracker or a code host takes longer. A lease and an intent both outlast this. */
export const REQUEST_TIMEOUT = 15 * SECOND;

/** Only after `unavailable` may a write have happened all the same. */
export type Trouble = 'unavailable' | 'rate-limit' | 'credentials' | 'permission' | 'refused';

/** Every failure of a `Tracker` or a `CodeHost`. */
export class TrackerError extends Error {
  override name = 'TrackerError';
  readonly trouble: Trouble;
  /** How long we were asked to stay away, if that was said. */
  readonly waitMs: number | null;

  constructor(trouble: Trouble, message: string, waitMs: number | null = null) {
    super(message);
    this.trouble = trouble;
    this.waitMs = waitMs;
  }
}

export const troubleOf = (error: unknown): Trouble | null => (error instanceof TrackerError ? error.trouble : null);

export type IssueEdit = Partial<IssueText> & {
  /** Replaces all of them. */
  labels?: string[];
  state?: 'open' | 'closed';
  stateReason?: 'completed' | 'not_planned' | 'reopened';
};

/** `hidden`: the tracker denies that the number exists. */
export type IssueLookup = RemoteIssue | 'deleted' | 'hidden';

/** One repository's issues. An address may lie in another, after a transfer. A write is sent once only. */
export type Tracker = {
  /** How many requests it has sent. */
  requests(): number;
  /** The account that our issues and comments appear under. Null for an App whose name cannot be told. */
  login(): Promise<string | null>;
  /** `isPrivate` is null where the tracker does not say. */
  describe(): Promise<{ canSetLabels: boolean; isPrivate: boolean | null }>;
  /** The issues and PRs changed since then, oldest number first. `page` is an earlier answer's `next`. */
  list(since: Instant | null, page?: string): Promise<{ issues: RemoteIssue[]; next: string | null }>;
  /** Follows a transfer. */
  read(address: IssueAddress): Promise<IssueLookup>;
  closer(address: IssueAddress): Promise<Closer>;
  /** Of an issue or a PR, oldest first. */
  comments(address: IssueAddress): Promise<IssueComment[]>;
  /** Fails with `permission` when no other issue would be taken either. */
  create(issue: IssueText & { labels: string[] }): Promise<RemoteIssue>;
  edit(address: IssueAddress, edit: IssueEdit): Promise<RemoteIssue>;
  comment(address: IssueAddress, body: string): Promise<IssueComment>;
  /** Null if someone has deleted it. */
  editComment(address: IssueAddress, id: number, body: string): Promise<IssueComment | null>;
};

/** One repository's commits and PRs. */
export type CodeHost = {
  requests(): number;
  defaultBranch(): Promise<string | null>;
  contains(base: string, commit: string): Promise<boolean>;
  /** The open and merged PRs into a branch, at least those that changed since then. */
  branchPulls(branch: string, since: Instant): Promise<BranchPull[]>;
  /** Null if there is no such PR. */
  readPull(number: number): Promise<RemotePull | null>;
  /** On the default branch. Null if there is no such file, or it is too large to be one that people write. */
  readFile(path: string): Promise<string | null>;
  /** Those after `base`, up to `head`. `latest` holds a few, newest first. Null if either is unknown. */
  commitsBetween(base: string, head: string): Promise<{ total: number; latest: Commit[] } | null>;
};

/** Where repositories live. What it hands out serves one task, and may remember answers for that long. */
export type Forge = {
  /** Without them, every request fails and says what to set. */
  hasCredentials: boolean;
  /** `signInAt` is the repository whose credentials are used: an App may be installed on one tracker alone. */
  tracker(repo: string, signInAt?: string): Tracker;
  codeHost(repo: string, signInAt?: string): CodeHost;
};
