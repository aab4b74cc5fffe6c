import { Readable } from 'node:stream';
import type { Bucket } from '../sources/prow/bucket.js';
import type { BucketFile } from './prow-files.js';

/** The sample's files as a bucket. Writing them out and reading them back would cost the demo seconds. */
export function memoryBucket(files: BucketFile[]): Bucket {
  const contents = new Map(files.map(([name, text]) => [name, Buffer.from(text)]));
  const all = [...contents]
    .map(([name, { length }]) => ({ name, size: length }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  return {
    async *list({ prefix, delimiter, startOffset = '' }) {
      const found = all.filter(({ name }) => name.startsWith(prefix) && name >= startOffset);
      const folderOf = (name: string): string =>
        delimiter ? name.slice(0, name.indexOf(delimiter, prefix.length) + 1) : '';
      const prefixes = new Set(found.map(({ name }) => folderOf(name)).filter(Boolean));
      yield { objects: found.filter(({ name }) => !folderOf(name)), prefixes: [...prefixes] };
    },

    async open(name) {
      const content = contents.get(name);
      return content ? Readable.from(content) : null;
    },
  };
}
