import { type RepoConfig, trackerKeyOf, trackerOf } from '../../config/config.js';
import type { Context } from '../../context.js';
import type { Regrouping } from '../../issues/actions.js';
import type { Filing, FlakeIssueLink } from '../../model/issue.js';
import type { DatedRule } from '../../model/rule.js';
import type { CodeHost, Tracker } from '../../model/tracker.js';
import type { KnownUpstream } from '../../model/upstream.js';
import type { TrackedFlake, TrackerScope } from '../../store/tracker/links.js';
import { Mirror } from './mirror.js';
import type { Writer } from './writer.js';

/** What the steps of one sync, or one plan, work with. */
export type Session = Readonly<{
  context: Context;
  repo: RepoConfig;
  scope: TrackerScope;
  tracker: Tracker;
  code: CodeHost;
  /** False when it goes by the mirror alone. */
  isOnline: boolean;
  mirror: Mirror;
  /** Without the tracker's lease, nothing is stored. */
  writer: Writer | null;
}>;

export type WritingSession = Session & { writer: Writer };

/** A flake with our records of it, and what gathering found. */
export type FlakeState = TrackedFlake & {
  links: FlakeIssueLink[];
  filing: Filing;
  regrouping: Regrouping | null;
  /** The flakes that follow it, and the one that it follows. */
  followers: string[];
  lead: string | null;
  upstream?: KnownUpstream | undefined;
  /** The topics of explanation that its issue may tell of. */
  topics: string[];
  quarantineRules?: DatedRule[] | undefined;
  /** Why nothing can be done for it now. */
  obstacle: string | null;
  /** The failure in `filing` happened just now. */
  hasFailed: boolean;
};

export function openSession<Lease extends Writer | null>(
  context: Context,
  repo: RepoConfig,
  { repoId, writer, isOnline = true }: { repoId: number; writer: Lease; isOnline?: boolean },
): Session & { writer: Lease } {
  const scope = { repoId, tracker: trackerKeyOf(repo) };
  const tracker = context.forge.tracker(trackerOf(repo));
  const code = context.forge.codeHost(repo.repo, trackerOf(repo));
  writer?.countRequestsOf(tracker, code);
  const mirror = new Mirror(context, repo, tracker, { stores: writer !== null });
  return { context, repo, scope, tracker, code, isOnline, mirror, writer };
}
