import { z } from 'zod';
import { dayTally, link, links, rowId, runResult, time } from './basics.js';
import { flake } from './flakes.js';

const jobFields = {
  id: z.string().describe('Its name.'),
  name: z.string(),
  repo: z.string().nullable(),
  polledAt: time.nullable(),
  windowDays: z.int().describe('The figures cover this many UTC days, up to `lastRunAt`.'),
  runs: z.int().describe('Its runs in those days, less aborted ones and merge conflicts.'),
  passed: z.int(),
  passRate: z.number().nullable().describe('From 0 to 1.'),
  medianMinutes: z.number().nullable(),
  since: time.nullable().describe('When the first of those runs started.'),
  lastRunAt: time.nullable(),
  recent: z.array(z.object({ id: rowId, result: runResult.nullable(), startedAt: time })).describe('Newest first.'),
  links: links.extend({ runs: link, flakes: link }),
};

export const job = z.object(jobFields).meta({ id: 'Job', description: 'A Prow job.' });

export const jobDetail = z
  .object({
    ...jobFields,
    byDay: z.array(dayTally).describe('Days with a run, oldest first.'),
    costliest: z
      .array(
        z.object({
          flake,
          runs: z.int().describe('How many of those runs it showed in.'),
          minutesLost: z.number().describe('The length of those that it failed.'),
        }),
      )
      .describe('The flakes that cost it most.'),
  })
  .meta({ id: 'JobDetail', description: 'A job with what costs it most.' });
