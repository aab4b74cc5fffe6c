/** A run of a workflow, or one job of it. */
export type ActionsUrl = { repo: string; runId: number; jobId: number | null };

const RUN_URL =
  /^(?:https?:\/\/)?[^/\s]+\/(?:(?:api\/v3\/)?repos\/)?([\w.-]+\/[\w.-]+)\/actions\/runs\/(\d{1,15})(?:\/attempts\/\d+)?(?:\/job\/(\d{1,15}))?(?:[/?#]|$)/;

/** Null if it is not the URL of an Actions run. It may be quoted, or end a sentence. */
export function parseActionsUrl(text: string): ActionsUrl | null {
  const [, repo, runId, jobId] = RUN_URL.exec(text.trim().replace(/^[<("'`]+|[>)"'`.,]+$/g, '')) ?? [];
  return repo ? { repo, runId: Number(runId), jobId: jobId ? Number(jobId) : null } : null;
}

/** A job's page, below its repository's `actions/`. */
export const pathOf = (runId: number, jobId: number): string => `runs/${runId}/job/${jobId}`;

/** The page of a workflow run's attempt, which stands for its jobs until they are listed. */
export const bundlePathOf = (runId: number, attempt: number): string => `runs/${runId}/attempts/${attempt}`;

/** One of `jobId` and `attempt` is null. */
export function idsIn(path: string): { runId: number; jobId: number | null; attempt: number | null } {
  const [, runId, kind, id] = path.split('/');
  return {
    runId: Number(runId),
    jobId: kind === 'job' ? Number(id) : null,
    attempt: kind === 'job' ? null : Number(id),
  };
}

/** A workflow's path may end in `@ref`. */
export const workflowFile = (path: string): string => path.replace(/@.*/s, '').replace(/^.*\//s, '');
