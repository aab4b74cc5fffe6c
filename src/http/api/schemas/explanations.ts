import { z } from 'zod';
import { FINDING_KINDS, TIMELINE_MARKS } from '../../../model/explanation.js';
import { link, links, orNull, rowId, runRef, time } from './basics.js';

const dateTime = z.string().meta({ format: 'date-time' });
const kind = z.enum(FINDING_KINDS);

const citation = {
  file: z.string().describe("From the run's folder."),
  line: z.int().describe('Counted from 1, after gunzipping.'),
  text: z.string().describe('`…` stands for what was cut or masked.'),
  baseline: z.int().optional().describe('Set if the line is from a passing run: its place in `baselines`, from 1.'),
  url: link.nullable(),
};

const finding = z
  .object({
    kind,
    gist: z.string().describe('The same for findings that say the same.'),
    text: z
      .string()
      .describe(
        'A statement of fact, but for the kind `excerpt`, which claims nothing. What comes from a log stands between backticks.',
      ),
    seconds: z.number().nullable().describe('How late, or for how long.'),
    lines: z.array(z.object(citation)),
  })
  .meta({ id: 'Finding', description: "A fact that a run's logs show about a failure." });

export const explainedFailure = z
  .object({
    id: rowId,
    name: z.string().nullable().describe('Null when the job failed with no test to blame.'),
    run: runRef,
    findings: z.array(finding).describe('Best first.'),
    timeline: z.array(z.object({ ...citation, time: dateTime, mark: z.enum(TIMELINE_MARKS).nullable() })),
    window: orNull(z.object({ from: dateTime, to: dateTime })).describe("From the spec's start to its failure."),
    namespaces: z.array(z.string()),
    pods: z.array(z.object({ name: z.string(), uid: z.string().nullable(), node: z.string().nullable() })),
    predecessor: z.string().nullable().describe('The spec that ran just before it in the same process.'),
    baselines: z
      .array(
        z.object({ job: z.string(), build: z.string(), bucket: z.string(), path: z.string(), isCompared: z.boolean() }),
      )
      .describe('Passing runs of the test. One is compared if its logs have the step that failed.'),
    notes: z.array(z.string()).describe('What could not be seen.'),
  })
  .meta({ id: 'ExplainedFailure', description: 'Findings and a timeline for one failure.' });

const explained = {
  failures: z.array(explainedFailure).describe('Newest first.'),
  whyNone: z.string().nullable().describe('Why there are none.'),
  links,
};

export const runExplanation = z
  .object(explained)
  .meta({ id: 'RunExplanation', description: "What a run's logs show about its failures." });

const onset = z.object({
  text: z.string(),
  firstFailure: runRef,
  firstRanAt: time.nullable().describe('Null if the test is as old as the records.'),
  passesBefore: z.int(),
  quietBase: z.string().nullable().describe('The last other base of that branch on which the test passed.'),
  compareUrl: link.nullable(),
  commits: orNull(z.object({ total: z.int(), latest: z.array(z.object({ id: z.string(), title: z.string() })) })),
});

export const flakeExplanation = z
  .object({
    id: z.string(),
    title: z.string(),
    recurring: z.array(
      z.object({
        kind,
        gist: z.string(),
        failures: z.int(),
        of: z.int(),
        seconds: z.array(z.number()).nullable(),
        text: z.string(),
      }),
    ),
    predecessor: orNull(z.object({ name: z.string(), failures: z.int() })).describe(
      'The spec that ran just before it each time.',
    ),
    onset: orNull(onset).describe('Set when the passes before show that it began then.'),
    formerNames: z.array(z.string()),
    whyNotNewest: z.string().nullable().describe('Set when some failures were explained, but not the newest.'),
    owners: orNull(
      z.object({
        file: z.string(),
        source: z.string(),
        names: z.array(z.string()),
        ofRepository: z
          .array(z.string())
          .optional()
          .describe('Those of them who own the whole repository. Issues leave them out.'),
      }),
    ),
    ...explained,
  })
  .meta({ id: 'FlakeExplanation', description: "What the logs of a flake's runs, and its history, show." });
