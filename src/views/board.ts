import { type BoardFlake, MAX_BOARD_LENGTH, renderBoard } from '../advice/board.js';
import { type RepoConfig, trackerKeyOf } from '../config/config.js';
import type { Context } from '../context.js';
import { boardPart } from '../issues/board.js';
import { stageOf } from '../issues/stage.js';
import { paragraphs } from '../model/phrases.js';
import { findRepoId } from '../store/repos.js';
import { loadTrackedFlakes } from '../store/tracker/links.js';
import { knownFlakes } from './coverage.js';
import { mayQuoteLogs } from './privacy.js';
import { textOptions } from './repo.js';

async function flakesOf(context: Context, repo: RepoConfig): Promise<BoardFlake[]> {
  const { db, now } = context;
  const repoId = await findRepoId(db, repo.repo);
  if (repoId === null) return [];
  const tracked = await loadTrackedFlakes(db, { repoId, tracker: trackerKeyOf(repo) }, repo.issues, now());
  const known = await knownFlakes(
    context,
    tracked.map(({ id }) => id),
  );
  const quoteLogs = await mayQuoteLogs(context, repo.repo);
  return [...known.values()].map((flake) => {
    // Pages hide who is assigned in a private tracker. The board stands in that tracker.
    const mirrored = flake.coverage.issue?.issue;
    const issue = flake.issue && { ...flake.issue, assignees: mirrored?.assignees ?? [] };
    // A flake's title may be an error from its logs.
    const title = quoteLogs ? flake.title : (mirrored?.title ?? 'A failure in private logs');
    return { ...flake, title, issue, stage: stageOf({ ...flake, issue }, now()) };
  });
}

/** Our part of the board in a repo's tracker, as it should read now. Repos that share a tracker share its board. */
export async function boardOf(context: Context, asked: RepoConfig): Promise<string> {
  const repos = context.config.repos.filter(
    (repo) =>
      trackerKeyOf(repo) === trackerKeyOf(asked) &&
      repo.issues.board &&
      (repo.issues.mode === 'file' || repo.repo === asked.repo),
  );
  const lists: string[] = [];
  for (const repo of repos) {
    const layout = {
      now: context.now(),
      room: MAX_BOARD_LENGTH / repos.length,
      title: repos.length > 1 ? repo.repo : undefined,
    };
    lists.push(renderBoard(await flakesOf(context, repo), layout, textOptions(context, repo.repo)));
  }
  return boardPart(paragraphs(...lists));
}
