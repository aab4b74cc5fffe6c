import { z } from 'zod';
import { standing } from './advice.js';
import { counts, failureStatus, orNull } from './basics.js';
import { failureDetails } from './failures.js';
import { flake } from './flakes.js';

const matched = orNull(flake).describe('The known flake that it matches.');

export const textMatch = z
  .object({
    failures: z.array(
      z.object({
        name: z
          .string()
          .nullable()
          .describe('Null if the text does not name the spec. Its message and location are matched.'),
        status: failureStatus,
        suite: z.string().nullable(),
        location: z.string().nullable().describe('`path:line`.'),
        message: z.string(),
        ...failureDetails.shape,
        flake: matched,
        standing,
        weak: z.boolean().describe('The text has no message for it, so only its name matched.'),
      }),
    ),
    counts,
    jobError: z.string().nullable().describe('What ended a run with no test to blame.'),
    jobErrorKind: z.string().nullable().describe('Such as `cluster`, `image-pull`, `build` or `timeout`.'),
    jobErrorFlake: matched,
    jobErrorStanding: standing.nullable(),
    warnings: z.array(z.string()),
    incomplete: z.boolean().describe('Some of the text was not read, or some failures are left out.'),
  })
  .meta({ id: 'TextMatch', description: 'The failures in pasted text, and the flakes that they match.' });
