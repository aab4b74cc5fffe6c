// What a name stands for. Every command, page, route and tool that takes a flake or a run asks here.

import { findRepo, trackerKeyOf } from '../config/config.js';
import type { Context } from '../context.js';
import { NotFoundError, ParameterError } from '../model/errors.js';
import { listOf } from '../model/phrases.js';
import { linksOf, type RunSource } from '../model/source.js';
import { bareName, isBuildId, type Numbered, readFlakeId, readIssue } from '../model/typed-names.js';
import { loadLeads } from '../store/flakes/leads.js';
import { type FlakeFilter, type FlakeRow, pageFlakes, type TrackerIssue } from '../store/queries/flakes.js';
import { findRun, pageRuns, type RunFilter, type RunRow } from '../store/queries/runs.js';
import { reposWithPull } from '../store/queries/scope.js';
import { readId } from './ids.js';
import { ifShown, scoped } from './scope.js';

const MAX_CANDIDATES = 200;
const CANDIDATES_LISTED = 10;

/** `id` names it beyond doubt, and `label` tells it from the others. */
export type Candidate = { kind: 'flake' | 'run'; id: string; label: string };

export class AmbiguousNameError extends ParameterError {
  override name = 'AmbiguousNameError';
  readonly given: string;
  readonly candidates: Candidate[];

  constructor(parameter: string, name: string, candidates: Candidate[]) {
    const listed = candidates.map(({ kind, id, label }) => `${kind} ${id} (${label})`);
    super(parameter, `${bareName(name)} may mean ${listOf(listed, CANDIDATES_LISTED)}. Name one of them.`);
    this.given = name;
    this.candidates = candidates;
  }
}

/** `parameter` is what the question calls the name. `repo` narrows what it can mean. */
type Asked = { parameter?: string; repo?: string | undefined };

export const flakeCandidate = ({ id, repo, title }: FlakeRow): Candidate => ({
  ...{ kind: 'flake', id },
  label: `${title}, in ${repo}`,
});

export const runCandidate = ({ id, job, build }: RunRow): Candidate => ({
  ...{ kind: 'run', id: String(id) },
  label: `${job} ${build}`,
});

/** The configured repos that have a run of a PR with this number. */
export async function reposOfPull(context: Context, number: number, repo?: string): Promise<string[]> {
  const names = await reposWithPull(context.db, await scoped(context, { repo }), number);
  return names.flatMap((name) => findRepo(context.config, name)?.repo ?? []);
}

/** A bare number is an issue of any configured tracker. */
export function trackerIssueOf({ config }: Context, { repo, number }: Numbered): TrackerIssue {
  return { number, trackers: repo ? [repo.toLowerCase()] : config.repos.map((each) => trackerKeyOf(each)) };
}

/** All that an id, its start or an issue may name, worst first. An issue stands for its lead, not for the followers. */
export async function flakesNamed(context: Context, name: string, repo?: string): Promise<FlakeRow[]> {
  const scope = await scoped(context, { repo, limit: MAX_CANDIDATES });
  const find = async (filter: FlakeFilter): Promise<FlakeRow[]> =>
    (await pageFlakes(context.db, { ...scope, ...filter })).items;
  const [idStart, issue] = [readFlakeId(name), readIssue(name)];
  const byId = idStart === null ? [] : await find({ idStart });
  if (!issue || byId.length > 0) return byId;
  const linked = await find({ tiedTo: { ...trackerIssueOf(context, issue), withFollowers: false } });
  if (linked.length < 2) return linked;
  const leads = await loadLeads(context.db, [...new Set(linked.map((flake) => flake.repo))]);
  return linked.filter(({ id }) => !linked.some((other) => other.id === leads.get(id)));
}

/** The id of the one flake that a name stands for. Null for an unknown id; an unknown issue is an error. */
export async function flakeIdNamed(context: Context, name: string, asked: Asked = {}): Promise<string | null> {
  const { parameter = 'id', repo } = asked;
  const found = await flakesNamed(context, name, repo);
  if (found.length > 1) throw new AmbiguousNameError(parameter, name, found.map(flakeCandidate));
  const issue = readFlakeId(name) === null && readIssue(name);
  if (found.length === 0 && issue)
    throw new NotFoundError(parameter, `no flake is reported in ${issue.repo ?? ''}#${issue.number}`);
  return found[0]?.id ?? null;
}

export function recognizeUrl(sources: RunSource[], text: string): ReturnType<RunSource['recognize']> {
  return sources.map((source) => source.recognize(text)).find(Boolean) ?? null;
}

function filterOfName({ sources }: Context, name: string): RunFilter | null {
  if (/^\d+$/.test(name)) return { build: name };
  const named = recognizeUrl(sources, name);
  if (named?.build) return { job: named.job ?? undefined, build: named.build };
  return named?.folder ? { folder: named.folder } : null;
}

/** All the stored runs that an id, a build id or a URL may name. Our own links hold ids, so an id comes first. */
export async function runsNamed(context: Context, text: string): Promise<RunRow[]> {
  const name = bareName(text);
  const id = readId(/^\S+\/\/[^/]+(?:\/v1)?\/runs\/(\d+)(?:[/?#]\S*)?$/.exec(name)?.[1] ?? name, 'bigint');
  const byId = id === null ? null : ifShown(context.config, await findRun(context.db, id));
  if (byId) return [byId];
  const filter = filterOfName(context, name);
  if (!filter) return [];
  return (await pageRuns(context.db, await scoped(context, { ...filter, limit: MAX_CANDIDATES }))).items;
}

/** The one stored run that a name stands for. */
export async function runNamed(context: Context, name: string, parameter = 'id'): Promise<RunRow | null> {
  const found = await runsNamed(context, name);
  if (found.length > 1) throw new AmbiguousNameError(parameter, name, found.map(runCandidate));
  return found[0] ?? null;
}

/** For what reads a run from its source: a stored run's build id stands for its URL. Other text comes back as it is. */
export async function urlOfRun(context: Context, name: string, parameter = 'run'): Promise<string> {
  if (!isBuildId(name)) return name;
  const run = await runNamed(context, name, parameter);
  if (!run) throw new NotFoundError(parameter, `no stored run has the build id ${bareName(name)}; give its URL`);
  return linksOf(context.sources, run).page;
}
