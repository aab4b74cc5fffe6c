import { z } from 'zod';
import { type Instant, SECOND } from '../../model/time.js';

// Three programs write these files, in versions that span years, and a PR's job can overwrite some of them.
// So a field that is missing or makes no sense reads as unknown, and spoils no other.
const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

const LATEST: Instant = Date.UTC(2200, 0);
const plausible = z.number().positive().max(LATEST);
const isoTime = lenient(z.string().transform(Date.parse).pipe(plausible));
const unixTime = lenient(
  z.coerce
    .number()
    .transform((seconds) => Math.round(seconds * SECOND))
    .pipe(plausible),
);
/** A name, commit or command: one short line that can be stored. */
const line = z.string().regex(/^[^\p{Cc}\p{Cs}]{1,255}$/u);
const word = lenient(line);
const text = lenient(z.string());

const MAX_PULLS = 32;
const pull = z.object({ number: z.int32().positive(), sha: line.max(64).catch(''), author: word });

const refs = z.object({
  org: word,
  repo: word,
  base_ref: word,
  base_sha: word,
  pulls: lenient(z.array(pull).transform((pulls) => pulls.slice(0, MAX_PULLS))),
  auxiliary: lenient(z.boolean()),
});

export const prowJobSchema = z.object({
  spec: z
    .object({
      type: lenient(z.enum(['presubmit', 'batch', 'postsubmit', 'periodic'])),
      refs: lenient(refs),
      extra_refs: lenient(z.array(refs)),
      rerun_command: word,
      decoration_config: lenient(z.object({ gcs_configuration: z.object({ bucket: word }) })),
    })
    .prefault({}),
  status: z
    .object({ state: word, description: text, url: text, startTime: isoTime, completionTime: isoTime })
    .prefault({}),
});

export const startedSchema = z.object({
  timestamp: unixTime,
  repos: lenient(z.record(line, z.string())),
  'repo-commit': word,
  'repo-version': word,
});

export const finishedSchema = z
  .object({ timestamp: unixTime, passed: lenient(z.boolean()), result: word, revision: word })
  .refine(({ passed, result }) => passed !== undefined || result !== undefined);

export const cloneRecordsSchema = z.array(
  z.object({
    refs: lenient(refs),
    failed: lenient(z.boolean()),
    final_sha: word,
    commands: lenient(z.array(z.object({ output: text }))),
  }),
);

export type Refs = z.output<typeof refs>;

/** Whichever of a run's metadata files were there and readable. */
export type Metadata = {
  prowJob?: z.output<typeof prowJobSchema> | undefined;
  started?: z.output<typeof startedSchema> | undefined;
  finished?: z.output<typeof finishedSchema> | undefined;
  cloneRecords?: z.output<typeof cloneRecordsSchema> | undefined;
};

/** One entry of `started.json`'s `repos`: `org/repo` and `main:BASE,PR:HEAD,…`, where any commit may be left out. */
export function parseRefs(name: string, spelled: string): Refs {
  const [org, ...repo] = name.split('/');
  const [base = [], ...pulls] = spelled.split(',', MAX_PULLS + 1).map((part) => part.split(':'));
  return refs.parse({
    org,
    repo: repo.join('/'),
    base_ref: base[0],
    base_sha: base[1],
    pulls: pulls.map(([number, sha]) => ({ number: Number(number), sha })),
  });
}
