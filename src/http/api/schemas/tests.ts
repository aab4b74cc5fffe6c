import { z } from 'zod';
import { flakeRef, link, links, rowId, runRef, tally, time } from './basics.js';
import { flake } from './flakes.js';

const testFields = {
  id: rowId,
  repo: z.string(),
  name: z.string(),
  suite: z.string().nullable().describe('As first seen.'),
  lastFailedAt: time.nullable(),
  links: links.extend({ failures: link }),
};

export const test = z
  .object({ ...testFields, flakes: z.array(flakeRef).describe('Those of its latest failures.') })
  .meta({ id: 'Test', description: 'A Ginkgo spec, Go test or JUnit case.' });

export const testDetail = z
  .object({
    ...testFields,
    flakes: z.array(flake).describe('Those of its latest failures, worst first.'),
    history: z
      .array(z.object({ run: runRef, outcome: z.enum(['passed', 'failed', 'flaked']), flakeId: z.string().nullable() }))
      .describe('Its latest executions on any job, newest first.'),
    byJob: z.array(z.object({ job: z.string(), ...tally.shape })).describe('Over `history`, most failures first.'),
  })
  .meta({ id: 'TestDetail', description: 'A test with its history.' });
