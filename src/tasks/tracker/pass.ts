import type { RepoConfig } from '../../config/config.js';
import type { Context } from '../../context.js';
import type { GitHub } from '../../github/client.js';
import { GitHubError } from '../../github/errors.js';
import type { Instant } from '../../model/time.js';
import type { TrackerRow } from '../../store/tracker/lease.js';
import type { Ledger } from './ledger.js';

/** One look at one repo's flakes and issues. */
export type Pass = {
  context: Context;
  repo: RepoConfig;
  ledger: Ledger;
  /** Null without credentials. */
  github: GitHub | null;
  /** Stores progress, if there is any to store, and throws `PassOver` when the pass must end here. */
  checkpoint: (progress?: Partial<TrackerRow>) => Promise<void>;
};

export type OnlinePass = Pass & { github: GitHub };

export type WritingPass = OnlinePass & {
  /** Waits for its turn, runs `prepare`, makes sure of the lease, and only then runs `send`, which makes one write. */
  write: <Result>(send: () => Promise<Result>, prepare?: () => Promise<void>) => Promise<Result>;
  /** Throws `PassOver` when the hour has no room left for edits that only refresh figures. */
  requireRoomForRoutine: () => void;
};

/** Something that is left for a later pass. */
export type Leftover = { retryAt: Instant; error?: string };

export const isOnline = (pass: Pass): pass is OnlinePass => pass.github !== null;

/** The pass has used up its share of something, or has lost its lease. Nothing went wrong. */
export class PassOver extends Error {
  readonly retryAt: Instant;

  constructor(why: string, retryAt: Instant) {
    super(why);
    this.retryAt = retryAt;
  }
}

/** Otherwise the error is one flake's, and the others go on. */
export function endsPass(error: unknown): boolean {
  if (!(error instanceof GitHubError)) return error instanceof PassOver;
  return error.trouble === 'rate-limit' || error.trouble === 'credentials' || error.waitMs !== null;
}
