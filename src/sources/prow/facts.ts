import type { Pull, RunAddress, RunResult, RunType } from '../../model/run.js';
import type { Instant } from '../../model/time.js';
import { parseRunPath, type RunPath, timeOfBuild } from './layout.js';
import { type Metadata, parseRefs, type Refs } from './metadata.js';

/** A repository that a run checked out. */
export type Checkout = { repo: string; branch: string | null; base: string | null };

/** What a run's metadata says. */
export type ProwFacts = RunAddress & {
  type: RunType;
  /** Null until it has finished. */
  result: RunResult | null;
  /** Prow's words for the result. */
  description: string | null;
  startedAt: Instant | null;
  finishedAt: Instant | null;
  /** `owner/name` of the repository under test: the first of `checkouts`. */
  repo: string | null;
  checkouts: Checkout[];
  pulls: Pull[];
  /** Null when it is the usual `/test <job>`. */
  rerunCommand: string | null;
  /** The bucket that Prow says it wrote to. */
  originalBucket: string | null;
};

const RESULTS: RunResult[] = ['success', 'failure', 'error', 'aborted'];

const asResult = (state: string | undefined): RunResult | undefined =>
  RESULTS.find((result) => result === state?.toLowerCase());
/** A periodic's files often hold a branch's name where a commit belongs. */
const asCommit = (text: string | undefined): string | undefined => text?.match(/^[0-9a-f]{7,64}$/)?.[0];
const nameOf = ({ org, repo }: Refs): string | null => (org && repo ? `${org}/${repo}` : null);

function resultOf({ prowJob, finished, cloneRecords = [] }: Metadata): RunResult | null {
  const byProw = asResult(prowJob?.status.state);
  const byPod = finished && (asResult(finished.result) ?? (finished.passed ? 'success' : 'failure'));
  // An aborted pod can still write another result, and an interrupted one says so before Prow does.
  if (byProw === 'aborted' || byPod === 'aborted') return 'aborted';
  const result = byProw ?? byPod ?? null;
  const conflicted = cloneRecords.some(
    ({ failed, commands = [] }) => failed && commands.some(({ output }) => output?.includes('CONFLICT')),
  );
  return result === 'failure' && conflicted ? 'conflict' : result;
}

/** The refs under test come first. `started.json` lists its repos in no useful order. */
function refsOf({ prowJob, started, cloneRecords = [] }: Metadata): Refs[] {
  const { refs, extra_refs = [] } = prowJob?.spec ?? {};
  const weight = ({ pulls, base_sha }: Refs): number => (pulls?.length ? 2 : base_sha ? 1 : 0);
  const sources = [
    [refs, ...extra_refs.filter(({ auxiliary }) => !auxiliary)],
    cloneRecords.map((record) => record.refs),
    Object.entries(started?.repos ?? {})
      .map(([name, spelled]) => parseRefs(name, spelled))
      .sort((a, b) => weight(b) - weight(a)),
  ].map((source) => source.filter((each): each is Refs => each !== undefined && nameOf(each) !== null));
  return sources.find((source) => source.length > 0) ?? [];
}

function checkoutOf(refs: Refs, isFirst: boolean, { started, cloneRecords = [] }: Metadata): Checkout {
  const repo = `${refs.org}/${refs.repo}`;
  const cloned = cloneRecords.find((record) => record.refs && nameOf(record.refs) === repo)?.final_sha;
  const reported = isFirst ? asCommit(started?.['repo-commit'] ?? started?.['repo-version']) : undefined;
  // With PRs, the commit that was checked out is a local merge and not the base.
  const checkedOut = refs.pulls?.length ? undefined : (asCommit(cloned) ?? reported);
  return { repo, branch: refs.base_ref ?? null, base: refs.base_sha ?? checkedOut ?? null };
}

/** An unknown head gets a name of its own, so that no two runs pass for tests of the same code. */
function pullsOf(refs: Refs | undefined, place: RunPath | null, { finished }: Metadata): Pull[] {
  const named: Refs['pulls'] = refs?.pulls?.length ? refs.pulls : place?.pr ? [{ number: place.pr, sha: '' }] : [];
  return named.map(({ number, sha, author }, index) => ({
    number,
    ...(author && { author: author.toLowerCase() }),
    sha: sha || (index === 0 && asCommit(finished?.revision)) || `unknown-${place?.build}`,
  }));
}

function typeOf(refs: Refs | undefined, place: RunPath | null, pulls: Pull[]): RunType {
  if (place?.kind === 'batch' || pulls.length > 1) return 'batch';
  if (pulls.length === 1) return 'presubmit';
  return refs?.base_sha ? 'postsubmit' : 'periodic';
}

function originalBucketOf({ prowJob }: Metadata): string | null {
  const configured = prowJob?.spec.decoration_config?.gcs_configuration.bucket;
  const inLink = prowJob?.status.url?.match(/\/view\/gc?s\/([\w.-]{1,222})\//)?.[1];
  return inLink ?? configured?.match(/^(?:gs:\/\/)?([\w.-]+)$/)?.[1] ?? null;
}

export function factsOf(address: RunAddress, metadata: Metadata): ProwFacts {
  const { prowJob, started, finished } = metadata;
  const place = parseRunPath(address.path);
  const allRefs = refsOf(metadata);
  const checkouts = allRefs.map((refs, index) => checkoutOf(refs, index === 0, metadata));
  const pulls = pullsOf(allRefs[0], place, metadata);
  const rerunCommand = prowJob?.spec.rerun_command;
  return {
    ...address,
    type: prowJob?.spec.type ?? typeOf(allRefs[0], place, pulls),
    result: resultOf(metadata),
    description: prowJob?.status.description ?? null,
    startedAt: prowJob?.status.startTime ?? started?.timestamp ?? timeOfBuild(address.build),
    finishedAt: finished?.timestamp ?? prowJob?.status.completionTime ?? null,
    repo: checkouts[0]?.repo ?? null,
    checkouts,
    pulls,
    rerunCommand: rerunCommand && rerunCommand !== `/test ${address.job}` ? rerunCommand : null,
    originalBucket: originalBucketOf(metadata),
  };
}
