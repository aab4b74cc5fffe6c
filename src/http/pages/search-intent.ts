import type { RunSource } from '../../model/source.js';

export type Intent =
  | { kind: 'pull'; repo: string | undefined; number: number }
  | { kind: 'run'; job: string; build: string }
  | { kind: 'build'; build: string }
  | { kind: 'job'; name: string }
  | { kind: 'text' };

const REPO = String.raw`(?<repo>[\w.-]+/[\w.-]+)`;
const NUMBER = String.raw`(?<number>[1-9]\d{0,8})`;
const PULL_FORMS = [
  new RegExp(`^(?:PR ?#?|#)?${NUMBER}$`, 'i'),
  new RegExp(`^${REPO}#${NUMBER}$`),
  new RegExp(String.raw`^<?(?:https?://)?(?:www\.)?github\.com/${REPO}/pull/${NUMBER}(?:[/?#>]\S*)?$`, 'i'),
];

function pullIntent(text: string): Intent | null {
  const groups = PULL_FORMS.map((form) => form.exec(text)?.groups).find(Boolean);
  if (groups) return { kind: 'pull', repo: groups.repo, number: Number(groups.number) };
  const [, query] = /^\S+\/pr-history\/?\?(\S+)$/.exec(text) ?? [];
  const { org, repo, pr } = Object.fromEntries(new URLSearchParams(query));
  return org && repo && pr ? pullIntent(`${org}/${repo}#${pr}`) : null;
}

function runIntent(text: string, sources: RunSource[]): Intent | null {
  if (/^\d{10,20}$/.test(text)) return { kind: 'build', build: text };
  const { job, build } = sources.map((source) => source.recognize(text)).find(Boolean) ?? {};
  if (build) return job ? { kind: 'run', job, build } : { kind: 'build', build };
  return job ? { kind: 'job', name: job } : null;
}

/** What one line in the search box names. */
export function intentOf(text: string, sources: RunSource[]): Intent {
  return pullIntent(text) ?? runIntent(text, sources) ?? { kind: 'text' };
}

/** Shorter than this, a phrase would match errors that have nothing to do with it. */
const SHORTEST_PHRASE = 15;

/**
 * The longest run of plain words in an error or a spec's name. Pod names, addresses, times and Ginkgo's markers differ
 * between a paste and what we stored, and none of them is a plain word.
 */
export function stablePhrase(text: string): string | null {
  const phrases = text.match(/(?<!\S)(?:[\p{L}']+[:,]?(?: |$))+/gmu) ?? [];
  const longest = phrases.reduce((best, phrase) => (phrase.length > best.length ? phrase : best), '').trim();
  return longest.length >= SHORTEST_PHRASE && longest !== text ? longest : null;
}
