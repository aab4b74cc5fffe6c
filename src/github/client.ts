import pRetry from 'p-retry';
import { z } from 'zod';
import type { Environment } from '../config/environment.js';
import { type Instant, SECOND } from '../model/time.js';
import { type Credentials, credentialsFor } from './credentials.js';
import { answerIn, explainFailure, GitHubError, untilReset } from './errors.js';
import { createRequest, nextPageIn, type Request, STOP_AT_DOWNLOAD } from './transport.js';

const MAX_PAGES = 30;

export type Page<Data> = { data: Data; next: string | null; etag?: string | undefined };

/** `path` is below the API's root. `needs` names a permission: `issues=read`. */
type Call<Data> = {
  path: string;
  needs: string;
  schema: z.ZodType<Data>;
  body?: object;
  isDownload?: true;
  /** An earlier answer, which is given again if it still holds. That costs nothing of the rate limit. */
  earlier?: Page<Data> | undefined;
};

const allowance = z
  .object({
    'x-ratelimit-limit': z.coerce.number().default(0),
    'x-ratelimit-remaining': z.coerce.number(),
    'x-ratelimit-reset': z.coerce.number(),
  })
  .transform((headers) => ({
    limit: headers['x-ratelimit-limit'],
    remaining: headers['x-ratelimit-remaining'],
    resetAt: headers['x-ratelimit-reset'] * SECOND,
  }));

export type Allowance = z.output<typeof allowance>;

/** GitHub's API, with the credentials for one repository. Every failure is a `GitHubError`. */
export class GitHub {
  /** How many requests it has sent. */
  requests = 0;
  /** What was left of the rate limit at the last answer. */
  allowance: Allowance | null = null;
  /** A classic token's scopes, as of the last answer. No other kind of token has any. */
  scopes: string[] | null = null;
  readonly repo: string;
  readonly #baseUrl: string;
  readonly #request: Request;
  readonly #credentials: Credentials;
  readonly #now: () => Instant;

  /** `signInAt` is the repository whose credentials are used. */
  constructor(env: Environment, repo: string, now: () => Instant, signInAt = repo) {
    this.repo = repo;
    this.#baseUrl = (env.GITHUB_API_URL ?? 'https://api.github.com').replace(/\/+$/, '');
    this.#request = createRequest(this.#baseUrl);
    this.#credentials = credentialsFor(env, signInAt, this.#request);
    this.#now = now;
  }

  get app(): Credentials['app'] {
    return this.#credentials.app;
  }

  /** How long until the rate limit is renewed, if the last answer said that it was spent. */
  waitForReset(): number | null {
    return this.allowance?.remaining === 0 ? untilReset(this.allowance.resetAt, this.#now()) : null;
  }

  async get<Data>(call: Call<Data>): Promise<Data> {
    return (await this.page(call)).data;
  }

  page<Data>(call: Call<Data>): Promise<Page<Data>> {
    return this.#read('GET', call);
  }

  /** Every page's items. A list too long to read is a failure, since part of one proves nothing. */
  async all<Item>(call: Call<Item[]>): Promise<Item[]> {
    const items: Item[] = [];
    for (let path: string | null = call.path, pages = 0; path; pages++) {
      if (pages === MAX_PAGES) throw new GitHubError('refused', `${call.path} has more than ${MAX_PAGES} pages`);
      const page: Page<Item[]> = await this.page({ ...call, path });
      items.push(...page.data);
      path = page.next;
    }
    return items;
  }

  /** The signed URL that a download redirects to. It lasts a minute. */
  async locate(call: Pick<Call<string>, 'path' | 'needs'>): Promise<URL> {
    return new URL(await this.get({ ...call, schema: z.string(), isDownload: true }), this.#baseUrl);
  }

  async graphql<Data>(call: Omit<Call<Data>, 'path'>): Promise<Data> {
    // GitHub Enterprise Server keeps GraphQL beside REST's root, not below it.
    const path = `${this.#baseUrl.replace(/\/api\/v3$/, '/api')}/graphql`;
    return (await this.#read('POST', { ...call, path })).data;
  }

  /** Sent once only, since a write that seems to have failed may have happened. */
  async write<Data>(method: 'POST' | 'PATCH', call: Call<Data>): Promise<Data> {
    return (await this.#send(method, call)).data;
  }

  #read<Data>(method: 'GET' | 'POST', call: Call<Data>): Promise<Page<Data>> {
    const shouldRetry = (error: Error): boolean =>
      error instanceof GitHubError && error.trouble === 'unavailable' && error.waitMs === null;
    return pRetry(() => this.#send(method, call), { retries: 1, minTimeout: 50, shouldRetry });
  }

  #noteAllowance(headers: unknown): void {
    this.allowance = allowance.safeParse(headers).data ?? this.allowance;
  }

  async #send<Data>(
    method: string,
    { path, needs, schema, body, isDownload, earlier }: Call<Data>,
  ): Promise<Page<Data>> {
    const name = `${method} ${new URL(path, this.#baseUrl).pathname}`;
    const headers = {
      authorization: `Bearer ${await this.#credentials.token()}`,
      ...(earlier?.etag && { 'if-none-match': earlier.etag }),
    };
    this.requests++;
    const options = { headers, data: body, ...(isDownload && { request: STOP_AT_DOWNLOAD }) };
    const response = await this.#request(`${method} ${path}`, options).catch((cause: unknown) => {
      this.#noteAllowance(answerIn(cause)?.headers);
      const error = explainFailure(cause, name, needs, this.#now());
      if (earlier && error.status === 304) return { earlier };
      if (error.trouble === 'credentials' || error.trouble === 'permission') this.#credentials.forget();
      throw error;
    });
    if ('earlier' in response) return response.earlier;
    this.#noteAllowance(response.headers);
    this.scopes = response.headers['x-oauth-scopes']?.split(/,\s*/) ?? null;
    const parsed = schema.safeParse(isDownload ? response.headers.location : response.data);
    if (!parsed.success) throw new GitHubError('unavailable', `GitHub's answer to ${name} is cut or malformed`);
    const { link, etag } = response.headers;
    return { data: parsed.data, next: nextPageIn(link, this.#baseUrl), etag };
  }
}
