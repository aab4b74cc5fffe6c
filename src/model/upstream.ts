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

const CLOSINGS = {
  fixed: 'fixed',
  duplicate: 'closed as a duplicate',
  'not-planned': 'closed as not planned',
  other: 'closed',
};

/** Completes "it is …". */
export function upstreamState({ issue, flake }: KnownUpstream): string {
  if (!issue) return `${flake?.verdict} there, with no issue`;
  return issue.state === 'open' ? 'open' : CLOSINGS[issue.closedAs ?? 'other'];
}

/** Equal as long as an issue's line about the upstream needs no edit. */
export function upstreamKey(known: KnownUpstream | null | undefined): string | undefined {
  return known ? [known.repo, known.issue?.number, upstreamState(known), known.issue?.fix?.commit].join() : undefined;
}
