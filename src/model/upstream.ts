import type { IssueLink } from './issue.js';
import type { Verdict } from './judgement.js';

/** What a search of `repo`, the upstream, found for one flake. It holds until the `inputs` change. */
export type UpstreamSearch = { repo: string; issue: number | null; flakeId: string | null; inputs: string };

/** What the upstream knows of a failure: an issue, a flake of its own, or both. */
export type KnownUpstream = {
  repo: string;
  issue: Pick<IssueLink, 'repo' | 'number' | 'url' | 'state' | 'closedAs' | 'fix'> | null;
  flake: { id: string; verdict: Verdict } | null;
};
