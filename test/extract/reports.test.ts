import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { extractRun, flat } from './samples.js';

const FOLDER = new URL('./fixtures/', import.meta.url);
const read = (path: string) => readFileSync(new URL(path, FOLDER), 'utf8');

/** Small cases, one for each kind of fault that real files showed. Their answers are model-labelled. */
const cases = ['reports', 'runners'].flatMap((kind) =>
  readdirSync(new URL(kind, FOLDER)).map((name) => `${kind}/${name}`),
);
const runs = cases.flatMap((name) => {
  const answers = JSON.parse(read(`${name}/expected.json`));
  const groups = answers.job_error?.together ? [answers.inputs] : answers.inputs.map((input) => [input]);
  return groups.map((files) => ({ name, files, ...answers }));
});

test.each(runs)('$name: $files', async ({ name, files, failures, job_error: error }) => {
  const result = await extractRun(Object.fromEntries(files.map((file) => [file, read(`${name}/${file}`)])));
  expect(result.failures.map((failure) => ({ ...failure, message: flat(failure.message) }))).toMatchObject(
    failures
      .filter(({ only_in }) => only_in?.includes(files[0]) ?? true)
      .map(({ name, status, location, message_has, attempts = status === 'flaked' ? 2 : 1 }) => ({
        name,
        status,
        attempts,
        message: expect.stringContaining(message_has ?? ''),
        ...(location && { location: expect.stringContaining(location[0]) }),
      })),
  );
  const holds = (piece: string) => flat(result.jobError?.message ?? '').includes(piece);
  expect(error ? error.has_any.some(holds) : result.jobError === null).toBe(true);
  expect(error?.lacks?.filter(holds) ?? []).toEqual([]);
  expect(error?.kind_not ?? []).not.toContain(result.jobError?.kind);
});
