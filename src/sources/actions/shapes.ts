import { z } from 'zod';
import { workflowFile } from './urls.js';

const id = z.int().positive();
const instant = z.iso.datetime({ offset: true }).transform(Date.parse);
const maybeInstant = instant.nullable().catch(null);
const maybeText = z.string().nullable().catch(null);
const repoName = z.object({ full_name: z.string() }).nullable().catch(null);
const account = z.object({ login: z.string() }).nullable().catch(null);

export const repository = z
  .object({ default_branch: z.string(), private: z.boolean().default(false) })
  .transform((repo) => ({ defaultBranch: repo.default_branch, isPrivate: repo.private }));

export const workflow = z.object({ path: z.string() }).transform(({ path }) => ({ file: workflowFile(path) }));

/** A run of a workflow, as of its latest attempt. Each job of each attempt is what Flakehound calls a run. */
export const workflowRun = z
  .object({
    id,
    path: z.string(),
    event: z.string(),
    status: maybeText,
    repository: z.object({ private: z.boolean() }).nullable().catch(null),
    run_attempt: id.default(1),
    head_sha: z.string(),
    head_branch: maybeText,
    head_repository: repoName,
    actor: account,
    created_at: instant,
    run_started_at: maybeInstant,
  })
  .transform((run) => ({
    id: run.id,
    workflow: workflowFile(run.path),
    event: run.event,
    finishedAttempts: run.status === 'completed' ? run.run_attempt : run.run_attempt - 1,
    isPrivate: run.repository?.private ?? null,
    headSha: run.head_sha,
    headBranch: run.head_branch,
    /** A fork that was deleted is most likely that of whoever pushed. */
    headOwner: run.head_repository?.full_name.split('/')[0] ?? run.actor?.login ?? null,
    headRepo: run.head_repository?.full_name.toLowerCase() ?? null,
    createdAt: run.created_at,
    lastStartedAt: run.run_started_at ?? run.created_at,
  }));

const step = z
  .object({ name: z.string(), conclusion: maybeText, started_at: maybeInstant, completed_at: maybeInstant })
  .transform(({ name, conclusion, started_at, completed_at }) => ({
    name,
    conclusion,
    startedAt: started_at,
    completedAt: completed_at,
  }));

export const job = z
  .object({
    id,
    name: z.string(),
    run_attempt: id.default(1),
    conclusion: maybeText,
    started_at: maybeInstant,
    completed_at: maybeInstant,
    steps: z.array(step).catch([]),
  })
  .transform(({ id, name, conclusion, steps, ...job }) => ({
    id,
    name,
    attempt: job.run_attempt,
    /** Null until it has finished. */
    conclusion,
    startedAt: job.started_at,
    completedAt: job.completed_at,
    steps,
    uploads: steps.filter((each) => each.conclusion !== 'skipped' && /upload|artifact|archive/i.test(each.name)),
  }));

export const artifact = z
  .object({ id, name: z.string(), size_in_bytes: z.number(), expired: z.boolean(), created_at: maybeInstant })
  .transform(({ size_in_bytes, created_at, ...rest }) => ({ ...rest, size: size_in_bytes, createdAt: created_at }));

export const pull = z
  .object({
    number: id,
    user: account,
    author_association: maybeText,
    head: z.object({ sha: z.string(), repo: repoName }),
    base: z.object({ ref: z.string() }),
    created_at: maybeInstant,
    closed_at: maybeInstant,
  })
  .transform(({ number, user, author_association, head, base, created_at, closed_at }) => ({
    number,
    author: user?.login.toLowerCase() ?? null,
    association: author_association,
    headSha: head.sha,
    headRepo: head.repo?.full_name.toLowerCase() ?? null,
    branch: base.ref,
    createdAt: created_at,
    closedAt: closed_at,
  }));

/** `maintain` is told as `write`, and `triage` as `read`. */
export const canPush = z
  .object({ permission: z.string() })
  .transform(({ permission }) => ['admin', 'write'].includes(permission));

export type Repository = z.output<typeof repository>;
export type WorkflowRun = z.output<typeof workflowRun>;
export type Job = z.output<typeof job>;
export type Artifact = z.output<typeof artifact>;
export type PullRequest = z.output<typeof pull>;
