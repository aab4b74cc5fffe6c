import { explainRun } from '../../src/explain/index.js';
import { extractText } from '../../src/extract/index.js';
import { SPEC, specLogs } from '../support/spec-logs.js';

export type Files = Record<string, string | string[] | Uint8Array>;

type Options = { budget?: number; chunk?: number; open?: (name: string) => void };

export const bytesOf = (content: Files[string]) =>
  Buffer.from(Array.isArray(content) ? `${content.join('\n')}\n` : content);

/** Explains `SPEC` in a run with these files, and by default a build log in which it times out. */
export async function explained(given: Files, { budget = 1e9, chunk = 1 << 16, open }: Options = {}) {
  const contents = new Map(
    Object.entries({ 'build-log.txt': specLogs().spec(), ...given }).map(([name, content]) => [name, bytesOf(content)]),
  );
  async function* chunks(bytes: Buffer) {
    for (let at = 0; at < bytes.length; at += chunk) yield bytes.subarray(at, at + chunk);
  }
  const folder = {
    files: [...contents].map(([name, { length }]) => ({ name, size: length })),
    async open(name: string) {
      open?.(name);
      return chunks(contents.get(name) as Buffer);
    },
  };
  const failures = extractText(String(contents.get('build-log.txt'))).failures.filter(({ name }) =>
    name.startsWith(SPEC),
  );
  const { explanations, bytesRead } = await explainRun(failures, folder, { near: 0, budget });
  return { ...explanations[0], bytesRead };
}
