import picomatch from 'picomatch';
import type { Bucket } from '../../src/sources/prow/bucket.js';

export type Query = { prefix?: string; delimiter?: string; startOffset?: string; matchGlob?: string };

/** Objects by name, listed as GCS lists them. */
export class ObjectStore<Content> extends Map<string, Content> {
  #sorted: string[] | null = null;

  override set(name: string, content: Content) {
    if (!this.has(name)) this.#sorted = null;
    return super.set(name, content);
  }

  override delete(name: string) {
    this.#sorted = null;
    return super.delete(name);
  }

  override clear() {
    this.#sorted = null;
    super.clear();
  }

  /** Names, and prefixes that end in the delimiter, in order. */
  *entriesFor({ prefix = '', delimiter, startOffset = '', matchGlob }: Query) {
    this.#sorted ??= [...this.keys()].sort();
    const names = this.#sorted;
    const from = startOffset > prefix ? startOffset : prefix;
    // In GCS, `**` crosses slashes wherever it stands.
    const matches = matchGlob ? picomatch(matchGlob, { bash: true, dot: true }) : () => true;
    let [low, high] = [0, names.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (names[middle] < from) low = middle + 1;
      else high = middle;
    }
    let last = '';
    for (let at = low; names[at]?.startsWith(prefix); at++) {
      const end = delimiter ? names[at].indexOf(delimiter, prefix.length) : -1;
      const entry = end < 0 ? names[at] : names[at].slice(0, end + 1);
      if (entry !== last && matches(names[at])) yield entry;
      last = entry;
    }
  }
}

/** A bucket with no server. `requests` has a line for each listing and download. */
export function memoryBucket() {
  const objects = new ObjectStore<Uint8Array>();
  const requests: string[] = [];
  const bucket: Bucket = {
    async *list(options) {
      requests.push(`list ${options.prefix}`);
      const entries = [...objects.entriesFor(options)];
      yield {
        objects: entries
          .filter((name) => objects.has(name))
          .map((name) => ({ name, size: objects.get(name)?.length ?? 0 })),
        prefixes: entries.filter((name) => !objects.has(name)),
      };
    },
    async open(name) {
      requests.push(`get ${name}`);
      const content = objects.get(name);
      if (!content) return null;
      return (async function* () {
        yield content;
      })();
    },
  };
  const put = (added: Iterable<readonly [string, string | Uint8Array]>) => {
    for (const [name, content] of added) objects.set(name, Buffer.from(content));
  };
  return { ...bucket, objects, requests, put };
}
