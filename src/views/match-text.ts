import { setImmediate } from 'node:timers/promises';
import { findRepo, type RepoConfig } from '../config/config.js';
import type { Context } from '../context.js';
import { extract } from '../extract/index.js';
import type { FailureInput } from '../model/flake.js';
import type { Counts, Extraction, JobError, NamelessFailure, TestFailure } from '../model/results.js';
import { asTyped } from '../model/typed-text.js';
import { matchFailures } from '../store/flakes/placement.js';
import { reposWithTests } from '../store/queries/tests.js';
import { findRepoId } from '../store/repos.js';
import { type FlakeItem, flakeItemsOf } from './flakes.js';
import { matchNameless } from './match-nameless.js';

/** `flake` is the known flake that the failure would join. `weak`: the text has no message, so only the name matched. */
export type TextMatch = {
  failures: ((TestFailure | NamelessFailure) & { flake: FlakeItem | null; weak: boolean })[];
  jobError: (JobError & { flake: FlakeItem | null }) | null;
  counts: Counts;
  warnings: string[];
  /** Some of the text was not read, or some failures are left out. */
  incomplete: boolean;
};

/** Each repo costs a few queries and a grouping, and an installation can have hundreds. */
const MAX_REPOS_TRIED = 20;

/** 2 MB of text can name tens of thousands, and anyone who may read can send it. */
const MAX_FAILURES = 500;

/** Putting results together cannot pause, so a text is cut once it has spoken of failure this often. */
const MAX_MENTIONS = 5000;
const MENTION = /FAIL|"fail"|<failure|<error/g;
const SLICE_BYTES = 32 * 1024;

/** Lets the process answer other requests between one slice and the next. */
async function* inSlices(text: string): AsyncGenerator<Uint8Array> {
  const bytes = new TextEncoder().encode(text);
  for (let at = 0; at < bytes.length; at += SLICE_BYTES) {
    yield bytes.subarray(at, at + SLICE_BYTES);
    await setImmediate();
  }
}

export async function readPaste(pasted: string): Promise<Extraction> {
  const text = asTyped(pasted);
  const mentions = text.matchAll(MENTION);
  for (let skipped = 0; skipped < MAX_MENTIONS && !mentions.next().done; skipped++);
  const cutAt: number | undefined = mentions.next().value?.index;
  const read = await extract(inSlices(text.slice(0, cutAt)));
  const losses = [
    cutAt !== undefined && `The text speaks of failure over ${MAX_MENTIONS} times, and the rest of it was not read.`,
    read.failures.length > MAX_FAILURES &&
      `Only the first ${MAX_FAILURES} of ${read.failures.length} failures are shown.`,
  ].filter((loss) => loss !== false);
  return {
    ...read,
    failures: read.failures.slice(0, MAX_FAILURES),
    warnings: [...read.warnings, ...losses],
    incomplete: read.incomplete || losses.length > 0,
  };
}

/** Those that know one of the tests come first. */
async function likelyRepos({ config, db }: Context, failures: FailureInput[]): Promise<RepoConfig[]> {
  const names = failures.flatMap(({ name }) => name ?? []);
  const knowing = (await reposWithTests(db, names)).flatMap((name) => findRepo(config, name) ?? []);
  return [...new Set([...knowing, ...config.repos])];
}

async function matchInRepos(
  context: Context,
  repos: RepoConfig[],
  failures: FailureInput[],
): Promise<(string | null)[]> {
  let matches: (string | null)[] = failures.map(() => null);
  for (const { repo, rules } of repos) {
    if (!matches.includes(null)) break;
    const repoId = await findRepoId(context.db, repo);
    if (repoId === null) continue;
    const found = await matchFailures(context.db, repoId, failures, rules);
    matches = matches.map((match, index) => match ?? found[index] ?? null);
  }
  return matches;
}

/** The failures in pasted text, and the flakes that they match. Stores nothing. */
export async function matchText(context: Context, text: string, repo?: string): Promise<TextMatch> {
  const { failures, nameless, jobError, counts, warnings, incomplete } = await readPaste(text);
  const inputs: FailureInput[] = [...failures];
  if (jobError) inputs.push({ name: null, suite: null, location: null, message: jobError.message });
  const repos = repo === undefined ? await likelyRepos(context, inputs) : [findRepo(context.config, repo) ?? []].flat();
  const matches = await matchInRepos(context, repos.slice(0, MAX_REPOS_TRIED), inputs);
  const isPartial = repos.length > MAX_REPOS_TRIED && matches.includes(null);
  const firstNameless = matches.length;
  matches.push(...(await matchNameless(context, repos.slice(0, MAX_REPOS_TRIED), nameless)));
  const flakeIds = matches.filter((id) => id !== null);
  const flakes = new Map((await flakeItemsOf(context, flakeIds)).map((flake) => [flake.id, flake]));
  const flakeAt = (index: number): FlakeItem | null => flakes.get(matches[index] ?? '') ?? null;
  return {
    failures: [
      ...failures.map((failure, index) => ({ ...failure, flake: flakeAt(index) })),
      ...nameless.map((failure, index) => ({ ...failure, flake: flakeAt(firstNameless + index) })),
    ].map((match) => ({ ...match, weak: match.flake !== null && match.message === '' })),
    jobError: jobError && { ...jobError, flake: flakeAt(failures.length) },
    counts,
    warnings: isPartial
      ? [...warnings, `Only ${MAX_REPOS_TRIED} repositories were tried. Name the one that it is from.`]
      : warnings,
    incomplete: incomplete || isPartial,
  };
}
