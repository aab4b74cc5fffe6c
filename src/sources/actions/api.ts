import QuickLRU from 'quick-lru';
import { z } from 'zod';
import type { Environment } from '../../config/environment.js';
import { type Allowance, GitHub, type Page } from '../../github/client.js';
import { GitHubError, hasStatus, nullIfNotFound } from '../../github/errors.js';
import { DAY, HOUR, type Instant, MINUTE } from '../../model/time.js';
import { budgetOf, pacer } from './pace.js';
import * as shapes from './shapes.js';

/** A list that GitHub answers from its search index stops here, without a word. */
const LIST_CAP = 1000;
const PER_PAGE = 100;
/** GitHub can fail every time to build a full page of a large run's jobs. */
const JOBS_ON_A_SHORT_PAGE = 30;
const ANSWERS_REMEMBERED = 5000;
const PAGES_REMEMBERED = 300;
const NEEDS = 'actions=read';

/**
 * Jobs are read one by one, but share their run's facts. This outlives an `ActionsApi`, which in a Worker lasts for one
 * job, and so holds no promises.
 */
type Memory = { answers: QuickLRU<string, unknown>; lastPages: QuickLRU<string, Page<unknown>> };
const memories = new Map<string, Memory>();

/** A page of a workflow's runs, or of those that were created up to `before`. */
export const listPlace = z.object({ page: z.int(), before: z.number().optional() });
export type ListPlace = z.output<typeof listPlace>;

const timestamp = (at: Instant): string => new Date(at).toISOString().replace(/\.\d+/, '');
const listIn = <Item>(key: string, item: z.ZodType<Item>): z.ZodType<Item[]> =>
  z.object({ [key]: z.array(item) }).transform((page) => page[key] ?? []);

function nullIfWithheld(error: unknown): null {
  if (error instanceof GitHubError && (error.trouble === 'permission' || error.trouble === 'refused')) return null;
  throw error;
}

/** One repository's part of the Actions API. Every failure is a `GitHubError`. */
export class ActionsApi {
  readonly repo: string;
  readonly #github: GitHub;
  readonly #now: () => Instant;
  readonly #answers: Memory['answers'];
  readonly #lastPages: Memory['lastPages'];
  readonly #asking = new Map<string, Promise<unknown>>();
  readonly #paced: ReturnType<typeof pacer>;

  constructor(env: Environment, repo: string, now: () => Instant) {
    const key = [env.GITHUB_API_URL, env.GITHUB_APP_ID, env.GITHUB_TOKEN, repo].join(' ');
    const memory = memories.get(key) ?? {
      answers: new QuickLRU({ maxSize: ANSWERS_REMEMBERED }),
      lastPages: new QuickLRU({ maxSize: PAGES_REMEMBERED }),
    };
    memories.set(key, memory);
    this.repo = repo;
    this.#github = new GitHub(env, repo, now);
    this.#answers = memory.answers;
    this.#lastPages = memory.lastPages;
    this.#paced = pacer(this.#github, budgetOf(env, repo), now);
    this.#now = now;
  }

  /** The rate limit, as of the last answer. */
  get allowance(): Allowance | null {
    return this.#github.allowance;
  }

  /** The names of the workflow files. */
  async workflows(): Promise<string[]> {
    const all = await this.#all('actions/workflows?per_page=100', listIn('workflows', shapes.workflow));
    return [...new Set(all.map(({ file }) => file))];
  }

  /** Newest first by creation. No filter is used unless it must be, since filtered lists lag. */
  async runsOf(
    workflow: string,
    { page, before }: ListPlace = { page: 1 },
  ): Promise<{ runs: shapes.WorkflowRun[]; oldest: Instant; next: ListPlace | null }> {
    const filter = before === undefined ? '' : `&created=${encodeURIComponent(`<=${timestamp(before)}`)}`;
    const path = `actions/workflows/${encodeURIComponent(workflow)}/runs?per_page=${PER_PAGE}&page=${page}${filter}`;
    const { data: runs, next } = await this.#page(this.#root(path), listIn('workflow_runs', shapes.workflowRun));
    for (const run of runs) this.#answers.set(`run ${run.id}`, run);
    const oldest = Math.min(...runs.map(({ createdAt }) => createdAt));
    if (next) return { runs, oldest, next: { page: page + 1, before } };
    const mayBeCut = (page - 1) * PER_PAGE + runs.length === LIST_CAP && oldest < (before ?? Infinity);
    return { runs, oldest, next: mayBeCut ? { page: 1, before: oldest } : null };
  }

  /** Null if it was deleted. Unless `fresh`, its attempts may be out of date. */
  run(id: number, { fresh = false } = {}): Promise<shapes.WorkflowRun | null> {
    const ask = () => this.#get(`actions/runs/${id}`, shapes.workflowRun).catch(nullIfNotFound);
    return this.#remember(`run ${id}`, ask, (run) => run !== null && !fresh);
  }

  /** Those of every attempt. An earlier answer is used if it `suffices`. */
  jobsOf(runId: number, suffices: (jobs: shapes.Job[]) => boolean = () => false): Promise<shapes.Job[]> {
    const list = (perPage: number) =>
      this.#all(`actions/runs/${runId}/jobs?filter=all&per_page=${perPage}`, listIn('jobs', shapes.job));
    const inShortPages = (error: unknown) =>
      error instanceof GitHubError && error.trouble === 'unavailable'
        ? list(JOBS_ON_A_SHORT_PAGE)
        : Promise.reject(error);
    const ask = async () => (await list(PER_PAGE).catch(inShortPages).catch(nullIfNotFound)) ?? [];
    return this.#remember(`jobs ${runId}`, ask, suffices);
  }

  /** All of a run's, of whichever attempt, as they were at some time after `job` had finished. */
  async artifactsOf(runId: number, job: shapes.Job, jobs: shapes.Job[]): Promise<shapes.Artifact[]> {
    const ask = async () => ({
      finished: jobs.filter(({ conclusion }) => conclusion !== null).map(({ id }) => id),
      artifacts: await this.#all(`actions/runs/${runId}/artifacts?per_page=100`, listIn('artifacts', shapes.artifact)),
    });
    return (await this.#remember(`artifacts ${runId}`, ask, ({ finished }) => finished.includes(job.id))).artifacts;
  }

  /** Every PR from the run's branch. The run's own `pull_requests` is empty for a fork, and else lists those open now. */
  async pullsFrom({ headOwner, headBranch, createdAt }: shapes.WorkflowRun): Promise<shapes.PullRequest[]> {
    if (!headOwner || !headBranch) return [];
    const path = `pulls?state=all&per_page=100&head=${encodeURIComponent(`${headOwner}:${headBranch}`)}`;
    const ask = () => this.#get(path, z.array(shapes.pull), 'pull_requests=read');
    return this.#asOf(Math.min(createdAt + MINUTE, this.#now()), path, ask);
  }

  pull(number: number): Promise<shapes.PullRequest | null> {
    const ask = () => this.#get(`pulls/${number}`, shapes.pull, 'pull_requests=read').catch(nullIfNotFound);
    return this.#remember(`pull ${number}`, ask);
  }

  /** Null if GitHub does not tell these credentials. */
  canPush(login: string): Promise<boolean | null> {
    const path = `collaborators/${encodeURIComponent(login)}/permission`;
    const ask = () => this.#get(path, shapes.canPush, 'metadata=read').catch(nullIfWithheld);
    return this.#asOf(this.#now() - DAY, path, ask);
  }

  repository(): Promise<shapes.Repository> {
    return this.#remember('repository', () => this.#get('', shapes.repository, 'metadata=read'));
  }

  /** What GitHub noted beside a job. Null without the permission, which is then not tried again for an hour. */
  async annotationsOf(jobId: number): Promise<string[] | null> {
    const deniedAt = this.#answers.get('checks denied') as Instant | undefined;
    if (deniedAt !== undefined && Math.abs(this.#now() - deniedAt) < HOUR) return null;
    const schema = z.array(z.object({ message: z.string().nullable() }).transform(({ message }) => message ?? ''));
    return this.#get(`check-runs/${jobId}/annotations?per_page=100`, schema, 'checks=read').catch((error: unknown) => {
      if (!(error instanceof GitHubError && error.trouble === 'permission')) return nullIfNotFound(error) ?? [];
      this.#answers.set('checks denied', this.#now());
      return null;
    });
  }

  /** Where a job's log or an artifact can be fetched for the next minute. */
  async locate(kind: 'log' | 'artifact', id: number): Promise<URL | 'expired' | 'missing'> {
    const path = this.#root(kind === 'log' ? `actions/jobs/${id}/logs` : `actions/artifacts/${id}/zip`);
    return this.#paced(() => this.#github.locate({ path, needs: NEEDS })).catch((error: unknown) =>
      hasStatus(error, 410) ? 'expired' : (nullIfNotFound(error) ?? 'missing'),
    );
  }

  #root(path: string): string {
    return `/repos/${this.repo}${path && `/${path}`}`;
  }

  async #page<Data>(path: string, schema: z.ZodType<Data>, needs = NEEDS): Promise<Page<Data>> {
    const earlier = this.#lastPages.get(path) as Page<Data> | undefined;
    const page = await this.#paced(() => this.#github.page({ path, needs, schema, earlier }));
    if (page.etag) this.#lastPages.set(path, page);
    return page;
  }

  async #get<Data>(path: string, schema: z.ZodType<Data>, needs = NEEDS): Promise<Data> {
    return (await this.#page(this.#root(path), schema, needs)).data;
  }

  async #all<Item>(first: string, schema: z.ZodType<Item[]>): Promise<Item[]> {
    const items: Item[] = [];
    for (let path: string | null = this.#root(first); path; ) {
      const page: Page<Item[]> = await this.#page(path, schema);
      items.push(...page.data);
      path = page.next;
    }
    return items;
  }

  /** An earlier answer is used if it was asked for no sooner than `earliest`. */
  async #asOf<Data>(earliest: Instant, key: string, ask: () => Promise<Data>): Promise<Data> {
    const askNow = async () => ({ at: this.#now(), data: await ask() });
    return (await this.#remember(key, askNow, ({ at }) => at >= earliest && at <= this.#now())).data;
  }

  async #remember<Data>(key: string, ask: () => Promise<Data>, suffices = (_: Data): boolean => true): Promise<Data> {
    while (this.#asking.has(key)) await this.#asking.get(key);
    const known = this.#answers.get(key) as Data | undefined;
    if (known !== undefined && suffices(known)) return known;
    const asking = ask()
      .then((answer) => {
        this.#answers.set(key, answer);
        return answer;
      })
      .finally(() => this.#asking.delete(key));
    this.#asking.set(key, asking);
    return asking;
  }
}
