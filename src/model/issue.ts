import type { Verdict } from './judgement.js';
import type { RunRef } from './run.js';
import type { Instant } from './time.js';

export type IssueCitation = {
  /** `owner/name` of the repository that holds it. */
  repo: string;
  number: number;
  url: string;
  /** These two are shown only from a public tracker. */
  title: string | null;
  assignees: string[];
};

/** A flake's issue, as pages, lists and comments show it. */
export type IssueLink = IssueCitation & {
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
  /** The open PRs of the flake's repo that say that they fix it, oldest first. */
  openFixes: number[];
};

/** What we remember of a repo's PR. `cites` and `fixes` hold `issueKey`s. */
export type KnownPull = {
  number: number;
  /** The issues that its title or description names, and those of them that it says it fixes. */
  cites: string[];
  fixes: string[];
  createdAt: Instant;
  updatedAt: Instant;
  /** Null while it is open. */
  closedAt: Instant | null;
};

export type IssueText = { title: string; body: string };

export type IssueAddress = { repo: string; number: number };

/** An issue as GitHub shows it now. */
export type RemoteIssue = IssueAddress & {
  title: string;
  body: string;
  author: string | null;
  state: 'open' | 'closed';
  stateReason: string | null;
  /** Listings leave it out. */
  closedBy: string | null;
  labels: string[];
  locked: boolean;
  assignees: string[];
  comments: number;
  isPull: boolean;
  createdAt: Instant;
  updatedAt: Instant;
  closedAt: Instant | null;
};

/** A PR as GitHub shows it now. `branch` is the one that it was merged into. */
export type RemotePull = IssueText & {
  isClosed: boolean;
  head: string | null;
  merge: { commit: string; at: Instant; branch: string | null } | null;
};

export type IssueComment = {
  id: number;
  author: string | null;
  /** The author owns the repository, belongs to its organisation or collaborates on it. */
  byCollaborator: boolean;
  body: string;
  createdAt: Instant;
};

/** The commit that closed an issue. `repo` is null where GitHub did not say. */
export type ClosingCommit = { commit: string; pull: number | null; repo: string | null };

/** An open or merged PR into a release branch. `text` is its title, branch name and description. */
export type BranchPull = { text: string; mergedAs: string | null };

/** What only GitHub's record of a closing tells. */
export type Closer = { commit: ClosingCommit | null; duplicateUrl: string | null };

/** Why an issue was closed. A duplicate's `of` is null when its target is not an issue of the same repository. */
export type Closing =
  | ({ kind: 'fixed' } & ClosingCommit)
  | { kind: 'duplicate'; of: number | null }
  | { kind: 'not-planned' | 'other' | 'unknown' };

/** How a tested base stands to a fix. `unported`: on a release branch that has no backport of it. */
export type FixStanding = 'contains' | 'predates' | 'unported';

export type Fix = ClosingCommit & {
  at: Instant;
  /** When a person closed the issue, if its PR had merged earlier and left it open. */
  closedAt?: Instant;
  /** By `standingKey`. One that is missing is unknown. */
  standings: Record<string, FixStanding>;
};

export type TestedBase = Pick<RunRef, 'branch' | 'base'>;

export const standingKey = ({ branch, base }: TestedBase): string => `${branch}@${base}`;

/** Undefined while the base has not been compared with the fix. */
export function standingTo(fix: Fix, tested: TestedBase): FixStanding | undefined {
  return tested.base === fix.commit ? 'contains' : fix.standings[standingKey(tested)];
}

export function hasReached({ standings }: Fix, branch: string | null): boolean {
  return Object.entries(standings).some(([key, standing]) => standing === 'contains' && key.startsWith(`${branch}@`));
}

/** What an issue does not cover, since a collaborator has said so. Our reply's marker holds all of it. */
export type Separation = {
  /** The `testDigest` of each test. With `flakeIds`, they count only where none of those flakes is known. */
  tests: string[];
  flakeIds: string[];
  /** The tests shared a flake with others, and get flakes of their own. */
  regroups: boolean;
};

/** One comment with `/flakehound split`. `names` is empty if it names no test. */
export type Split = { comment: number } & (
  | { isAnswered: false; names: string[] }
  /** `separation` is null if it changed nothing. */
  | { isAnswered: true; separation: Separation | null }
);

/** What we remember of an issue of the tracker. */
export type MirroredIssue = {
  number: number;
  title: string;
  /** Bounded, with secrets masked. */
  body: string;
  author: string | null;
  /** The flake that its marker names, if it is by an account of ours. We may not know that flake. */
  openedFor: string | null;
  /** It bears a board's marker, whoever wrote it, or is our board and once did. It is no flake's issue. */
  isBoard: boolean;
  state: 'open' | 'closed';
  locked: boolean;
  labels: string[];
  /** By label in lower case: when we saw it put on, and taken off. Each is the time of the issue's change that showed it. */
  labelTimes: Record<string, { on: Instant; off: Instant | null }>;
  assignees: string[];
  comments: number;
  /** How many of its comments belong to earlier closings, and so say nothing of the latest. */
  spentComments: number;
  /** When a person last commented: 0 for never, null until it has been looked up. */
  spokenAt: Instant | null;
  splits: Split[];
  /** Its comments have been searched for commands since it last changed. */
  areCommandsRead: boolean;
  createdAt: Instant;
  updatedAt: Instant;
  closedAt: Instant | null;
  /** Null while it is open, and until it has been looked up. */
  closing: Closing | null;
  /** Kept after a reopening. */
  fix: Fix | null;
  /** Where it was transferred to. */
  movedTo: IssueAddress | null;
  /** `hidden`: GitHub denies that it exists, as after a transfer to a repository that we cannot read. */
  gone: 'deleted' | 'hidden' | null;
  readAt: Instant;
};

/** An issue for the same test. `fixedBy` is the PR that closed it. */
export type EarlierIssue = IssueAddress & { fixedBy?: IssueAddress };

/** What we last wrote about a flake, in our issue's body or in our comment on a person's. */
export type LastWrittenText = IssueText & {
  verdict: Verdict;
  /** The runs whose failures it reflects, and those of them that it shows as proven. Only more of either is news. */
  runs: number[];
  proven: number[];
  /** Settled when the issue is opened, so that edits leave these lines as they are. */
  context: { earlierIssues?: EarlierIssue[]; supersedes?: number; labelCommands?: boolean; openedAs?: Verdict };
  /** `upstreamKey` of what it says of the upstream. */
  upstream?: string | undefined;
  /** The flakes that it lists as failing together with this one. */
  followers?: string[];
  /** Whether it says that the test is skipped, or its jobs are not watched. */
  caveat?: 'skipped' | 'unwatched' | null;
  /** What it says of a quarantine. */
  quarantine?: string | undefined;
  /** The topics of explanation that it reflects. More on the same topic is no news. */
  topics?: string[];
  /** How many splits of the issue it reflects. */
  splits?: number;
  /** The labels that we gave it, which are the only ones that we take off. */
  labels?: string[];
  /** An edit whose outcome we did not learn: what was `sent`, and the `body` of ours that it was made from. */
  editing?: { sent: string; body: string };
};

/** A comment that is owed once the issue is in `state`. It is committed first, so that a crash cannot lose it. */
export type OwedComment = {
  kind: 'reopen' | 'close' | 'duplicate' | 'labels';
  state: 'open' | 'closed';
  key: string;
  body: string;
};

/** The link between a flake and an issue. */
export type FlakeIssueLink = {
  /** As it was when the link was made. It may since have been merged into another flake. */
  flakeId: string;
  number: number;
  origin: 'opened' | 'matched' | 'rule' | 'duplicate';
  /** With origin `duplicate`: the issue that was closed in favour of this one. */
  duplicate: number | null;
  /** The flake that was merged into another because this issue is a duplicate. */
  mergedFlake: string | null;
  /** Why it no longer counts. `surplus`: we closed it because the flake had two. `split`: a collaborator said so. */
  retired: 'surplus' | 'split' | null;
  linkedAt: Instant;
  written: LastWrittenText | null;
  /** Our comment on a person's issue. */
  commentId: number | null;
  owed: OwedComment | null;
  /** The flake's last failure when we closed the issue. Whoever reopens it is not overruled before the next one. */
  closedAfter: Instant | null;
  cannotReopen: boolean;
  recurredAt: Instant | null;
  /** Release branches that we have said lack the fix. */
  backportsAsked: string[];
  /** The commit of the fix that we have said has held. */
  heldFix: string | null;
};

/** Committed before an issue is created, and kept until the outcome is known. */
export type Intent = {
  at: Instant;
  /** The issue, if it exists, has a higher number than this. */
  afterNumber: number;
  written: LastWrittenText;
};

/** Where filing stands for one flake, apart from its links. */
export type Filing = {
  flakeId: string;
  intent: Intent | null;
  /** Why it has no issue although it deserves one. */
  note: string | null;
  /** What the flake and people's issues were like when they last matched nothing. */
  unmatched: string | null;
  /** Since when its issue has been due, and has waited for findings. */
  waitingSince: Instant | null;
  /** The last attempt failed. The next waits until `retryAt`, unless the flake or its issue leaves `situation`. */
  failure: { error: string; attempts: number; retryAt: Instant; situation: string } | null;
};

/** Where our writing of a tracker's board stands. */
export type BoardRecord = {
  /** Committed before the board is created, and kept until the outcome is known. */
  intent?: Omit<Intent, 'written'>;
  /** The digest of our part as it last stood in that issue, and when the issue had then last changed. */
  written?: { number: number; digest: string; updatedAt: Instant };
  /** The last attempt failed. */
  failure?: { error: string; attempts: number; retryAt: Instant };
};
