import QuickLRU from 'quick-lru';
import { z } from 'zod';
import type { Environment } from '../../config/environment.js';
import { GitHub, type Page } from '../../github/client.js';
import { GitHubError, hasStatus, nullIfNotFound } from '../../github/errors.js';
import type { Instant } from '../../model/time.js';
import { type Budget, pacer } from './pace.js';
import * as shapes from './shapes.js';

/** A list that GitHub answers from its search index stops here, without a word. */
const LIST_CAP = 1000;
const ANSWERS_REMEMBERED = 5000;
const PAGES_REMEMBERED = 300;
const NEEDS = 'actions=read';

/**
 * Jobs are read one by one, but share their run's facts. This outlives an `ActionsApi`, which in a Worker lasts for one
 * job, and so holds no promises.
 */
type Memory = { budget: Budget; answers: QuickLRU<string, unknown>; lastPages: QuickLRU<string, Page<unknown>> };
const memories = new Map<string, Memory>();

const timestamp = (at: Instant): string => new Date(at).toISOString().replace(/\.\d+/, '');
const listIn = <Item>(key: string, item: z.ZodType<Item>): z.ZodType<Item[]> =>
  z.object({ [key]: z.array(item) }).transform((page) => page[key] ?? []);

/** One repository's part of the Actions API. Every failure is a `GitHubError`. */
export class ActionsApi {
  readonly repo: string;
  readonly #github: GitHub;
  readonly #answers: Memory['answers'];
  readonly #lastPages: Memory['lastPages'];
  readonly #asking = new Map<string, Promise<unknown>>();
  readonly #paced: ReturnType<typeof pacer>;

  constructor(env: Environment, repo: string, now: () => Instant) {
    const key = [env.GITHUB_API_URL, env.GITHUB_APP_ID, env.GITHUB_TOKEN, repo].join(' ');
    const memory = memories.get(key) ?? {
      budget: { allowance: null, pausedUntil: 0 },
      answers: new QuickLRU({ maxSize: ANSWERS_REMEMBERED }),
      lastPages: new QuickLRU({ maxSize: PAGES_REMEMBERED }),
    };
    memories.set(key, memory);
    this.repo = repo;
    this.#github = new GitHub(env, repo, now);
    this.#answers = memory.answers;
    this.#lastPages = memory.lastPages;
    this.#paced = pacer(this.#github, memory.budget, now);
  }

  /** The names of the workflow files. */
  async workflows(): Promise<string[]> {
    const all = await this.#all('actions/workflows?per_page=100', listIn('workflows', shapes.workflow));
    return [...new Set(all.map(({ file }) => file))];
  }

  /** Newest first by creation, a page at a time. No filter is used unless it must be, since filtered lists lag. */
  async *runsOf(workflow: string): AsyncGenerator<shapes.WorkflowRun[]> {
    const path = `actions/workflows/${encodeURIComponent(workflow)}/runs?per_page=100`;
    const seen = new Set<number>();
    for (let filter: string | null = ''; filter !== null; ) {
      const before = seen.size;
      let listed = 0;
      let oldest = Number.POSITIVE_INFINITY;
      for await (const runs of this.#pages(path + filter, listIn('workflow_runs', shapes.workflowRun))) {
        // A new run pushes the others down the pages.
        const fresh = runs.filter(({ id }) => !seen.has(id));
        for (const run of fresh) {
          seen.add(run.id);
          this.#answers.set(`run ${run.id}`, run);
        }
        listed += runs.length;
        oldest = Math.min(oldest, ...runs.map(({ createdAt }) => createdAt));
        yield fresh;
      }
      const mayBeCut = listed >= LIST_CAP && seen.size > before;
      filter = mayBeCut ? `&created=${encodeURIComponent(`<=${timestamp(oldest)}`)}` : null;
    }
  }

  /** Null if it was deleted. Unless `fresh`, its attempts may be out of date. */
  run(id: number, { fresh = false } = {}): Promise<shapes.WorkflowRun | null> {
    const ask = () => this.#get(`actions/runs/${id}`, shapes.workflowRun).catch(nullIfNotFound);
    return this.#remember(`run ${id}`, ask, (run) => run !== null && !fresh);
  }

  /** Those of every attempt. An earlier answer is used if it `suffices`. */
  jobsOf(runId: number, suffices: (jobs: shapes.Job[]) => boolean = () => false): Promise<shapes.Job[]> {
    const path = `actions/runs/${runId}/jobs?filter=all&per_page=100`;
    const ask = async () => (await this.#all(path, listIn('jobs', shapes.job)).catch(nullIfNotFound)) ?? [];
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
  async pullsFrom({ id, headOwner, headBranch }: shapes.WorkflowRun): Promise<shapes.PullRequest[]> {
    if (!headOwner || !headBranch) return [];
    const path = `pulls?state=all&per_page=100&head=${encodeURIComponent(`${headOwner}:${headBranch}`)}`;
    return this.#remember(`pulls ${id}`, () => this.#get(path, z.array(shapes.pull), 'pull_requests=read'));
  }

  repository(): Promise<shapes.Repository> {
    return this.#remember('repository', () => this.#get('', shapes.repository, 'metadata=read'));
  }

  /** What GitHub noted beside a job. Null without the permission. */
  async annotationsOf(jobId: number): Promise<string[] | null> {
    const schema = z.array(z.object({ message: z.string().nullable() }).transform(({ message }) => message ?? ''));
    return this.#get(`check-runs/${jobId}/annotations?per_page=100`, schema, 'checks=read').catch((error: unknown) => {
      if (error instanceof GitHubError && error.trouble === 'permission') return null;
      return nullIfNotFound(error) ?? [];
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

  async *#pages<Item>(first: string, schema: z.ZodType<Item[]>): AsyncGenerator<Item[]> {
    for (let path: string | null = this.#root(first); path; ) {
      const page: Page<Item[]> = await this.#page(path, schema);
      yield page.data;
      path = page.next;
    }
  }

  async #all<Item>(path: string, schema: z.ZodType<Item[]>): Promise<Item[]> {
    const items: Item[] = [];
    for await (const page of this.#pages(path, schema)) items.push(...page);
    return items;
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
