import type { Pull } from './run.js';

type Authored = Pick<Pull, 'number' | 'author' | 'canPush'>;
type Tested = { pulls: readonly Authored[] };

/** Whose word a PR is. It counts as one of its own if its author can push, and so is trusted, or is not known. */
export const authorOf = ({ number, author, canPush }: Authored): string => (!canPush && author) || `#${number}`;

/**
 * The one author on whose word these runs rest. Null if there are several, or merged code. Anyone can open a PR and
 * make its logs say anything, so what has a sole author is displayed, and opens, merges and rewords no issue.
 */
export function soleAuthorOf(runs: readonly Tested[]): string | null {
  const authors = new Set(runs.flatMap(({ pulls }) => (pulls.length === 0 ? [null] : pulls.map(authorOf))));
  return authors.size === 1 ? ([...authors][0] ?? null) : null;
}

/** Whether merged code or at least two authors stand behind these runs. */
export const isCorroborated = (runs: readonly Tested[]): boolean => runs.length > 0 && soleAuthorOf(runs) === null;

/** Equal for runs of the same code: branch, base and PR heads. Null if the run's files name no commit. */
export function codeOf(run: { branch: string | null; base: string | null; pulls: readonly Pull[] }): string | null {
  if (run.base === null && run.pulls.length === 0) return null;
  return [run.branch, run.base, ...run.pulls.map(({ number, sha }) => `${number}:${sha}`).sort()].join(' ');
}

/** Of things that come newest first: merged code as it is, then PRs oldest first, so that no later PR goes ahead. */
export function mostTrustedFirst<Item extends { run: Tested }>(items: readonly Item[]): Item[] {
  const isMerged = ({ run }: Item): boolean => run.pulls.length === 0;
  return [...items.filter(isMerged), ...items.filter((item) => !isMerged(item)).reverse()];
}
