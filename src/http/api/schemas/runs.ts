import { z } from 'zod';
import { RUN_CLASSES } from '../../../model/results.js';
import { counts, link, links, orNull, pulls, rowId, runResult, runState, runType, time } from './basics.js';
import { failure } from './failures.js';

const identity = { id: rowId, job: z.string(), build: z.string(), state: runState };

const runFields = {
  ...identity,
  reason: z.string().nullable().describe('Why it is still pending, or was abandoned.'),
  attempts: z.int().describe('Failed attempts in a row at reading it.'),
  repo: z.string().nullable(),
  type: runType.nullable(),
  result: runResult.nullable(),
  class: z
    .enum(RUN_CLASSES)
    .nullable()
    .describe('Where it went wrong. `setup`: a build, an install or a suite. Null if it passed, or nothing tells.'),
  incomplete: z.boolean().describe('It was read only in part, so a failure may be missing. `warnings` says why.'),
  unsampled: z.boolean().describe('It passed, and its large JUnit files were not read.'),
  startedAt: time.describe('An estimate, until it is ingested.'),
  finishedAt: time.nullable(),
  ingestedAt: time.nullable(),
  branch: z.string().nullable(),
  base: z.string().nullable().describe('The base commit.'),
  pulls,
  counts: orNull(counts),
  warnings: z.array(z.string()).describe('What could not be read in its files.'),
  links: links.extend({ failures: link, spyglass: link, log: link, artifacts: link }),
};

export const run = z.object(runFields).meta({ id: 'Run', description: 'One execution of a job.' });

export const runDetail = z
  .object({
    ...runFields,
    failures: z.array(failure),
    moreFailures: z.boolean().describe('It has more than are shown. `links.failures` lists them all.'),
  })
  .meta({ id: 'RunDetail', description: 'A run with its failures.' });

export const runRequest = z
  .object(
    {
      url: z
        .string('must be a Prow URL of a run')
        .trim()
        .describe('Any URL of a run, or the build id of a stored one.'),
    },
    'must be a JSON object, such as {"url": "https://prow.k8s.io/view/gs/…"}',
  )
  .meta({ id: 'RunRequest' });

export const acceptedRun = z.object({ ...identity, links }).meta({ id: 'AcceptedRun' });
