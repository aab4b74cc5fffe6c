import type { Dirent } from 'node:fs';
import { open, readdir, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { InputError } from '../model/errors.js';
import type { Bucket, ListOptions, ListPage } from '../sources/prow/bucket.js';

/** With Node's default, a reader of large logs spends a tenth of its time waiting. */
const CHUNK_BYTES = 128 * 1024;

function nullIfAbsent(error: NodeJS.ErrnoException): null {
  if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return null;
  throw error;
}

/** A folder that holds a copy of a bucket. Names come from events and links, so none may lead out of it. */
export function localBucket(root: string): Bucket {
  function pathOf(name: string): string {
    if (name.split('/').some((part) => part === '..' || part.includes(sep) || part.includes('\0'))) {
      throw new InputError(`${JSON.stringify(name)} is not a name inside the bucket`);
    }
    return join(root, name);
  }

  async function collect({ prefix, delimiter, startOffset = '' }: ListOptions, page: ListPage): Promise<void> {
    const folder = prefix.slice(0, prefix.lastIndexOf('/') + 1);
    const entries: Dirent[] = (await readdir(pathOf(folder), { withFileTypes: true }).catch(nullIfAbsent)) ?? [];
    for (const entry of entries) {
      const name = folder + entry.name;
      if (!name.startsWith(prefix) || (`${name}/` < startOffset && !startOffset.startsWith(`${name}/`))) continue;
      // `stat` gives a file's size, and follows a symbolic link.
      const file = entry.isDirectory() ? null : await stat(pathOf(name)).catch(nullIfAbsent);
      if (entry.isDirectory() || file?.isDirectory()) {
        if (delimiter) page.prefixes.push(`${name}/`);
        else await collect({ prefix: `${name}/`, startOffset }, page);
      } else if (file?.isFile() && name >= startOffset) page.objects.push({ name, size: file.size });
    }
  }

  return {
    async *list(options) {
      const page: ListPage = { objects: [], prefixes: [] };
      await collect(options, page);
      yield { objects: page.objects.sort((a, b) => (a.name < b.name ? -1 : 1)), prefixes: page.prefixes.sort() };
    },

    async open(name) {
      const path = pathOf(name);
      const file = await stat(path).catch(nullIfAbsent);
      return file?.isFile() ? (await open(path)).createReadStream({ highWaterMark: CHUNK_BYTES }) : null;
    },
  };
}
