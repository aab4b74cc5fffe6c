import { parseConfig } from '../config/config.js';
import { InputError } from '../model/errors.js';
import type { RunAddress } from '../model/run.js';
import type { ActionsApi } from '../sources/actions/api.js';
import { jobsOfRun } from '../sources/actions/job-names.js';
import { type Bucket, readText } from '../sources/prow/bucket.js';
import type { ProwFacts } from '../sources/prow/facts.js';
import { inspectRun } from '../sources/prow/inspect-run.js';
import { candidateGlobs, matchGlobs } from '../sources/prow/job-globs.js';

export type InitRequest = {
  /** As the person gave it. */
  url: string;
  address: RunAddress;
  /** These two override what the run shows. */
  prowUrl?: string | undefined;
  repo?: string | undefined;
};

export type Proposal = { text: string; repo: string; jobs: string[] };

const DECK = /(https?:\/\/[^\s"<>]+?)\/view\/gc?s\//;
const GCSWEB = /(https?:\/\/[^\s"<>]+?(?<!\/view)\/gcs)\//;

/** A link to the bucket does not name Prow, but the run's own record does. */
async function findDeck(bucket: Bucket, url: string, { path }: ProwFacts): Promise<string> {
  const given = url.includes('://') ? url : `https://${url.trim()}`;
  const deck = DECK.exec(given) ?? DECK.exec((await readText(bucket, `${path}/prowjob.json`)) ?? '');
  if (!deck?.[1]) throw new InputError("neither the URL nor the run's files name its Prow; add --prow-url https://…");
  return deck[1];
}

/** A line of YAML, or none for an empty value. JSON is valid YAML, and quotes whatever a run's files hold. */
function setting(key: string, value: string | string[] | undefined): string[] {
  if (!value?.length) return [];
  const items = [value].flat().map((item) => JSON.stringify(item));
  return [`${key}: ${Array.isArray(value) ? `[${items.join(', ')}]` : items.join('')}`];
}

const ISSUES_SECTION = `    issues:
      mode: draft # Only shows issues. \`file\` writes them to GitHub.
      labels: [kind/flake]
      broken_labels: [kind/failing-test]
      min_failures: 2
      max_open: 20
      max_per_day: 5
`;

/** Its clusters, leases and releases are run by one team for every project, so a project's maintainers cannot fix them. */
function isOnOpenShiftCi(deck: string, { job, bucket }: ProwFacts, repo: string): boolean {
  const isGenerated = job.replace(/^(?:pull|periodic|branch)-/, '').startsWith(`ci-${repo.replace('/', '-')}-`);
  return isGenerated || bucket.startsWith('test-platform-results') || /\.ci\.openshift\.org(?:\/|$)/.test(deck);
}

const WITHOUT_INFRASTRUCTURE =
  "      infrastructure: false # The troubles of OpenShift's CI are shown, and not filed.\n";

/** A configuration for the repository that one run tested, with the globs that match jobs in the bucket. */
export async function proposeConfig(bucket: Bucket, request: InitRequest): Promise<Proposal> {
  const { url, address } = request;
  const facts = (await inspectRun(bucket, address))?.facts;
  if (!facts) throw new InputError(`there is no run at gs://${address.bucket}/${address.path}; it may have expired`);
  const repo = request.repo ?? facts.repo;
  if (!repo) throw new InputError("the run's files name no repository; add --repo OWNER/NAME, or give another run");

  const pathPrefix = /^(.*?)\/?(?<![^/])(?:pr-)?logs\//.exec(facts.path)?.[1] ?? '';
  const matches = await matchGlobs(bucket, pathPrefix, candidateGlobs(facts.job, repo));
  const globs = matches.filter(({ jobs }, index) => index === 0 || jobs.length > 0).map(({ glob }) => glob);
  const aliases = [facts.bucket, facts.originalBucket ?? []].flat().filter((name) => name !== address.bucket);
  const deck = request.prowUrl ?? (await findDeck(bucket, url, facts));
  const prow = [
    ...setting('url', deck),
    ...setting('bucket', `gs://${address.bucket}`),
    ...setting('bucket_aliases', [...new Set(aliases)]),
    ...setting('path_prefix', pathPrefix),
    ...setting('artifacts_url', GCSWEB.exec(url)?.[1]),
  ];
  const text = [
    '# Every key is described in docs/configuration.md.',
    'prow:',
    ...prow.map((line) => `  ${line}`),
    'repos:',
    `  - ${setting('repo', repo)}`,
    `    ${setting('jobs', globs)}`,
    ISSUES_SECTION + (isOnOpenShiftCi(deck, facts, repo) ? WITHOUT_INFRASTRUCTURE : ''),
  ].join('\n');
  parseConfig(text, 'the configuration made from this run');
  return { text, repo, jobs: [...new Set(matches.flatMap(({ jobs }) => jobs))] };
}

/** A configuration for the workflow of one run on GitHub Actions. */
export async function proposeActionsConfig(api: ActionsApi, runId: number): Promise<Proposal> {
  const { repo } = api;
  const run = await api.run(runId);
  if (!run)
    throw new InputError(`${repo} has no run ${runId}; it may have expired, or be hidden from these credentials`);
  const text = [
    '# Every key is described in docs/configuration.md.',
    'repos:',
    `  - ${setting('repo', repo)}`,
    '    actions:',
    `      ${setting('workflows', [run.workflow])}`,
    ISSUES_SECTION,
  ].join('\n');
  parseConfig(text, 'the configuration made from this run');
  return { text, repo, jobs: [...new Set((await jobsOfRun(api, run, [])).map(({ job }) => job))] };
}
