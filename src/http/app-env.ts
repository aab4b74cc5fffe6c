import type { Context } from '../context.js';
import type { RunState } from '../model/run.js';
import type { Queue } from '../tasks/work.js';

export type AcceptedRun = { id: number; job: string; build: string; state: RunState };

/** Routes find the runtime's services in `c.env`. */
export type AppEnv = {
  Bindings: {
    context: Context;
    queue: Queue;
    /** The address that connected, where the runtime tells it. */
    peer: string | undefined;
    /** Commits a pending run and wakes a consumer. Throws `InputError` for a URL that we cannot follow. */
    accept: (url: string, options?: { again?: boolean }) => Promise<AcceptedRun>;
  };
};
