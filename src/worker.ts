import './worker/quiet-debug-log.js';
import pTimeout from 'p-timeout';
import { answer } from './http/app.js';
import { problem } from './http/problem.js';
import { InputError } from './model/errors.js';
import { tick } from './tasks/tick.js';
import { consume, type MessageBatch } from './worker/consume.js';
import { type Bindings, invoke } from './worker/invocation.js';
import { prepare } from './worker/prepare.js';

export default {
  async fetch(request: Request, bindings: Bindings): Promise<Response> {
    try {
      return await invoke(bindings, async (context, queue) => {
        // With the database away, each route has its own answer.
        const mismatch = await pTimeout(prepare(context), { milliseconds: 3000 }).catch(() => null);
        return mismatch ? problem(503, `The service is waiting: ${mismatch}.`) : answer(request, context, queue);
      });
    } catch (error) {
      if (error instanceof InputError) return problem(503, error.message);
      throw error;
    }
  },

  queue(batch: MessageBatch, bindings: Bindings): Promise<void> {
    return invoke(bindings, async (context, queue) => {
      // Postgres holds what is owed, and the first tick after the wait sends it again.
      if (await prepare(context)) for (const message of batch.messages) message.ack();
      else await consume(context, queue, batch);
    });
  },

  scheduled(_event: unknown, bindings: Bindings): Promise<void> {
    return invoke(bindings, async (context, queue) => {
      if (!(await prepare(context))) await tick(context, queue);
    });
  },
};
