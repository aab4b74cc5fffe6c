import { randomUUID } from 'node:crypto';
import type { Command } from 'commander';
import { z } from 'zod';
import { readEnvironment } from '../config/environment.js';
import type { Context } from '../context.js';
import type { Answer } from '../model/answer.js';
import { ANSWERS } from '../model/answer.js';
import { describeError, InputError } from '../model/errors.js';
import { MINUTE } from '../model/time.js';
import { inert } from './terminal.js';

/** What a command that checks exits with. */
export const EXIT_STATUSES: Record<Answer, number> = { yes: 0, no: 3, unknown: 4 };

/** The least that an answer has. */
export const printedAnswer = z.object({ answer: z.enum(ANSWERS), markdown: z.string(), text: z.string() });

const PATIENCE = 5 * MINUTE;
/** Where `serve` listens unless told otherwise, so that a local answer's links lead somewhere. */
const LOCAL_SERVICE = 'http://localhost:8080';

export type Question = { query?: Record<string, string | number | undefined>; body?: unknown };

/** Asks a route under `/v1`. `value` is the answer as `schema` reads it, and `json` all of it. */
export type Ask = <Schema extends z.ZodType>(
  schema: Schema,
  path: string,
  question?: Question,
) => Promise<{ value: z.output<Schema>; json: string }>;

type Service = { name: string; base: string; token: string | undefined; send: (request: Request) => Promise<Response> };

export class UnknownToServiceError extends InputError {
  override name = 'UnknownToServiceError';
}

const problem = z.object({ detail: z.string() });

function asking({ name, base, token, send }: Service): Ask {
  return async (schema, path, { query = {}, body } = {}) => {
    const given = Object.entries(query).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]]));
    const blank = given.find(([, value]) => value?.trim() === '');
    // The API takes a blank for no filter, and in a script it is an unset variable.
    if (blank) throw new InputError(`${blank[0]}: is empty`);
    const request = new Request(`${base}${path}?${new URLSearchParams(Object.fromEntries(given))}`, {
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
      ...(body !== undefined && { method: 'POST', body: JSON.stringify(body) }),
    });
    const response = await send(request);
    const answer: unknown = await response.json().catch(() => null);
    const value = schema.safeParse(answer);
    if (response.ok && value.success) return { value: value.data, json: JSON.stringify(answer, null, 2) };
    if (response.status === 401)
      throw new InputError(`${name} is private: set FLAKEHOUND_READ_TOKEN to its read token`);
    // Other parameters are named like the command's options, but nobody typed the path's `id`.
    const detail = problem.safeParse(answer).data?.detail.replace(/^id: /, '');
    const unknown = `${name} did not answer ${path} as Flakehound does (HTTP ${response.status})`;
    const message = detail ? inert(base === LOCAL_SERVICE ? detail : `${name}: ${detail}`) : unknown;
    throw response.status === 404 ? new UnknownToServiceError(message) : new InputError(message);
  };
}

function remote(server: string): Service {
  const send = (request: Request): Promise<Response> =>
    fetch(request, { signal: AbortSignal.timeout(PATIENCE) }).catch((error: unknown) => {
      throw new InputError(`cannot reach ${server}: ${describeError(error)}`);
    });
  return { name: server, base: server, token: readEnvironment(process.env).FLAKEHOUND_READ_TOKEN, send };
}

/** The same routes, without a socket. Whoever can open the database may read it, so the token is made up. */
function local(context: Context): Service {
  const token = randomUUID();
  const own = { ...context, env: { ...context.env, FLAKEHOUND_READ_TOKEN: token } };
  const send = async (request: Request): Promise<Response> =>
    (await import('../http/app.js')).answer(request, own, { send: async () => {} });
  return { name: 'Flakehound', base: LOCAL_SERVICE, token, send };
}

/** Runs a reading command against `--server`, or else against the database, whose `context` it then gets too. */
export async function withAnswers(
  command: Command,
  work: (ask: Ask, context: Context | null) => Promise<void>,
): Promise<void> {
  const { server } = command.opts<{ server?: string }>();
  if (server) return work(asking(remote(server)), null);
  const { withContext } = await import('./with-context.js');
  return withContext(command, async (context) => work(asking(local(context)), context));
}
