import { trackerKeyOf } from '../../config/config.js';
import { isCommit, shortCommit, sourceUrl, urlOfCommit } from '../../model/links.js';
import { listOf, words } from '../../model/phrases.js';
import type { RunRef } from '../../model/run.js';
import { linksOf } from '../../model/source.js';
import { code, link } from './inert.js';
import type { TextOptions } from './options.js';

/** A link through this host leaves no backlink on the PR or issue. */
export const QUIET_GITHUB = 'https://redirect.github.com';
export const MAX_JOB_LENGTH = 100;
export const MAX_BRANCH_LENGTH = 60;

export function runLink(run: RunRef, { sources }: TextOptions, label = code(run.job, MAX_JOB_LENGTH)): string {
  return link(label, linksOf(sources, run).page);
}

export const citePull = (repo: string, number: number): { url: string; label: string } => ({
  url: `${QUIET_GITHUB}/${repo}/pull/${number}`,
  label: `PR ${number}`,
});

export function pullLink(number: number, repo: string): string {
  const { label, url } = citePull(repo, number);
  return link(label, url);
}

export function quietIssueLink({ repo, number }: { repo: string; number: number }): string {
  return link(`issue ${number}`, `${QUIET_GITHUB}/${repo}/issues/${number}`);
}

/** Leaves a backlink, which leads whoever finds the old issue to the new one. */
export function issueReference({ repo, number }: { repo: string; number: number }, options: TextOptions): string {
  return repo.toLowerCase() === trackerKeyOf(options.repo) ? `#${number}` : `${repo}#${number}`;
}

export function commitLink(commit: string, repo: string): string {
  return link(code(shortCommit(commit)), urlOfCommit(repo, commit));
}

/** What a run tested: "PR 7 on main", "A batch of PR 7 and PR 9 on main", or "main at 1a2b3c4". */
export function testedCode({ pulls, branch, base }: RunRef, { repo }: TextOptions): string {
  const target = branch && code(branch, MAX_BRANCH_LENGTH);
  if (pulls.length === 0) return words(target || 'Merged code', base && `at ${commitLink(base, repo.repo)}`);
  const links = pulls.map(({ number }) => pullLink(number, repo.repo));
  return words(pulls.length > 1 && 'A batch of', listOf(links, 3), target && `on ${target}`);
}

/** A PR can move a line, so there the link is to its head. A batch's merge existed only in the pod. */
export function sourceLink(location: string, { base, pulls }: RunRef, { repo }: TextOptions): string {
  const commit = pulls.length > 1 ? null : (pulls[0]?.sha ?? base);
  const url = isCommit(commit) ? sourceUrl(repo.repo, commit, location) : null;
  return url ? link(code(location.slice(location.lastIndexOf('/') + 1)), url) : code(location);
}

export function dashboardLink(label: string, path: string, { config }: TextOptions): string | null {
  return config.dashboard_url ? `${link(label, config.dashboard_url + path)}.` : null;
}
