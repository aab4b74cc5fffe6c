import type { AcceptedRun } from '../app-env.js';

export function acceptedRun({ id, job, build, state }: AcceptedRun): Response {
  return Response.json({ id: String(id), job, build, state }, { status: 202 });
}

/** The event was understood, and there is nothing to do. */
export function ignored(reason: string): Response {
  return Response.json({ ignored: reason });
}
