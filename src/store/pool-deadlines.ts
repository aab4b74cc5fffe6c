import pTimeout from 'p-timeout';
import type { Pool, PoolClient, QueryConfig } from 'pg';
import { MINUTE, SECOND } from '../model/time.js';

/** For a connection, new or from the pool. A sleeping Neon wakes within a few seconds. */
export const CONNECT_DEADLINE = 30 * SECOND;
/** Several times the slowest statement at 280,000 runs. */
const QUERY_DEADLINE = MINUTE;

type Callback = (error: unknown, result?: unknown) => void;

/**
 * Gives up a connection at its first silence or loss. `pg`'s own `query_timeout` would hand it out again inside its
 * unfinished transaction, where later writes are never committed. And Drizzle never returns one whose `begin` failed.
 */
function guard(client: PoolClient, deadlineMs: number, giveBack: (error: Error) => void): void {
  let fault: Error | undefined;
  function giveUp(error: Error): void {
    fault ??= error;
    giveBack(error);
  }
  const send = client.query.bind(client);
  async function ask(query: QueryConfig, values?: unknown[]): Promise<unknown> {
    // So that a failed rollback does not hide the cause.
    if (fault) throw fault;
    return pTimeout(send(query, values), {
      milliseconds: deadlineMs,
      fallback() {
        giveUp(new Error(`the database did not answer within ${deadlineMs / SECOND} s`));
        throw fault;
      },
    });
  }
  const query = (config: QueryConfig, values?: unknown[], callback?: Callback): unknown =>
    callback ? ask(config, values).then((result) => callback(null, result), callback) : ask(config, values);
  Object.assign(client, { query }).on('error', giveUp);
}

/** Makes every statement of a `pg` or Neon pool end, and the pool outlive a server that froze or went away. */
export function setDeadlines(pool: Pool, deadlineMs = QUERY_DEADLINE): void {
  const lent = new Set<PoolClient>();
  pool
    // A lost connection also fails the query that needs it. Unheard, this event would end the process.
    .on('error', () => {})
    .on('acquire', (client) => lent.add(client))
    .on('release', (_error, client) => lent.delete(client))
    .on('connect', (client) =>
      guard(client, deadlineMs, (error) => {
        if (!lent.has(client)) return;
        const { release } = client;
        client.release = () => {};
        release(error);
      }),
    );
}
