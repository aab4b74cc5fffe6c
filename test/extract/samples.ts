import { readdirSync, readFileSync } from 'node:fs';
import { extractFile, extractText, mergeResults } from '../../src/extract/index.js';
import { fingerprintOf } from '../../src/group/run.js';

const FOLDER = new URL('./fixtures/generated/', import.meta.url);

/** Output of the real tools on small suites, each with the answers from the tool's own report. */
export const sample = (path: string) => readFileSync(new URL(path, FOLDER), 'utf8');

export const cases = readdirSync(FOLDER).map((name) => ({ name, ...JSON.parse(sample(`${name}/expected.json`)) }));
export const inputs: string[] = cases.flatMap(({ name, inputs }) => inputs.map((input) => `${name}/${input}`));
export const logs = inputs.filter((path) => path.endsWith('.txt'));

export async function* inChunks(content: string | Uint8Array, sizes = [65536]) {
  const bytes = Buffer.from(content);
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const size = sizes[turn % sizes.length];
    yield bytes.subarray(at, at + size);
    at += size;
  }
}

export const readFiles = (files: Record<string, string | Uint8Array>) =>
  Promise.all(Object.entries(files).map(([name, content]) => extractFile(name, inChunks(content))));

export const extractRun = async (files: Record<string, string | Uint8Array>) => mergeResults(await readFiles(files));

export function fingerprintsOf(log: string) {
  const { failures, jobError } = extractText(log);
  const ofJob = jobError ? [{ name: null, suite: null, location: null, message: jobError.message }] : [];
  return [...failures, ...ofJob].map((failure) => fingerprintOf(failure, { job: null, pulls: [], rules: [] }));
}

export const flat = (text: string) => text.replace(/\s+/g, ' ').trim();
export const names = (tests: { name: string }[]) => tests.map(({ name }) => name);
export const lines = (...parts: string[]) => `${parts.join('\n')}\n`;
export const DASHES = '-'.repeat(30);
