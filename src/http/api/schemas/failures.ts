import { z } from 'zod';
import {
  failureStatus,
  flakeKind,
  flakeRef,
  issue,
  link,
  orNull,
  reportedCount,
  rowId,
  runRef,
  time,
} from './basics.js';

export const failureDetails = z
  .object({
    framework: z.enum(['ginkgo', 'go', 'other']),
    labels: z.array(z.string()),
    node: z.string().nullable().describe('The Ginkgo node that failed, such as `It` or `BeforeEach`.'),
    declaredAt: z.string().nullable().describe("`path:line` of the spec's `It`."),
    innerLocation: z.string().nullable().describe('`path:line` of the assertion inside an `Eventually`.'),
    steps: z.array(z.object({ text: z.string(), at: time.nullable() })).describe('The last steps, oldest first.'),
    namespace: z.string().nullable(),
    attempts: reportedCount,
    durationSeconds: z.number().nullable(),
    startedAt: time.nullable(),
    failedAt: time.nullable(),
    concurrent: z.array(z.string()).describe('The specs that ran at the same time.'),
  })
  .meta({ id: 'FailureDetails', description: 'What a run shows about a failure besides its message.' });

export const failure = z
  .object({
    id: rowId.describe('Changes when its run is ingested again.'),
    repo: z.string(),
    job: z.string(),
    build: z.string(),
    kind: flakeKind,
    status: failureStatus,
    name: z.string().nullable().describe("The test's name. Null for a `job` failure."),
    testId: rowId.nullable(),
    suite: z.string().nullable(),
    location: z.string().nullable().describe('`path:line`.'),
    message: z.string(),
    details: orNull(failureDetails),
    flake: orNull(flakeRef).describe('Null when a rule ignores the failure.'),
    issue: orNull(issue),
    run: runRef,
    links: z.object({
      self: link,
      page: link.describe("Its run's page in the dashboard."),
      run: link,
      flake: link.nullable(),
      test: link.nullable(),
      source: link.nullable().describe('The failing line, at the tested commit.'),
    }),
  })
  .meta({ id: 'Failure', description: 'One test failing in one run, or a run failing with no test to blame.' });
