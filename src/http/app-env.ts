import type { Context } from '../tasks/context.js';

/** Routes find the runtime's services in `c.env`. */
export type AppEnv = { Bindings: { context: Context } };
