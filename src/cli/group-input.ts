import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import type { LooseFailure } from '../group/group.js';
import type { CandidateIssue } from '../issues/adoption/index.js';
import { describeError, InputError } from '../model/errors.js';
import { inert } from './terminal.js';

export type Row = LooseFailure & { id: string | number; build: string | null };

const MAX_REPORTED = 10;

const optionalText = z.string().nullish();

const rowSchema = z.object({
  id: z.union([z.string(), z.number().safe()], 'must be a string, or a number below 2^53'),
  repo: optionalText,
  suite: optionalText,
  name: optionalText,
  message: optionalText,
  location: optionalText,
  job: optionalText,
  build: optionalText,
  pr: z.int().nullish(),
  author: optionalText,
  commit: optionalText,
});

const issuesSchema = z.array(
  z.object({
    number: z.int(),
    title: z.string(),
    body: z.string().nullable(),
    state: z
      .string()
      .toLowerCase()
      .pipe(z.enum(['open', 'closed'])),
  }),
);

function describeFault({ issues: [issue] }: z.ZodError): string {
  return [z.core.toDotPath(issue?.path ?? []), issue?.message].filter(Boolean).join(': ');
}

function parseRow(line: string): Row {
  const result = rowSchema.safeParse(JSON.parse(line));
  if (!result.success) throw new InputError(describeFault(result.error));
  const { id, repo, suite, name, message, location, job, build, pr, author, commit } = result.data;
  if (name === undefined && message === undefined) throw new InputError('it has neither "name" nor "message"');
  return {
    id,
    repo: repo?.trim() ?? '',
    suite: suite?.trim() || null,
    name: name?.trim() || null,
    message: message ?? '',
    location: location?.trim() || null,
    job: job ?? null,
    build: build ?? null,
    run: {
      branch: null,
      base: commit || (build ? `${job}/${build}` : null),
      pulls: pr
        ? [{ number: pr, sha: commit || build || String(id), ...(author && { author: author.toLowerCase() }) }]
        : [],
    },
  };
}

/** Reads JSON Lines. Any bad line refuses the whole input, since leaving one out could change the others' groups. */
export async function readRows(lines: AsyncIterable<string>): Promise<Row[]> {
  const rows: Row[] = [];
  const faults: string[] = [];
  let number = 0;
  for await (const line of lines) {
    number++;
    // Trimming also drops a byte order mark.
    const text = line.trim();
    try {
      if (text !== '') rows.push(parseRow(text));
    } catch (error) {
      const fault = error instanceof SyntaxError ? `not JSON (${error.message})` : describeError(error);
      if (faults.push(`line ${number}: ${inert(fault)}`) === MAX_REPORTED) break;
    }
  }
  if (faults.length === 0) return rows;
  throw new InputError(['the input must be UTF-8, with one JSON object a line:', ...faults].join('\n  '));
}

export async function readIssues(path: string): Promise<CandidateIssue[]> {
  const refuse = (why: string): never => {
    const source = 'gh issue list --json number,title,body,state';
    throw new InputError(`${inert(path)} must hold what "${source}" prints, as UTF-8: ${inert(why)}`);
  };
  const bytes = await readFile(path).catch((error: unknown) => {
    throw new InputError(`cannot read ${inert(path)}: ${inert(describeError(error))}`);
  });
  try {
    const issues = issuesSchema.parse(JSON.parse(new TextDecoder().decode(bytes)));
    return issues.map((issue) => ({ ...issue, body: issue.body ?? '' }));
  } catch (error) {
    return refuse(error instanceof z.ZodError ? describeFault(error) : describeError(error));
  }
}
