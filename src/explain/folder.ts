import { gunzipped } from '../extract/gunzip.js';
import { MAX_FILE_BYTES, Refusal } from '../extract/limits.js';
import { describeError } from '../model/errors.js';
import { count, listOf } from '../model/phrases.js';
import { type RunFile, TransientError } from '../model/source.js';
import { safe } from './quoting.js';

/** A run's files, wherever they are. `open` gives the bytes as stored, or null if the file is gone. */
export type RunFolder = {
  files: RunFile[];
  open(name: string): Promise<AsyncIterable<Uint8Array> | null>;
};

/** Each is a request that the bucket's owner pays for, and a Worker may make only so many. */
export const MAX_FILES = 200;
/** A file up to this size that is needed twice is fetched once. */
const KEPT_BYTES = 8 * 1024 * 1024;
const MAX_NOTES = 10;

/** What is left of the stored bytes and the files that may be read for one failed run, its baselines included. */
export class Budget {
  bytesRead = 0;
  opened = 0;
  /** A download broke off, so that reading again may tell more. */
  wasInterrupted = false;

  constructor(readonly bytes: number) {}

  allows(size: number): boolean {
    return this.bytesRead + size <= this.bytes && this.opened < MAX_FILES;
  }
}

/** Reads files within a budget of stored bytes. Whatever is wrong with one becomes a note. */
export class Reader {
  private readonly problems = new Set<string>();
  private readonly unread = new Set<string>();
  private readonly kept = new Map<string, Uint8Array[]>();
  private keptBytes = 0;

  constructor(
    private readonly folder: RunFolder,
    private readonly budget: Budget,
  ) {}

  /** Gives `consume` the inflated bytes. With `again`, the file will be asked for once more. True if it was read to its end. */
  async read(
    file: RunFile,
    consume: (bytes: AsyncIterable<Uint8Array>) => Promise<void>,
    again = false,
  ): Promise<boolean> {
    let isWhole = true;
    const note = (problem: string): void => {
      isWhole = false;
      this.problems.add(`${safe(file.name, 300)} ${problem}.`);
    };
    if (!this.kept.has(file.name) && !this.budget.allows(file.size)) {
      this.unread.add(file.name);
      return false;
    }
    try {
      await consume(
        bounded(gunzipped(this.bytesOf(file, again), () => note('is gzip data that is cut off or damaged'))),
      );
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      note(`was not read in full: ${error.message}`);
    }
    return isWhole;
  }

  notes(): string[] {
    const names = listOf(
      [...this.unread].map((name) => safe(name, 300)),
      2,
    );
    const unread = `The budget left ${count(this.unread.size, 'log')} unread: ${names}.`;
    return [...(this.unread.size > 0 ? [unread] : []), ...this.problems].slice(0, MAX_NOTES);
  }

  private async *bytesOf({ name, size }: RunFile, again: boolean): AsyncGenerator<Uint8Array> {
    const kept = this.kept.get(name);
    if (kept) {
      this.kept.delete(name);
      yield* kept;
      return;
    }
    this.budget.opened++;
    let copy: Uint8Array[] | null = again && this.keptBytes + size <= KEPT_BYTES ? [] : null;
    try {
      const bytes = await this.folder.open(name);
      if (!bytes) throw new Refusal('it is gone');
      for await (const chunk of bytes) {
        this.budget.bytesRead += chunk.length;
        // A server may inflate what it listed as compressed.
        if (this.budget.bytesRead > this.budget.bytes) throw new Refusal('the budget ran out');
        if (copy) this.keptBytes += chunk.length;
        if (this.keptBytes > KEPT_BYTES) copy = null;
        copy?.push(chunk);
        yield chunk;
      }
    } catch (error) {
      this.budget.wasInterrupted ||= error instanceof TransientError;
      throw new Refusal(safe(describeError(error), 200).replace(/\.$/, ''));
    }
    if (copy) this.kept.set(name, copy);
  }
}

async function* bounded(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw new Refusal(`it is larger than ${MAX_FILE_BYTES / 2 ** 30} GiB`);
    yield chunk;
  }
}
