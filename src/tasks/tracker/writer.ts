import type { Context } from '../../context.js';
import { HOUR, type Instant, MINUTE, SECOND } from '../../model/time.js';
import { REQUEST_TIMEOUT } from '../../model/tracker.js';
import { type Lease, type TrackerRow, takeLease, updateAsHolder } from '../../store/tracker/lease.js';
import { SyncOver } from './failures.js';

/** Outlasts any one request, so that a write is over before another writer can start. */
const LEASE_TIME = 2 * REQUEST_TIMEOUT;
export const LEASE_RETRY = 2 * SECOND;

/** One sync stays well within a Worker invocation. */
const REQUESTS_A_SYNC = 100;
const TIME_A_SYNC = MINUTE;

/** GitHub allows 80 writes a minute and 500 an hour, and asks for a second between two. */
const WRITE_GAP = SECOND;
const WRITES_AN_HOUR = 300;
/** Past this, figures go stale for a while, which leaves room for what matters more. */
const ROUTINE_WRITES_AN_HOUR = 200;

export type Wait = (milliseconds: number) => Promise<void>;

type Client = { requests(): number };
/** Unless `isBounded`, it goes on for as long as it takes. */
type Options = { wait: Wait; isBounded: boolean };

/** The one writer of a tracker: holds its lease, bounds the sync, and paces the writes. */
export class Writer {
  writes = 0;
  readonly row: TrackerRow;
  readonly #clients: Client[] = [];
  readonly #context: Context;
  readonly #lease: Lease;
  readonly #options: Options;
  readonly #startedAt: Instant;
  #renewedAt: Instant;

  private constructor(context: Context, lease: Lease, row: TrackerRow, options: Options) {
    this.#context = context;
    this.#lease = lease;
    this.row = row;
    this.#options = options;
    this.#startedAt = context.now();
    this.#renewedAt = this.#startedAt;
  }

  /** Null while another writer holds the lease. */
  static async take(context: Context, tracker: string, options: Options): Promise<Writer | null> {
    const lease = { tracker, holder: crypto.randomUUID() };
    const row = await takeLease(context.db, lease, context.now(), context.now() + LEASE_TIME);
    return row ? new Writer(context, lease, row, options) : null;
  }

  /** Stores these, and renews the lease. */
  async store(fields: Partial<TrackerRow>): Promise<void> {
    const now = this.#context.now();
    if (!(await updateAsHolder(this.#context.db, this.#lease, { ...fields, leaseUntil: now + LEASE_TIME }))) {
      throw new SyncOver('another writer took the lease', now + LEASE_RETRY);
    }
    Object.assign(this.row, fields);
    this.#renewedAt = now;
  }

  countRequestsOf(...clients: Client[]): void {
    this.#clients.push(...clients);
  }

  /** Stores progress, if there is any, and throws `SyncOver` when the sync must end here. */
  async checkpoint(progress?: Partial<TrackerRow>): Promise<void> {
    const now = this.#context.now();
    if (progress || now - this.#renewedAt > LEASE_TIME / 3) await this.store(progress ?? {});
    const requests = this.#clients.reduce((sum, client) => sum + client.requests(), 0);
    const isSpent = requests >= REQUESTS_A_SYNC || now - this.#startedAt > TIME_A_SYNC;
    if ((isSpent && this.#options.isBounded) || this.#context.signal?.aborted) {
      throw new SyncOver('the sync has done its share', now);
    }
  }

  #hour(): { hourStartedAt: Instant; writesThisHour: number } {
    const { hourStartedAt, writesThisHour } = this.row;
    const now = this.#context.now();
    const isCurrent = hourStartedAt !== null && now - hourStartedAt < HOUR;
    return isCurrent ? { hourStartedAt, writesThisHour } : { hourStartedAt: now, writesThisHour: 0 };
  }

  #requireRoom(limit: number): void {
    const { hourStartedAt, writesThisHour } = this.#hour();
    if (writesThisHour >= limit) throw new SyncOver("the hour's writes are used up", hourStartedAt + HOUR);
  }

  /** To be called before a write that only refreshes figures. */
  requireRoomForRoutine(): void {
    this.#requireRoom(ROUTINE_WRITES_AN_HOUR);
  }

  /** Waits for its turn, runs `prepare`, makes sure of the lease, and only then runs `send`, which makes one write. */
  async write<Result>(send: () => Promise<Result>, prepare?: () => Promise<void>): Promise<Result> {
    this.#requireRoom(WRITES_AN_HOUR);
    const pause = Math.min(WRITE_GAP, (this.row.lastWriteAt ?? 0) + WRITE_GAP - this.#context.now());
    if (pause > 0) await this.#options.wait(pause);
    if (prepare) {
      await this.store({});
      await prepare();
    }
    const { hourStartedAt, writesThisHour } = this.#hour();
    await this.store({ hourStartedAt, writesThisHour: writesThisHour + 1, lastWriteAt: this.#context.now() });
    const result = await send();
    this.writes++;
    return result;
  }

  async release(outcome: Partial<TrackerRow>): Promise<void> {
    await updateAsHolder(this.#context.db, this.#lease, { ...outcome, leaseHolder: null, leaseUntil: null });
  }
}
