import { shortCommit } from '../../model/links.js';
import { words } from '../../model/phrases.js';
import { type KnownUpstream, upstreamState } from '../../model/upstream.js';
import { dashboardLink, pullLink, QUIET_GITHUB, quietIssueLink } from './citations.js';
import { code, link } from './inert.js';
import type { TextOptions } from './options.js';

/** No link here leaves a cross-reference upstream. */
export function describeUpstream(known: KnownUpstream, options: TextOptions): string {
  const { repo, issue, flake } = known;
  const state = upstreamState(known);
  const fix = issue?.fix;
  const commit = fix && link(code(shortCommit(fix.commit)), `${QUIET_GITHUB}/${repo}/commit/${fix.commit}`);
  const fixedBy = fix && (fix.pull === null ? commit : `${pullLink(fix.pull, repo)} (${commit})`);
  return words(
    `It is known upstream, in ${code(repo)}:`,
    issue
      ? `${quietIssueLink(issue)} is ${state}${state === 'fixed' && fixedBy ? ` by ${fixedBy}` : ''}.`
      : `it is ${state}.`,
    fixedBy && (state === 'fixed' ? 'Check that this repository has that fix.' : `An earlier fix was ${fixedBy}.`),
    flake && dashboardLink('Its failures there', `/flakes/${flake.id}`, options),
  );
}
